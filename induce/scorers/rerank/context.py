"""A reranking model of how the word classes around a source word change its translation.

For each alignment link from f to e, and each neighbour of f with its class c, a feature adds log10 P(e | f, c) / P(e |
f). The numerator is smoothed towards the denominator by Witten and Bell's method.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from induce.arrays import Floats, Ints, find_sorted
from induce.scorers.rerank.interface import SecondPassModel, TrainingPairs
from induce.scorers.rerank.pairs import SentencePairs, neighbours

_CLASSES = 150
_STEPS = (-1, 1, -2, 2)
_SMOOTHING = 3  # counts, for each distinct translation in a context


def _conditions(pairs: SentencePairs, classes: Ints, position: Ints) -> Iterator[Ints]:
    """Yield a key for the source word at each position, and then one for the word with each neighbour's class."""
    word, own = pairs.source.tokens[position].astype(np.int64), classes[pairs.source.tokens]
    for number, step in enumerate((0, *_STEPS)):
        around = neighbours(pairs.source, own, step, _CLASSES)[position]
        yield (word * (len(_STEPS) + 1) + number) * (_CLASSES + 1) + around


@dataclass(frozen=True, eq=False)
class WordContext(SecondPassModel):
    """A reranking model that counts each source word's translations, alone and beside each word class."""

    kind = "context"
    needs_links = True
    starting_weights: ClassVar = {"NearContext": 1.0, "FarContext": 0.6}

    classes: Ints
    conditions: Ints  # sorted
    totals: Ints  # [conditions, 2]: their links, and their distinct target words
    events: Ints  # sorted: a condition times the number of target words, plus a target word
    counts: Ints

    @classmethod
    def fit(cls, training: TrainingPairs) -> Self:
        pairs = training.pairs
        classes = training.word_classes(pairs.source, _CLASSES)
        linked, size = pairs.link >= 0, len(pairs.target.vocabulary)
        given = np.array(list(_conditions(pairs, classes, pairs.link[linked])))
        events, counts = np.unique(given * size + pairs.target.tokens[linked], return_counts=True)
        conditions, condition, kinds = np.unique(events // size, return_inverse=True, return_counts=True)
        totals = np.stack([np.bincount(condition, counts), kinds], axis=1)
        return cls(classes, conditions, totals.astype(np.int32), events, counts.astype(np.int32))

    def features(self, pairs: SentencePairs) -> Floats:
        linked, size = pairs.link >= 0, len(pairs.target.vocabulary)
        links, link = np.unique(pairs.link[linked] * size + pairs.target.tokens[linked], return_inverse=True)

        # For each condition of each distinct link: c(e, condition), c(condition), and its distinct translations.
        position, word = np.divmod(links, size)
        seen = []
        for given in _conditions(pairs, self.classes, position):
            event = find_sorted(self.events, given * size + word)
            condition = find_sorted(self.conditions, given)
            seen.append((self.counts[event] * (event >= 0), *self.totals[condition].T * (condition >= 0)))

        (count, total, _), *around = seen
        plain = (count + 0.01) / (total + 1)  # P(e | f)
        ratios = []
        for count, total, kinds in around:
            prior = _SMOOTHING * kinds.clip(min=1)
            ratios.append(np.log10((count / plain + prior) / (total + prior)))
        near, far = ratios[0] + ratios[1], ratios[2] + ratios[3]
        return np.stack([pairs.total(pairs.translation[linked], values[link]) for values in (near, far)])
