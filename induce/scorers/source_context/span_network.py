"""A small network that reads the input, and predicts what the links of a translation would show.

A word's state is a convolution over the five words around it, plus the sentence's mean. A span's state comes from those
of its two ends, the sum of those between, and its width. From these it predicts:

- whether a span is translated as a unit (Xiong, Zhang and Li, 2010);
- whether a span's first and last word change places (Tromble and Eisner, 2009);
- whether a word has any link;
- the category of a span's translation;
- which of its commonest translations a word takes here (Carpuat and Wu, 2007).

span_training.py fits it in torch. This file applies it in NumPy, to one sentence at a time.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from induce.arrays import Arrays, Floats, Ints, Mask, find_sorted, ranges
from induce.corpus.text.spans import Spans
from induce.formats.storage.archive import prefixed, under
from induce.scorers.source_context.vocabularies import Vocabularies

REACH = 60  # the widest span
WINDOW = 2  # words on each side
INNER_SCALE = 0.25  # of the sum over a span's words
# Two words have no order if one lacks a link, or both go to one place. A single word is KEPT if it has a link.
NO_ORDER, KEPT, SWAPPED = range(3)
# The columns of the output layer.
UNIT, ORDER, CATEGORY = 0, slice(1, 4), slice(4, None)


class Reading(NamedTuple):
    """What the network makes of a sentence. Logarithms are natural."""

    spans: Spans  # all of up to REACH words
    unit_odds: Floats  # [spans]: log-odds
    order: Floats  # [spans, 3]: log-probabilities
    category: Floats  # [spans, categories]: log-probabilities
    is_rare: Mask  # [words]: whether the word is unknown, or too rare for an embedding
    choice: Floats  # [words, choices]: log P(choice | word, sentence) / P(choice | word)


@dataclass(frozen=True, eq=False)
class Choices:
    """The commonest translations of each source word. Choice 0 stands for all others."""

    outputs: Ints  # [source words, choices]: a number for each target word, from 1
    priors: Floats  # [source words, choices]: log P(choice | word)
    pairs: Ints  # sorted: source word << 32 | target word
    choice: Ints  # [pairs]

    def of(self, source: Ints, target: Ints) -> Ints:
        """Which choice each target word is for its source word."""
        found: Ints = np.append(self.choice, np.int8(0))[
            find_sorted(self.pairs, source.astype(np.int64) << 32 | target)
        ]
        return found


@dataclass(frozen=True, eq=False)
class SpanNetwork:
    """The fitted network."""

    vocabularies: Vocabularies
    inputs: Ints  # [source words + 1, kinds]: rows of the embedding, which are summed; the last is for no word
    is_rare: Mask  # [source words]
    choices: Choices
    weights: Arrays
    _latest: dict[tuple[str, ...], Reading] = field(default_factory=dict, init=False, repr=False)

    @property
    def knows_categories(self) -> bool:
        return len(self.weights["output_bias"][CATEGORY]) > 1

    def read(self, sentence: Sequence[str]) -> Reading:
        """Several features ask about a sentence in turn, so the latest reading is kept."""
        key = tuple(sentence)
        if (reading := self._latest.get(key)) is None:
            self._latest.clear()
            reading = self._latest[key] = self._read(self.vocabularies.source.numbers(list(sentence)))
        return reading

    def _read(self, words: Ints) -> Reading:
        weights, size = self.weights, len(words)
        embedded = weights["embedding"][self.inputs[np.pad(words, WINDOW, constant_values=-1)]].sum(axis=1)
        windows = np.hstack([embedded[shift : shift + size] for shift in range(2 * WINDOW + 1)])
        states = _product(windows, weights["convolution"]) + weights["convolution_bias"]  # [words, hidden]
        states = (states + _product(states.clip(min=0).mean(axis=0, keepdims=True), weights["sentence"])).clip(min=0)

        first, last, inner = np.split(_product(states, weights["ends"]), 3, axis=1)
        sums = INNER_SCALE * inner.cumsum(axis=0)
        start, distance = ranges(0, np.minimum(size - np.arange(size), REACH))
        of_spans = (first - sums + INNER_SCALE * inner)[start] + (last + sums)[start + distance]
        of_spans += weights["width"][distance]
        logits = _product(of_spans.clip(min=0), weights["output"]) + weights["output_bias"]

        priors, outputs = self.choices.priors[words], weights["choice"][self.choices.outputs[words]]
        choice = _normalised(np.einsum("wcs,ws->wc", outputs, _product(states, weights["word"])) + priors) - priors
        order, category = _normalised(logits[:, ORDER]), _normalised(logits[:, CATEGORY])
        return Reading(
            Spans(start, start + distance + 1), logits[:, UNIT], order, category, self.is_rare[words], choice
        )

    def to_arrays(self) -> Arrays:
        words = {"inputs": self.inputs, "is_rare": self.is_rare}
        return words | prefixed("choices", vars(self.choices)) | prefixed("weights", self.weights)

    @classmethod
    def from_arrays(cls, arrays: Arrays, vocabularies: Vocabularies) -> "SpanNetwork":
        return cls(
            vocabularies,
            arrays["inputs"],
            arrays["is_rare"],
            Choices(**under("choices", arrays)),
            under("weights", arrays),
        )


def _product(rows: Floats, matrix: Floats) -> Floats:
    """`rows @ matrix.T`. BLAS would sum in an order that depends on the number of threads."""
    product: Floats = np.einsum("ri,oi->ro", rows, matrix)
    return product


def _normalised(logits: Floats) -> Floats:
    """Log-probabilities along the last axis."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    logs: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return logs
