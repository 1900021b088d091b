"""Formatting tokens for display, with each language in its own writing direction."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from induce.corpus.text.splitting import whole_words
from induce.corpus.text.tokens import GLUE
from induce.formats.cdec.concordance import PHRASE_MARK, SPLIT
from induce.formats.cdec.escape import unescape
from induce.graph.view import PADDING

_ISOLATES, _END = {"ltr": "\u2066", "rtl": "\u2067"}, "\u2069"
# The ends of a sentence are isolated, so that they keep their places in right-to-left text.
_MARKUP = {PHRASE_MARK: "___", PADDING[0]: f"{_ISOLATES['ltr']}⟨s⟩{_END}", PADDING[1]: f"{_ISOLATES['ltr']}⟨/s⟩{_END}"}


def plain(tokens: str) -> str:
    """Return tokens for display, with split words rejoined and the tokenizer's glue marks removed."""
    if GLUE not in tokens:
        return tokens
    return " ".join(token.strip(GLUE) or token for token in whole_words(tokens.split(" "))[0])


def direction_of(lines: Iterable[str]) -> str:
    """Return "rtl" or "ltr" by the majority of letters. A browser would go by the first, often that of a Latin name."""
    kinds = Counter(unicodedata.bidirectional(letter) for line in lines for letter in line)
    return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


@dataclass(frozen=True)
class NodeNames:
    """A formatter for the phrases and contexts of a graph, which has one language or two."""

    directions: list[str]  # "ltr" or "rtl", for each language

    @classmethod
    def of(cls, phrases: Iterable[str]) -> "NodeNames":
        sides = zip(*(phrase.split(f" {SPLIT} ") for phrase in phrases), strict=False)
        return cls(list(map(direction_of, sides)) or ["ltr"])

    @property
    def direction(self) -> str:
        """The writing direction of a whole phrase or context. A pair of two languages runs from left to right."""
        return self.directions[0] if len(self.directions) == 1 else "ltr"

    def __call__(self, name: str) -> str:
        """Convert a phrase or context from a concordance's notation to display text."""
        sides = [self._side(side) for side in name.split(f" {SPLIT} ")]
        if len(sides) == 1:
            return sides[0]
        return " / ".join(_ISOLATES[own] + side + _END for own, side in zip(self.directions, sides, strict=False))

    @staticmethod
    def _side(text: str) -> str:
        if "<" in text or "\\" in text:
            text = " ".join(_MARKUP.get(word) or unescape(word) for word in text.split(" "))
        return plain(text)
