"""A fit in progress, on disk. It can go on with another device, or another number of processes."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Arrays
from induce.cluster.shard import Shard
from induce.errors import InputError
from induce.formats.storage.archive import read_arrays, write_arrays

log = logging.getLogger(__name__)

INTERVAL = 60.0  # seconds; longer where writing would take over a tenth of the time. 0 saves every iteration


@dataclass(frozen=True, eq=False)
class State:
    """The very tensors that a model's next iteration starts from."""

    whole: dict[str, Tensor]  # the same in every process
    shares: dict[str, Tensor] = field(default_factory=dict)  # this process's part of each, along dimension 1
    shard: Shard = field(default_factory=Shard)
    updated: Callable[[Arrays], Arrays] = dict  # puts the arrays of an earlier version into the present form

    def to_arrays(self) -> Arrays:
        """Every tensor on the host, with the shares of all processes joined."""
        joined = {name: self.shard.joined(share.cpu()) for name, share in self.shares.items()}
        return {name: tensor.cpu().numpy() for name, tensor in (self.whole | joined).items()}

    def restore(self, arrays: Arrays) -> None:
        """Overwrite the tensors with what `to_arrays` gave."""
        arrays = self.updated(arrays)
        for name, tensor in self.whole.items():
            tensor.copy_(torch.from_numpy(arrays[name]))
        for name, share in self.shares.items():
            share.copy_(self.shard.own(torch.from_numpy(arrays[name]), share))


class Checkpoint:
    """The file that a fit saves its state to, and when it next should.

    Only the first process touches the file; the others are sent a copy of this object.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._due = time.monotonic() + INTERVAL
        self._stored: Arrays = {}
        self.read()

    def read(self) -> None:
        """Take the state that the file now holds as the one to resume from."""
        with suppress(InputError):  # there is none, or it is damaged
            self._stored = read_arrays(self._path)

    def resume(self, state: State) -> int:
        """Restore the saved state, if there is one. Returns the number of iterations that are done."""
        if not self._stored:
            return 0
        state.restore(self._stored)
        done = int(self._stored["iteration"])
        self._stored = {}  # to free its memory
        log.info("Going on from iteration %d", done)
        return done

    def is_due(self, shard: Shard) -> bool:
        """Whether it is time to save, by the first process's clock."""
        return shard.agreed(time.monotonic() >= self._due)

    def save(self, iteration: int, state: State, shard: Shard) -> None:
        """Write the state. Every process must call this, to send its share."""
        began = time.monotonic()
        arrays = state.to_arrays()
        if not shard.rank:
            self._path.parent.mkdir(exist_ok=True)
            write_arrays(self._path, arrays | {"iteration": np.array(iteration)}, compressed=False)
        ended = time.monotonic()
        self._due = ended + (max(INTERVAL, 10 * (ended - began)) if INTERVAL else 0)
