"""Summaries of a labelled graph for the report: each label's typical phrases, and some phrases' neighbourhoods."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from induce.arrays import Floats, Ints, best_of, distinct, group_rows, index_type, ranks_in_runs
from induce.collector import collector_paused
from induce.graph.concordance import context_names, phrase_names
from induce.graph.graph import Graph
from induce.piecewise import bincount, blocks, by_blocks, sorted_pieces
from induce.report.clusters import Cluster
from induce.report.phrase_index import LabelledContext, PhraseIndex

_CENTRES = 1000  # the phrases whose neighbourhoods the report can draw
_TYPICAL = 15  # phrases, and contexts, of each label
_CONTEXTS, _NEIGHBOURS = 8, 4  # drawn for each such phrase, and for each of its contexts
_INDEXED, _LISTED = 150_000, 4  # the phrases that the report can search, and the contexts of each of their labels
_NAMED_TOGETHER = 50_000  # contexts
_DIMENSIONS = 200  # of the projector's vectors, which are over the most frequent labels


@dataclass(frozen=True, eq=False)
class LabelledGraph:
    """A graph with labels. A row of `edge`, `label` and `count` is one occurrence, or one edge with its count."""

    graph: Graph
    names: list[str]
    edge: Ints
    label: Ints
    count: Floats

    def clusters(self) -> list[Cluster]:
        """Return each label's share of the occurrences, and its typical phrases and contexts."""
        mass = (bincount(self.label, len(self.names), self.count) / self.count.sum()).tolist()
        clusters = [Cluster(name, share, [], []) for name, share in zip(self.names, mass, strict=True)]
        for (labels, nodes), name, field in (
            (self._typical_phrases, phrase_names, "phrases"),
            (self._typical(self._of_rows(self.graph.context)), context_names, "contexts"),
        ):
            for label, text in zip(labels.tolist(), name(self.graph, nodes), strict=True):
                getattr(clusters[label], field).append(text)
        return clusters

    def neighbourhoods(self) -> dict[str, Any]:
        """Return the subgraph that the report draws: some centre phrases, their contexts, and those contexts' phrases.

        An edge is [phrase, context, count, label].
        """
        graph, centres = self.graph, self._centres
        near = _heaviest(graph.phrase, centres, graph.count, _CONTEXTS)
        edges = distinct(near, _heaviest(graph.context, graph.context[near], graph.count, _NEIGHBOURS + 1))
        phrases, phrase = np.unique(graph.phrase[edges], return_inverse=True)
        contexts, context = np.unique(graph.context[edges], return_inverse=True)
        row, label, count = self._counts(self.edge, edges)
        labels = [self.names[each] for each in label[best_of(row, count, 1)[0]].tolist()]
        return {
            "phrases": phrase_names(graph, phrases),
            "contexts": context_names(graph, contexts),
            "centres": phrases.searchsorted(centres).tolist(),
            "edges": list(zip(phrase.tolist(), context.tolist(), graph.count[edges].tolist(), labels, strict=True)),
        }

    def phrase_index(self) -> PhraseIndex:
        """Return the most frequent phrases with their labels and contexts, each in order of frequency."""
        graph = self.graph
        totals = bincount(graph.phrase, graph.counts.shape[0], graph.count)
        phrases = np.sort(_largest(totals, 2 * _INDEXED))
        names = phrase_names(graph, phrases)
        ranked = np.lexsort((list(map(len, names)), -totals[phrases]))  # shorter phrases win ties
        edge, label, label_count, count = self._commonest_contexts(phrases[ranked[:_INDEXED]])
        phrase = phrases.searchsorted(graph.phrase[edge])
        order = np.lexsort((-label_count, ranked.argsort()[phrase]))

        def rows() -> Iterator[LabelledContext]:  # lazily, since the index may be full long before their end
            for part in np.split(order, range(_NAMED_TOGETHER, len(order), _NAMED_TOGETHER)):
                yield from map(
                    LabelledContext,
                    [names[each] for each in phrase[part].tolist()],
                    [self.names[each] for each in label[part].tolist()],
                    label_count[part].tolist(),
                    context_names(graph, graph.context[edge[part]]),
                    count[part].tolist(),
                )

        with collector_paused():
            return PhraseIndex.of(rows())

    def label_shares(self) -> tuple[Floats, list[tuple[str, str]]]:
        """Return P(label | phrase) of the centres, [phrases, labels], and each one's text and commonest label."""
        phrases = np.sort(self._centres)
        row, label, count = self._counts(self._phrase, phrases)
        table = np.zeros((len(phrases), len(self.names)))
        table[row, label] = count
        shown = np.sort((-table.sum(axis=0)).argsort(kind="stable")[:_DIMENSIONS])
        labels = [self.names[each] for each in table.argmax(axis=1).tolist()]
        shares = table[:, shown] / table.sum(axis=1, keepdims=True)
        return shares, list(zip(phrase_names(self.graph, phrases), labels, strict=True))

    def _of_rows(self, node: Ints) -> Ints:
        """Return the phrase or context of each row, given that of each edge."""
        return by_blocks(lambda edges: node[edges].astype(index_type(len(node))), self.edge)

    @cached_property
    def _phrase(self) -> Ints:
        return self._of_rows(self.graph.phrase)

    def _commonest_contexts(self, phrases: Ints) -> list[NDArray[Any]]:
        """Find the commonest edges of the given phrases with each of their labels.

        Return parallel arrays: the edge, the label, the count of the phrase with that label, and that of the edge.
        """
        is_wanted, found = np.zeros(self.graph.counts.shape[0], bool), []
        is_wanted[phrases] = True
        for rows in sorted_pieces(len(self.edge), self._phrase.__getitem__):
            kept = is_wanted[self._phrase[rows]]
            edge, label, count = (column[rows][kept] for column in (self.edge, self.label, self.count))
            cell, first = group_rows([edge, label])
            edge, label, count = edge[first], label[first], np.bincount(cell, count)
            pair = group_rows([self.graph.phrase[edge], label])[0]
            best = best_of(pair, count, _LISTED)[0]
            found.append((edge[best], label[best], np.bincount(pair, count)[pair[best]], count[best]))
        return list(map(np.concatenate, zip(*found, strict=True)))

    def _typical(self, node: Ints) -> tuple[Ints, Ints]:
        """Return parallel arrays of labels and their most typical nodes, ranked by count times P(label | node)."""
        best = [np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0)]  # labels, nodes and scores
        least = np.full(len(self.names), -1.0)  # the score that a later node must beat, by label
        for rows in sorted_pieces(len(node), node.__getitem__):
            label, own, count = self.label[rows], node[rows], self.count[rows]
            dense = own - own.min()
            pair, first = group_rows([label, dense])
            score = np.bincount(pair, count) ** 2 / np.bincount(dense, count)[dense[first]]
            kept = score > least[label[first]]
            best = list(map(np.append, best, (label[first[kept]], own[first[kept]], score[kept])))
            ranked = np.lexsort((-best[2], best[0]))
            ranks = ranks_in_runs(best[0][ranked])
            last = ranked[ranks == _TYPICAL - 1]
            least[best[0][last]] = best[2][last]
            best = [column[ranked[ranks < _TYPICAL]] for column in best]
        return best[0], best[1]

    @cached_property
    def _typical_phrases(self) -> tuple[Ints, Ints]:
        return self._typical(self._phrase)

    @cached_property
    def _centres(self) -> Ints:
        """The phrases whose neighbourhoods are drawn: the most typical, up to half, and then the most frequent."""
        labels, phrases = self._typical_phrases
        typical = phrases[ranks_in_runs(labels).argsort(kind="stable")[: _CENTRES // 2]]
        frequent = _largest(bincount(self.graph.phrase, self.graph.counts.shape[0], self.graph.count), _CENTRES)
        return np.array(list(dict.fromkeys([*typical.tolist(), *frequent.tolist()]))[:_CENTRES])

    def _counts(self, node: Ints, wanted: Ints) -> tuple[Ints, Ints, Floats]:
        """Count the wanted nodes by label. Return parallel arrays: index in the sorted `wanted`, label, and count."""
        cells, sums = [], []
        for rows in _rows_of(node, wanted):
            keys = wanted.searchsorted(node[rows]) * len(self.names) + self.label[rows]
            cell, first = group_rows([keys])
            cells.append(keys[first])
            sums.append(np.bincount(cell, self.count[rows]))
        keys, cell = np.unique(np.concatenate(cells), return_inverse=True)
        return keys // len(self.names), keys % len(self.names), np.bincount(cell, np.concatenate(sums))


def _rows_of(node: Ints, wanted: Ints) -> Iterator[Ints]:
    """Yield the indices of the rows that have a wanted node, a block at a time."""
    is_wanted = np.zeros(int(node.max()) + 1, bool)
    is_wanted[wanted] = True
    return (np.flatnonzero(is_wanted[node[block]]) + block.start for block in blocks(len(node)))


def _heaviest(node: Ints, wanted: Ints, count: Floats, most: int) -> Ints:
    """Return up to `most` edges of each wanted node: those with the highest counts."""

    def best(edges: Ints) -> Ints:
        return edges[best_of(node[edges], count[edges], most)[0]]

    return best(np.concatenate(list(map(best, _rows_of(node, wanted)))))


def _largest(values: Floats, most: int) -> Ints:
    """Return the indices of the `most` largest values, largest first."""
    best = np.zeros(0, np.int64)
    for block in blocks(len(values)):
        least = values[best[-1]] if len(best) == most else -np.inf
        best = np.append(best, np.flatnonzero(values[block] > least) + block.start)
        best = best[(-values[best]).argsort(kind="stable")[:most]]
    return best
