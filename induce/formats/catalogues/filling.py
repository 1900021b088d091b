"""What the files have in common that `induce.translate` fills."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import AnyStr, NamedTuple

NOTE = "induce"  # who a note is from
MATCHES = ("exact", "near", "machine")  # how a translation came about, from the surest way down


class Message(NamedTuple):
    """A text to translate. Its context tells it from others that read the same."""

    text: str
    context: str = ""


class Wanted(NamedTuple):
    """An entry with no translation. It has a message for each plural form."""

    line: int
    messages: tuple[Message, ...]


class Filling(NamedTuple):
    """The translations of an entry's messages, and what a translator should know of them."""

    texts: tuple[str, ...]
    confidence: float
    match: str  # of MATCHES
    unknown: tuple[str, ...] = ()  # words

    @property
    def note(self) -> str:
        unknown = f"; unknown words: {', '.join(self.unknown)}" if self.unknown else ""
        match = "machine translation" if self.match == "machine" else f"{self.match} match"
        return f"confidence {self.confidence:.2f}; {match}{unknown}"


class Fillable(ABC):
    """A file of messages, some of which lack their translations."""

    @property
    @abstractmethod
    def languages(self) -> tuple[str, str]:
        """The codes of its source and its target. One that it does not give is blank."""

    @abstractmethod
    def wanted(self) -> list[Wanted]:
        """In the order of the file."""

    def obstacle(self, text: str) -> str:
        """Why the file cannot hold a translation, if it cannot."""
        return ""

    @abstractmethod
    def filled(self, fillings: Mapping[Wanted, Filling]) -> bytes:
        """The whole file, with these entries filled and marked as in need of review."""


def spliced(content: AnyStr, edits: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """Put new content in place of some stretches. Insertions at one place keep their order."""
    parts: list[AnyStr] = []
    place = 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        parts += [content[place:start], new]
        place = end
    parts.append(content[place:])
    return content[:0].join(parts)
