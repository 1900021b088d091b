"""The best distinct translations of a forest, for all the hypotheses of a level at once.

A derivation's loss is how far its score falls below the best of its hypothesis. The slack of a hypothesis, or of an
edge, is the least loss of a whole translation that uses it, and an outside pass finds it. So the translations whose
loss is within some margin are made only of derivations with

    slack(hypothesis) + loss(derivation) <= margin.

A pass from the bottom up lists those. Each hypothesis keeps only the best derivation of each string, since any other
could be replaced by that one in whatever it is part of. Once a hypothesis has k strings, their best completions are k
translations, and the margin shrinks to the last of them.

A sidetrack is an edge that is not the best of its hypothesis. The first margin admits a fixed number of sidetracks, and
it is widened until it gives k translations. On repetitive input, such as a line of dots, countless derivations spell a
few strings. So each sentence has a budget of work, in proportion to k and to its length. Where that runs out, its list
is the start of the exact one.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, best_first, group_keys, ranges, ranks_in_runs, run_starts, scramble
from induce.decode.chart.cube_pruning import Forest
from induce.decode.chart.derivations import Derivations
from induce.decode.chart.rule_table import RuleTable, RunHashes
from induce.decode.columns import Columns
from induce.decode.search import UNLIMITED

_FIRST_SIDETRACKS, _WIDENING = 600, 4
_LEAST_BUDGET, _BUDGET_PER_WORD = 200_000, 50  # candidates; the second for each word of each translation
_ROUNDING = 1e-5  # what losses may be out by, as a share: they are ranked as float32
_GIVEN_UP = -1.0  # as a margin


class _Ranked(NamedTuple):
    """Derivations, by hypothesis and best first. Derivation 0 is the child of an absent nonterminal."""

    order: Ints  # `_order_keys` of the hypothesis and the loss
    loss: Floats
    edge: Ints
    children: Ints  # [2, derivations], in target order
    key: Ints  # a polynomial hash of the words
    power: Ints  # that the hash of the next word is raised by


def best_derivations(forest: Forest, rules: RuleTable, count: int) -> Derivations:
    """Return the best derivation of each of a sentence's `count` best strings, by sentence and best first."""
    goals = np.concatenate(forest.goals)
    goals = goals[np.lexsort((-forest.best_score(goals), forest.sentence[goals]))]
    roots = goals[run_starts(forest.sentence[goals])]
    best_tails = forest.tails.take(forest.edge_start, axis=1)
    viterbi = Derivations(forest.sentence[roots], forest.best_score(roots), roots, forest.edge_start, best_tails)
    if count == 1:
        return viterbi

    slacks, lengths = _Slacks(forest, goals, viterbi.score), forest.spans[1, roots]
    budgets = _LEAST_BUDGET + _BUDGET_PER_WORD * float(count) * lengths
    found, sidetracks, unfinished = viterbi, _FIRST_SIDETRACKS, np.ones(len(roots), bool)
    while unfinished.any():
        margins = np.where(unfinished, slacks.margins(sidetracks), _GIVEN_UP)
        ranking = _Ranking(forest, rules, slacks, count, margins, budgets)
        found = found.replaced_by(ranking.translations(slacks.edges_within(margins, sidetracks), goals))
        # A derivation has at most three rules for each word, and the goal's. None loses more than the last sidetrack.
        admits_all = sidetracks >= slacks.sidetracks * (3 * lengths + 1)
        unfinished &= (np.bincount(found.sentence) < count) & (budgets > 0) & ~admits_all
        sidetracks *= _WIDENING
    return found


