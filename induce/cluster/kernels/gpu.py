"""The E-step in Triton, which never stores an edge-by-cluster table.

There is a pass for each slot, with the edges sorted by that slot's row, and a last one by phrase. Computing the
posteriors again in each pass costs less than having every edge of a frequent word add to the same row.
"""

import math

import numpy as np
import torch
from torch import Tensor

from induce.cluster.kernels.interface import Edges, Kernel, Posterior, rounding_constants
from induce.cluster.kernels.launching import launch, width_of
from induce.cluster.kernels.reference import ReferenceKernel, dirichlet_factors
from induce.cluster.kernels.tiles import tile


def tile_shape(clusters: int) -> dict[str, int]:
    """Return a tile's numbers of edges, columns and warps. Up to 256 columns stay in registers."""
    width = width_of(clusters)
    return {"TILE": 32 if width <= 32 else 16, "WIDTH": width, "num_warps": 4 if width <= 128 else 8}


class TritonKernel:
    """A `Kernel` for a GPU. It sorts the edges for each pass, and launches `tiles.tile` on them."""

    def __init__(self, edges: Edges, restarts: int, clusters: int, device: torch.device) -> None:
        self._shape = (restarts, edges.phrases, clusters)  # of F
        phrase, rows = edges.phrase, len(edges.row_values)

        # A phrase that two tiles share is summed as a row is, in a row of its own after those of G.
        size = tile_shape(clusters)["TILE"]
        after, before = phrase[size::size], phrase[size - 1 : -1 : size]  # on each side of each tile's end
        split = np.unique(after[after == before])
        destination = np.full(edges.phrases, -1, np.int32)
        destination[split] = rows + np.arange(len(split))
        row_counts = edges.row_counts()
        rounding = rounding_constants(np.append(row_counts, edges.phrase_counts()[split]))
        self._split = torch.as_tensor(split, device=device)  # [split phrases]
        self._destinations = torch.as_tensor(destination[phrase], device=device)  # [edges]
        self._row_counts = torch.as_tensor(row_counts, device=device)  # [rows]
        self._rounding = torch.as_tensor(rounding, device=device)  # [rows + split phrases]

        # A copy of the edges for each pass. Pass 0 is sorted by phrase, and pass i by the row in slot i.
        stacked = np.vstack([phrase, edges.rows.T], dtype=np.int32, casting="unsafe")
        indices = torch.as_tensor(stacked, device=device)  # [1 + slots, edges]
        counts = torch.as_tensor(edges.count, dtype=torch.float32, device=device)
        self._indices = indices.new_empty(len(indices), *indices.shape)  # [passes, 1 + slots, edges]
        self._counts = counts.new_empty(indices.shape)  # [passes, edges]
        for number, key in enumerate(indices):
            order = key.argsort(stable=True)
            self._indices[number] = indices[:, order]
            self._counts[number] = counts[order]

    def phrase_table(self) -> Tensor:
        return self._counts.new_zeros(self._shape)

    def expect(self, phrase_factors: Tensor, row_factors: Tensor) -> Tensor:
        restarts, _, clusters = self._shape
        sums = self._rounding.new_zeros(restarts, len(self._rounding), clusters)
        log_rows, _ = self._logarithms(row_factors)
        for number in reversed(range(len(self._indices))):  # the phrase pass is last, since it overwrites F
            self._launch(number, phrase_factors, log_rows, sums)
        rows = len(self._row_counts)
        phrase_factors[:, self._split] = sums[:, rows:].float()
        return sums[:, :rows]

    def posterior(self, phrase_factors: Tensor, row_factors: Tensor) -> Posterior:
        labels = self._indices.new_empty(self._shape[0], self._indices.shape[2])  # [restarts, edges]
        log_rows, taken_out = self._logarithms(row_factors)
        no_sums = self._rounding  # any float64 tensor will do, as nothing is written to it
        log_normaliser, entropy = self._launch(0, phrase_factors, log_rows, no_sums, labels).sum(dim=1)
        return Posterior(log_normaliser + taken_out, entropy, labels)

    def dirichlet(self, counts: Tensor, members: Tensor, prior: float, factors: Tensor) -> Tensor:
        return dirichlet_factors(counts, members, prior, factors)

    def _logarithms(self, row_factors: Tensor) -> tuple[Tensor, Tensor]:
        """Return log G less each row's maximum, for precision, and the amount that this takes from sum n log Z."""
        peaks = row_factors.amax(dim=2, keepdim=True)  # [restarts, rows, 1]
        log_rows = (row_factors / peaks).log_().float().contiguous()
        return log_rows, (peaks[..., 0].log() * self._row_counts).sum(dim=1)

    def _launch(
        self, number: int, factors: Tensor, log_rows: Tensor, sums: Tensor, labels: Tensor | None = None
    ) -> Tensor:
        """Run one pass: add to `sums`, or fill `labels` if they are given.

        Return the sums of n log Z and, with labels, of n H(q), as [2, tiles, restarts].
        """
        if factors.shape != self._shape or factors.dtype != torch.float32 or not factors.is_contiguous():
            raise ValueError("the phrase factors must be a table from phrase_table()")
        restarts, phrases, clusters = self._shape
        indices = self._indices[number]  # [1 + slots, edges]
        edges, keys = indices.shape[1], indices[number]
        shape = tile_shape(clusters)
        tiles = math.ceil(edges / shape["TILE"])
        totals = self._rounding.new_empty(2, tiles, restarts)
        launch(
            tile,
            tiles * restarts,
            factors.device,
            indices=indices,
            counts=self._counts[number],
            keys=keys,
            destinations=keys if number else self._destinations,
            factors=factors,
            log_rows=log_rows,
            sums=sums,
            rounding=self._rounding,
            totals=totals,
            labels=indices if labels is None else labels,  # unused without DESCRIBE, but it must be int32
            edges=edges,
            phrases=phrases,
            rows=len(self._row_counts),
            sum_rows=len(self._rounding),
            restarts=restarts,
            clusters=clusters,
            slots=len(indices) - 1,
            DESCRIBE=labels is not None,
            **shape,
        )
        return totals


def error_on(device: torch.device, clusters: int) -> float:
    """Return the Triton kernel's largest relative difference from the float64 reference, on a small skewed graph."""
    generator = np.random.default_rng(0)
    size, restarts = 300, 2
    skewed = (100 * generator.random(size) ** 4).astype(int)
    phrase = np.sort(np.unique(skewed, return_inverse=True)[1])
    edges = Edges.of(phrase, 1 + 9 * generator.random(size), list(generator.geometric(0.3, (2, size))))
    phrase_factors, row_factors = (
        torch.as_tensor(generator.random((restarts, rows, clusters)) + 0.01, device=device)
        for rows in (edges.phrases, len(edges.row_values))
    )

    def results(kernel: Kernel) -> list[Tensor]:
        table = kernel.phrase_table().copy_(phrase_factors)
        described = kernel.posterior(table, row_factors)
        row_sums = kernel.expect(table, row_factors)
        entropy = 1 + described.entropy  # with one cluster it is 0, which has no relative error
        return [described.log_normaliser, entropy, table, row_sums]

    expected = results(ReferenceKernel(edges, restarts, clusters, device, torch.float64))
    found = results(TritonKernel(edges, restarts, clusters, device))
    errors = [(ours / exact - 1).abs().max() for ours, exact in zip(found, expected, strict=True)]
    return float(torch.stack(errors).max())
