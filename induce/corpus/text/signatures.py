"""Unknown-word signatures: a rare or unknown word is replaced by its shape and suffix."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from induce.arrays import Ints, Mask
from induce.corpus.text.text import Text

_LEAST_COUNT = 2  # a rarer word is replaced by its signature
_LEAST_WORDS = 10  # the number of rare words that must share a signature for it to be used


def shape(word: str) -> str:
    """Return a word's shape: 9 if it has a digit, else A if it has a capital, a if it is all letters, or else -."""
    if any(map(str.isdigit, word)):
        return "9"
    if word != word.lower():
        return "A"
    return "a" if word.isalpha() else "-"


def _signatures(word: str) -> list[str]:
    """Return a word's signatures, most specific first. Each starts with a space, so that none equals a token."""
    own = f" {shape(word)}"
    with_suffix = [f"{own} {word[-size:]}" for size in (3, 2, 1) if len(word) > size + 1]
    return [*with_suffix, own, " "]


@dataclass(frozen=True, eq=False)
class SignatureVocabulary:
    """The frequent words of a text, and the signatures that stand for all other words."""

    names: list[str]  # words and signatures; the last is the signature that every word has

    @classmethod
    def of(cls, text: Text) -> "SignatureVocabulary":
        counts = np.bincount(text.tokens, minlength=len(text.vocabulary)).tolist()
        common = [word for word, count in zip(text.vocabulary, counts, strict=True) if count >= _LEAST_COUNT]
        rare = [word for word, count in zip(text.vocabulary, counts, strict=True) if count < _LEAST_COUNT]
        shared = Counter(signature for word in rare for signature in _signatures(word)[:-1])
        # Each rare word uses its most specific signature that enough words share.
        used = (next((each for each in _signatures(word) if shared[each] >= _LEAST_WORDS), None) for word in rare)
        return cls([*common, *filter(None, dict.fromkeys(used)), " "])

    @cached_property
    def _ids(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    def numbers(self, words: list[str]) -> Ints:
        """Return the id of each word, or for an unknown word the id of its most specific known signature."""
        ids = self._ids
        found = [ids[word if word in ids else next(filter(ids.__contains__, _signatures(word)))] for word in words]
        return np.array(found, np.int32)

    def is_signature(self) -> Mask:
        """Return a mask of the entries of `names` that are signatures and not words."""
        return np.array([name.startswith(" ") for name in self.names])

    def spell(self, text: Text) -> Text:
        """Return a text in this vocabulary, with its rare and unknown words replaced by signatures."""
        return Text(self.names, self.numbers(text.vocabulary)[text.tokens], text.offsets)
