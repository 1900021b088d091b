"""The E-step in plain torch, for any device."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from induce.cluster.kernels.interface import Edges, Posterior

# Edges are taken in blocks, so that an edge-by-cluster table has at most this many entries: on a CPU for each restart,
# so that sums do not depend on their number.
_BLOCK_ENTRIES = {"cpu": 2**18, "cuda": 2**24}


def _block_rows(device: torch.device, restarts: int, clusters: int) -> int:
    """Return the number of edges, or phrases, that one block holds."""
    return max(1, _BLOCK_ENTRIES[device.type] // clusters // (restarts if device.type == "cuda" else 1))


class ReferenceKernel:
    """A `Kernel` that follows its equations directly. The other kernels are tested against it in float64."""

    def __init__(
        self,
        edges: Edges,
        restarts: int,
        clusters: int,
        device: torch.device,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        self._phrase = torch.as_tensor(edges.phrase, device=device)  # [edges]
        self._rows = torch.as_tensor(edges.rows.T.copy(), device=device)  # [slots, edges]
        self._count = torch.as_tensor(edges.count, dtype=torch.float64, device=device)  # [edges]
        self._shape = (restarts, edges.phrases, clusters)  # of F
        self._block = _block_rows(device, restarts, clusters)
        self._dtype = dtype

    def phrase_table(self) -> Tensor:
        return torch.zeros(self._shape, dtype=self._dtype, device=self._phrase.device)

    def expect(self, phrase_factors: Tensor, row_factors: Tensor) -> Tensor:
        # Sums are float64, because long float32 sums lose counts.
        phrase_sums = torch.zeros_like(phrase_factors, dtype=torch.float64)
        row_sums = torch.zeros_like(row_factors, dtype=torch.float64)
        for block, posterior, _ in self._posteriors(phrase_factors, row_factors):
            weighted = posterior * self._count[block, None]  # [restarts, edges, clusters]
            for restart, weights in enumerate(weighted):  # index_add_ is fast only along the first dimension
                phrase_sums[restart].index_add_(0, self._phrase[block], weights)
                for rows in self._rows[:, block]:
                    row_sums[restart].index_add_(0, rows, weights)
        phrase_factors.copy_(phrase_sums)
        return row_sums

    def posterior(self, phrase_factors: Tensor, row_factors: Tensor) -> Posterior:
        log_normaliser, entropy = self._count.new_zeros(2, len(phrase_factors))
        labels = []
        for block, posterior, log_z in self._posteriors(phrase_factors, row_factors):
            log_normaliser += (log_z * self._count[block]).sum(dim=1)
            entropy += (torch.special.entr(posterior).sum(dim=2) * self._count[block]).sum(dim=1)
            labels.append(posterior.argmax(dim=2).int())
        return Posterior(log_normaliser, entropy, torch.cat(labels, dim=1))

    def dirichlet(self, counts: Tensor, members: Tensor, prior: float, factors: Tensor) -> Tensor:
        return dirichlet_factors(counts, members, prior, factors)

    def _posteriors(self, phrase_factors: Tensor, row_factors: Tensor) -> Iterator[tuple[slice, Tensor, Tensor]]:
        """Yield each block of edges with its q and its log Z. Logarithms keep many slots from underflowing."""
        peaks = row_factors.amax(dim=2, keepdim=True)  # divided out, since large logarithms lose precision
        log_rows = (row_factors / peaks).log().to(self._dtype)  # [restarts, rows, clusters]
        log_peaks = peaks[..., 0].log()  # [restarts, rows]
        for start in range(0, len(self._phrase), self._block):
            block = slice(start, start + self._block)
            joint = phrase_factors[:, self._phrase[block]].log()  # [restarts, edges, clusters]
            for rows in self._rows[:, block]:
                joint += log_rows[:, rows]
            log_z = joint.logsumexp(dim=2) + log_peaks[:, self._rows[:, block]].sum(dim=1)  # [restarts, edges]
            yield block, joint.softmax(dim=2), log_z


def dirichlet_factors(counts: Tensor, members: Tensor, prior: float, factors: Tensor) -> Tensor:
    """Compute `Kernel.dirichlet` in plain torch, for tables of any memory layout."""
    total = counts.new_zeros(len(counts), dtype=torch.float64)
    size = _block_rows(counts.device, len(counts), counts.shape[2])
    for start in range(0, counts.shape[1], size):
        part, target = (table[:, start : start + size] for table in (counts, factors))
        sizes = members[start : start + size, None]
        parameters = part.double() / sizes + prior  # [restarts, phrases, clusters]
        logs = parameters.digamma()
        logs -= logs.amax(dim=2, keepdim=True)
        target.copy_(logs.exp())
        total += (sizes * (parameters.lgamma() - math.lgamma(prior)) - part * logs).sum(dim=(1, 2))
    return total
