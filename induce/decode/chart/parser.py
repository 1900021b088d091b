"""CKY parsing: from a sentence's pattern matches to the hypergraph of its derivations, with no language model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from induce.arrays import Ints, Mask, ranges
from induce.decode.chart.matching import SentenceMatches
from induce.decode.chart.rule_table import RuleTable

NO_NODE = 0  # the tail of a nonterminal that a rule lacks
_UNBUILT = -1  # in the chart


@dataclass(frozen=True, eq=False)
class Level:
    """Nodes [first_node, first_node + len(cell)) with their hyperedges, whose tails are all on lower levels.

    A node is a span with a label. A hyperedge stands for every rule of a group.
    """

    first_node: int
    cell: Ints  # [nodes]: the same small number for the same span, in rising order
    head: Ints  # [hyperedges]: a node, counted from `first_node`
    group: Ints  # [hyperedges]
    tails: Ints  # [2, hyperedges]: nodes, in source order


@dataclass(frozen=True, eq=False)
class Hypergraph:
    """All the derivations of one or more sentences, packed, with the levels in bottom-up order."""

    levels: list[Level]
    spans: Ints  # [2, nodes]: start and end, within the sentence
    sentence: Ints  # [nodes]
    is_glue: Mask  # [nodes]: whether it is a glued prefix of its sentence, or the goal
    goals: list[int]  # a node for each sentence

    @property
    def node_count(self) -> int:
        return len(self.sentence)


class LabelConstraint(NamedTuple):
    """A constraint that lets a group of rules cover several words only if it was seen with their span's label."""

    seen: Mask  # [groups, labels]
    labels: Ints  # [start, end]: of the sentence's spans


def parse(matches: SentenceMatches, rules: RuleTable, constraint: LabelConstraint | None = None) -> Hypergraph | None:
    """Return the hypergraph of a sentence, or None if it has no derivation.

    Level w holds the spans of w words, and the glued first w - 1 words. The goal is on a last level of its own.
    """
    length, labels = matches.length, rules.label_count
    start = matches.spans[0::2].astype(np.int64)  # [3, matches]: of the match and of each nonterminal
    widths = matches.spans[1::2] - start
    widest = int(widths[0].max(initial=0))
    first_of_width = widths[0].searchsorted(np.arange(length + 4))

    # chart[width, start, 1 + label] is a node. An absent nonterminal (width 0, start 0, NO_LABEL) finds NO_NODE.
    chart = np.full((widest + 1, length + 1, labels + 1), _UNBUILT, np.int32)
    chart[0, 0, 0] = NO_NODE
    places = (widths * (length + 1) + start) * (labels + 1) + 1  # [3, matches]: of label 0, in the flat chart
    glued = np.full(length + 1, _UNBUILT)  # the node of each glued prefix
    glued[0] = NO_NODE

    levels, node_count, spans = [], 1, [np.zeros((2, 1), np.int64)]
    for width in range(1, length + 3):
        # 1. Pair each match of this width with each group of rules that has its pattern.
        chosen = slice(first_of_width[width], first_of_width[width + 1])
        pattern = matches.pattern[chosen]
        first_group = rules.pattern_offsets.take(pattern)
        match, group = ranges(first_group, rules.pattern_offsets.take(pattern + 1) - first_group)
        if constraint and 1 < width <= widest:
            input_label = constraint.labels[start[0, chosen], start[0, chosen] + width]
            allowed = constraint.seen[group, input_label.take(match)]
            match, group = match[allowed], group[allowed]

        # 2. The pairs whose nonterminals all have a node with the right label are hyperedges.
        place = places[:, chosen].take(match, axis=1) + rules.group_labels.take(group, axis=1)  # [3, pairs]
        tails = chart.take(place[1:])
        built = (tails.min(axis=0) != _UNBUILT).nonzero()[0]
        head_places, group, tails = place[0].take(built), group.take(built), tails.take(built, axis=1)

        # 3. Mark their heads in the chart, and number them by start and then by label.
        chart.put(head_places, 0)
        cell, label = (chart[width] == 0).nonzero() if width <= widest else (head_places, head_places)  # or empty
        chart[min(width, widest), cell, label] = node_count + np.arange(len(cell))
        head = chart.take(head_places).astype(np.int64) - node_count
        spans.append(cell + np.array([[0], [width]]))

        # 4. Glue the prefix that is one word shorter, as one more node in a cell of its own.
        glue_group, glue_tails = _glue(width - 1, chart, glued, rules)
        if len(glue_group):
            if width <= length + 1:
                glued[width - 1] = node_count + len(cell)
            head = np.append(head, np.full(len(glue_group), len(cell)))
            cell = np.append(cell, length)
            group, tails = np.append(group, glue_group), np.hstack([tails, glue_tails])
            spans.append(np.array([[0], [min(width - 1, length)]]))
        if len(cell):
            levels.append(Level(node_count, cell, head, group, tails))
            node_count += len(cell)
    if glued[length] <= NO_NODE:
        return None
    is_glue = np.concatenate([[False], *(level.cell == length for level in levels)])
    return Hypergraph(levels, np.hstack(spans), np.zeros(node_count, np.int64), is_glue, [node_count - 1])


def _glue(end: int, chart: Ints, glued: Ints, rules: RuleTable) -> tuple[Ints, Ints]:
    """Return the groups and tails of the hyperedges that glue the first `end` words. Past the last word is the goal."""
    if end == len(glued):
        return np.array([rules.last_glue]), np.array([[glued[-1]], [NO_NODE]])
    widths = np.arange(1, min(end, len(chart) - 1) + 1)  # of the last span
    widths = widths[glued[end - widths] != _UNBUILT]
    last_nodes = chart[widths, end - widths]  # [widths, 1 + labels]
    row, label = (last_nodes > NO_NODE).nonzero()
    prefix, last = glued[end - widths[row]], last_nodes[row, label]
    alone = prefix == NO_NODE
    return np.where(alone, rules.first_glue, rules.next_glue), np.where(alone, [last, prefix], [prefix, last])


def side_by_side(graphs: Sequence[Hypergraph]) -> Hypergraph:
    """Merge the hypergraphs of single sentences into one, so that search takes fewer and larger array operations."""
    renumbered = [np.zeros(graph.node_count, np.int64) for graph in graphs]  # the new number of each graph's nodes
    levels, node_count = [], 1
    for depth in range(max(len(graph.levels) for graph in graphs)):
        first_node, cell_count, parts = node_count, 0, []
        for graph, nodes in zip(graphs, renumbered, strict=True):
            if depth >= len(graph.levels):
                continue
            level = graph.levels[depth]
            size = len(level.cell)
            nodes[level.first_node : level.first_node + size] = np.arange(node_count, node_count + size)
            head = level.head + (node_count - first_node)
            parts.append((level.cell + cell_count, head, level.group, nodes.take(level.tails)))
            node_count += size
            cell_count += level.cell[-1] + 1
        levels.append(Level(first_node, *(np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True))))

    spans, sentence, goals = np.zeros((2, node_count), np.int64), np.zeros(node_count, np.int64), []
    is_glue = np.zeros(node_count, bool)
    for number, (graph, nodes) in enumerate(zip(graphs, renumbered, strict=True)):
        spans[:, nodes], sentence[nodes], is_glue[nodes] = graph.spans, number, graph.is_glue
        goals.append(int(nodes[graph.goals[0]]))
    return Hypergraph(levels, spans, sentence, is_glue, goals)
