"""A model of a word's class given its spelling (Clark, 2003). This module needs only NumPy.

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
PRIOR = 5.0  # the Dirichlet prior's strength, in word types; its mean is the whole vocabulary's distribution


@dataclass(frozen=True, eq=False)
class SpellingFeatures:
    """The spelling features of a vocabulary's words. A value is a (feature, string) pair, such as one suffix."""

    values: dict[tuple[int, str], int]  # the id of each value
    of_words: Ints  # [words, features]

    @classmethod
    def of(cls, words: list[str]) -> "SpellingFeatures":
        values: dict[tuple[int, str], int] = {}
        rows = [[values.setdefault(value, len(values)) for value in _values(word)] for word in words]
        return cls(values, np.array(rows, np.int64).reshape(-1, len(_FEATURES)))

    @cached_property
    def pseudo_counts(self) -> Floats:
        """The pseudo-count that the prior adds for each feature value, in every class."""
        return PRIOR * np.bincount(self.of_words.ravel()) / len(self.of_words)

    def counts(self, classes: Ints, size: int) -> Floats:
        """Return how many words of each class have each feature value, plus the prior, as [values, classes]."""
        cells = np.bincount((self.of_words * size + classes[:, None]).ravel(), minlength=len(self.values) * size)
        return cells.reshape(-1, size) + self.pseudo_counts[:, None]

    def numbered(self, words: list[str]) -> Ints:
        """Return the ids of the feature values of any words, as [words, features]. An unseen value is -1."""
        rows = [[self.values.get(value, -1) for value in _values(word)] for word in words]
        return np.array(rows, np.int64).reshape(-1, len(_FEATURES))

    def scores(self, values: Ints, classes: Ints, size: int) -> Floats:
        """Return score(c | word) as [words, classes], for `values` from `numbered` and the vocabulary's `classes`."""
        types = np.bincount(classes, minlength=size)
        logs = np.log(self.counts(classes, size) / (types + PRIOR))
        logs = np.vstack([logs, np.zeros(size)])  # for -1
        scores = np.tile(np.log(types + 1), (len(values), 1))
        for weight, column in zip(WEIGHTS, values.T, strict=True):
            scores += weight * logs[column]
        return scores


def _values(word: str) -> list[tuple[int, str]]:
    return [(number, feature(word)) for number, (feature, _) in enumerate(_FEATURES)]
