"""Span evidence: scores that tell a PCFG in training which spans are likely to be constituents. Imports no torch.

A tree's weight is multiplied by the exponential of the sum of its spans' scores.
The weights here are the same for every language. They were chosen on the dev halves of GUM, Keyaki and Tanaka.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from induce.arrays import Floats, Ints, Mask, group_rows, offsets_of
from induce.cluster.pcfg.lexicon import CLASSES, clusterings, normalised
from induce.cluster.pcfg.punctuation import Words
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.graph.encoder.attention import word_attention
from induce.graph.headedness import is_head_final
from induce.parts import Part
from induce.run.config.clustering import ENCODER_EVIDENCE


@dataclass(frozen=True, eq=False)
class TrainingText:
    """What a source of span evidence may read.

    Attributes:
        words: The text with its punctuation, `words.tokens`, and without it, `words.text`.
        seed: The run's seed.
        encoder: The name in `graph.encoder`, if any.
        device: The device of the fit, such as "cpu".
    """

    words: Words
    seed: int = 1
    encoder: str | None = None
    device: str = "cpu"

    @cached_property
    def lower_case(self) -> Text:
        """The words in lower case."""
        return normalised(self.words.text)

    @cached_property
    def classes(self) -> list[Ints]:
        """The class of each word of the text, in each of several clusterings."""
        return [classes[self.lower_case.tokens] for classes in clusterings(self.lower_case, CLASSES, (self.seed,))]


class Evidence(Part):
    """A source of span evidence, which `model.evidence` names by its `kind`. A subclass implements `scores`."""

    role = "span evidence"

    def scores(self, training: TrainingText, spans: Spans) -> Floats:
        """Return a score in nats for each span of `training.words.text`. It is higher for a likely constituent."""
        raise NotImplementedError


class Edge(Evidence):
    """The edge prior: a phrase ends as a sentence or a clause may end. In a head-final language, it starts so.

    A span pays the log of how much more rarely than the average word its last word stands before a break.
    """

    kind = "edge"

    def scores(self, training: TrainingText, spans: Spans) -> Floats:
        breaks, by_first = training.words.breaks, is_head_final(training.lower_case)
        at_break = breaks[:-1] if by_first else breaks[1:]
        mean = at_break.mean()
        of_class = np.mean([_left_out_rate(at_break, classes, mean, 5) for classes in training.classes], axis=0)
        of_word = _left_out_rate(at_break, training.lower_case.tokens, of_class, 2 / mean)
        scores: Floats = 0.9 * np.log(of_word / mean).clip(-3, 0)[spans.start if by_first else spans.end - 1]
        return scores


def _left_out_rate(events: Mask, groups: Ints, prior: Floats, strength: float) -> Floats:
    """Return each token's smoothed rate of an event among the other tokens of its group."""
    others = np.bincount(groups, events)[groups] - events
    rates: Floats = (others + strength * prior) / (np.bincount(groups)[groups] - 1 + strength)
    return rates


class Punctuation(Evidence):
    """A phrase often ends at a break, which is a punctuation mark or a sentence's end, and seldom runs across one."""

    kind = "punctuation"

    def scores(self, training: TrainingText, spans: Spans) -> Floats:
        breaks = training.words.breaks
        starts, ends, before = breaks[spans.start], breaks[spans.end], offsets_of(breaks)
        crosses = before[spans.end] > before[spans.start + 1]
        scores: Floats = 0.4 * ends + 0.3 * (starts & ends) - 0.3 * crosses * (2.0 - starts - ends)
        return scores


class Context(Evidence):
    """The phrase-context graph's evidence, over word classes.

    A constituent's context also holds single words, and its own first and last word are loosely bound to that context.
    Both are measured by pointwise mutual information (PMI).
    """

    kind = "context"

    def scores(self, training: TrainingText, spans: Spans) -> Floats:
        room, scores = training.words.text.room, np.zeros(len(spans.start))
        left, right = spans.start - 1, spans.end % len(room)
        has_left, has_right = room[left] > 1, room[spans.end - 1] > 1
        for classes in training.classes:
            adjacent, around_word = (_pmi(classes, room, distance) for distance in (1, 2))
            scores -= 0.12 * has_left * adjacent[classes[left], classes[spans.start]]
            scores -= 0.12 * has_right * adjacent[classes[spans.end - 1], classes[right]]
            scores += 0.08 * (has_left & has_right) * around_word[classes[left], classes[right]]
        return scores / len(training.classes)


def _pmi(classes: Ints, room: Ints, distance: int) -> Floats:
    """Return the PMI of the classes of two words at a distance within a sentence, as [classes, classes]."""
    first, size = np.flatnonzero(room > distance), int(classes.max()) + 1
    counts = 0.5 + np.bincount(classes[first] * size + classes[first + distance], minlength=size**2).reshape(size, size)
    pmi: Floats = np.log(counts * counts.sum() / np.outer(counts.sum(axis=1), counts.sum(axis=0)))
    return pmi


class Length(Evidence):
    """A cost for the log of a span's length, which keeps a grammar from branching to one side only."""

    kind = "length"

    def scores(self, training: TrainingText, spans: Spans) -> Floats:
        return -0.2 * np.log(spans.lengths)


class Attention(Evidence):
    """A pretrained encoder's evidence: little attention passes between a constituent and the rest of its sentence.

    The score is the log of that cut, standardised among the spans with as many words inside and outside.
    """

    kind = ENCODER_EVIDENCE

    def scores(self, training: TrainingText, spans: Spans) -> Floats:
        assert training.encoder  # checked with the settings
        words, cuts = training.words, np.zeros(len(spans.start))
        sentence = words.text.sentence_of(spans.start)
        order = sentence.argsort(kind="stable")
        wanted, firsts = np.unique(sentence[order], return_index=True)
        tokens = words.tokens.slices(words.tokens.offsets[wanted], words.tokens.lengths[wanted])
        rows = np.split(order, firsts[1:])
        for number, attention in word_attention(tokens, training.encoder, training.device):
            own, (first, last) = rows[number], words.text.offsets[wanted[number] :][:2]
            kept = words.positions[first:last] - words.tokens.offsets[wanted[number]]
            cuts[own] = _cuts(attention[np.ix_(kept, kept)], spans.start[own] - first, spans.end[own] - first)
        logs, outside = np.log(cuts.clip(min=0.01)), words.text.lengths[sentence] - spans.lengths
        alike = group_rows([spans.lengths.clip(max=30), outside.clip(max=20)])[0]
        logs -= (np.bincount(alike, logs) / np.bincount(alike))[alike]
        scores: Floats = -logs / max(logs.std(), 1e-6)
        return scores


def _cuts(attention: Floats, start: Ints, end: Ints) -> Floats:
    """Return the weight of the links that leave each span, where each word shares a weight of 1 among the others."""
    weights = (attention + attention.T).astype(np.float64) ** 2  # squaring favours a word's strongest links
    np.fill_diagonal(weights, 0)
    weights /= weights.sum(axis=1, keepdims=True).clip(min=1e-12)
    sums = np.pad((weights + weights.T).cumsum(axis=0).cumsum(axis=1), (1, 0))
    within = sums[end, end] - 2 * sums[start, end] + sums[start, start]
    cuts: Floats = sums[end, -1] - sums[start, -1] - within
    return cuts
