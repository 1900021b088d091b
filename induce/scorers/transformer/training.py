"""Training a Transformer until its dev score stops rising.

A checkpoint is taken after each pass over the pairs, and what is scored on dev is the mean of the last few.
"""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Arrays, Ints
from induce.cluster.checkpoint import Checkpoint, State
from induce.corpus.parallel import ParallelCorpus
from induce.progress import progress
from induce.run.config.transformer import TransformerConfig
from induce.scorers.transformer.batch import Batch
from induce.scorers.transformer.examples import Examples
from induce.scorers.transformer.learner import Learner
from induce.scorers.transformer.model import Transformer
from induce.scorers.transformer.network import Network
from induce.scorers.transformer.subwords import Subwords
from induce.scorers.transformer.synthetic import Synthesiser

log = logging.getLogger(__name__)

_WARM_UP = 200  # updates
_FEWEST_UPDATES, _MOST_UPDATES = 50, 1000  # on real pairs, between two checkpoints
_TIMED_UPDATES = 10
_USUAL_CHECKPOINTS = 40, 80


@dataclass(frozen=True)
class Point:
    """One checkpoint on the training curve."""

    checkpoint: int  # from 1
    updates: int
    loss: float  # the training pairs' cross-entropy, in nats for each subword
    score: float  # on dev, of the mean of the last checkpoints


class Curve(list[Point]):
    """The checkpoints so far."""

    @classmethod
    def of(cls, rows: list[list[float]]) -> "Curve":
        """Return the curve that has these updates, loss and score at each checkpoint."""
        return cls(Point(number, int(updates), loss, score) for number, (updates, loss, score) in enumerate(rows, 1))

    @property
    def best(self) -> Point:
        """The first checkpoint with the highest dev score."""
        return max(self, key=lambda point: point.score)

    def has_converged(self, patience: int) -> bool:
        """Return whether the dev score has not risen for so many checkpoints."""
        return bool(self) and len(self) - self.best.checkpoint >= patience


