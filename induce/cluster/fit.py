"""The loop that fits every model."""

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import torch

from induce.arrays import Floats, Ints
from induce.cluster.backend import Backend
from induce.formats.archive import Arrays
from induce.graph.graph import Graph
from induce.progress import progress


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Where each restart stands. Figures are in nats for each occurrence."""

    objective: Floats  # [restarts]: what the model climbs
    log_likelihood: Floats
    posterior_entropy: Floats
    labels: Ints  # [restarts, edges]


class Model(Protocol):
    """A batch of restarts on one graph."""

    def step(self) -> None:
        """Do one iteration."""

    def snapshot(self) -> Snapshot:
        """Score the present parameters."""

    def parameters(self, restart: int) -> Arrays:
        """One restart's parameters, as plain arrays."""


# Starts a model from a graph, a number of clusters, a seed for each restart, and a backend.
Starter = Callable[[Graph, int, list[tuple[int, int]], Backend], Model]


@dataclass(frozen=True, eq=False)
class Fit:
    last: Snapshot
    best: int  # the restart with the highest objective
    parameters: Arrays
    seconds_per_iteration: float  # the median, without scoring

    @property
    def labels(self) -> Ints:
        labels: Ints = self.last.labels[self.best]
        return labels


def fit(
    start: Starter,
    graph: Graph,
    backend: Backend,
    clusters: int = 25,
    iterations: int = 50,
    restarts: int = 1,
    seed: int = 1,
    watch: Callable[[int, Snapshot], None] | None = None,
) -> Fit:
    """Fit a model. `watch` is given the number and the result of each iteration."""
    backend.require_room((graph.counts.shape[0], len(graph.count)), restarts, clusters)
    seconds = []
    with backend.repeatable():
        model = start(graph, clusters, [(seed, restart) for restart in range(restarts)], backend)
        for iteration in progress(range(1, iterations + 1), "Clustering", "iterations"):
            began = time.perf_counter()
            model.step()
            if backend.device.type == "cuda":
                torch.cuda.synchronize(backend.device)
            seconds.append(time.perf_counter() - began)
            if watch or iteration == iterations:
                last = model.snapshot()
            if watch:
                watch(iteration, last)
        best = int(last.objective.argmax())
        return Fit(last, best, model.parameters(best), statistics.median(seconds))
