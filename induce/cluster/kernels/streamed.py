"""The E-step of a graph that is larger than the device: its tables stay on the host, and pass through in blocks."""

import copy
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from induce.cluster.kernels.interface import Edges, Kernel, Posterior


def _moved(kernel: Kernel, device: torch.device) -> Kernel:
    """Return a shallow copy of a kernel, with its tensors on another device."""
    tensors = {name: value.to(device) for name, value in vars(kernel).items() if isinstance(value, Tensor)}
    moved = copy.copy(kernel)
    vars(moved).update(tensors)
    return moved


class StreamedKernel:
    """A `Kernel` that runs one inner kernel, built by `make`, for each block of edges. Idle blocks stay on the host."""

    def __init__(self, edges: Edges, block_edges: int, device: torch.device, make: Callable[[Edges], Kernel]) -> None:
        self._device, self._phrases = device, edges.phrases
        self._blocks: list[tuple[slice, Kernel]] = []  # each with its rows of F
        for first, last in edges.blocks(block_edges):
            phrases = slice(int(edges.phrase[first]), int(edges.phrase[last - 1]) + 1)
            kernel = make(edges.part(first, last))
            self._blocks.append((phrases, _moved(kernel, torch.device("cpu"))))

    def phrase_table(self) -> Tensor:
        like = self._blocks[0][1].phrase_table()
        restarts, _, clusters = like.shape
        return like.new_zeros(restarts, self._phrases, clusters)

    def _on_device(self, table: Tensor) -> Iterator[tuple[slice, Kernel, Tensor]]:
        """Yield each block's phrases, with its kernel and its rows of a table shaped like F, both on the device."""
        for phrases, kernel in self._blocks:
            kernel = _moved(kernel, self._device)
            yield phrases, kernel, kernel.phrase_table().copy_(table[:, phrases])

    def expect(self, phrase_factors: Tensor, row_factors: Tensor) -> Tensor:
        row_factors = row_factors.to(self._device)
        row_sums = torch.zeros_like(row_factors, dtype=torch.float64)
        for phrases, kernel, factors in self._on_device(phrase_factors):
            row_sums += kernel.expect(factors, row_factors)
            phrase_factors[:, phrases].copy_(factors)
        return row_sums.cpu()

    def posterior(self, phrase_factors: Tensor, row_factors: Tensor) -> Posterior:
        row_factors = row_factors.to(self._device)
        totals, labels = [], []  # for each block: [2, restarts] and [restarts, edges]
        for _, kernel, factors in self._on_device(phrase_factors):
            found = kernel.posterior(factors, row_factors)
            totals.append(torch.stack([found.log_normaliser, found.entropy]).cpu())
            labels.append(found.labels.cpu())
        log_normaliser, entropy = torch.stack(totals).sum(dim=0)
        return Posterior(log_normaliser, entropy, torch.cat(labels, dim=1))

    def dirichlet(self, counts: Tensor, members: Tensor, prior: float, factors: Tensor) -> Tensor:
        totals = []
        for phrases, kernel, given in self._on_device(counts):
            made = kernel.phrase_table()
            totals.append(kernel.dirichlet(given, members[phrases].to(self._device), prior, made).cpu())
            factors[:, phrases].copy_(made)
        return torch.stack(totals).sum(dim=0)
