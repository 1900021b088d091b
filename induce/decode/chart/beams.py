"""Pruning in the chart decoder: which candidates of a span stay in the search.

Histogram pruning keeps the `pop_limit` best of each span. A beam adds threshold pruning, which keeps those within some
width of the best of their node, and it shares out both kinds of limit by slack:

    width = max(beam - slack, beam / 4)
    limit = pop_limit / 2 * 2 ** (-slack / 3), and four times that for a glued prefix of the sentence

A node's slack is how far the best derivation through it falls below the sentence's best, by the Viterbi inside-outside
algorithm on the rules' own estimates. So search spends little on spans that no good translation is likely to use.
The constants were chosen by model score and work on the dev sets of Kyoto and LibreOffice.
"""

from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, Mask, best_first, ranges, ranks_in_runs, run_starts
from induce.decode.chart.parser import NO_NODE, Hypergraph, Level
from induce.decode.search import UNLIMITED

_LEAST_WIDTH = 0.25  # as a share of the beam
_SPAN_SHARE, _GLUE_SHARE = 0.5, 2.0  # of the pop limit, where there is no slack
_HALVING_SLACK = 3.0
_LEAST_LIMIT = 4


def node_slacks(graph: Hypergraph, estimates: list[Floats]) -> Floats:
    """Return each node's slack, or inf if it is in no derivation. `estimates` scores each level's hyperedges."""
    inside, losses = np.full(graph.node_count, -np.inf), []
    inside[NO_NODE] = 0
    for level, own in zip(graph.levels, estimates, strict=True):
        scores = own + inside.take(level.tails).sum(axis=0)
        best = inside[level.first_node :]
        np.maximum.at(best, level.head, scores)
        losses.append(best.take(level.head) - scores)

    slacks = np.full(graph.node_count, np.inf)
    slacks[graph.goals] = 0
    for level, loss in zip(reversed(graph.levels), reversed(losses), strict=True):
        through = slacks[level.first_node :].take(level.head) + loss
        for tails in level.tails:
            np.minimum.at(slacks, tails, through)
    return slacks


class Limits(NamedTuple):
    """The limits of pruning, for each node of a hypergraph."""

    counts: Ints  # a candidate stays if fewer than so many of its span are better
    widths: Floats | None  # of threshold pruning, if there is any

    @classmethod
    def even(cls, nodes: int, pop_limit: int) -> "Limits":
        """Return the limits of histogram pruning alone. A `pop_limit` of 0 prunes nothing."""
        return cls(np.full(nodes, pop_limit or UNLIMITED), None)

    @classmethod
    def by_slack(cls, slacks: Floats, is_glue: Mask, pop_limit: int, beam: float, lm_weight: float) -> "Limits":
        """Return the limits under a beam. Its unit, and that of `_HALVING_SLACK`, is the language model's weight."""
        shares = np.where(is_glue, _GLUE_SHARE, _SPAN_SHARE) * np.exp2(-slacks / (_HALVING_SLACK * lm_weight))
        counts = np.maximum(pop_limit * shares, min(pop_limit, _LEAST_LIMIT)).round().astype(np.int64)
        return cls(counts, np.maximum(beam * lm_weight - slacks, _LEAST_WIDTH * beam * lm_weight))


class Beams:
    """The pruning of one level. Heads are nodes, counted from the level's first."""

    def __init__(self, level: Level, limits: Limits) -> None:
        nodes = slice(level.first_node, level.first_node + len(level.cell))
        self._cell, self._counts = level.cell, limits.counts[nodes]
        self._widths = None if limits.widths is None else limits.widths[nodes]
        self._several_labels = not run_starts(level.cell).all()

    def best(self, head: Ints, estimates: Floats, keep_nodes: bool = False) -> tuple[Ints, Ints]:
        """Return the survivors, by span and best first, and their ranks. `keep_nodes` adds each node's best."""
        if self._widths is None:
            return self._within_limit(head, estimates, keep_nodes)
        best = np.full(len(self._cell), -np.inf)
        np.maximum.at(best, head, estimates)
        close = (estimates >= (best - self._widths).take(head)).nonzero()[0]
        kept, ranks = self._within_limit(head.take(close), estimates.take(close), keep_nodes)
        return close.take(kept), ranks

    def _within_limit(self, head: Ints, estimates: Floats, keep_nodes: bool) -> tuple[Ints, Ints]:
        cells = self._cell.take(head) if self._several_labels else head
        order = best_first(cells, estimates)
        head = head.take(order)
        ranks = ranks_in_runs(cells.take(order) if self._several_labels else head)
        keep = ranks < self._counts.take(head)
        if keep_nodes and self._several_labels:
            best_of_node = np.full(len(self._cell), len(order))
            np.minimum.at(best_of_node, head, np.arange(len(order)))
            keep[best_of_node] = True
        kept = keep.nonzero()[0]
        return order.take(kept), ranks.take(kept)

    def descend(self, head: Ints, ranks: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """Step down one axis of each candidate's cube. Return the candidate of each step, and the index it reaches."""
        steps = np.maximum(self._counts.take(head) // (ranks + 1), 1)
        return ranges(starts, np.minimum(ends - starts, steps))
