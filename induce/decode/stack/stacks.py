"""Stack decoding (Koehn, 2004), for many sentences at once.

Stack n holds the hypotheses that have translated n source words. Each is extended by the spans that it may take next,
ranked by score plus future cost. Of these and their options, the `pop_limit` best go to the language model, and a
quarter as many hypotheses stay. Two hypotheses recombine if they agree in coverage, last position and model state.
With lexicalised reordering, they must agree in their last option too.

A phrase starts at most `distortion_limit` words from the end of the one before. Unless it starts at the first
untranslated word, it also ends at most so far from that word. Every hypothesis can then be finished, and its coverage
is that word's position with a few bits.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, best_first, best_of, ranges, ranks_in_runs, scramble
from induce.decode.features.built_in import DISTORTION, LANGUAGE_MODEL
from induce.decode.lm.model import END, START
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import UNLIMITED, SearchSettings
from induce.decode.stack.options import Options
from induce.decode.stack.reordering import JUMP_FORWARD, NO_OPTION, Orientations, PhraseSwaps

_PRUNED = -1  # the head of an arc


class Arcs(NamedTuple):
    """Edges of the lattice. Each extends a hypothesis, its tail, by an option."""

    tail: Ints
    head: Ints
    option: Ints
    jump: Ints  # the distortion, in source words
    lm_gain: Floats  # of the n-grams that cross the phrase boundary, with the ends of the sentence
    gain: Floats  # what the arc adds to the model score


@dataclass(frozen=True, eq=False)
class Lattice:
    """The search graph, whose nodes are hypotheses. Hypothesis s is the start of sentence s."""

    sentence: Ints  # for each hypothesis
    goals: Ints  # the hypotheses that are whole translations; one for each sentence that has any
    stacks: list[Arcs]  # the arcs into each stack


class _Hypotheses(NamedTuple):
    """Partial translations."""

    sentence: Ints
    first_open: Ints  # the position of the first untranslated word
    coverage: Ints  # bit k says that the word at first_open + k is translated
    last_end: Ints  # of the last phrase
    last_option: Ints  # NO_OPTION without lexicalised reordering
    lm_state: Ints
    score: Floats
    inside: Floats  # the score, corrected for ranking
    future: Floats  # the future cost of the untranslated words, as a score


class _Expansions(NamedTuple):
    """Pairs of a hypothesis and a span that it may translate next."""

    tail: Ints
    span: Ints
    future: Floats  # of the words that are left after the span
    estimate: Floats  # of a whole translation, but for the option
    orientation: Ints  # of the span to the last phrase
    order_gain: Floats  # what reordering.py adds to the score, but for the option


def _trailing_zeros(bits: Ints) -> Ints:
    zeros: Ints = np.bitwise_count((bits & -bits) - 1).astype(np.int64)
    return zeros


class StackSearch:
    """The stack search of some non-empty sentences. A sentence's result does not depend on the others."""

    def __init__(
        self,
        options: Options,
        lm: NgramScorer | None,
        weights: Mapping[str, float],
        settings: SearchSettings,
        orientations: Orientations | None,
        swaps: PhraseSwaps | None,
    ) -> None:
        self._orientations, self._swaps = orientations, swaps
        self._options, self._lm, self._distortion_limit = options, lm, settings.distortion_limit
        self._lm_weight, self._jump_weight = weights.get(LANGUAGE_MODEL, 0.0), weights.get(DISTORTION, 0.0)
        self._limit = settings.pop_limit or UNLIMITED
        self._ends, self._lengths = options.offsets[1:], np.diff(options.offsets)

        # Each sentence starts from a hypothesis that has only <s>.
        starts, zeros = options.offsets[:-1], np.zeros(len(self._ends), np.int64)
        start_scores, lm_state = lm.words(zeros + START) if lm else (zeros, zeros)
        self._start_score = float(start_scores[0])
        future = options.future[starts, self._lengths]
        self._found = _Hypotheses(
            np.arange(len(starts)), starts, zeros, starts, zeros + NO_OPTION, lm_state, zeros, zeros, future
        )

    def search(self) -> Lattice:
        """Fill the stacks in order, and return the lattice."""
        waiting: list[list[_Expansions]] = [[] for _ in range(self._lengths.max() + 1)]  # by the stack they lead to
        stacks, expanded = [], 0
        for size, parts in enumerate(waiting):
            if parts:
                stacks.append(self._fill(_Expansions(*map(np.concatenate, zip(*parts, strict=True))), size))
                parts.clear()

            # Expand the new hypotheses, and send each expansion to the stack that its span's width leads to.
            expansions = self._expansions(np.arange(expanded, len(self._found.sentence)))
            expanded = len(self._found.sentence)
            widths = self._options.spans.lengths.take(expansions.span).astype(np.uint8)
            order = widths.argsort(kind="stable")
            bounds = np.bincount(widths).cumsum().tolist()
            for width, (low, high) in enumerate(pairwise(bounds), 1):
                if low < high:
                    waiting[size + width].append(_Expansions(*(column.take(order[low:high]) for column in expansions)))
        goals = np.flatnonzero(self._found.first_open == self._ends[self._found.sentence])
        return Lattice(self._found.sentence, goals, stacks)

    def _expansions(self, tails: Ints) -> _Expansions:
        """Pair each hypothesis with every span that it may translate next."""
        found, options, future, limit = self._found, self._options, self._options.future, self._distortion_limit

        # 1. Find the words that a phrase may start at. Each is `skip` words after the first untranslated one.
        skips = np.arange(max(limit, 1))
        remaining = self._ends.take(found.sentence.take(tails)) - found.first_open.take(tails)
        first_open, coverage, last_end = (
            column.take(tails)[:, None] for column in (found.first_open, found.coverage, found.last_end)
        )
        is_open = (coverage >> skips & 1 == 0) & (skips < remaining[:, None])  # [tails, skips]
        row, skip = (is_open & (abs(first_open + skips - last_end) <= limit)).nonzero()
        tail = tails.take(row)
        first_open, coverage = found.first_open.take(tail), found.coverage.take(tail)
        start = first_open + skip

        # 2. The untranslated stretch that holds the start has `before` words before it, and `room` from it on.
        # Only those before it stay in the future cost for now.
        beyond = coverage >> skip
        room = np.where(beyond, _trailing_zeros(beyond), remaining.take(row) - skip)
        before = skip - np.frexp(coverage & ((1 << skip) - 1))[1]  # the exponent is the bit length
        rest = found.future.take(tail) - future[start - before, before + room] + future[start - before, before]
        inside = found.inside.take(tail) + self._jump_weight * abs(start - found.last_end.take(tail))

        # 3. Take each span from there that fits, and add the future cost of what it leaves of the stretch.
        widest = np.where(skip, np.minimum(room, limit - skip), room)
        first_span = options.spans_up_to[start, 0]
        row, span = ranges(first_span, options.spans_up_to[start, widest] - first_span)
        end = options.spans.end.take(span)
        rest = rest.take(row) + future[end, (start + room).take(row) - end]
        jump_back = (end - first_open.take(row)) * (skip.take(row) > 0)  # the distortion that is still to come

        # 4. Score the order of the phrases.
        tail, orientation, order_gain = tail.take(row), np.zeros(len(row), np.int64), np.zeros(len(row))
        if self._swaps:
            order_gain, future_change = self._swaps.changes(tail, span)
            rest += future_change
        if self._orientations:
            last_option = found.last_option.take(tail)
            orientation = self._orientations.between(last_option, found.last_end.take(tail), options.spans[span])
            order_gain = order_gain + self._orientations.leaving[last_option, orientation]
        estimate = inside.take(row) + rest + self._jump_weight * jump_back + order_gain
        return _Expansions(tail, span, rest, estimate, orientation, order_gain)

    def _fill(self, expansions: _Expansions, size: int) -> Arcs:
        """Make the stack of hypotheses that cover `size` words, and return the arcs into it."""
        # 1. Score the most promising candidates in full.
        chosen, option = self._best_options(expansions)
        new, arcs = self._extended(_Expansions(*(column.take(chosen) for column in expansions)), option, size)
        estimate = new.inside + new.future + self._jump_weight * (new.last_end - new.first_open).clip(min=0)
        order = best_first(new.sentence, estimate)

        # 2. Recombine: one 64-bit key stands for the coverage, the last position and the language model's state.
        keys = scramble(scramble(new.coverage) + (new.first_open << 32 | new.last_end).view(np.uint64))
        if self._orientations:
            keys = scramble(keys + new.last_option.view(np.uint64))
        keys += new.lm_state.view(np.uint64)
        _, best_of_group, group = np.unique(keys.take(order), return_index=True, return_inverse=True)

        # 3. Histogram pruning: the best groups of each sentence become its hypotheses.
        kept = np.sort(best_of_group)
        kept = kept[ranks_in_runs(new.sentence.take(order.take(kept))) < max(self._limit // 4, 1)]
        hypothesis = np.full(len(best_of_group), _PRUNED)
        hypothesis[group.take(kept)] = len(self._found.sentence) + np.arange(len(kept))
        best = order.take(kept)
        columns = zip(self._found, new, strict=True)
        self._found = _Hypotheses(*(np.append(old, added.take(best)) for old, added in columns))
        if self._swaps:
            self._swaps.add(arcs.tail.take(best), self._options.span.take(option.take(best)))

        arcs.head[order] = hypothesis.take(group)
        alive = order[arcs.head.take(order) != _PRUNED]
        return Arcs(*(column.take(alive) for column in arcs))

    def _best_options(self, expansions: _Expansions) -> tuple[Ints, Ints]:
        """Return the `pop_limit` most promising pairs of an expansion and an option, for each sentence.

        As in cube pruning, the expansion of rank r tries at most limit / r options.
        """
        options, limit = self._options, self._limit
        sentence, first_option = self._found.sentence.take(expansions.tail), options.span_offsets.take(expansions.span)
        estimates = expansions.estimate + self._option_estimates(first_option, expansions.orientation)
        chosen, ranks = best_of(sentence, estimates, limit)
        counts = options.span_offsets.take(expansions.span.take(chosen) + 1) - first_option.take(chosen)
        row, option = ranges(first_option.take(chosen), np.minimum(counts, limit // (ranks + 1)))
        chosen = chosen.take(row)
        estimates = self._option_estimates(option, expansions.orientation.take(chosen))
        estimates += expansions.estimate.take(chosen)
        kept, _ = best_of(sentence.take(chosen), estimates, limit)
        return chosen.take(kept), option.take(kept)

    def _option_estimates(self, option: Ints, orientation: Ints) -> Floats:
        estimates = self._options.estimate.take(option)
        return estimates + self._orientations.entering[option, orientation] if self._orientations else estimates

    def _extended(self, expansions: _Expansions, option: Ints, size: int) -> tuple[_Hypotheses, Arcs]:
        """Apply an option to each hypothesis, and return the new hypotheses and their arcs, whose heads are not set."""
        tail = expansions.tail
        options, old = self._options, _Hypotheses(*(column.take(tail) for column in self._found))
        spans = options.spans[options.span.take(option)]
        jump = abs(spans.start - old.last_end)

        # Cover the span, and move the first untranslated word past whatever is now covered.
        coverage = old.coverage | ((1 << spans.lengths) - 1) << (spans.start - old.first_open)
        closed = _trailing_zeros(~coverage)
        first_open, coverage, last_end = old.first_open + closed, coverage >> closed, spans.end
        done = (self._lengths.take(old.sentence) == size).nonzero()[0]

        # Join the option's words on, and </s> where the sentence is done.
        lm_gain, correction, lm_state = np.zeros(len(tail)), np.zeros(len(tail)), old.lm_state
        if self._lm:
            lm_gain, lm_state = self._lm.join(lm_state, options.lm_state.take(option))
            end_score, end_state = self._lm.words(np.full(len(done), END))
            end_gain, _ = self._lm.join(lm_state.take(done), end_state)
            lm_gain[done] += self._start_score + end_score + end_gain
            correction, lm_state = self._lm.reduce(lm_state)

        order_gain, last_option = expansions.order_gain, old.last_option
        if self._orientations:
            order_gain = order_gain + self._orientations.entering[option, expansions.orientation]
            last_option = option.copy()
            to_the_end = JUMP_FORWARD * (last_end.take(done) < first_open.take(done))
            order_gain[done] += self._orientations.leaving[option.take(done), to_the_end]
            last_option[done] = NO_OPTION
        last_end[done], lm_state[done], correction[done] = first_open.take(done), 0, 0  # so that they all recombine

        gain = options.score.take(option) + self._jump_weight * jump + self._lm_weight * lm_gain + order_gain
        score = old.score + gain
        inside = score + self._lm_weight * correction
        new = _Hypotheses(
            old.sentence, first_open, coverage, last_end, last_option, lm_state, score, inside, expansions.future
        )
        return new, Arcs(tail, np.empty_like(tail), option, jump, lm_gain, gain)
