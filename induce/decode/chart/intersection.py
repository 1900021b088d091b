"""Forced decoding: intersecting a sentence's hypergraph with one target string.

This is the second parse of Dyer (2010), "Two monolingual parses are better than one (synchronous parse)". An item is a
node of the source's hypergraph with the span of the reference that it spells. The items are the nodes of a new
hypergraph, which holds exactly the derivations of the reference, and is searched like any other.

Every target side is read as words, tail, words, tail, words. Any run of words may be empty, and so is an absent tail.
"""

from typing import NamedTuple

import numpy as np

from induce.arrays import Ints, Mask, group_rows, ranges, ranks_in_runs
from induce.decode.chart.parser import NO_NODE, Hypergraph, Level
from induce.decode.chart.rule_table import RuleTable
from induce.decode.columns import Columns

_MOST_CANDIDATES = 20_000_000  # for one sentence. Repetitive input, such as a line of dots, has countless


class TooAmbiguousError(Exception):
    """Raised when a sentence and its reference can be aligned in too many ways to search."""


class _TargetSides(NamedTuple):
    """The rules whose runs of words all occur in the reference."""

    rule: Ints  # sorted
    lengths: Ints  # [rules, 3]: of the words before, between and after the nonterminals
    occurs: Mask  # [rules, 3, reference + 1]: whether the run starts at a position

    @classmethod
    def of(cls, rules: RuleTable, rule: Ints, reference: Ints) -> "_TargetSides":
        row, place, _ = rules.words_of(rule)
        is_foreign = ~np.isin(rules.symbols[place], reference)
        rule = rule[np.bincount(row[is_foreign], minlength=len(rule)) == 0]

        row, place, run = rules.words_of(rule)
        cell, starts = row * 3 + run, np.arange(len(reference) + 1)
        padded = np.append(reference, -1)  # no word lies past the end
        differs = padded.take(starts + ranks_in_runs(cell)[:, None], mode="clip") != rules.symbols[place][:, None]
        word, start = differs.nonzero()
        occurs = np.ones((len(rule), 3, len(starts)), bool)
        occurs[row[word], run[word], start] = False
        lengths = np.bincount(cell, minlength=3 * len(rule)).reshape(-1, 3)
        kept = np.all(occurs.any(axis=2), axis=1)
        return cls(rule[kept], lengths[kept], occurs[kept])


class _Edges(NamedTuple):
    """The rule applications of one level."""

    head: Ints  # an item
    rule: Ints
    tails: Ints  # [2, edges]: items, in source order


def intersect(graph: Hypergraph, rules: RuleTable, matched: Ints, reference: Ints) -> Hypergraph | None:
    """Return the hypergraph of a sentence's derivations that spell the reference, or None if there is none.

    `matched` has the rules that `graph` may use, sorted, and `reference` has indices into `rules.target_words`.
    A hyperedge of the result stands for one rule, as in `rules.ungrouped()`.
    """
    chart = _Chart(rules, _TargetSides.of(rules, matched, reference), len(reference))
    levels = [chart.add_level(level) for level in graph.levels]
    node, _, end = chart.items()
    goals = np.flatnonzero((node == graph.goals[0]) & (end == len(reference)))  # glue starts at 0, so one at most
    return _reaching(int(goals[0]), levels, node, graph) if len(goals) else None


class _Chart:
    """The items so far, sorted by node and then by start. NO_NODE has an empty item at each position."""

    def __init__(self, rules: RuleTable, sides: _TargetSides, length: int) -> None:
        self._rules, self._sides, self._positions = rules, sides, length + 1
        self._keys, self._ends = np.arange(length + 1), np.arange(length + 1)  # a key is node * positions + start
        self._columns = Columns([self._keys, self._ends])
        self._budget = _MOST_CANDIDATES

    def items(self) -> tuple[Ints, Ints, Ints]:
        """Return the node of each item, and the start and the end of its words in the reference."""
        return self._keys // self._positions, self._keys % self._positions, self._ends

    def add_level(self, level: Level) -> _Edges:
        """Add the items of a level's nodes, and return the rule applications that make them."""
        rules, (rule_of, lengths, occurs), positions = self._rules, self._sides, self._positions

        # 1. Pair each hyperedge with the rules of its group that may occur.
        edge, side = self._between(rule_of, rules.group_offsets[level.group], rules.group_offsets[level.group + 1])
        left_node, right_node = rules.in_source_order(rule_of[side], level.tails[:, edge])  # now in target order

        # 2. Take each item of the first tail that has the rule's words on both sides. Glue starts the sentence.
        is_glue = (rules.first_glue <= level.group[edge]) & (level.group[edge] <= rules.last_glue)
        first_key = left_node * positions
        pair, left = self._between(self._keys, first_key, first_key + np.where(is_glue, 1, positions))
        own = side[pair]
        start = self._keys[left] % positions - lengths[own, 0]
        fits = (start >= 0) & occurs[own, 0, start.clip(min=0)] & occurs[own, 1, self._ends[left]]
        pair, left, start = pair[fits], left[fits], start[fits]

        # 3. Take each item of the second tail that starts right there, and has the rule's last words after it.
        next_key = right_node[pair] * positions + self._ends[left] + lengths[side[pair], 1]
        row, right = self._between(self._keys, next_key, next_key + 1)
        fits = occurs[side[pair[row]], 2, self._ends[right]]
        row, right = row[fits], right[fits]
        edge, side, left, start = edge[pair[row]], side[pair[row]], left[row], start[row]

        # 4. Make an item for each distinct node and span.
        keys = (level.first_node + level.head[edge]) * positions + start
        ends = self._ends[right] + lengths[side, 2]
        item, first = group_rows([keys, ends])
        head = len(self._keys) + item
        columns = self._columns.extended([keys[first], ends[first]])
        self._keys, self._ends = (column[: len(self._columns)] for column in columns)
        return _Edges(head, rule_of[side], rules.in_source_order(rule_of[side], np.array([left, right])))

    def _between(self, table: Ints, low: Ints, high: Ints) -> tuple[Ints, Ints]:
        """Pair each range [low, high) with the indices of the values of a sorted table that lie in it."""
        first = table.searchsorted(low)
        sizes = table.searchsorted(high) - first
        self._budget -= int(sizes.sum())
        if self._budget < 0:
            raise TooAmbiguousError
        return ranges(first, sizes)


def _reaching(goal: int, levels: list[_Edges], node: Ints, graph: Hypergraph) -> Hypergraph:
    """Return the hypergraph of the items that the goal's derivations use. `node` is each item's in `graph`."""
    used, kept = np.zeros(len(node), bool), []
    used[goal] = True
    for edges in reversed(levels):
        if len(rows := np.flatnonzero(used[edges.head])):
            kept.append(_Edges(*(column[..., rows] for column in edges)))
            used[kept[-1].tails] = True
    used[node == NO_NODE] = False
    number = used.cumsum()  # the empty items come first, and all become NO_NODE
    result = []
    for edges in reversed(kept):
        head = number[edges.head]
        first = int(head.min())
        result.append(Level(first, np.arange(head.max() + 1 - first), head - first, edges.rule, number[edges.tails]))
    nodes = np.append(NO_NODE, node[used])
    return Hypergraph(result, graph.spans[:, nodes], graph.sentence[nodes], graph.is_glue[nodes], [int(number[goal])])
