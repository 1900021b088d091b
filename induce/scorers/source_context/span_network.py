"""A small network that reads the input, and predicts properties of its word alignment to a translation.

A word's state is a convolution over the five words around it, plus the sentence's mean. A span's state comes from those
of its two ends, the sum of those between, and its width. From these it predicts:

- whether a span is a translation span, which is translated as one contiguous phrase (Xiong, Zhang and Li, 2010);
- whether a span's first and last word change places (Tromble and Eisner, 2009);
- whether a word is aligned;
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
from induce.decode.chart.translation_spans import SpanProbabilities
from induce.formats.storage.archive import prefixed, under
from induce.scorers.sample import Vocabularies

REACH = 60  # the widest span
WINDOW = 2  # words on each side
INNER_SCALE = 0.25  # of the sum over a span's words
# Two words have no order if one is unaligned, or both align to one place. A single word is KEPT if it is aligned.
NO_ORDER, KEPT, SWAPPED = range(3)
# The columns of the output layer.
SPAN, ORDER, CATEGORY = 0, slice(1, 4), slice(4, None)


class Predictions(NamedTuple):
    """The span network's predictions for one sentence. Logarithms are natural."""

    spans: Spans  # all of up to REACH words
    span_odds: Floats  # [spans]: log-odds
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
        """Return which of its source word's choices each target word is."""
        row = find_sorted(self.pairs, source.astype(np.int64) << 32 | target)
        return np.append(self.choice, np.int8(0)).take(row)


@dataclass(frozen=True, eq=False)
class SpanNetwork:
    """A fitted network that predicts a sentence's translation spans, word order, categories and word choices."""

    vocabularies: Vocabularies
    inputs: Ints  # [source words + 1, kinds]: rows of the embedding, which are summed; the last is for no word
    is_rare: Mask  # [source words]
    choices: Choices
    weights: Arrays
    _latest: dict[tuple[str, ...], Predictions] = field(default_factory=dict, init=False, repr=False)

    @property
    def knows_categories(self) -> bool:
        return len(self.weights["output_bias"][CATEGORY]) > 1

    def predict(self, sentence: Sequence[str]) -> Predictions:
        """Return the predictions for a sentence. The latest are cached, since several features ask for them in turn."""
        key = tuple(sentence)
        if (predictions := self._latest.get(key)) is None:
            self._latest.clear()
            predictions = self._latest[key] = self._predict(self.vocabularies.source.numbers(list(sentence)))
        return predictions

    def span_table(self, sentence: Sequence[str], values: Floats) -> Floats:
        """Lay out a row of `values` for each predicted span as [start, end, ...]. Spans wider than REACH get 0."""
        spans = self.predict(sentence).spans
        table = np.zeros((len(sentence) + 1, len(sentence) + 1, *values.shape[1:]), np.float32)
        table[spans.start, spans.end] = values
        return table

    def span_probabilities(self, sentence: Sequence[str]) -> SpanProbabilities:
        """Predict translation spans and unaligned words. Rare words count as aligned, so names are never deleted."""
        predictions = self.predict(sentence)
        unaligned = np.exp(predictions.order[predictions.spans.lengths == 1, NO_ORDER]) * ~predictions.is_rare
        return SpanProbabilities(self.span_table(sentence, np.exp(-np.logaddexp(0, -predictions.span_odds))), unaligned)

    def _predict(self, words: Ints) -> Predictions:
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
        spans = Spans(start, start + distance + 1)
        return Predictions(spans, logits[:, SPAN], order, category, self.is_rare[words], choice)

    def to_arrays(self) -> Arrays:
        words = {"inputs": self.inputs, "is_rare": self.is_rare}
        return words | prefixed("choices", vars(self.choices)) | prefixed("weights", self.weights)

    @classmethod
    def from_arrays(cls, arrays: Arrays, vocabularies: Vocabularies) -> "SpanNetwork":
        choices = Choices(**under("choices", arrays))
        return cls(vocabularies, arrays["inputs"], arrays["is_rare"], choices, under("weights", arrays))


def _product(rows: Floats, matrix: Floats) -> Floats:
    """Return `rows @ matrix.T` without BLAS, whose order of summation depends on the number of threads."""
    product: Floats = np.einsum("ri,oi->ro", rows, matrix)
    return product


def _normalised(logits: Floats) -> Floats:
    """Return the log-softmax along the last axis."""
    shifted = logits - logits.max(axis=-1, keepdims=True)
    logs: Floats = shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))
    return logs
