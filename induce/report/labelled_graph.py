"""What a reader can see of a labelled graph: what is typical of each label, and what lies around some phrases."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from induce.arrays import Floats, Ints, best_of, distinct, group_rows, ranks_in_runs
from induce.graph.concordance import context_names, phrase_names
from induce.graph.graph import Graph
from induce.report.clusters import Cluster

_CENTRES = 1000
_TYPICAL = 15  # phrases, and contexts, of each label
_CONTEXTS, _NEIGHBOURS = 8, 4
_DIMENSIONS = 200  # the most frequent labels


@dataclass(frozen=True, eq=False)
class LabelledGraph:
    """Rows are labelled occurrences, or labelled edges with their counts."""

    graph: Graph
    names: list[str]
    edge: Ints
    label: Ints
    count: Floats

    def clusters(self) -> list[Cluster]:
        mass = (np.bincount(self.label, self.count, len(self.names)) / self.count.sum()).tolist()
        clusters = [Cluster(name, share, [], []) for name, share in zip(self.names, mass, strict=True)]
        for (labels, nodes), name, field in (
            (self._typical_phrases, phrase_names, "phrases"),
            (self._typical(self.graph.context[self.edge]), context_names, "contexts"),
        ):
            for label, text in zip(labels.tolist(), name(self.graph, nodes), strict=True):
                getattr(clusters[label], field).append(text)
        return clusters

    def neighbourhoods(self) -> dict[str, Any]:
        """The centres, their contexts, and the other phrases in those. An edge is [phrase, context, count, label]."""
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

    def label_shares(self) -> tuple[Floats, list[tuple[str, str]]]:
        """[centres, labels], and each one's text and most frequent label."""
        phrases = np.sort(self._centres)
        row, label, count = self._counts(self.graph.phrase[self.edge], phrases)
        table = np.zeros((len(phrases), len(self.names)))
        table[row, label] = count
        shown = np.sort((-table.sum(axis=0)).argsort(kind="stable")[:_DIMENSIONS])
        labels = [self.names[each] for each in table.argmax(axis=1).tolist()]
        shares = table[:, shown] / table.sum(axis=1, keepdims=True)
        return shares, list(zip(phrase_names(self.graph, phrases), labels, strict=True))

    def _typical(self, node: Ints) -> tuple[Ints, Ints]:
        """Labels with their nodes, ranked by count times P(label | node): frequent, and seldom labelled otherwise."""
        pair, first = group_rows([self.label, node])
        score = np.bincount(pair, self.count) ** 2 / np.bincount(node, self.count)[node[first]]
        ranked = first[np.lexsort((-score, self.label[first]))]
        ranked = ranked[ranks_in_runs(self.label[ranked]) < _TYPICAL]
        return self.label[ranked], node[ranked]

    @cached_property
    def _typical_phrases(self) -> tuple[Ints, Ints]:
        return self._typical(self.graph.phrase[self.edge])

    @cached_property
    def _centres(self) -> Ints:
        """The most typical phrases, up to half of all, and then the most frequent."""
        labels, phrases = self._typical_phrases
        typical = phrases[ranks_in_runs(labels).argsort(kind="stable")[: _CENTRES // 2]]
        frequent = (-np.bincount(self.graph.phrase, self.graph.count)).argsort(kind="stable")[:_CENTRES]
        return np.array(list(dict.fromkeys([*typical.tolist(), *frequent.tolist()]))[:_CENTRES])

    def _counts(self, node: Ints, wanted: Ints) -> tuple[Ints, Ints, Floats]:
        """For each wanted node and each of its labels: its place in the sorted `wanted`, the label, and the count."""
        rows = np.flatnonzero(np.isin(node, wanted))
        keys = wanted.searchsorted(node[rows]) * len(self.names) + self.label[rows]
        keys, pair = np.unique(keys, return_inverse=True)
        return keys // len(self.names), keys % len(self.names), np.bincount(pair, self.count[rows])


def _heaviest(node: Ints, wanted: Ints, count: Floats, most: int) -> Ints:
    """So many edges of each wanted node."""
    edges = np.flatnonzero(np.isin(node, wanted))
    return edges[best_of(node[edges], count[edges], most)[0]]
