"""Categories for every phrase, from the classes of the words in it and around it.

1. Single words and longer phrases each get a mixture of the graph's slots (mixture.py). Neither has a factor for the
   phrase itself, so a phrase that was never seen is labelled as well as any.
2. Each mixture is fitted with too many clusters, which the information bottleneck merges (merging.py). The
   iterations of EM start from there.
3. Together they have more clusters than there are labels. A cluster of words and a cluster of phrases share a label
   where their contexts are most alike, as those of pronouns and noun phrases are.

The settings below were chosen on the first half of Tanaka's trees, and on English PUD.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch

from induce.arrays import Floats, Ints, group_rows, offsets_of
from induce.cluster.backend import Backend
from induce.cluster.checkpoint import State
from induce.cluster.fit import Seeds, Snapshot
from induce.cluster.merging import match, merge
from induce.cluster.mixture import Design, Mixture, WeightedPlace
from induce.cluster.mixture_labeller import MixtureLabeller, MixtureTables
from induce.errors import InputError
from induce.graph.graph import Graph
from induce.graph.slot_view import SlotView
from induce.graph.slots import Place
from induce.run.config.slots import annotation_of, place_of

# The weight of each place, which its slots share. A single word is its own first and last.
_OF_WORDS = {"left": 1.0, "first": 1.0, "last": 1.0, "right": 1.0}
_OF_PHRASES = _OF_WORDS | {"length": 1.0, "left2": 0.25, "second": 0.25, "penultimate": 0.25, "right2": 0.25}
_HEAD_WEIGHT = 1.5  # of the end of a phrase at which the language has its function words
_SHARES = {"encoder": 40.0, "fine_encoder": 5.0}  # of a place's weight; any other slot has 1
_OUTSIDE = ("left", "right")  # the places by which clusters are matched

_CLUSTERS = 0.8  # of each mixture, for each label
_MOST_SHARED = 15  # labels. Beyond that, words get fewer clusters: only so many of their kinds can stand for a phrase
_SURPLUS = 2.5  # the clusters before merging, for each one after
_FIRST_ITERATIONS = 12


@dataclass(frozen=True, eq=False)
class _Part:
    """The graph's edges of one kind: those of single words, or those of longer phrases."""

    edges: Ints
    row: Ints  # each one's edge in the design, which has one for each distinct context
    design: Design
    slots: list[tuple[int, str]]  # the design's, each as its view and its name

    @classmethod
    def of(cls, graph: Graph, views: list[SlotView], edges: Ints, weights: list[dict[str, float]]) -> "_Part":
        """`weights` has those of each view's places."""
        contexts = graph.context[edges]
        every = [
            (number, place, column[contexts], weights[number].get(place.name, 0.0))
            for number, view in enumerate(views)
            for place, column in zip(view.places, view.context.T, strict=True)
        ]
        used = [entry for entry in every if entry[3]] or every[:1]  # with no slot to go by, there is one cluster
        row, first = group_rows(column for _, _, column, _ in used)
        places = [
            WeightedPlace(column[first], place.combinations, weight * _shares(place))
            for _, place, column, weight in used
        ]
        slots = [(number, slot) for number, place, _, _ in used for slot in place.slots]
        return cls(edges, row, Design(places, np.bincount(row, graph.count[edges])), slots)

    def by_slot(self, table: Floats) -> dict[tuple[int, str], tuple[Ints, Floats]]:
        """Each slot's values, and its rows of a [values, clusters] table."""
        parts = np.split(table, offsets_of(self.design.sizes)[1:-1])
        return dict(zip(self.slots, zip(self.design.keys, parts, strict=True), strict=True))


def _shares(place: Place) -> Floats:
    shares = [_SHARES.get(annotation_of(slot), 1.0) for slot in place.slots]
    return np.array([share / sum(shares) for share in shares])


