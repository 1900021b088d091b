"""The loop that fits every model."""

import logging
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import torch
from torch import Tensor

from induce.arrays import Floats, Ints
from induce.cluster.backend import Backend
from induce.cluster.checkpoint import Checkpoint, State
from induce.cluster.gpus import is_out_of_memory
from induce.cluster.labeller import Labeller
from induce.progress import progress

log = logging.getLogger(__name__)

Data = TypeVar("Data")
Seeds = list[tuple[int, int]]  # one for each restart


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Where each restart stands. Figures are in nats for each occurrence."""

    objective: Floats  # [restarts]: what the model climbs
    log_likelihood: Floats
    posterior_entropy: Floats
    labels: Tensor  # [restarts, edges], still on the device
    duality_gap: Floats | None = None  # of an E-step that is solved roughly, as a share of its value

    @classmethod
    def of(
        cls,
        occurrences: float,
        objective: Tensor,
        likelihood: Tensor,
        entropy: Tensor,
        labels: Tensor,
        gap: Tensor | None = None,
    ) -> "Snapshot":
        means = (torch.stack([objective, likelihood, entropy]) / occurrences).cpu().numpy()
        return cls(means[0], means[1], means[2], labels, None if gap is None else gap.cpu().numpy())

    def figures(self, restart: int) -> dict[str, float]:
        named = vars(self).items()
        return {name: float(values[restart]) for name, values in named if name != "labels" and values is not None}


Watch = Callable[[int, Snapshot], None]


class Model(Protocol):
    """A batch of restarts on one graph."""

    def step(self) -> None:
        """Do one iteration."""

    def snapshot(self) -> Snapshot:
        """Score the present parameters."""

    def state(self) -> State: ...

    def labeller(self, restart: int) -> Labeller:
        """One restart's parameters, as plain arrays."""


@dataclass(frozen=True, eq=False)
class Fit:
    last: Snapshot
    best: int  # the restart with the highest objective
    labeller: Labeller
    seconds_per_iteration: float  # the median, without scoring

    @property
    def labels(self) -> Ints:
        return self.last.labels[self.best].cpu().numpy()


def timed_step(model: Model, backend: Backend) -> float:
    began = time.perf_counter()
    model.step()
    if backend.device.type == "cuda":
        torch.cuda.synchronize(backend.device)
    return time.perf_counter() - began


def fit(
    start: Callable[[Data, int, Seeds, Backend], Model],
    data: Data,
    backend: Backend,
    clusters: int = 25,
    iterations: int = 50,
    restarts: int = 1,
    seed: int = 1,
    watch: Watch | None = None,
    checkpoint: Checkpoint | None = None,
) -> Fit:
    """Fit a model. `watch` is given the number and the result of each iteration.

    If the GPU runs out of memory, the fit goes on from its checkpoint, or starts again, with the graph streaming.
    """

    def fit_on(backend: Backend) -> Fit:
        model = start(data, clusters, [(seed, restart) for restart in range(restarts)], backend)
        return _iterate(model, backend, iterations, watch, checkpoint)

    with backend.in_use("Lower model.restarts, model.clusters or block_edges"), backend.repeatable():
        try:
            return fit_on(backend)
        except RuntimeError as error:
            # One process of several cannot turn back alone.
            if not is_out_of_memory(error) or backend.block_edges or backend.shard.size > 1:
                raise
        # Only here has the error let go of the model's tables.
        log.warning("%s ran out of memory", backend.device)
        backend.release()
        if checkpoint:
            checkpoint.read()
        return fit_on(backend.streaming(restarts * clusters))


def _iterate(
    model: Model, backend: Backend, iterations: int, watch: Watch | None, checkpoint: Checkpoint | None
) -> Fit:
    """Do the iterations that are left. The result holds nothing on the device."""
    seconds = []
    done = checkpoint.resume(model.state()) if checkpoint else 0
    for iteration in progress(range(done + 1, iterations + 1), "Clustering", "iterations"):
        seconds.append(timed_step(model, backend))
        if watch or iteration == iterations:
            last = model.snapshot()
        if watch:
            watch(iteration, last)
        if checkpoint and iteration < iterations and checkpoint.is_due(backend.shard):
            checkpoint.save(iteration, model.state(), backend.shard)
    best = int(last.objective.argmax())
    return Fit(replace(last, labels=last.labels.cpu()), best, model.labeller(best), statistics.median(seconds))
