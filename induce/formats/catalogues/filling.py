"""The interface of the catalogues, PO and XLIFF, whose untranslated entries `induce.translate` fills."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import AnyStr, Generic, NamedTuple, Self, TypeVar

NOTE_AUTHOR = "induce"
MATCHES = ("exact", "near", "machine")  # the origins of a translation, from the most reliable to the least


class Message(NamedTuple):
    """A text to translate, with the context (such as msgctxt) that distinguishes it from identical texts."""

    text: str
    context: str | None = None  # a line, or a request, cannot give one
    may_omit_count: bool = False  # as a plural form for a few numbers may: "one file" for "%d file"


@dataclass(frozen=True, eq=False)
class UntranslatedEntry(ABC):
    """An entry of a catalogue that lacks a translation: its line number, and a message for each empty plural form."""

    line: int
    messages: tuple[Message, ...]

    def as_in_memory(self) -> Self:
        """Return the entry with its messages as training reads them, which is how a translation memory holds them."""
        return self

    @abstractmethod
    def why_unwritable(self, texts: Sequence[str]) -> str:
        """Return why the file cannot hold these translations of the entry's messages, or "" if it can."""

    def needs_inflecting(self, texts: Sequence[str], matches: Sequence[str]) -> bool:
        """Return whether plural forms that share a source text may lack their own inflections."""
        return False


class Filling(NamedTuple):
    """The translations of an entry's messages, with the details for the note to the translator."""

    texts: tuple[str, ...]
    confidence: float
    match: str  # one of MATCHES
    unknown: tuple[str, ...] = ()  # words that were left untranslated
    remarks: tuple[str, ...] = ()

    @property
    def note(self) -> str:
        match = "machine translation" if self.match == "machine" else f"{self.match} match"
        unknown = [f"unknown words: {', '.join(self.unknown)}"] if self.unknown else []
        return " ".join("; ".join([f"confidence {self.confidence:.2f}", match, *unknown, *self.remarks]).split())


EntryT = TypeVar("EntryT", bound=UntranslatedEntry)
Languages = tuple[str, str]  # the codes of a source and a target language, each blank if it is not given


class Fillable(ABC, Generic[EntryT]):
    """A message catalogue whose untranslated entries can be filled."""

    @property
    @abstractmethod
    def languages(self) -> list[Languages]:
        """The distinct pairs of languages that the file declares."""

    @abstractmethod
    def restricted(self, languages: Collection[Languages], target: str) -> Self:
        """Return the catalogue in which only `languages` are filled. It gains the language `target` if it has none."""

    @abstractmethod
    def untranslated(self) -> list[EntryT]:
        """Return the untranslated entries, in the order of the file."""

    @abstractmethod
    def filled(self, fillings: Mapping[EntryT, Filling]) -> bytes:
        """Return the file's content, with the given entries filled and marked as needing review."""


def apply_edits(content: AnyStr, edits: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """Replace `content[start:end]` by `new` for each (start, end, new). Insertions at one offset keep their order."""
    parts: list[AnyStr] = []
    offset = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [content[offset:start], new]
        offset = end
    parts.append(content[offset:])
    return content[:0].join(parts)
