"""The training loop that all clustering models share."""

import logging
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import isfinite
from typing import TYPE_CHECKING, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Floats, Ints
from induce.cluster.backend import Backend
from induce.cluster.checkpoint import Checkpoint, State
from induce.cluster.gpus import is_out_of_memory
from induce.cluster.labeller import Labeller
from induce.errors import InputError
from induce.progress import progress

if TYPE_CHECKING:  # the parser needs regex, which `make bench-gpu` does without
    from induce.cluster.pcfg.parser import Parser

log = logging.getLogger(__name__)

Data = TypeVar("Data")
Seeds = list[tuple[int, int]]  # one for each restart


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The scores and labels of each restart after an iteration. Scores are in nats for each occurrence.

    A model gives None for a score that it does not have. A log-likelihood of exactly 0 counts as none too, since it
    would beat every real one. A model that merges its restarts has one from then on. One whose labels cost much may
    give none before its last iteration.
    """

    objective: Floats | None  # [restarts]: what the model maximises
    log_likelihood: Floats | None
    posterior_entropy: Floats | None
    labels: Tensor  # [restarts, edges], still on the device
    duality_gap: Floats | None = None  # of an approximate E-step, as a fraction of that step's objective
    parsers: Callable[[int], "Parser"] | None = None  # of a model of trees: it returns a restart's current grammar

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
        """Build a snapshot from totals over all occurrences, each [restarts]."""
        means = (torch.stack([objective, likelihood, entropy]) / occurrences).cpu().numpy()
        return cls(means[0], means[1], means[2], labels, None if gap is None else gap.cpu().numpy())

    @property
    def scores(self) -> dict[str, Floats]:
        """The scores that the model has, by name."""
        named = vars(self).items()
        return {name: values for name, values in named if name not in ("labels", "parsers") and values is not None}

    def figures(self, restart: int) -> dict[str, float]:
        """Return one restart's scores by name. The objective is always among them, and is 0 if there is none."""
        scores = {name: float(values[restart]) for name, values in self.scores.items()}
        if scores.get("log_likelihood") == 0:
            del scores["log_likelihood"]
        return {"objective": 0.0} | scores

    @property
    def best(self) -> int:
        """The restart with the highest objective, or the first if there is no objective."""
        return 0 if self.objective is None else int(self.objective.argmax())


Watch = Callable[[int, Snapshot], None]


class Model(Protocol):
    """The interface of a clustering model, which fits a batch of restarts to the same data."""

    def step(self) -> None:
        """Run one training iteration."""

    def snapshot(self) -> Snapshot:
        """Score the current parameters, and label the training data with them."""

    def state(self) -> State:
        """Return the tensors that the next iteration starts from, for a checkpoint to save or to overwrite."""

    def labeller(self, restart: int) -> Labeller:
        """Return one restart's parameters as a labeller for new text."""


@dataclass(frozen=True, eq=False)
class Fit:
    """The result of a fit: the last snapshot of all restarts, and the labeller of the best one."""

    last: Snapshot
    best: int  # the restart with the highest objective
    labeller: Labeller
    seconds_per_iteration: float  # the median, without scoring

    @property
    def labels(self) -> Ints:
        return self.last.labels[self.best].cpu().numpy()


Fitting = Callable[..., Fit]  # `fit`, lacking only `backend` and `watch`. It can be pickled for other processes


class NotFiniteError(InputError):
    """A model gave a score that is NaN or infinite."""


def timed_step(model: Model, backend: Backend) -> float:
    """Run one iteration, and return its wall time in seconds, including the wait for the GPU."""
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
    name: str = "the model",
    labels: int | None = None,
) -> Fit:
    """Fit the model that `start` constructs. `watch` is called with each iteration's number and snapshot.

    `labels` is the number of labels that the model may give, if that is not `clusters`.
    A score that is not finite, or a label that is no cluster, raises an `InputError` with the model's `name`.
    If the GPU runs out of memory, the fit resumes from its checkpoint, or starts again, with the graph streamed.
    """

    check = partial(_check, name, restarts, labels or clusters)

    def fit_on(backend: Backend, watch: Watch | None = watch) -> Fit:
        model = start(data, clusters, [(seed, restart) for restart in range(restarts)], backend)
        return _iterate(model, backend, iterations, watch, checkpoint, check)

    with backend.in_use("Lower model.restarts, model.clusters or block_edges"), backend.repeatable():
        try:
            return fit_on(backend)
        except NotFiniteError:
            if not watch:  # only the last iteration was scored, so fit again to raise the error of the first bad one
                fit_on(backend, lambda iteration, snapshot: None)
            raise
        except RuntimeError as error:
            # One process of several cannot restart without the others.
            if not is_out_of_memory(error) or backend.block_edges or backend.shard.size > 1:
                raise
        # The traceback holds the model's tables until the except block ends, so they can be freed only here.
        log.warning("%s ran out of memory", backend.device)
        backend.release()
        if checkpoint:
            checkpoint.read()
        return fit_on(backend.streaming(restarts * clusters))


def _iterate(
    model: Model, backend: Backend, iterations: int, watch: Watch | None, checkpoint: Checkpoint | None, check: Watch
) -> Fit:
    """Run the iterations that the checkpoint has not done. The result holds no tensor on the GPU."""
    seconds = []
    done = checkpoint.resume(model.state()) if checkpoint else 0
    for iteration in progress(range(done + 1, iterations + 1), "Clustering", "iterations"):
        seconds.append(timed_step(model, backend))
        if watch or iteration == iterations:
            last = model.snapshot()
            check(iteration, last)
        if watch:
            watch(iteration, last)
        if checkpoint and iteration < iterations and checkpoint.is_due(backend.shard):
            checkpoint.save(iteration, model.state(), backend.shard)
    labeller = model.labeller(last.best)
    return Fit(replace(last, labels=last.labels.cpu(), parsers=None), last.best, labeller, statistics.median(seconds))


def _check(name: str, restarts: int, clusters: int, iteration: int, snapshot: Snapshot) -> None:
    """Raise `InputError` unless each restart of a snapshot has finite scores, and labels that number clusters."""
    labels = snapshot.labels
    if snapshot.parsers and len(labels) == 1:  # the restarts have been merged
        restarts = 1
    for score, values in (snapshot.scores | {"labels": labels}).items():
        if np.shape(values)[:1] != (restarts,):
            raise InputError(
                f"{name} gave its {score} the shape {tuple(np.shape(values))} at iteration {iteration}. "
                f"The first axis must be that of the restarts, of size {restarts}"
            )
    for restart in range(restarts):
        if faulty := [f"{key} = {value}" for key, value in snapshot.figures(restart).items() if not isfinite(value)]:
            raise NotFiniteError(
                f"{name} gave {', '.join(faulty)} at iteration {iteration}{f' of restart {restart}' * (restarts > 1)}. "
                "Scores must be finite, and not NaN. Look for 0 / 0 or the logarithm of 0 in its step and its snapshot"
            )
    if not isinstance(labels, Tensor) or labels.is_floating_point() or ((labels < 0) | (labels >= clusters)).any():
        raise InputError(
            f"{name} gave labels that are no clusters at iteration {iteration}. "
            f"They must be a tensor of integers from 0 to {clusters - 1}"
        )
