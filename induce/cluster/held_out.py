"""The held-out likelihood of a labelling: the mean of log P(context | phrase) on other text, in nats.

    P(c | p) = sum_z P(z | p) * prod_i P_i(c_i | z)          for the words c_i of the window

Both factors are estimated from the labelled training occurrences, with Witten-Bell smoothing. So the score is the
same function of any model's labels, whatever slots the model had, and compares across models and numbers of labels.
P(z | p) backs off to the phrase's first and last word, and from there to its length.
"""

import numpy as np

from induce.arrays import Floats, Ints, find_sorted
from induce.corpus.text.span_keys import SpanKeys
from induce.corpus.text.spans import Phrases, Spans
from induce.corpus.text.text import Text
from induce.graph.sample import Sample
from induce.graph.view import context_words
from induce.piecewise import bincount, blocks

_MOST_OCCURRENCES = 50_000  # the most that are held out
_SHARE = 0.1  # the largest fraction of the sentences that is held out
_LONGEST = 4  # longer phrases count as having this length
_SEED = 0  # the same for every run, so that their scores are comparable


def split(sample: Sample) -> tuple[Sample, Sample] | None:
    """Split a sample by sentence into training and held-out parts. Return None if only one sentence has occurrences."""
    text = sample.phrases.text
    sizes = np.bincount(text.sentence_of(sample.phrases.spans.start), minlength=len(text))
    order = np.random.default_rng(_SEED).permutation(np.flatnonzero(sizes))
    if len(order) < 2:
        return None
    fitting = int(sizes[order].cumsum().searchsorted(_MOST_OCCURRENCES))
    held = np.zeros(len(text), bool)
    held[order[: max(1, min(fitting, int(_SHARE * len(order))))]] = True
    return sample.of_sentences(~held), sample.of_sentences(held)


def from_text(sample: Sample, other: Text) -> Sample | None:
    """Draw held-out occurrences from the first sentences of a dev text. Return None if none is drawn."""
    drawn = sample.like(other, _SEED)
    if len(drawn) > _MOST_OCCURRENCES:
        last = other.sentence_of(drawn.phrases.spans.start[_MOST_OCCURRENCES])
        drawn = drawn.of_sentences(np.arange(len(other)) <= last)
    return drawn if len(drawn) else None


class HeldOutLikelihood:
    """A scorer that gives the held-out likelihood of any labelling of one training sample."""

    def __init__(self, training: Sample, held_out: Sample) -> None:
        own, other = training.phrases, held_out.phrases
        self._training, self._keys, self._counts = own, SpanKeys(own.text), training.counts
        self._held_counts = held_out.counts
        text = own.text.stretch(slice(0, 0)).followed_by(other.text)  # known words keep their training ids
        features = _features(Phrases(text, other.spans, own.window), SpanKeys(text))
        self._held = [np.unique(keys, return_inverse=True) for keys in features]
        self._outcomes = len(own.text.vocabulary) + 2  # with the sentence boundary, and any unknown word

    def of(self, labels: Ints) -> float:
        """Return the held-out likelihood, given a label for each training occurrence."""
        sizes = bincount(labels, int(labels.max()) + 1, self._counts).astype(np.float64)
        (length, first, last, phrase, *context), types = self._tables(labels, len(sizes))

        # P(z | p), from the coarsest feature to the finest: [held-out occurrences, labels].
        def refined(counts: Floats, coarser: Floats) -> Floats:
            return _witten_bell(counts, counts.sum(axis=1, keepdims=True), (counts > 0).sum(axis=1)[:, None], coarser)

        by_length = refined(length, sizes / sizes.sum())
        joint = refined(phrase, (refined(first, by_length) + refined(last, by_length)) / 2)

        # Times each P_i(c_i | z), which backs off to P_i(c_i).
        for counts, words in zip(context, types, strict=True):
            unigram = (counts.sum(axis=1, keepdims=True) + 1) / (sizes.sum() + self._outcomes)
            joint *= _witten_bell(counts, sizes, words, unigram)
        return float(np.average(np.log(joint.sum(axis=1)), weights=self._held_counts))

    def _tables(self, labels: Ints, clusters: int) -> tuple[list[Floats], Ints]:
        """Return, for each feature, the training count of each held-out value with each label: [occurrences, labels].

        Also return the number of distinct words that each label has at each position of the window.
        """
        own = self._training
        tables = [np.zeros(len(values) * clusters) for values, _ in self._held]
        seen = np.zeros((2 * own.window, self._outcomes, clusters), bool)
        for block in blocks(len(labels)):
            label = labels[block]
            weights = np.ones(len(label)) if self._counts is None else self._counts[block].astype(np.float64)
            spans = Spans(own.spans.start[block], own.spans.end[block])
            features = _features(Phrases(own.text, spans, own.window), self._keys)
            for keys, (values, _), table in zip(features, self._held, tables, strict=True):
                shared = np.flatnonzero((rows := find_sorted(values, keys)) >= 0)
                np.add.at(table, rows[shared] * clusters + label[shared], weights[shared])
            for words, place in zip(features[-len(seen) :], seen, strict=True):
                place[words, label] = True
        by_value = (table.reshape(-1, clusters) for table in tables)
        return [table[value] for table, (_, value) in zip(by_value, self._held, strict=True)], seen.sum(axis=1)


def _features(phrases: Phrases, keys: SpanKeys) -> list[Ints]:
    """Return a column each for the occurrences' length, first word, last word, whole phrase and context words."""
    text, spans = phrases.text, phrases.spans
    single = spans.lengths == 1
    ends = [2 * text.tokens[position].astype(np.int64) + single for position in (spans.start, spans.end - 1)]
    return [spans.lengths.clip(max=_LONGEST), *ends, keys(spans), *context_words(text, spans, phrases.window).T]


def _witten_bell(counts: Floats, totals: Floats, types: Ints, lower: Floats) -> Floats:
    """Interpolate relative frequencies with a lower-order distribution, weighted by the number of types seen."""
    types = types.clip(min=1)
    smoothed: Floats = (counts + types * lower) / (totals + types)
    return smoothed
