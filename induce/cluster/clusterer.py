"""From a sample of occurrences to a fitted model: its slots, its number of clusters, and its held-out likelihood.

The API and the commands both go through here.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints
from induce.cluster import held_out
from induce.cluster.annotating import Annotating, Cached, uncached
from induce.cluster.backend import Backend
from induce.cluster.checkpoint import Checkpoint
from induce.cluster.fit import Fit, Watch
from induce.cluster.held_out import HeldOutLikelihood
from induce.cluster.recipe import Fitting, Recipe
from induce.corpus.text.spans import Phrases
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.graph.class_mapping import Units
from induce.graph.graph import Graph
from induce.graph.sample import Sample
from induce.graph.slot_view import SlotView
from induce.graph.view import View
from induce.piecewise import numbers, taken
from induce.run.config.clustering import AUTO, GraphConfig
from induce.run.config.slots import WINDOW_PLACES, place_of

log = logging.getLogger(__name__)

LADDER = (2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)  # what `auto` tries: two steps double the clusters
_LEAST_GAIN = 0.1  # from doubling them, as a share of all that labels have gained so far


@dataclass(frozen=True, eq=False)
class Prepared:
    """A sample as a model takes it."""

    sample: Sample
    data: Graph | Phrases
    rows: Ints  # for each occurrence, its place among the model's labels


def _alone(fitting: Fitting, backend: Backend, watch: Watch | None) -> Fit:
    return fitting(backend=backend, watch=watch)


@dataclass(frozen=True)
class Clusterer:
    """A model with the settings of its graph, and the means to fit it."""

    recipe: Recipe
    settings: GraphConfig
    seed: int
    backend: Backend
    cached: Cached = uncached
    run: Callable[[Fitting, Backend, Watch | None], Fit] = _alone

    def prepare(self, sample: Sample, words: tuple[Graph, Ints] | None = None, text: Text | None = None) -> Prepared:
        """`words` is the sample's graph of words with each occurrence's edge, if at hand. `text` adds to it."""
        if text:
            sample, words = sample.followed_by(sample.like(text, self.seed)), None
        if self.recipe.reads_text:
            return Prepared(sample, sample.phrases, numbers(len(sample)))
        slots = self._slots(sample)
        if words and not slots:
            return Prepared(sample, *words)
        model = self.recipe.config
        annotating = Annotating(self.seed, self.backend, self.cached, self.settings.encoder, model.nominal_clusters)

        def view_of(side: Phrases) -> View:
            units = Units.fit(side.text, self.settings, self.seed)
            if not slots:
                return View.of(side.text, side.spans, side.window, units)
            fitted, annotations = annotating.slots(slots, side.text)
            return SlotView.read(side.text, side.spans, fitted, units, annotations)

        return Prepared(sample, *sample.graph(view_of))

    def fit(
        self, prepared: Prepared, clusters: int, watch: Watch | None = None, checkpoint: Checkpoint | None = None
    ) -> Fit:
        return self.run(self.recipe.fitting(prepared.data, clusters, self.seed, checkpoint), self.backend, watch)

    def likelihoods(self, prepared: Prepared, dev: Sample | None) -> dict[int, float]:
        """The held-out likelihood for the model's number of clusters, or for each number that `auto` needs to try.

        Without a dev set, these fits leave out some of the sentences.
        """
        if not dev:
            if not (parts := held_out.split(prepared.sample)):
                return {}
            prepared, dev = self.prepare(parts[0]), parts[1]
        scorer, asked = HeldOutLikelihood(prepared.sample, dev), self.recipe.config.clusters
        if isinstance(asked, int):
            return {asked: scorer.of(taken(self.fit(prepared, asked).labels, prepared.rows))}
        figures = {1: scorer.of(np.zeros(len(prepared.sample), int))}
        for clusters in LADDER:
            figures[clusters] = scorer.of(taken(self.fit(prepared, clusters).labels, prepared.rows))
            log.info("%d clusters: held-out likelihood %.4f", clusters, figures[clusters])
            if _enough(figures):
                break
        return figures

    def _slots(self, sample: Sample) -> list[str] | None:
        """A graph without its sentences has no words beyond its window. A model's own slots do without those."""
        slots = self.settings.slot_names(self.recipe.default_slots)
        if not slots or sample.whole_sentences or sample.phrases.window > 1:
            return slots
        if self.settings.slots and (beyond := [slot for slot in slots if place_of(slot) in WINDOW_PLACES[1]]):
            raise InputError(f"the graph's contexts have one word on each side, so it lacks the slot {beyond[0]}")
        return [slot for slot in slots if place_of(slot) not in WINDOW_PLACES[1]]


def choose_clusters(figures: dict[int, float]) -> int:
    """The number that `auto` takes, given `Clusterer.likelihoods`."""
    if not figures:
        raise InputError(f"model.clusters={AUTO} holds out sentences, and there is only one. Give a number")
    return _enough(figures) or max(figures, key=figures.__getitem__)


def _enough(figures: dict[int, float]) -> int | None:
    """The fewest clusters that neither of the next two steps improves on by much.

    On real text the likelihood goes on rising a little with every cluster, so its peak is of no use.
    """
    tried, values = list(figures), list(figures.values())
    for step in range(1, len(tried) - 2):
        gain = values[step] - values[0]
        if gain > 0 and max(values[step + 1 : step + 3]) - values[step] < _LEAST_GAIN * gain:
            return tried[step]
    return None
