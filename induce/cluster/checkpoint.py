"""Checkpoints of a fit in progress, which can resume on another device or with another number of processes."""

import logging
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Arrays, Ints
from induce.cluster.shard import Shard
from induce.errors import InputError
from induce.formats.storage.archive import read_arrays, write_arrays
from induce.run.upgrade import upgraded_checkpoint

log = logging.getLogger(__name__)

INTERVAL = 60.0  # seconds; longer where writing would take over a tenth of the time. 0 saves every iteration


@dataclass(frozen=True, eq=False)
class State:
    """The live tensors that a model's next iteration starts from. A checkpoint reads them, and restores in place."""

    whole: dict[str, Tensor]  # the same in every process
    shares: dict[str, Tensor] = field(default_factory=dict)  # this process's part of each, along dimension 1
    shard: Shard = field(default_factory=Shard)
    phrase_rows: Ints | None = None  # [phrases]: each one's row of `phrase_sums`, which equivalent phrases share

    def to_arrays(self) -> Arrays:
        """Return every tensor as a NumPy array, with the shares of all processes concatenated."""
        joined = {name: self.shard.joined(share.cpu()) for name, share in self.shares.items()}
        return {name: tensor.cpu().numpy() for name, tensor in (self.whole | joined).items()}

    def restore(self, arrays: Arrays) -> None:
        """Overwrite the tensors with the arrays that `to_arrays` returned."""
        arrays = upgraded_checkpoint(arrays, self.phrase_rows)
        for name, tensor in self.whole.items():
            tensor.copy_(torch.from_numpy(arrays[name]))
        for name, share in self.shares.items():
            share.copy_(self.shard.own(torch.from_numpy(arrays[name]), share))


class Checkpoint:
    """The file that a fit saves its state to, and the time when the next save is due.

    Only the process of rank 0 touches the file; the others are sent a copy of this object.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._due = time.monotonic() + INTERVAL
        self._stored: Arrays = {}
        self.read()

    def read(self) -> None:
        """Load the file's current content for `resume`. A missing or damaged file is ignored."""
        with suppress(InputError):
            self._stored = read_arrays(self._path)

    def resume(self, state: State) -> int:
        """Restore the saved state, if there is one. Return the number of iterations that are already done."""
        if not self._stored:
            return 0
        state.restore(self._stored)
        done = int(self._stored["iteration"])
        self._stored = {}  # to free its memory
        log.info("Going on from iteration %d", done)
        return done

    def is_due(self, shard: Shard) -> bool:
        """Return whether it is time to save, by the clock of the process of rank 0."""
        return shard.agreed(time.monotonic() >= self._due)

    def save(self, iteration: int, state: State, shard: Shard) -> None:
        """Write the state to the file. Every process must call this, to contribute its share."""
        began = time.monotonic()
        arrays = state.to_arrays()
        if not shard.rank:
            self._path.parent.mkdir(exist_ok=True)
            write_arrays(self._path, arrays | {"iteration": np.array(iteration)}, compressed=False)
        ended = time.monotonic()
        self._due = ended + (max(INTERVAL, 10 * (ended - began)) if INTERVAL else 0)
