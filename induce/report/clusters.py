"""What each label means: its share of the occurrences, and its typical phrases and contexts."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints, group_rows, ranks_in_runs
from induce.formats.tables import tsv_line
from induce.graph.concordance import context_names, phrase_names
from induce.graph.graph import Graph

_SHOWN = 15
_SEPARATOR = " ||| "


@dataclass(frozen=True)
class Cluster:
    label: str
    mass: float
    phrases: list[str]
    contexts: list[str]


def describe_clusters(graph: Graph, names: list[str], edge: Ints, label: Ints, count: Floats) -> list[Cluster]:
    """Summarise labelled occurrences, or labelled edges with their counts."""

    def typical(node: Ints, name: Callable[[Graph, Ints], list[str]]) -> list[list[str]]:
        """Rank by count with the label times P(label | node): frequent, and seldom labelled otherwise."""
        pair, first = group_rows([label, node])
        score = np.bincount(pair, count) ** 2 / np.bincount(node, count)[node[first]]
        ranked = first[np.lexsort((-score, label[first]))]
        ranked = ranked[ranks_in_runs(label[ranked]) < _SHOWN]
        lists: list[list[str]] = [[] for _ in names]
        for number, text in zip(label[ranked].tolist(), name(graph, node[ranked]), strict=True):
            lists[number].append(text)
        return lists

    mass = (np.bincount(label, count, len(names)) / count.sum()).tolist()
    phrases, contexts = typical(graph.phrase[edge], phrase_names), typical(graph.context[edge], context_names)
    return list(map(Cluster, names, mass, phrases, contexts))


def format_clusters(clusters: list[Cluster]) -> Iterator[str]:
    """The lines of clusters.tsv."""
    yield "label\tmass\tphrases\tcontexts"
    for cluster in clusters:
        examples = (_SEPARATOR.join(texts) for texts in (cluster.phrases, cluster.contexts))
        yield tsv_line([cluster.label, f"{cluster.mass:.6f}", *examples])
