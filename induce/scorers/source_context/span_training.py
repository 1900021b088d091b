"""Fitting the span network, by Adam on the sum of its four cross-entropies. It runs on the CPU."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, from_numpy
from torch.nn import functional

from induce.arrays import Ints, Mask, ranges
from induce.corpus.text.text import Text
from induce.progress import progress
from induce.scorers.rerank.adam import Adam
from induce.scorers.sample import Categories, Sample
from induce.scorers.source_context.span_examples import NO_CATEGORY, SpanExamples
from induce.scorers.source_context.span_network import CATEGORY, INNER_SCALE, ORDER, REACH, SPAN, WINDOW, SpanNetwork

_EMBEDDING, _HIDDEN, _SPAN = 64, 128, 64  # the widths of the layers
_LEAST_COUNT = 5  # of a word with an embedding of its own
_EPOCHS, _MOST_STEPS, _WARM_UP, _RATE = 6, 600, 20, 0.006
_BATCH_WORDS = 300, 3000  # the least and the most
_DROPOUT, _CHOICE_WEIGHT = 0.1, 2.0
# Each step takes the spans of one width from each range, as distances from the first word to the last.
_DISTANCES = np.array([(0, 0), (1, 1), (2, 3), (3, 5), (5, 9), (9, 14), (15, REACH - 1)])

Weights = dict[str, Tensor]


def fit_span_network(sample: Sample, classes: Sequence[Ints], labelled: Categories | None, seed: int) -> SpanNetwork:
    """Fit the span network. `classes` has any clusterings of the source words, which become further inputs."""
    text, generator = sample.corpus.source, np.random.default_rng(seed)
    is_frequent = np.bincount(text.tokens, minlength=len(text.vocabulary)) >= _LEAST_COUNT
    examples, inputs = SpanExamples.of(sample, labelled), _inputs(is_frequent, classes)
    sizes = int(inputs.max()) + 1, labelled.size if labelled else 1, int(examples.choices.outputs.max()) + 1
    weights = _first_weights(*sizes, generator)
    optimiser, losses = Adam(list(weights.values())), _Losses(text, inputs, examples, generator)

    batch_words = np.clip(len(text.tokens) * _EPOCHS / _MOST_STEPS, *_BATCH_WORDS)
    batch = min(max(int(batch_words / text.lengths.mean()), 1), len(text))
    order = np.concatenate([generator.permutation(len(text)) for _ in range(_EPOCHS)])
    steps = min(-(-len(order) // batch), _MOST_STEPS)
    for step in progress(range(steps), "Fitting the span network", "steps"):
        loss = losses.of(order[step * batch : (step + 1) * batch], weights)
        optimiser.minimise(loss, _RATE * min((step + 1) / _WARM_UP, 1) * (1 - step / steps))
    fitted = {name: table.detach().numpy() for name, table in weights.items()}
    is_rare = ~is_frequent | sample.vocabularies.source.is_signature()
    return SpanNetwork(sample.vocabularies, inputs, is_rare, examples.choices, fitted)


def _inputs(is_frequent: Mask, classes: Sequence[Ints]) -> Ints:
    """Return `SpanNetwork.inputs`, each word's rows of the embedding. Rare words share a row, and row 0 is padding."""
    columns = np.column_stack([*classes, is_frequent.cumsum() * is_frequent])
    sizes = columns.max(axis=0) + 1
    return np.pad(columns + sizes.cumsum() - sizes + 1, ((0, 1), (0, 0)))


def _first_weights(inputs: int, categories: int, outputs: int, generator: np.random.Generator) -> Weights:
    window, predictions = (2 * WINDOW + 1) * _EMBEDDING, CATEGORY.start + categories
    shapes_and_scales = {
        "embedding": ((inputs, _EMBEDDING), 0.3),
        "convolution": ((_HIDDEN, window), 1.5 / window**0.5),
        "convolution_bias": ((_HIDDEN,), 0),
        "sentence": ((_HIDDEN, _HIDDEN), 0.02),
        "ends": ((3 * _SPAN, _HIDDEN), _HIDDEN**-0.5),
        "width": ((REACH, _SPAN), 0.1),
        "output": ((predictions, _SPAN), _SPAN**-0.5),
        "output_bias": ((predictions,), 0),
        "word": ((_SPAN, _HIDDEN), _HIDDEN**-0.5),
        "choice": ((outputs, _SPAN), 0.01),
    }
    return {
        name: torch.tensor(generator.normal(0, scale, shape), dtype=torch.float32, requires_grad=True)
        for name, (shape, scale) in shapes_and_scales.items()
    }


