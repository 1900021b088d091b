"""Data-parallel fitting over several processes, through `torch.distributed`."""

from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch import Tensor


@dataclass(frozen=True)
class Shard:
    """A process's rank among `size` processes, and their collective operations. The default is one process alone.

    Every process must make the same calls in the same order. Shares lie along dimension 1, in order of rank.
    """

    rank: int = 0
    size: int = 1

    def sum(self, tensor: Tensor) -> Tensor:
        """Return the sum of every process's tensor (an all-reduce)."""
        if self.size > 1:
            tensor = tensor.clone(memory_format=torch.contiguous_format)
            dist.all_reduce(tensor)
        return tensor

    def joined(self, share: Tensor) -> Tensor:
        """Return all processes' shares concatenated along dimension 1, on the device of `share` (an all-gather)."""
        if self.size == 1:
            return share
        parts = [share.new_empty(len(share), size, *share.shape[2:]) for size in self._sizes(share)]
        parts[self.rank] = share.contiguous()
        for rank, part in enumerate(parts):
            dist.broadcast(part, rank)
        return torch.cat(parts, dim=1)

    def own(self, whole: Tensor, like: Tensor) -> Tensor:
        """Return this process's slice of a concatenated tensor, as wide as `like` along dimension 1."""
        start = sum(self._sizes(like)[: self.rank])
        return whole.narrow(1, start, like.shape[1])

    def agreed(self, choice: bool) -> bool:
        """Return the choice of the process of rank 0, in every process."""
        return bool(self.sum(torch.tensor([int(choice and not self.rank)])))

    def _sizes(self, share: Tensor) -> list[int]:
        """Return the size of each process's share along dimension 1."""
        return self.sum(share.shape[1] * (torch.arange(self.size) == self.rank)).tolist()
