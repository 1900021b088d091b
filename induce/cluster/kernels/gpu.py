"""The E-step in Triton, which never stores an edge-by-cluster table.

There is a pass for each slot, with the edges sorted by that slot's row, and a last one by phrase. Computing the
posteriors again in each pass costs less than having every edge of a frequent word add to the same row.
"""

import numpy as np
import torch
from torch import Tensor

from induce.cluster.kernels.interface import Edges, Expectation, Posterior, grain_of
from induce.cluster.kernels.reference import ReferenceKernel, dirichlet_factors
from induce.cluster.kernels.tiles import tile


def tile_shape(clusters: int) -> dict[str, int]:
    width = max(16, 1 << (clusters - 1).bit_length())  # tl.dot takes nothing smaller
    return {"TILE": 32 if width <= 128 else 16, "WIDTH": width}


class TritonKernel:
    def __init__(self, edges: Edges, restarts: int, clusters: int, device: torch.device) -> None:
        phrase, self._shape = edges.phrase, (restarts, int(edges.phrase[-1]) + 1, clusters)
        size = tile_shape(clusters)["TILE"]
        # A phrase that two tiles share is summed as a row is.
        split = np.unique(phrase[size::size][phrase[size::size] == phrase[size - 1 : -1 : size]])
        destination = np.full(self._shape[1], -1, np.int32)
        destination[split] = len(edges.row_values) + np.arange(len(split))
        row_counts = edges.row_counts()
        arrays = split, destination[phrase], row_counts, grain_of(np.append(row_counts, edges.phrase_counts()[split]))
        self._split, self._destinations, self._row_counts, self._grain = (
            torch.as_tensor(a, device=device) for a in arrays
        )
        indices = torch.as_tensor(np.vstack([phrase, edges.rows.T], dtype=np.int32, casting="unsafe"), device=device)
        counts = torch.as_tensor(edges.count, dtype=torch.float32, device=device)
        # [passes, 1 + slots, edges] and [passes, edges]. Pass i is sorted by index i.
        self._indices, self._counts = indices.new_empty(len(indices), *indices.shape), counts.new_empty(indices.shape)
        for number, key in enumerate(indices):
            order = key.argsort(stable=True)
            self._indices[number], self._counts[number] = indices[:, order], counts[order]

    def phrase_table(self) -> Tensor:
        return self._counts.new_zeros(self._shape)

    def expect(self, phrase_factors: Tensor, row_factors: Tensor) -> Expectation:
        sums, rows = self._grain.new_zeros(self._shape[0], len(self._grain), self._shape[2]), len(self._row_counts)
        log_rows, taken_out = self._logarithms(row_factors)
        for number in reversed(range(len(self._indices))):  # the phrase pass overwrites F
            totals = self._launch(number, phrase_factors, log_rows, sums)
        phrase_factors[:, self._split] = sums[:, rows:].float()
        return Expectation(totals[0].sum(dim=0) + taken_out, phrase_factors, sums[:, :rows])

    def posterior(self, phrase_factors: Tensor, row_factors: Tensor) -> Posterior:
        labels = self._indices.new_empty(self._shape[0], self._indices.shape[2])
        log_rows, taken_out = self._logarithms(row_factors)
        log_normaliser, entropy = self._launch(0, phrase_factors, log_rows, self._grain, labels).sum(dim=1)
        return Posterior(log_normaliser + taken_out, entropy, labels)

    def dirichlet(self, counts: Tensor, prior: float, factors: Tensor) -> Tensor:
        return dirichlet_factors(counts, prior, factors)

    def _logarithms(self, row_factors: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's peak is taken out, since large logarithms lose digits."""
        peaks = row_factors.amax(dim=2, keepdim=True)
        return (row_factors / peaks).log_().float().contiguous(), (peaks[..., 0].log() * self._row_counts).sum(dim=1)

    def _launch(
        self, number: int, factors: Tensor, log_rows: Tensor, sums: Tensor, labels: Tensor | None = None
    ) -> Tensor:
        if factors.shape != self._shape or factors.dtype != torch.float32 or not factors.is_contiguous():
            raise ValueError("the phrase factors must be a table from phrase_table()")
        (restarts, phrases, clusters), indices = self._shape, self._indices[number]
        shape, edges = tile_shape(clusters), indices.shape[1]
        totals = self._grain.new_empty(2, -(-edges // shape["TILE"]), restarts)
        given = indices, self._counts[number], indices[number], indices[number] if number else self._destinations
        tables = factors, log_rows, sums, self._grain, totals, indices if labels is None else labels
        sizes = edges, phrases, len(self._row_counts), len(self._grain), restarts, clusters
        with torch.cuda.device(factors.device if factors.is_cuda else -1):  # Triton launches on the current device
            tile[(totals[0].numel(),)](
                *given, *tables, *sizes, SLOTS=len(indices) - 1, DESCRIBE=labels is not None, **shape
            )
        return totals


def error_on(device: torch.device, clusters: int) -> float:
    """The largest relative difference from the float64 reference, on a small skewed graph."""
    generator, size = np.random.default_rng(0), 300
    phrase = np.unique((100 * generator.random(size) ** 4).astype(int), return_inverse=True)[1]
    edges = Edges.of(np.sort(phrase), 1 + 9 * generator.random(size), list(generator.geometric(0.3, (2, size))))
    shapes = (2, phrase.max() + 1, clusters), (2, len(edges.row_values), clusters)
    factors, rows = (torch.as_tensor(generator.random(shape) + 0.01, device=device) for shape in shapes)
    results = []
    for kernel in (
        ReferenceKernel(edges, 2, clusters, device, torch.float64),
        TritonKernel(edges, 2, clusters, device),
    ):
        table = kernel.phrase_table().copy_(factors)
        described = kernel.posterior(table, rows)
        results.append([described.log_normaliser, 1 + described.entropy, *vars(kernel.expect(table, rows)).values()])
    return float(
        torch.stack([(found / expected - 1).abs().max() for expected, found in zip(*results, strict=True)]).max()
    )
