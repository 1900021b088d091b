"""The reordering features of the phrase-based decoder, besides distortion.

- Lexicalised reordering (Tillmann, 2004; Koehn and others, 2005): each entry has its own probability of each
  orientation to the phrase before it, and to the one after.
- The swaps of `WordSwaps`: a phrase is swapped with all the words before it that are still untranslated.
"""

from collections.abc import Mapping

import numpy as np

from induce.arrays import Floats, Ints, ranges
from induce.corpus.text.spans import Spans
from induce.decode.columns import Columns
from induce.decode.features.feature_set import FeatureScorer
from induce.decode.features.swaps import WordSwaps, block_sums
from induce.decode.search import weighted
from induce.decode.stack.options import Options

MONOTONE, SWAP, JUMP_FORWARD, JUMP_BACK = ORIENTATIONS = range(4)
ORIENTATION_WEIGHTS = {"OrientationBefore": 2.0, "OrientationAfter": 1.5, "AdjacentSwaps": -0.7, "Jumps": -2.0}
NO_OPTION = -1  # before the first phrase
_COUNTED = np.array([[0, 1, 0, 0], [0, 0, 1, 1]])  # AdjacentSwaps and Jumps, by orientation


class Orientations:
    """The lexicalised reordering scores of some options. `of_entries` comes from `SourceContext.orientations`."""

    def __init__(self, of_entries: Floats, options: Options, weights: Mapping[str, float]) -> None:
        self._options, spans = options, options.spans[options.span]
        self._starts = np.append(spans.start, -1)  # NO_OPTION can be swapped with nothing
        self._logs = np.pad(of_entries[:, options.entry], ((0, 0), (0, 1), (0, 0))).astype(np.float64)
        before, after, *counted = (weights.get(name, 0.0) for name in ORIENTATION_WEIGHTS)
        # [options, orientations]: the score that an option adds as the next phrase, and as the last one.
        self.entering = before * self._logs[0]
        self.leaving = after * self._logs[1] + counted[0] * _COUNTED[0] + counted[1] * _COUNTED[1]

    def between(self, last_option: Ints, last_end: Ints, spans: Spans) -> Ints:
        """Return the orientation of each span to the phrase that was translated last."""
        backwards = np.where(spans.end == self._starts.take(last_option), SWAP, JUMP_BACK)
        return np.where(spans.start < last_end, backwards, JUMP_FORWARD * (spans.start > last_end))

    def values(self, option: Ints, offsets: Ints, sentence: Ints) -> Floats:
        """Return the reordering features as [paths, names], given the options of the paths end to end."""
        spans, first, last = self._options.spans[self._options.span[option]], offsets[:-1], offsets[1:] - 1
        last_option, last_end = np.roll(option, 1), np.roll(spans.end, 1)
        last_option[first], last_end[first] = NO_OPTION, self._options.offsets[sentence]
        inner = self.between(last_option, last_end, spans)
        by_step = np.vstack([self._logs[0, option, inner], self._logs[1, last_option, inner], _COUNTED[:, inner]])
        final = JUMP_FORWARD * (spans.end[last] < self._options.offsets[sentence + 1])
        by_step[1:, last] += np.vstack([self._logs[1, option[last], final], _COUNTED[:, final]])
        return np.add.reduceat(by_step.T, first)


class PhraseSwaps:
    """The scores of a `WordSwaps` feature for words in different phrases, during one search.

    A hypothesis has two prefix sums over the second words of pairs, of those pairs whose first word is untranslated.
    One is of their scores. The other is of their upper bounds: the score if it is positive, in whichever order the two
    are. The bounds of all untranslated pairs add up to a hypothesis's future cost for swaps, less a constant.
    """

    def __init__(self, swaps: WordSwaps, scorer: FeatureScorer, options: Options, weights: Mapping[str, float]) -> None:
        tables, self.names = scorer.sentence_data(swaps), list(swaps.starting_weights)
        self._tables, self._options, self._width = tables, options, tables.shape[2]
        lengths = np.diff(options.offsets)
        sums = weighted(tables.reshape(-1, len(self.names)), self.names, weights).reshape(tables.shape[:3])
        is_word = np.arange(self._width - 1) < lengths[:, None]
        bound = np.diff(np.diff(sums, axis=1), axis=2).clip(min=0) * is_word[:, None] * is_word[:, :, None]
        bound = np.pad(bound + bound.transpose(0, 2, 1), ((0, 0), (1, 0), (1, 0))).cumsum(axis=1).cumsum(axis=2)
        self._sums = np.stack([sums, bound], axis=3)  # [sentences, first words, second words, 2]

        self._sentence = options.offsets.searchsorted(options.spans.start, side="right") - 1  # [spans]
        self._start = options.spans.start - options.offsets[self._sentence]
        self._end = self._start + options.spans.lengths
        bounds = self._start, self._end
        self._within = block_sums(self._sums, self._sentence, *bounds, *bounds) * [1, 0.5]  # [spans, 2]
        self._open = self._sums[np.arange(len(lengths)), lengths].reshape(-1, 2)  # [hypotheses x width, 2]
        self._columns = Columns([self._open.ravel()])

    def changes(self, hypothesis: Ints, span: Ints) -> tuple[Floats, Floats]:
        """Return what translating a span adds to each hypothesis's score, and to its future cost."""
        row = hypothesis * self._width
        sums = self._open.take(row + self._end.take(span), axis=0)
        sums -= self._open.take(row + self._start.take(span), axis=0)
        sums -= self._within.take(span, axis=0)
        return sums[:, 0], -sums[:, 1]

    def add(self, tail: Ints, span: Ints) -> None:
        """Record the prefix sums of new hypotheses, each of which extends `tail` by translating `span`."""
        sentence, old = self._sentence.take(span), self._open.reshape(-1, self._width, 2).take(tail, axis=0)
        closed = self._sums[sentence, self._end.take(span)] - self._sums[sentence, self._start.take(span)]
        self._open = self._columns.extended([(old - closed).ravel()])[0].reshape(-1, 2)

    def values(self, option: Ints, offsets: Ints) -> Floats:
        """Return the swap features as [paths, names], given the options of the paths end to end."""
        span, path = self._options.span[option], np.arange(len(offsets) - 1).repeat(np.diff(offsets))
        step, later = ranges(np.arange(len(span)) + 1, offsets[1:][path] - np.arange(len(span)) - 1)
        swapped = span[later] < span[step]
        step, second, first = step[swapped], span[step[swapped]], span[later[swapped]]
        bounds = self._start[first], self._end[first], self._start[second], self._end[second]
        sums = block_sums(self._tables, self._sentence[first], *bounds)
        return np.column_stack([np.bincount(path[step], column, len(offsets) - 1) for column in sums.T])
