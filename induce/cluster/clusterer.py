"""Clustering a sample of occurrences: building the model's input, choosing the number of clusters, and fitting.

The API and the commands both go through here.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from induce.arrays import Ints
from induce.cluster import held_out
from induce.cluster.annotating import Annotating, Cached, uncached
from induce.cluster.backend import Backend
from induce.cluster.checkpoint import Checkpoint
from induce.cluster.fit import Fit, Fitting, Watch, fit
from induce.cluster.held_out import HeldOutLikelihood
from induce.cluster.recipe import Recipe
from induce.corpus.text.spans import Phrases
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.graph.class_mapping import ClassMapping
from induce.graph.graph import Graph
from induce.graph.sample import Sample
from induce.graph.slot_view import SlotView
from induce.graph.view import View
from induce.piecewise import arange, take
from induce.run.config.clustering import AUTO, GraphConfig
from induce.run.config.slots import WINDOW_PLACES, place_of

log = logging.getLogger(__name__)

_CANDIDATE_SIZES = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)  # for `auto`; two steps double the clusters
_LEAST_GAIN = 0.1  # in likelihood from doubling the clusters, as a fraction of the gain so far over one cluster


@dataclass(frozen=True, eq=False)
class Prepared:
    """A sample of occurrences, with the graph or the phrases that a model is fitted on."""

    sample: Sample
    data: Graph | Phrases
    rows: Ints  # [occurrences]: the index of each one in the fitted model's labels


def _fit_in_this_process(fitting: Fitting, backend: Backend, watch: Watch | None) -> Fit:
    return fitting(backend=backend, watch=watch)


@dataclass(frozen=True)
class Clusterer:
    """A clustering model, with the graph settings, seed, backend and cache that it is fitted with."""

    recipe: Recipe
    settings: GraphConfig
    seed: int
    backend: Backend
    cached: Cached = uncached
    run: Callable[[Fitting, Backend, Watch | None], Fit] = _fit_in_this_process

    def prepare(self, sample: Sample, words: tuple[Graph, Ints] | None = None, text: Text | None = None) -> Prepared:
        """Build the model's input from a sample, extended by occurrences drawn from `text` if that is given.

        `words` is the sample's graph of words and each occurrence's edge, if the caller has built them already.
        """
        if text:
            sample, words = sample.followed_by(sample.like(text, self.seed)), None
        if self.recipe.reads_text:
            return Prepared(sample, sample.phrases, arange(len(sample)))
        slots = self._slots(sample)
        if words and not slots:
            return Prepared(sample, *words)
        model = self.recipe.config
        annotating = Annotating(self.seed, self.backend, self.cached, self.settings.encoder, model.nominal_clusters)

        def view_of(side: Phrases) -> View:
            mapping = ClassMapping.fit(side.text, self.settings, self.seed)
            if not slots:
                return View.of(side.text, side.spans, side.window, mapping)
            fitted, annotations = annotating.slots(slots, side.text)
            return SlotView.read(side.text, side.spans, fitted, mapping, annotations)

        return Prepared(sample, *sample.graph(view_of))

    def fit(
        self, prepared: Prepared, clusters: int, watch: Watch | None = None, checkpoint: Checkpoint | None = None
    ) -> Fit:
        """Fit the model with the given number of clusters."""
        model = self.recipe.config
        start = partial(self.recipe.target, **model.keywords())
        if getattr(self.recipe.target, "reads_encoder", False):
            start = partial(start, encoder=self.settings.encoder)
        sizes: dict[str, Any] = {"clusters": clusters, "iterations": model.iterations, "restarts": model.restarts}
        sizes["labels"] = clusters * model.labels_per_cluster
        fitting = partial(fit, start, prepared.data, seed=self.seed, checkpoint=checkpoint, **sizes)
        return self.run(partial(fitting, name=self.recipe.title), self.backend, watch)

    def likelihoods(self, prepared: Prepared, dev: Sample | None) -> dict[int, float]:
        """Return the held-out likelihood by number of clusters: the configured number, or each that `auto` tries.

        Without a dev set, some training sentences are held out. The result is empty if there is only one sentence.
        """
        if not dev:
            if not (parts := held_out.split(prepared.sample)):
                return {}
            prepared, dev = self.prepare(parts[0]), parts[1]
        scorer, asked = HeldOutLikelihood(prepared.sample, dev), self.recipe.config.clusters
        if isinstance(asked, int):
            return {asked: scorer.of(take(self.fit(prepared, asked).labels, prepared.rows))}
        by_clusters = {1: scorer.of(np.zeros(len(prepared.sample), int))}
        for clusters in _CANDIDATE_SIZES:
            by_clusters[clusters] = scorer.of(take(self.fit(prepared, clusters).labels, prepared.rows))
            log.info("%d clusters: held-out likelihood %.4f", clusters, by_clusters[clusters])
            if _plateau(by_clusters):
                break
        return by_clusters

    def _slots(self, sample: Sample) -> list[str] | None:
        """Return `graph.slots`, or else those of the model's `default_slots` that the sample's windows reach."""
        slots = self.settings.slot_names(getattr(self.recipe.target, "default_slots", ()))
        if not slots or sample.whole_sentences or sample.phrases.window > 1:
            return slots
        if self.settings.slots and (beyond := [slot for slot in slots if place_of(slot) in WINDOW_PLACES[1]]):
            raise InputError(f"the graph's contexts have one word on each side, so it lacks the slot {beyond[0]}")
        return [slot for slot in slots if place_of(slot) not in WINDOW_PLACES[1]]


def choose_clusters(by_clusters: dict[int, float]) -> int:
    """Return the number of clusters that `auto` chooses, given the result of `Clusterer.likelihoods`."""
    if not by_clusters:
        raise InputError(f"model.clusters={AUTO} holds out sentences, and there is only one. Give a number")
    return _plateau(by_clusters) or max(by_clusters, key=by_clusters.__getitem__)


def _plateau(by_clusters: dict[int, float]) -> int | None:
    """Return the fewest clusters that neither of the next two sizes improves on by much, or None if there is none.

    On real text the likelihood goes on rising a little with every cluster, so its maximum is of no use.
    """
    tried, values = list(by_clusters), list(by_clusters.values())
    for step in range(1, len(tried) - 2):
        gain = values[step] - values[0]
        if gain > 0 and max(values[step + 1 : step + 3]) - values[step] < _LEAST_GAIN * gain:
            return tried[step]
    return None
