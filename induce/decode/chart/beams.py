"""Pruning in the chart decoder: which candidates of a span stay in the search.

Histogram pruning keeps the `pop_limit` best of each span. Threshold pruning keeps those within some width of the best
of their node, which itself always stays:

    width = max(0, beam - 2 * slack)

A node's slack is how far the best derivation through it falls below the sentence's best, by the Viterbi inside-outside
algorithm on the rules' own estimates. So search spends little on spans that no good translation is likely to use.
"""

import numpy as np

from induce.arrays import Floats, Ints, best_first, ranges, ranks_in_runs, run_starts
from induce.decode.chart.parser import NO_NODE, Hypergraph, Level

SLACK_WEIGHT = 2  # on dev sets, this left fewer search errors for the time than 1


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


class Beams:
    """The pruning of one level. `widths` has a threshold for each node of the hypergraph, or is None for none."""

    def __init__(self, level: Level, limit: int, widths: Floats | None) -> None:
        self._cell, self._limit = level.cell, limit
        self._widths = None if widths is None else widths[level.first_node :][: len(level.cell)]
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
        cells = self._cell.take(head)
        order = best_first(cells, estimates)
        ranks = ranks_in_runs(cells.take(order))
        keep = ranks < self._limit
        if keep_nodes and self._several_labels:
            best_of_node = np.full(len(self._cell), len(order))
            np.minimum.at(best_of_node, head.take(order), np.arange(len(order)))
            keep[best_of_node] = True
        kept = keep.nonzero()[0]
        return order.take(kept), ranks.take(kept)

    def descend(self, starts: Ints, ends: Ints, ranks: Ints) -> tuple[Ints, Ints]:
        """Step down one axis of each candidate's cube. Return the candidate of each step, and the index it reaches."""
        steps = np.maximum(self._limit // (ranks + 1), 1)
        return ranges(starts, np.minimum(ends - starts, steps))
