"""A model that labels every phrase from the classes of the words in it and around it.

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

# The weight of each word position, which its slots share. A single word is its own first and last.
_OF_WORDS = {"left": 1.0, "first": 1.0, "last": 1.0, "right": 1.0}
_OF_PHRASES = _OF_WORDS | {"length": 1.0, "left2": 0.25, "second": 0.25, "penultimate": 0.25, "right2": 0.25}
_HEAD_WEIGHT = 1.5  # for the first or last word, whichever is where the language puts its function words
_SHARES = {"encoder": 40.0, "fine_encoder": 5.0}  # relative weights within a place; any other slot has 1
_OUTSIDE = ("left", "right")  # the places by which clusters are matched

_CLUSTERS = 0.8  # a mixture's clusters, as a fraction of the labels
_MOST_SHARED = 15  # the most labels that words and phrases share, since few kinds of word can replace a phrase
_SURPLUS = 2.5  # the clusters before merging, for each one after
_FIRST_ITERATIONS = 12


@dataclass(frozen=True, eq=False)
class _Part:
    """The graph's edges of one kind: those of single words, or those of longer phrases."""

    edges: Ints
    row: Ints  # [edges]: the edge in the design, which has one for each distinct context
    design: Design
    slots: list[tuple[int, str]]  # the design's slots, as (view, name)

    @classmethod
    def of(cls, graph: Graph, views: list[SlotView], edges: Ints, weights: list[dict[str, float]]) -> "_Part":
        """Build the design of the given edges. `weights` has, for each view, the weight of each place by its name."""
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
        """Split a [values, clusters] table by slot, and return each slot's values with its rows."""
        parts = np.split(table, offsets_of(self.design.sizes)[1:-1])
        return dict(zip(self.slots, zip(self.design.keys, parts, strict=True), strict=True))


def _shares(place: Place) -> Floats:
    shares = [_SHARES.get(annotation_of(slot), 1.0) for slot in place.slots]
    return np.array([share / sum(shares) for share in shares])


class PhraseLabels:
    """Two naive Bayes mixtures, of single words and of longer phrases, whose clusters share one set of labels."""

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

        # Split the edges by the length of their phrase in the language that will be labelled.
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
        """Run one iteration of EM in each mixture."""
        for mixture in self._mixtures:
            mixture.step()

    def state(self) -> State:
        return State({f"counts{number}": mixture.counts for number, mixture in enumerate(self._mixtures)})

    def snapshot(self) -> Snapshot:
        """Score each restart. The log-likelihood is that of the weighted slots, and the objective adds their prior."""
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
        """Return one restart's labeller, which reads the slots of the graph's last view.

        If training had only single words, or only longer phrases, their mixture labels both.
        """
        clusters = [mixture.describe()[1].labels[restart] for mixture in self._mixtures]
        tables = []
        for part, mixture, labels in zip(self._parts, self._mixtures, self._labels(restart, clusters), strict=True):
            slots = part.by_slot(mixture.m_step()[restart].float().cpu().numpy())
            last_view = {name: table for (view, name), table in slots.items() if view == len(self._views) - 1}
            tables.append(MixtureTables(last_view, labels))
        return MixtureLabeller(self._views[-1].slots, tables[0], tables[-1], self._clusters)

    def _labels(self, restart: int, clusters: list[torch.Tensor]) -> list[Ints]:
        """Return the label of each cluster of each mixture, given each mixture's most probable cluster for each edge.

        A cluster that no edge prefers gets no label of its own, so all labels are used if they can be.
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
        """Return both mixtures' counts of left and right context values, as [clusters, values] with equal columns."""
        words, phrases = self._parts[0].by_slot(of_words), self._parts[1].by_slot(of_phrases)
        tables = [[np.zeros((0, counts.shape[1]))] for counts in (of_words, of_phrases)]
        for slot in [slot for slot in words if place_of(slot[1]) in _OUTSIDE]:
            every = np.union1d(words[slot][0], phrases[slot][0])
            for table, (keys, counts) in zip(tables, (words[slot], phrases[slot]), strict=True):
                table.append(np.zeros((len(every), counts.shape[1])))
                table[-1][every.searchsorted(keys)] = counts
        return np.vstack(tables[0]).T, np.vstack(tables[1]).T


def _sizes(labels: int, edges: list[int]) -> list[int]:
    """Return each mixture's number of clusters, given its edge count. Labels that one cannot use go to the other."""
    if len(edges) == 1:
        return [min(labels, edges[0])]
    phrases = math.ceil(_CLUSTERS * labels)
    wanted = min(phrases, labels - phrases + _MOST_SHARED), phrases
    return [min(max(own, labels - other), most) for own, most, other in zip(wanted, edges, edges[::-1], strict=True)]


def _start(design: Design, clusters: int, seeds: Seeds, backend: Backend) -> Floats:
    """Return initial counts, [restarts, values, clusters], by fitting a finer mixture and merging its clusters."""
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