class _Slacks:
    """The slacks that the outside pass finds, with each sentence's sidetracks sorted by slack."""

    def __init__(self, forest: Forest, goals: Ints, best_scores: Floats) -> None:
        self.of_hypothesis = np.full(len(forest.sentence), np.inf)
        self.of_hypothesis[goals] = best_scores[forest.sentence[goals]] - forest.best_score(goals)
        levels = []
        for low, high in reversed(list(pairwise(forest.level_offsets))):
            edge = low + (self.of_hypothesis.take(forest.head[low:high]) < np.inf).nonzero()[0]
            head = forest.head.take(edge)
            loss = np.maximum(forest.best_score(head) - forest.score.take(edge), 0)
            slack = self.of_hypothesis.take(head) + loss
            for tails in forest.tails:
                np.minimum.at(self.of_hypothesis, tails.take(edge), slack)
            levels.append((edge, head, loss, slack))
        # These are of the edges that some translation uses, from the bottom up.
        self.edge, self.head, self.loss, self.slack = map(np.concatenate, zip(*levels[::-1], strict=True))
        self.sentence = forest.sentence.take(self.head)

        is_goal = np.zeros(len(forest.sentence), bool)  # choosing among a sentence's goals is a sidetrack too
        is_goal[goals] = True
        sidetrack = ((self.edge != forest.edge_start.take(self.head)) | is_goal.take(self.head)).nonzero()[0]
        self._sidetrack = sidetrack.take(best_first(self.sentence.take(sidetrack), -self.slack.take(sidetrack)))
        self._rank = np.full(len(self.edge), -1)
        self._rank[self._sidetrack] = ranks_in_runs(self.sentence.take(self._sidetrack))
        self.sidetracks = np.bincount(self.sentence.take(sidetrack), minlength=len(best_scores))  # [sentences]

    def margins(self, sidetracks: int) -> Floats:
        """Return, by sentence, the margin that admits so many sidetracks. Beyond the last it grows in proportion."""
        counts = self.sidetracks
        last = self._sidetrack[counts.cumsum() - counts + np.minimum(counts, sidetracks) - 1]
        margins: Floats = self.slack[last] * np.maximum(sidetracks / counts, 1) * (1 + _ROUNDING)
        return margins

    def edges_within(self, margins: Floats, sidetracks: int) -> Ints:
        """Return the indices into `edge` within the margins. However many tie, at most `sidetracks` are taken."""
        return ((self.slack <= margins.take(self.sentence)) & (self._rank < sidetracks)).nonzero()[0]


