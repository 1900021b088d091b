"""Maximum likelihood by EM.

P(z, c | p) = P(z | p) * prod_i P_i(c_i | z)          for phrase p, context c and its slots i
E-step:  q_e(z) proportional to P(z, c | p)           for each edge e = (p, c), of count n
M-step:  P(z | p) proportional to the sum of n q_e(z) over the edges of p
         P_i(w | z) proportional to the sum of n q_e(z) over the edges with w in slot i
"""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from induce.cluster.backend import Backend
from induce.cluster.fit import Snapshot
from induce.cluster.kernels.interface import Edges
from induce.formats.archive import Arrays
from induce.graph.graph import Graph

# Added to each expected word count, so that an empty cluster has a distribution and no word is ruled out.
SMOOTHING = 1e-10


class EM:
    """F is n_p P(z | p), the E-step's own sums, so the large phrase table needs no M-step."""

    def __init__(self, graph: Graph, clusters: int, seeds: list[tuple[int, int]], backend: Backend) -> None:
        self.edges = Edges.of(graph.phrase, graph.count, graph.context_slots())
        self.kernel = backend.kernel(self.edges, len(seeds), clusters)
        self.phrase_counts = torch.as_tensor(self.edges.phrase_counts(), device=backend.device)
        self.row_counts = torch.as_tensor(self.edges.row_counts(), device=backend.device)
        self.phrase_sums = self.kernel.phrase_table()  # [restarts, phrases, clusters]
        self.phrase_sums[:] = self.phrase_counts[:, None] / clusters
        noise = [np.random.default_rng(seed).random((len(self.row_counts), clusters)) for seed in seeds]
        # Close to uniform: clusters then part along the strongest structure first.
        self.row_sums = torch.as_tensor(10 + np.stack(noise), device=backend.device)  # [restarts, rows, clusters]

    def emissions(self) -> Tensor:
        """P_i(w | z), as [restarts, rows, clusters]."""
        table = self.row_sums + SMOOTHING
        for start, end in pairwise(self.edges.row_offsets.tolist()):
            table[:, start:end] *= table[:, start:end].sum(dim=1, keepdim=True).reciprocal()
        return table

    def row_factors(self) -> tuple[Tensor, Tensor]:
        """G, which is P_i(w | z) with each row scaled to a sum of 1, and those scales."""
        table = self.emissions()
        scales = table.sum(dim=2, keepdim=True)
        return table.mul_(scales.reciprocal()), scales[..., 0]

    def step(self) -> None:
        sums = self.kernel.expect(self.phrase_sums, self.row_factors()[0])
        self.phrase_sums, self.row_sums = sums.phrase, sums.rows

    def snapshot(self) -> Snapshot:
        factors, scales = self.row_factors()
        posterior = self.kernel.posterior(self.phrase_sums, factors)
        # Undo the scaling of F and of G.
        scaling = (scales.log() * self.row_counts).sum(dim=1) - self.phrase_counts.xlogy(self.phrase_counts).sum()
        occurrences = self.phrase_counts.sum()
        likelihood = ((posterior.log_normaliser + scaling) / occurrences).cpu().numpy()
        entropy = (posterior.entropy / occurrences).cpu().numpy()
        return Snapshot(likelihood, likelihood, entropy, posterior.labels.cpu().numpy())

    def parameters(self, restart: int) -> Arrays:
        return {
            "cluster_given_phrase": (self.phrase_sums[restart] / self.phrase_counts[:, None].float()).cpu().numpy(),
            "word_given_cluster": self.emissions()[restart].cpu().numpy(),
            "row_offsets": self.edges.row_offsets,
            "row_words": self.edges.row_values,
        }
