"""Span evidence: scores that tell a PCFG in training which spans are likely to be constituents. Imports no torch.

A tree's weight is multiplied by the exponential of the sum of its spans' scores.
The weights here are the same for every language. They were chosen on the dev halves of GUM, Keyaki and Tanaka.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from induce.arrays import Floats, Ints, Mask, offsets_of
from induce.cluster.pcfg.lexicon import CLASSES, clusterings, normalised
from induce.cluster.pcfg.punctuation import Words
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.graph.headedness import is_head_final
from induce.parts import Part


@dataclass(frozen=True, eq=False)
class TrainingText:
    """What a source of span evidence may read.

    Attributes:
        words: The text with its punctuation, `words.tokens`, and without it, `words.text`.
        seed: The run's seed.
    """

    words: Words
    seed: int = 1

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
        return -0.25 * np.log(spans.lengths)
