"""The interface of the catalogues, PO and XLIFF, whose untranslated entries `induce.translate` fills."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import AnyStr, NamedTuple

NOTE_AUTHOR = "induce"
MATCHES = ("exact", "near", "machine")  # the origins of a translation, from the most reliable to the least


class Message(NamedTuple):
    """A text to translate, with the context (such as msgctxt) that distinguishes it from identical texts."""

    text: str
    context: str = ""
    may_omit_count: bool = False  # as a plural form for a few numbers may: "one file" for "%d file"


class Wanted(NamedTuple):
    """An untranslated entry of a catalogue: its line number, and a message for each plural form."""

    line: int
    messages: tuple[Message, ...]


class Filling(NamedTuple):
    """The translations of an entry's messages, with the details for the note to the translator."""

    texts: tuple[str, ...]
    confidence: float
    match: str  # one of MATCHES
    unknown: tuple[str, ...] = ()  # out-of-vocabulary words

    @property
    def note(self) -> str:
        unknown = f"; unknown words: {', '.join(self.unknown)}" if self.unknown else ""
        match = "machine translation" if self.match == "machine" else f"{self.match} match"
        return f"confidence {self.confidence:.2f}; {match}{unknown}"


class Fillable(ABC):
    """A message catalogue whose untranslated entries can be filled."""

    @property
    @abstractmethod
    def languages(self) -> tuple[str, str]:
        """The codes of the file's source and target language. A code that the file does not give is blank."""

    @abstractmethod
    def wanted(self) -> list[Wanted]:
        """Return the untranslated entries, in the order of the file."""

    def obstacle(self, text: str) -> str:
        """Return the reason why the file cannot hold the translation `text`, or "" if it can."""
        return ""

    @abstractmethod
    def filled(self, fillings: Mapping[Wanted, Filling]) -> bytes:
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