class Trainer:
    """A Transformer in training. Random choices follow from the seed and the checkpoint, so it resumes exactly."""

    def __init__(
        self,
        corpus: ParallelCorpus,
        synthesiser: Synthesiser | None,
        settings: TransformerConfig,
        seed: int,
        device: torch.device,
    ) -> None:
        self._corpus, self._synthesiser, self._settings, self._seed = corpus, synthesiser, settings, seed
        self._pairs = np.flatnonzero(corpus.source.lengths)
        self.subwords = Subwords.fit(corpus.source, corpus.target, settings.merges)
        sample = Examples.of(corpus.select(self._pairs[:: len(corpus) // 20_000 + 1]), self.subwords, self._random(0))
        self._widths, usual = sample.row_widths(), sample.target.lengths.mean() + 1
        self.batch_size = settings.batch_size or _batch_size(usual * len(self._pairs), device)
        fewest, most = (round(updates * self.batch_size / usual) for updates in (_FEWEST_UPDATES, _MOST_UPDATES))
        self._interval = min(max(len(self._pairs), fewest), most)  # real pairs between two checkpoints

        torch.manual_seed(seed)
        self.network = Network(len(self.subwords), self.subwords.outputs, settings.width, settings.layers).to(device)
        self.learner = Learner(self.network, settings, self.batch_size)
        weights = torch.nn.utils.parameters_to_vector(self.network.parameters()).detach()
        self._recent, self._best = weights.new_zeros(settings.average, len(weights)), weights
        self._curve = torch.zeros(settings.max_checkpoints, 3, dtype=torch.float64)  # `Point`s, but for their numbers
        self.curve = Curve()

    def train(self, dev_score: Callable[[Transformer], float], checkpoint: Checkpoint) -> Iterator[Point]:
        """Go on from a stored checkpoint, if there is one, and yield each new point of the curve."""
        tensors = [*self.learner.state(), self._recent, self._best, self._curve]
        state = State({str(number): tensor.detach() for number, tensor in enumerate(tensors)})
        done = checkpoint.resume(state)
        self.curve = Curve.of(self._curve[:done].tolist())
        for number in range(done, self._settings.max_checkpoints):
            if self.curve.has_converged(self._settings.patience):
                break
            updates, loss = self._pass(number, is_timed=number == done)
            self._recent[number % len(self._recent)] = torch.nn.utils.parameters_to_vector(
                self.network.parameters()
            ).detach()
            mean = self._recent[: number + 1].mean(dim=0)
            with self.learner.autocast():
                score = dev_score(self._with_weights(mean))
            self.curve.append(point := Point(number + 1, updates, loss, score))
            self._curve[number] = torch.tensor([updates, loss, score], dtype=torch.float64)
            if self.curve.best is point:
                self._best.copy_(mean)
            if checkpoint.is_due(state.shard):
                checkpoint.save(number + 1, state, state.shard)
            yield point

    def result(self) -> Transformer:
        """Return the mean of checkpoints that had the best dev score."""
        return Transformer(self.subwords, self._with_weights(self._best).weights)

    def _with_weights(self, vector: Tensor) -> Transformer:
        named = dict(self.network.named_parameters())
        parts = zip(named.items(), torch.split(vector.cpu(), [each.numel() for each in named.values()]), strict=True)
        weights: Arrays = {name: part.view_as(like).numpy() for (name, like), part in parts}
        return Transformer(self.subwords, weights, str(self.network.device))

    def _random(self, *key: int) -> np.random.Generator:
        return np.random.default_rng((self._seed, *key))

    def batches(self, number: int) -> list[Batch]:
        """Return the batches that lead from so many checkpoints to the next. Synthetic pairs are new each time."""
        start, size = number * self._interval, len(self._pairs)
        epochs = range(start // size, (start + self._interval - 1) // size + 1)
        order: Ints = np.concatenate([self._random(1, epoch).permutation(self._pairs) for epoch in epochs])
        corpus = self._corpus.select(order[start % size :][: self._interval])
        if self._synthesiser:
            drawn = self._synthesiser.draw(round(self._settings.synthetic * self._interval), self._random(2, number))
            corpus = corpus.followed_by(self._synthesiser.pairs(drawn))
        generator = self._random(3, number)
        return Examples.of(corpus, self.subwords, generator).batches(self._widths, self.batch_size, generator)

    def _pass(self, number: int, is_timed: bool) -> tuple[int, float]:
        """Train up to the next checkpoint. Return the number of updates so far, and the mean cross-entropy."""
        batches, before = self.batches(number), self.curve[-1].updates if self.curve else 0
        self.learner.prepare(batches, int(self._random(4, number).integers(2**63)))
        total, times = torch.zeros((), device=self.network.device), [time.monotonic()]
        for update, batch in enumerate(progress(batches, "Training the Transformer", "updates"), before + 1):
            total += self.learner.update(batch, min(update / _WARM_UP, math.sqrt(_WARM_UP / update)))
            times.append(time.monotonic())
            if is_timed and update - before == min(_TIMED_UPDATES, len(batches)):
                self._log_duration(float(np.median(np.diff(times))) * len(batches), number)
        return before + len(batches), total.item() / sum(np.count_nonzero(batch.target) for batch in batches)

    def _log_duration(self, seconds: float, done: int) -> None:
        if self.network.device.type != "cpu":
            return
        limit = self._settings.max_checkpoints
        low, high, most = (max(min(n, limit) - done, 1) * seconds / 60 for n in (*_USUAL_CHECKPOINTS, limit))
        log.info(
            "With no GPU, expect the Transformer to train for %.0f to %.0f minutes, and for %.0f at most: a checkpoint "
            "takes %.0f s, and the dev score usually stops rising after %d to %d",
            *(low, high, most, seconds, *_USUAL_CHECKPOINTS),
        )


def _batch_size(subwords: float, device: torch.device) -> int:
    """Return the target positions in a batch. A GPU takes as many as leave a pass 30 updates, up to 16,384."""
    return 1024 if device.type == "cpu" else int(np.clip(subwords // 30, 1024, 16_384))
