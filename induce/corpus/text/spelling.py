"""What a word's spelling says of its class (Clark, 2003). Needs NumPy alone.

    score(c | word) = log P(c) + sum_j v_j log P(f_j | c)       for the word's shape, suffixes and first letter f_j

Probabilities are relative frequencies over word types, so that rare words, which need them, also decide them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from induce.arrays import Floats, Ints
from induce.corpus.text.signatures import shape

# Each feature with its weight v_j. The suffixes overlap, so each counts half.
_FEATURES: list[tuple[Callable[[str], str], float]] = [
    (shape, 2.0),
    (lambda word: word[-1:].lower(), 0.5),
    (lambda word: word[-2:].lower(), 0.5),
    (lambda word: word[-3:].lower(), 0.5),
    (lambda word: word[:1].lower(), 0.3),
]
WEIGHTS = np.array([weight for _, weight in _FEATURES])
PRIOR = 5.0  # word types, which each class is given in the proportions of the whole vocabulary


@dataclass(frozen=True, eq=False)
class SpellingFeatures:
    """The features of a vocabulary's words. A *value* is one value of one feature."""

    values: dict[tuple[int, str], int]  # the number of each
    of_words: Ints  # [words, features]

    @classmethod
    def of(cls, words: list[str]) -> "SpellingFeatures":
        values: dict[tuple[int, str], int] = {}
        rows = [[values.setdefault(value, len(values)) for value in _values(word)] for word in words]
        return cls(values, np.array(rows, np.int64).reshape(-1, len(_FEATURES)))

    @cached_property
    def pseudo_counts(self) -> Floats:
        """What the prior adds to each class's count of each value."""
        return PRIOR * np.bincount(self.of_words.ravel()) / len(self.of_words)

    def counts(self, classes: Ints, size: int) -> Floats:
        """The words of each class that have each value, with the prior: [values, classes]."""
        cells = np.bincount((self.of_words * size + classes[:, None]).ravel(), minlength=len(self.values) * size)
        return cells.reshape(-1, size) + self.pseudo_counts[:, None]

    def numbered(self, words: list[str]) -> Ints:
        """The values of other words, as [words, features]. One that the vocabulary lacks is -1."""
        rows = [[self.values.get(value, -1) for value in _values(word)] for word in words]
        return np.array(rows, np.int64).reshape(-1, len(_FEATURES))

    def scores(self, values: Ints, classes: Ints, size: int) -> Floats:
        """score(c | word) for each row of `numbered` values, given the class of each word of the vocabulary."""
        types = np.bincount(classes, minlength=size)
        logs = np.log(self.counts(classes, size) / (types + PRIOR))
        logs = np.vstack([logs, np.zeros(size)])  # for -1
        scores = np.tile(np.log(types + 1), (len(values), 1))
        for weight, column in zip(WEIGHTS, values.T, strict=True):
            scores += weight * logs[column]
        return scores


def _values(word: str) -> list[tuple[int, str]]:
    return [(number, feature(word)) for number, (feature, _) in enumerate(_FEATURES)]