class _Ranking:
    """One bottom-up k-best pass. It lowers each sentence's `margins` and `budgets` in place."""

    def __init__(
        self, forest: Forest, rules: RuleTable, slacks: _Slacks, count: int, margins: Floats, budgets: Floats
    ) -> None:
        self._forest, self._rules, self._slacks = forest, rules, slacks
        self._count, self._margins, self._budgets = count, margins, budgets
        zero, no_children = np.zeros(1, np.int64), np.zeros((2, 1), np.int64)
        self._ranked = _Ranked(zero, np.zeros(1), zero, no_children, np.zeros(1, np.uint64), np.ones(1, np.uint64))
        self._columns = Columns(self._ranked)
        self._first = np.full(len(forest.sentence), UNLIMITED)  # the best derivation of each hypothesis that has one
        self._first[0] = 0

    def translations(self, places: Ints, goals: Ints) -> Derivations:
        """Return the k-best derivations that use only the given edges. A sentence whose budget runs out has none."""
        edges = self._slacks.edge.take(places)
        hashes = self._rules.run_hashes(self._forest.rule.take(edges))
        for low, high in pairwise(edges.searchsorted(self._forest.level_offsets).tolist()):
            if low < high:
                self._add_level(places[low:high], RunHashes(*(rows[:, low:high] for rows in hashes)))

        # Merge the goals of each sentence. Those with different feature states can share a string.
        goal, root = ranges(*self._within(goals, self._room(goals, self._slacks.of_hypothesis.take(goals))))
        goal, ranked = goals.take(goal), self._ranked
        sentence, score = self._forest.sentence.take(goal), self._forest.best_score(goal) - ranked.loss.take(root)
        loss = self._slacks.of_hypothesis.take(goal) + ranked.loss.take(root)
        kept, _ = _best_distinct(sentence, loss, ranked.key.take(root), self._count)
        size = len(self._columns)
        return Derivations(sentence[kept], score[kept], root[kept], ranked.edge[:size], ranked.children[:, :size])

    def _add_level(self, places: Ints, hashes: RunHashes) -> None:
        slacks, ranked = self._slacks, self._ranked
        edge, head, sentence = slacks.edge.take(places), slacks.head.take(places), slacks.sentence.take(places)
        tails = self._forest.tails.take(edge, axis=1)

        # 1. Pair each edge with the derivations of its first tail that fit in the margin, and then of its second.
        room = self._room(head, slacks.slack.take(places))
        row, left = self._paid_for(sentence, *self._within(tails[0], room))
        left_loss = ranked.loss.take(left)
        pair, right = self._paid_for(sentence.take(row), *self._within(tails[1].take(row), room.take(row) - left_loss))
        row, left = row.take(pair), left.take(pair)
        loss = slacks.loss.take(places).take(row) + left_loss.take(pair) + ranked.loss.take(right)

        # 2. Hash each target side from its end: words, tail, words, tail, words.
        keys, powers = hashes.keys.take(row, axis=1), hashes.powers.take(row, axis=1)  # [3, candidates]
        left_power, right_power = ranked.power.take(left), ranked.power.take(right)
        key = keys[1] + powers[1] * (ranked.key.take(right) + right_power * keys[2])
        key = keys[0] + powers[0] * (ranked.key.take(left) + left_power * key)
        power = powers.prod(axis=0) * left_power * right_power

        # 3. Keep the best strings of each hypothesis. One that has enough narrows its sentence's margin.
        head = head.take(row)
        kept, ranks = _best_distinct(head, loss, key, self._count)
        head, loss, row = head.take(kept), loss.take(kept), row.take(kept)
        last = (ranks == self._count - 1).nonzero()[0]
        enough = (slacks.of_hypothesis.take(head.take(last)) + loss.take(last)) * (1 + _ROUNDING)
        np.minimum.at(self._margins, sentence.take(row.take(last)), enough)

        best = (ranks == 0).nonzero()[0]
        self._first[head.take(best)] = len(self._columns) + best
        children = np.array([left.take(kept), right.take(kept)])
        new = _Ranked(_order_keys(head, loss), loss, edge.take(row), children, key.take(kept), power.take(kept))
        self._ranked = _Ranked(*self._columns.extended(new))

    def _room(self, hypotheses: Ints, slacks: Floats) -> Floats:
        """Return the loss that each hypothesis can still afford: its sentence's margin less the given slack."""
        room: Floats = self._margins.take(self._forest.sentence.take(hypotheses)) - slacks
        return room

    def _within(self, hypotheses: Ints, room: Floats) -> tuple[Ints, Ints]:
        """Return the first derivation of each hypothesis, and how many of its derivations lose at most `room`."""
        first = self._first.take(hypotheses)
        end = self._ranked.order[: len(self._columns)].searchsorted(_order_keys(hypotheses, room), "right")
        return first, np.maximum(end - first, 0) * (room >= 0)

    def _paid_for(self, sentence: Ints, first: Ints, sizes: Ints) -> tuple[Ints, Ints]:
        """Charge ranges of derivations to their sentences' budgets, and expand those of sentences still in budget."""
        self._budgets -= np.bincount(sentence, sizes, len(self._budgets))
        self._margins[self._budgets < 0] = _GIVEN_UP
        return ranges(first, sizes * (self._margins.take(sentence) >= 0))


def _order_keys(hypotheses: Ints, losses: Floats) -> Ints:
    """Return integers that sort by hypothesis and then by loss. Non-negative floats order as their bits do."""
    keys: Ints = hypotheses << 32 | np.abs(losses).astype(np.float32).view(np.int32)
    return keys


def _best_distinct(groups: Ints, losses: Floats, keys: Ints, count: int) -> tuple[Ints, Ints]:
    """Return the `count` best items of each group that differ in their keys, in order, and their ranks."""
    order = best_first(groups, -losses)
    _, first = group_keys((keys + scramble(~groups)).take(order))
    first.sort()
    order = order.take(first)
    ranks = ranks_in_runs(groups.take(order))
    kept = (ranks < count).nonzero()[0]
    return order.take(kept), ranks.take(kept)
