"""A reranking model of which source words swap, by logistic regression on their classes and their neighbours'.

WordOrder is the sum, over the pairs of aligned source words that a translation swaps, of log10 of the odds of a
swap over the odds of any pair that far apart. So it holds what the classes add, and no bias for or against swaps.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from induce.arrays import Floats, Ints
from induce.corpus.text.spans import all_spans
from induce.corpus.text.text import Text
from induce.scorers.rerank.interface import SecondPassModel, TrainingPairs
from induce.scorers.rerank.pairs import SentencePairs, neighbours

_CLASSES, _REACH = 150, 10
_BASE = _CLASSES + 1
_MOST_EXAMPLES, _SWEEPS, _RIDGE = 4_000_000, 4, 3.0


def _templates(text: Text, classes: Ints, first: Ints, second: Ints) -> Iterator[Ints]:
    """Yield each feature template's value for some pairs of positions. All are below 3 * _BASE ** 2."""
    own = classes[text.tokens]
    left, right = (neighbours(text, own, step, _CLASSES) for step in (-1, 1))
    a, b, distance = own[first], own[second], (second - first).clip(max=6)
    before_a, after_a, before_b, after_b = left[first], right[first], left[second], right[second]
    yield (a * _BASE + b) * 3 + (distance > 1) + (distance > 3)
    for word in (a, b):
        for other in (distance, before_b, after_a, after_b):
            yield word * _BASE + other
    for one, other in ((a, b), (before_a, a), (after_a, after_b)):
        yield one * _BASE + other


@dataclass(frozen=True, eq=False)
class WordOrder(SecondPassModel):
    """A pairwise reordering model, with a table of weights for each feature template."""

    kind = "order"
    needs_links = True
    starting_weights: ClassVar = {"WordOrder": 1.0}

    classes: Ints
    weights: Floats  # [templates, values]

    @classmethod
    def fit(cls, training: TrainingPairs) -> Self:
        pairs, seed = training.pairs, training.seed
        classes = training.word_classes(pairs.source, _CLASSES)

        # An example is a pair of aligned source words within reach of each other.
        _, _, place = pairs.reordering()
        spans = all_spans(pairs.source, _REACH + 1)
        usable = np.flatnonzero((spans.lengths > 1) & (place[spans.start] >= 0) & (place[spans.end - 1] >= 0))
        if len(usable) > _MOST_EXAMPLES:
            usable = np.sort(np.random.default_rng(seed).choice(usable, _MOST_EXAMPLES, replace=False))
        first, second = spans.start[usable], spans.end[usable] - 1
        swapped = place[second] < place[first]
        templates = list(_templates(pairs.source, classes, first, second))

        # The logits start at the odds of a swap at each distance.
        counts = np.bincount(2 * (second - first) + swapped, minlength=2 * _REACH + 2).reshape(-1, 2) + 1
        logits = np.log(counts[:, 1] / counts[:, 0])[second - first]
        weights = np.zeros((len(templates), 3 * _BASE**2))
        for _ in range(_SWEEPS):  # a Newton step for each template's table in turn
            for values, table in zip(templates, weights, strict=True):
                predicted = 1 / (1 + np.exp(-logits))
                gradient = np.bincount(values, swapped - predicted, len(table)) - _RIDGE * table
                curvature = np.bincount(values, predicted * (1 - predicted), len(table)) + _RIDGE
                step = (gradient / curvature).clip(-2, 2)
                table += step
                logits += step[values]
        return cls(classes, (weights / np.log(10)).astype(np.float32))

    def features(self, pairs: SentencePairs) -> Floats:
        spans = all_spans(pairs.source, _REACH + 1)
        odds = np.zeros((len(pairs.source.tokens), _REACH + 1))  # [first word, distance to the second]
        templates = _templates(pairs.source, self.classes, spans.start, spans.end - 1)
        for values, table in zip(templates, self.weights, strict=True):
            odds[spans.start, spans.lengths - 1] += table[values]
        translation, position, place = pairs.reordering()
        first, total = np.flatnonzero(place >= 0), np.zeros((1, len(pairs.target)))
        for distance in range(1, _REACH + 1):
            first = first[pairs.source.room[position[first]] > distance]
            swapped = first[(place[first + distance] >= 0) & (place[first + distance] < place[first])]
            total += pairs.total(translation[swapped], odds[position[swapped], distance])
        return total
