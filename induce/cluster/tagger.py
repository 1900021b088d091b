"""Forward-backward, and the fitted HMMs that tag and label new text. Does not import torch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints
from induce.cluster.labeller import Labeller
from induce.corpus.text.signatures import SignatureVocabulary
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.graph.annotators import Annotator

WORD, PHRASE, SENTENCE = range(3)  # the kinds of span


def span_kinds(text: Text, spans: Spans) -> Ints:
    """Return whether each span is a single WORD, a whole SENTENCE of several words, or any other PHRASE."""
    sentence = text.sentence_of(spans.start)
    return np.where(spans.lengths == 1, WORD, np.where(spans.lengths == text.lengths[sentence], SENTENCE, PHRASE))


def blocks_of(text: Text, tokens: int) -> Iterator[Ints]:
    """Yield the token positions of equally long sentences, as [length, sentences], in blocks of about `tokens`."""
    lengths = text.lengths
    for length in np.unique(lengths[lengths > 0]).tolist():
        starts, step = text.offsets[:-1][lengths == length], max(1, tokens // length)
        for first in range(0, len(starts), step):
            yield np.arange(length)[:, None] + starts[first : first + step]


def forward_backward(emitted: Any, transitions: Any) -> tuple[Any, list[Any], Any]:
    """Run scaled forward-backward on a block of equally long sentences, in NumPy arrays or in tensors.

    `emitted` is [length, ..., sentences, states], and is overwritten with the posteriors of the states.
    `transitions` is [..., states + 1, states + 1], where the last state is the sentence boundary.
    Return the posteriors, the scaling factors whose product is each sentence's probability, and the expected
    transitions between words.
    """
    inner, start, end = transitions[..., :-1, :-1], transitions[..., -1:, :-1], transitions[..., None, :-1, -1]
    forward: list[Any] = []
    scales = []
    for row in emitted:
        reached = row * (forward[-1] @ inner if forward else start)
        scales.append(reached.sum(axis=-1, keepdims=True))
        forward.append(reached / scales[-1])
    scales.append((forward[-1] * end).sum(axis=-1, keepdims=True))
    backward, pairs = end / scales[-1], 0 * inner
    for place in range(len(emitted) - 1, -1, -1):
        onward = backward * emitted[place] / scales[place]
        emitted[place] = forward[place] * backward
        if place:
            pairs += forward[place - 1].swapaxes(-1, -2) @ onward
            backward = onward @ inner.swapaxes(-1, -2)
    return emitted, scales, pairs * inner


@dataclass(frozen=True, eq=False)
class _FittedHmm:
    vocabulary: SignatureVocabulary
    emissions: Floats  # [words, states]; each row may be scaled
    transitions: Floats  # [states + 1, states + 1]; the last state is the sentence boundary

    def _state_posteriors(self, text: Text) -> Iterator[tuple[Ints, Floats]]:
        """Yield blocks of token positions, each with its state posteriors: [length, sentences, states]."""
        words = self.vocabulary.spell(text).tokens
        for positions in blocks_of(text, 2**14):
            yield positions, forward_backward(self.emissions[words[positions]].astype(np.float64), self.transitions)[0]


@dataclass(frozen=True, eq=False)
class HmmStates(_FittedHmm, Annotator):
    """An annotator that gives each token its most probable HMM state."""

    kind = "hmm_states"

    annotation: str

    def annotate(self, text: Text) -> Arrays:
        states = np.zeros(len(text.tokens), np.int32)
        for positions, posteriors in self._state_posteriors(text):
            states[positions] = posteriors.argmax(axis=2)
        return {self.annotation: states}

    def to_arrays(self) -> Arrays:
        tables = {"emissions": self.emissions, "transitions": self.transitions}
        return {"words": pack_strings(self.vocabulary.names), "annotation": np.array(self.annotation), **tables}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        vocabulary = SignatureVocabulary(unpack_strings(arrays["words"]))
        return cls(vocabulary, arrays["emissions"], arrays["transitions"], str(arrays["annotation"]))


@dataclass(frozen=True, eq=False)
class Tagger(_FittedHmm, Labeller):
    """A labeller that maps a span's kind, and the most probable HMM state of its first or last word, to a label."""

    kind = "tagger"

    labels: Ints  # [kinds, states]
    by_last_word: bool

    def posteriors(self, text: Text, spans: Spans) -> Floats:
        states, kinds = self._anchor_states(text, spans), span_kinds(text, spans)
        merging = np.eye(self.labels.max() + 1)[self.labels]  # [kinds, states, labels]
        posteriors = np.empty((len(kinds), merging.shape[2]))
        for kind, table in enumerate(merging):
            posteriors[kinds == kind] = states[kinds == kind] @ table
        return posteriors

    def label(self, text: Text, spans: Spans) -> tuple[Ints, Floats]:
        states = self._anchor_states(text, spans)
        choices = self.labels[span_kinds(text, spans)]  # [spans, states]
        labels = np.take_along_axis(choices, states.argmax(axis=1, keepdims=True), axis=1)
        return labels[:, 0], (states * (choices == labels)).sum(axis=1)

    def _anchor_states(self, text: Text, spans: Spans) -> Floats:
        """Return the state posterior of each span's first or last word, as [spans, states]."""
        posteriors = np.empty((len(text.tokens), self.emissions.shape[1]))
        for positions, block in self._state_posteriors(text):
            posteriors[positions] = block
        anchors: Floats = posteriors[spans.end - 1 if self.by_last_word else spans.start]
        return anchors

    def to_arrays(self) -> Arrays:
        tables = {name: getattr(self, name) for name in ("emissions", "transitions", "labels")}
        return {"spellings": pack_strings(self.vocabulary.names), "by_last_word": np.array(self.by_last_word), **tables}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        tables = arrays["emissions"], arrays["transitions"], arrays["labels"]
        return cls(SignatureVocabulary(unpack_strings(arrays["spellings"])), *tables, bool(arrays["by_last_word"]))
