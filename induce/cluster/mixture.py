"""A naive Bayes mixture of an occurrence's slots, in which each slot has a weight.

E-step:  q_e(z) proportional to prod_s P_s(x_s | z) ^ w_s         for slot s with value x_s, and a uniform P(z)
M-step:  P_s(x | z) proportional to a + the sum of n q_e(z) over the edges with x in slot s

This maximises  sum_e n log mean_z prod_s P_s(x_s | z) ^ w_s  +  sum_{s, x, z} a w_s log P_s(x | z).

A *place* is a word position in or around the phrase (see graph/slots.py). Where its slots are several clusterings of
the words, this is the consensus of Topchy, Jain and Punch (2004), "A mixture model for clustering ensembles".
The kernel sees one slot for each place, whose rows are the combinations of that place's values, so its work does not
grow with the number of clusterings.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from induce.arrays import Floats, Ints, offsets_of
from induce.cluster.backend import Backend
from induce.cluster.factored import for_each_restart, share_of
from induce.cluster.kernels.interface import Edges, Posterior

SMOOTHING = 0.1  # a
_EDGES_IN_A_ROW = 32  # F is all 1, so any edges can share a row of it
_LEAST_LOG = -80.0  # the least log of an entry of G, which must stay above 0 in float32


@dataclass(frozen=True, eq=False)
class WeightedPlace:
    """The slots at one word position: each edge's combination of their values, and each slot's weight."""

    combination: Ints  # [edges]: a row of `values`
    values: Ints  # [combinations, slots]
    weights: Floats  # [slots]


class Design:
    """A mixture's training data: the kernel's edges, and the slot values that each row of the factors G combines."""

    def __init__(self, places: list[WeightedPlace], count: Floats) -> None:
        rows_of_f = np.arange(len(count)) // _EDGES_IN_A_ROW
        self.edges = Edges.of(rows_of_f, count, [place.combination for place in places])
        self.keys: list[Ints] = []  # for each slot, the values that it takes, sorted
        pairs, total = [], 0
        for number, place in enumerate(places):
            rows = np.arange(*self.edges.row_offsets[number : number + 2])
            for column in place.values[self.edges.row_values[rows]].T:
                keys, value = np.unique(column, return_inverse=True)
                self.keys.append(keys)
                pairs.append([total + value, rows])
                total += len(keys)
        self.membership: Ints = np.concatenate(pairs, axis=1)  # [2, entries]: a value, and a row that has it
        self.sizes = np.array([len(keys) for keys in self.keys])  # [slots]
        self.weights: Floats = np.concatenate([place.weights for place in places]).repeat(self.sizes)  # [values]


class Mixture:
    """A batch of restarts of a weighted naive Bayes mixture. Its state is `counts`, [restarts, values, clusters]."""

    def __init__(self, design: Design, counts: Floats, backend: Backend) -> None:
        restarts, _, clusters = counts.shape
        self._design, rows = design, len(design.edges.row_values)

        # This process's shard of the edges, and a kernel for it.
        self.shard, own = share_of(design.edges, backend.shard)
        edges = design.edges.part(own.start, own.stop)
        backend = replace(backend.checked(clusters), shard=self.shard).with_room(
            edges.phrases, 8 * rows, len(edges.count), edges.rows.shape[1], restarts * clusters
        )
        self._kernel = backend.kernel(edges, restarts, clusters)
        self._ones = self._kernel.phrase_table()

        home = backend.home
        self.counts = torch.tensor(counts, device=home)
        self._weights = torch.as_tensor(design.weights, device=home)[:, None]  # [values, 1]
        self._outcomes = torch.as_tensor(design.sizes.repeat(design.sizes), device=home)[:, None]  # its slot's size
        self._row_counts = torch.as_tensor(design.edges.row_counts(), device=home)
        value, row = design.membership
        self._rows_to_values = _summing(row, value, home, backend.dtype)
        self._values_to_rows = _summing(value, row, home, backend.dtype)

    def step(self) -> None:
        self.e_step(self.m_step())

    def m_step(self) -> Tensor:
        """Return the weighted log-probabilities w_s log P_s(x | z), as [restarts, values, clusters]."""
        cluster_sizes = self.counts.sum(dim=1, keepdim=True) / len(self._design.sizes)
        return self._weights * ((self.counts + SMOOTHING) / (cluster_sizes + SMOOTHING * self._outcomes)).log()

    def e_step(self, logs: Tensor) -> None:
        """Replace the counts by the expected counts under the weighted log-probabilities from `m_step`."""
        row_factors, _ = self._row_factors(logs)
        row_sums = self.shard.sum(self._kernel.expect(self._ones.fill_(1), row_factors))
        self.counts = for_each_restart(self._rows_to_values, row_sums).double().contiguous()

    def describe(self) -> tuple[Tensor, Posterior]:
        """Return the objective, as [restarts], and the posteriors of all processes' edges."""
        logs = self.m_step()
        row_factors, taken_out = self._row_factors(logs)
        own = self._kernel.posterior(self._ones.fill_(1), row_factors)
        uniform = float(self._design.edges.count.sum()) * math.log(logs.shape[2])
        likelihood = self.shard.sum(own.log_normaliser) + taken_out - uniform
        whole = Posterior(likelihood, self.shard.sum(own.entropy), self.shard.joined(own.labels))
        return likelihood + SMOOTHING * logs.sum(dim=(1, 2)), whole

    def _row_factors(self, logs: Tensor) -> tuple[Tensor, Tensor]:
        """Return G with each row scaled to a maximum of 1, and the amount by which that lowers the sum of n log Z."""
        row_logs = for_each_restart(self._values_to_rows, logs).contiguous()  # [restarts, rows, clusters]
        peaks = row_logs.amax(dim=2, keepdim=True)
        return (row_logs - peaks).clamp_(min=_LEAST_LOG).exp_(), (peaks[..., 0] * self._row_counts).sum(dim=1)


def _summing(member: Ints, group: Ints, device: torch.device, dtype: torch.dtype) -> Callable[[Tensor], Tensor]:
    """Return a function that sums a table's rows by group, where row `member[i]` is in `group[i]`.

    It is the product with a sparse matrix of ones, for which `embedding_bag` is several times as fast on a CPU.
    """
    members = torch.as_tensor(member[group.argsort(kind="stable")], device=device)
    starts = torch.as_tensor(offsets_of(np.bincount(group))[:-1], device=device)
    return lambda table: embedding_bag(members, table.to(dtype).contiguous(), starts, mode="sum")