class PhraseLabels:
    """Two mixtures of slots, whose clusters are matched into one set of labels."""

    default_slots = (
        *("classes@left", "classes@first", "classes@last", "classes@right"),
        *(f"class{size}@{place}" for place in ("left2", "second", "penultimate", "right2") for size in (16, 24)),
        "length",
    )

    def __init__(self, graph: Graph, clusters: int, seeds: Seeds, backend: Backend, edge: str = "auto") -> None:
        views = [view for view in graph.views if isinstance(view, SlotView)]
        if not views:
            raise InputError("phrase_labels needs a graph with slots")
        self._views, self._clusters, self._edges = views, clusters, len(graph.count)
        self._occurrences = float(graph.count.sum())

        # Part the edges by the length of their phrase in the language that will be labelled.
        heads = [("last" if view.head_last else "first") if edge == "auto" else edge for view in views]
        of_phrases = [_OF_PHRASES | {head: _HEAD_WEIGHT} for head in heads]
        single = (views[-1].phrases.lengths[views[-1].phrase] == 1)[graph.phrase]
        kinds = [(single, [_OF_WORDS] * len(views)), (~single, of_phrases)]
        self._parts = [_Part.of(graph, views, np.flatnonzero(kind), weights) for kind, weights in kinds if kind.any()]

        sizes = _sizes(clusters, [len(part.design.edges.count) for part in self._parts])
        self._mixtures = [
            Mixture(part.design, _start(part.design, size, seeds, backend), backend)
            for part, size in zip(self._parts, sizes, strict=True)
        ]

    def step(self) -> None:
        """An iteration of EM in each mixture."""
        for mixture in self._mixtures:
            mixture.step()

    def state(self) -> State:
        return State({f"counts{number}": mixture.counts for number, mixture in enumerate(self._mixtures)})

    def snapshot(self) -> Snapshot:
        """The log-likelihood is that of the weighted slots, and the objective adds their prior."""
        objectives, posteriors = zip(*(mixture.describe() for mixture in self._mixtures), strict=True)
        labels = posteriors[0].labels.new_empty(len(objectives[0]), self._edges)  # [restarts, edges]
        for restart, own in enumerate(labels):
            clusters = [posterior.labels[restart] for posterior in posteriors]
            for part, cluster, label in zip(self._parts, clusters, self._labels(restart, clusters), strict=True):
                edges, row, table = (torch.as_tensor(each, device=own.device) for each in (part.edges, part.row, label))
                own[edges] = table[cluster][row]
        likelihood, entropy = ([getattr(each, name) for each in posteriors] for name in ("log_normaliser", "entropy"))
        totals = [torch.stack([term.cpu() for term in terms]).sum(dim=0) for terms in (objectives, likelihood, entropy)]
        return Snapshot.of(self._occurrences, totals[0], totals[1], totals[2], labels)

    def labeller(self, restart: int) -> MixtureLabeller:
        """It reads the last view's slots. If training had only words, or only phrases, their mixture labels both."""
        clusters = [mixture.describe()[1].labels[restart] for mixture in self._mixtures]
        tables = []
        for part, mixture, labels in zip(self._parts, self._mixtures, self._labels(restart, clusters), strict=True):
            slots = part.by_slot(mixture.m_step()[restart].float().cpu().numpy())
            last_view = {name: table for (view, name), table in slots.items() if view == len(self._views) - 1}
            tables.append(MixtureTables(last_view, labels))
        return MixtureLabeller(self._views[-1].slots, tables[0], tables[-1], self._clusters)

    def _labels(self, restart: int, clusters: list[torch.Tensor]) -> list[Ints]:
        """For each mixture, the label of each of its clusters. `clusters` has the likeliest one of each of its edges.

        A cluster that is the likeliest nowhere gets no label of its own, so all labels are used if they can be.
        """
        counts = [mixture.counts[restart].cpu().numpy() for mixture in self._mixtures]
        labels = [np.zeros(table.shape[1], np.int32) for table in counts]
        used = [np.flatnonzero(torch.bincount(cluster).cpu().numpy()) for cluster in clusters]
        labels[0][used[0]] = np.arange(len(used[0]))
        if len(used) > 1:
            words, phrases = self._contexts(counts[0][:, used[0]], counts[1][:, used[1]])
            partner = match(words, phrases, max(0, len(words) + len(phrases) - self._clusters))
            alone = partner < 0
            partner[alone] = len(words) + np.arange(alone.sum())
            labels[1][used[1]] = partner
        return labels

    def _contexts(self, of_words: Floats, of_phrases: Floats) -> tuple[Floats, Floats]:
        """Both mixtures' counts of the values on either side, as [clusters, values] with the same columns."""
        words, phrases = self._parts[0].by_slot(of_words), self._parts[1].by_slot(of_phrases)
        tables = [[np.zeros((0, counts.shape[1]))] for counts in (of_words, of_phrases)]
        for slot in [slot for slot in words if place_of(slot[1]) in _OUTSIDE]:
            every = np.union1d(words[slot][0], phrases[slot][0])
            for table, (keys, counts) in zip(tables, (words[slot], phrases[slot]), strict=True):
                table.append(np.zeros((len(every), counts.shape[1])))
                table[-1][every.searchsorted(keys)] = counts
        return np.vstack(tables[0]).T, np.vstack(tables[1]).T


def _sizes(labels: int, edges: list[int]) -> list[int]:
    """The clusters of each mixture, given its edges. One takes over the labels that the other has no use for."""
    if len(edges) == 1:
        return [min(labels, edges[0])]
    phrases = math.ceil(_CLUSTERS * labels)
    wanted = min(phrases, labels - phrases + _MOST_SHARED), phrases
    return [min(max(own, labels - other), most) for own, most, other in zip(wanted, edges, edges[::-1], strict=True)]


def _start(design: Design, clusters: int, seeds: Seeds, backend: Backend) -> Floats:
    """Counts to start from, as [restarts, values, clusters]: those of a finer mixture, merged."""
    fine = math.ceil(_SURPLUS * clusters)
    noise = [np.random.default_rng(seed).random((len(design.weights), fine)) for seed in seeds]
    mixture = Mixture(design, np.stack(noise), backend)
    for _ in range(_FIRST_ITERATIONS):
        mixture.step()
    merged = []
    for counts in mixture.counts.cpu().numpy():
        group = merge(counts.T * design.weights, clusters)
        merged.append(counts @ np.eye(clusters)[group])
    return np.stack(merged)