class _Losses:
    """The span network's training loss. A batch's sentences lie end to end, each after WINDOW positions of padding."""

    def __init__(self, text: Text, inputs: Ints, examples: SpanExamples, generator: np.random.Generator) -> None:
        self._text, self._inputs, self._examples, self._generator = text, inputs, examples, generator
        self._tokens, self._room, self._lengths = np.append(text.tokens, -1), np.append(text.room, 0), text.lengths

    def of(self, sentences: Ints, weights: Weights) -> Tensor:
        """Return the loss of some sentences, as a mean over their positions."""
        sentence, offset = ranges(-WINDOW, self._lengths[sentences] + WINDOW)
        position = np.where(offset >= 0, self._text.offsets[sentences][sentence] + offset, -1)
        states = self.word_states(position, sentence, weights)
        loss = self._of_spans(position, states, weights) + _CHOICE_WEIGHT * self._of_choices(position, states, weights)
        return loss / len(position)

    def word_states(self, position: Ints, sentence: Ints, weights: Weights) -> Tensor:
        """Return the hidden state at each position, as [positions, hidden]."""
        words = np.pad(self._tokens[position], WINDOW, constant_values=-1)
        embedded = functional.embedding_bag(from_numpy(self._inputs[words]), weights["embedding"], mode="sum")
        is_kept = self._generator.random(embedded.shape, np.float32) >= _DROPOUT
        embedded = embedded * from_numpy(is_kept * np.float32(1 / (1 - _DROPOUT)))
        windows = torch.cat([embedded[shift : shift + len(position)] for shift in range(2 * WINDOW + 1)], dim=1)
        states = functional.linear(windows, weights["convolution"], weights["convolution_bias"])

        is_word, rows = position >= 0, from_numpy(sentence)
        shares = from_numpy((is_word / np.bincount(sentence, is_word)[sentence]).astype(np.float32))
        means = torch.zeros(sentence[-1] + 1, _HIDDEN).index_add(0, rows, states.relu() * shares[:, None])
        return (states + functional.linear(means, weights["sentence"]).index_select(0, rows)).relu()

    def _of_spans(self, position: Ints, states: Tensor, weights: Weights) -> Tensor:
        room = self._room[position]
        low, high = _DISTANCES[_DISTANCES[:, 0] < room.max()].T
        distances = self._generator.integers(low, high.clip(max=room.max() - 1), endpoint=True)
        which, start = (room > distances[:, None]).nonzero()
        distance = distances[which]

        first, last, inner = functional.linear(states, weights["ends"]).chunk(3, dim=1)
        sums = INNER_SCALE * inner.cumsum(dim=0)
        of_spans = _rows(first - sums + INNER_SCALE * inner, start) + _rows(last + sums, start + distance)
        of_spans = (of_spans + _rows(weights["width"], distance)).relu()

        examples, spans = self._examples, (position[start], distance)
        output, bias = weights["output"], weights["output_bias"]
        logits = output[: CATEGORY.start] @ of_spans.T + bias[: CATEGORY.start, None]  # [4, spans], which is faster
        is_translation_span, order = (
            from_numpy(examples.is_translation_span(*spans)).float(),
            from_numpy(examples.order(*spans)),
        )
        loss = functional.binary_cross_entropy_with_logits(logits[SPAN], is_translation_span, reduction="sum")
        loss += functional.cross_entropy(logits[None, ORDER], order[None], reduction="sum")

        category = examples.category(*spans)
        known = np.flatnonzero(category != NO_CATEGORY)
        logits = functional.linear(_rows(of_spans, known), output[CATEGORY], bias[CATEGORY])
        return loss + functional.cross_entropy(logits, from_numpy(category[known]), reduction="sum")

    def _of_choices(self, position: Ints, states: Tensor, weights: Weights) -> Tensor:
        choices, chosen = self._examples.choices, self._examples.chosen[position]
        place = np.flatnonzero(chosen.any(axis=1) & (choices.outputs[self._tokens[position], 1] > 0))
        words = self._tokens[position[place]]
        outputs = functional.embedding(from_numpy(choices.outputs[words]), weights["choice"])  # [words, choices, span]
        logits = (outputs * functional.linear(_rows(states, place), weights["word"])[:, None]).sum(dim=2)
        logs = (logits + from_numpy(choices.priors[words])).log_softmax(dim=1)
        return -(logs * from_numpy(chosen[place]).float()).sum()


def _rows(table: Tensor, rows: Ints) -> Tensor:
    return table.index_select(0, from_numpy(rows))
