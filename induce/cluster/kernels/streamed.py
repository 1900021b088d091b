"""The E-step of a graph that is larger than the device: its tables stay on the host, and pass through in blocks."""

import copy
from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from induce.cluster.kernels.interface import Edges, Expectation, Kernel, Posterior


def _moved(kernel: Kernel, device: torch.device) -> Kernel:
    moved = copy.copy(kernel)
    vars(moved).update({name: value.to(device) for name, value in vars(kernel).items() if isinstance(value, Tensor)})
    return moved


class StreamedKernel:
    def __init__(self, edges: Edges, block_edges: int, device: torch.device, make: Callable[[Edges], Kernel]) -> None:
        self._device, self._blocks = device, list[tuple[slice, Kernel]]()
        for first, last in edges.blocks(block_edges):
            kernel = _moved(make(edges.part(first, last)), torch.device("cpu"))
            self._blocks.append((slice(int(edges.phrase[first]), int(edges.phrase[last - 1]) + 1), kernel))

    def phrase_table(self) -> Tensor:
        like = self._blocks[0][1].phrase_table()
        return like.new_zeros(like.shape[0], self._blocks[-1][0].stop, like.shape[2])

    def _on_device(self, table: Tensor) -> Iterator[tuple[slice, Kernel, Tensor]]:
        for phrases, kernel in self._blocks:
            kernel = _moved(kernel, self._device)
            yield phrases, kernel, kernel.phrase_table().copy_(table[:, phrases])

    def expect(self, phrase_factors: Tensor, row_factors: Tensor) -> Expectation:
        row_factors = row_factors.to(self._device)
        row_sums = torch.zeros_like(row_factors, dtype=torch.float64)
        log_normaliser = row_sums.new_zeros(len(row_sums))
        for phrases, kernel, factors in self._on_device(phrase_factors):
            found = kernel.expect(factors, row_factors)
            phrase_factors[:, phrases].copy_(found.phrase)
            row_sums += found.rows
            log_normaliser += found.log_normaliser
        return Expectation(log_normaliser.cpu(), phrase_factors, row_sums.cpu())

    def posterior(self, phrase_factors: Tensor, row_factors: Tensor) -> Posterior:
        row_factors, totals, labels = row_factors.to(self._device), [], []
        for _, kernel, factors in self._on_device(phrase_factors):
            found = kernel.posterior(factors, row_factors)
            totals.append(torch.stack([found.log_normaliser, found.entropy]).cpu())
            labels.append(found.labels.cpu())
        log_normaliser, entropy = torch.stack(totals).sum(dim=0)
        return Posterior(log_normaliser, entropy, torch.cat(labels, dim=1))

    def dirichlet(self, counts: Tensor, prior: float, factors: Tensor) -> Tensor:
        totals = []
        for phrases, kernel, given in self._on_device(counts):
            made = kernel.phrase_table()
            totals.append(kernel.dirichlet(given, prior, made).cpu())
            factors[:, phrases].copy_(made)
        return torch.stack(totals).sum(dim=0)
