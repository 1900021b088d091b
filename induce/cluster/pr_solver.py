"""The E-step of posterior regularisation, on the edges that a penalty ties to others. `pr.py` states the problem.

For all restarts at once, an E-step

1. takes the model's posterior p of each tied edge;
2. projects it to q, by a few rounds of ascent on the dual (`kernels/projection.py`);
3. keeps the last E-step's q in each part of the problem where that scores better;
4. adds n q to the expected counts.

With one penalty, each node is a *part* that is solved on its own. With two, all the edges are one part.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Floats, Ints, Mask, offsets_of
from induce.cluster.backend import Backend
from induce.cluster.factored import for_each_restart, scaled
from induce.cluster.kernels.fused import aligned_table
from induce.cluster.kernels.fused_projection import in_blocks, padded
from induce.cluster.kernels.fused_solver import add_counts, solve_block
from induce.cluster.kernels.interface import Edges, Posterior
from induce.cluster.kernels.projection import LEAST_LOG, Nodes, Projection
from induce.cluster.kernels.simd import WIDTH

_TINY = 1e-37  # the least probability whose logarithm is taken
_ROUNDS_A_TURN = 4  # of dual ascent on one penalty, when two alternate


@dataclass(frozen=True, eq=False)
class Penalty:
    """The L1/L-infinity penalty sigma * sum_{node, z} max_{e of node} q_e(z), over phrases or over contexts."""

    node: Ints  # [edges]
    sigma: float

    def on(self, edges: Ints | Mask) -> "Penalty":
        """Return the penalty restricted to the given edges."""
        return Penalty(self.node[edges], self.sigma)


@dataclass(frozen=True, eq=False)
class _Term:
    """One penalty on the device, with its projection and its dual variables."""

    nodes: Nodes
    order: Tensor | slice  # sorts the tied edges by node
    shifts: Tensor  # [restarts, edges], in that order: the projection's u
    project: Projection

    @classmethod
    def of(cls, penalty: Penalty, count: Floats, restarts: int, clusters: int, backend: Backend) -> "_Term":
        device = backend.home
        node = np.unique(penalty.node, return_inverse=True)[1]
        order = node.argsort(kind="stable")
        nodes = Nodes(
            node=torch.as_tensor(node[order], device=device),
            offsets=torch.as_tensor(offsets_of(np.bincount(node)), device=device),
            count=torch.as_tensor(count[order], device=device),
            sigma=float(penalty.sigma),
        )
        is_sorted = (node[order] == node).all()  # as phrases are; a slice then spares a copy of each table
        sorting = slice(None) if is_sorted else torch.as_tensor(order, device=device)
        return cls(nodes, sorting, nodes.count.new_zeros(restarts, len(node)), backend.projection(nodes, clusters))

    def least(self) -> float:
        """Return the penalty's lower bound over all q, which is sigma for each node."""
        return self.nodes.sigma * (len(self.nodes.offsets) - 1)

    def excess_penalty(self, q: Tensor) -> Tensor:
        """Return each node's penalty under q, less its lower bound sigma, as [restarts, nodes]."""
        peaks = for_each_restart(self.nodes.max, q[:, self.order])  # [restarts, nodes, clusters]
        return self.nodes.sigma * (peaks.sum(dim=2, dtype=torch.float64) - 1)


@dataclass(frozen=True, eq=False)
class _Solution:
    """A posterior q, with the terms of the E-step's value that do not depend on p. Checkpoints store these names."""

    q: Tensor  # [restarts, edges, clusters]
    entropy: Tensor  # [restarts, edges]
    penalty: Tensor  # [restarts, parts]


class FreeEdges:
    """The E-step of the edges that no penalty ties to others. They keep the model's posterior, as in EM."""

    def __init__(self, edges: Edges, free: Mask, restarts: int, clusters: int, backend: Backend) -> None:
        own, phrases = edges.chosen(free)
        self._kernel = backend.kernel(own, restarts, clusters)
        self._factors = self._kernel.phrase_table()  # [restarts, their phrases, clusters]
        self._free = torch.as_tensor(np.flatnonzero(free), device=backend.home)  # their indices among all edges
        self._phrases = torch.as_tensor(phrases, device=backend.home)

    def expect(self, phrase_factors: Tensor, row_factors: Tensor, phrase_sums: Tensor, row_sums: Tensor) -> None:
        """Write the free edges' expected counts into `phrase_sums` and `row_sums`, which must still be 0."""
        row_sums.copy_(self._kernel.expect(self._own(phrase_factors), row_factors))
        phrase_sums[:, self._phrases] = self._factors

    def describe(self, phrase_factors: Tensor, row_factors: Tensor, posterior: Posterior) -> None:
        """Add the free edges' labels and entropy to `posterior`, which covers all edges."""
        found = self._kernel.posterior(self._own(phrase_factors), row_factors)
        posterior.labels[:, self._free] = found.labels
        posterior.entropy.add_(found.entropy)

    def _own(self, phrase_factors: Tensor) -> Tensor:
        return self._factors.copy_(phrase_factors[:, self._phrases])


class TiedEdges:
    """The E-step of the edges that a penalty ties together. In the shapes below, `edges` are the tied ones."""

    def __init__(
        self,
        edges: Edges,
        tied: Mask,
        penalties: list[Penalty],
        restarts: int,
        clusters: int,
        rounds: int,
        backend: Backend,
    ) -> None:
        self._backend, self._rounds = backend, rounds
        device, count = backend.home, edges.count[tied]
        self._tied = torch.as_tensor(np.flatnonzero(tied), device=device)  # [edges]: their indices among all edges
        self._count = torch.as_tensor(count, device=device)
        self._terms = [_Term.of(penalty.on(tied), count, restarts, clusters, backend) for penalty in penalties]
        part = penalties[0].node[tied] if len(penalties) == 1 else np.zeros(len(count), int)
        self._part = torch.as_tensor(np.unique(part, return_inverse=True)[1], device=device)  # [edges]

        # The phrases of tied edges get rows too, after those of the slots.
        phrases, phrase_rows = np.unique(edges.phrase[tied], return_inverse=True)
        rows = np.column_stack([edges.rows[tied], len(edges.row_values) + phrase_rows])  # [edges, slots + 1]
        values = np.append(edges.row_values, phrases)
        self._phrases = torch.as_tensor(phrases, device=device)
        self._rows = torch.as_tensor(rows, device=device)
        one_edge_phrases = Edges(np.arange(len(count)), count, rows, np.append(edges.row_offsets, len(values)), values)
        q = self._make_tables(one_edge_phrases, restarts, clusters)

        # There is no last solution yet, so any will score better.
        penalty = self._count.new_full((restarts, len(np.unique(part))), math.inf)
        self._solution = _Solution(q, q.new_zeros(restarts, len(count)), penalty)
        # lambda / n: what each penalty subtracts from log p. It is kept only when two penalties alternate.
        self._cuts = q.new_zeros(restarts, 2 if len(penalties) == 2 else 0, len(count), clusters)
        # [restarts]: the E-step's value and its dual's, both less each node's sigma
        self.primal, self.dual = self._count.new_zeros(2, restarts)

    def expect(self, phrase_factors: Tensor, row_factors: Tensor, phrase_sums: Tensor, row_sums: Tensor) -> None:
        """Solve the E-step for the factors F and G, and add its counts to the sums."""
        tables = [row_factors.to(phrase_factors.dtype), scaled(phrase_factors[:, self._phrases])]
        log_factors = torch.cat(tables, dim=1).clamp_(min=_TINY).log_()  # [restarts, rows + phrases, clusters]
        self.primal = self._solve(log_factors).sum(dim=1)

        # The dual's value is the sum of n u, for the shifts that last normalised q.
        last = self._terms[-1]
        self.dual = (last.shifts * last.nodes.count).sum(dim=1) - sum(term.least() for term in self._terms)

        sums, rows = self._sums(), row_sums.shape[1]
        row_sums += sums[:, :rows]
        phrase_sums[:, self._phrases] += sums[:, rows:].to(phrase_sums.dtype)

    def describe(self, posterior: Posterior) -> None:
        """Add the tied edges' labels and entropy to `posterior`, which covers all edges."""
        posterior.labels[:, self._tied] = self._solution.q.argmax(dim=2).to(posterior.labels.dtype)
        posterior.entropy.add_((self._solution.entropy * self._count).sum(dim=1))

    def state(self) -> dict[str, Tensor]:
        """Return the tensors that the next E-step starts from, with edges or parts along dimension 1."""
        state = {f"shifts{number}": term.shifts for number, term in enumerate(self._terms)}
        for name, tensor in vars(self._solution).items():
            state |= {f"{name}{restart}": own[None] for restart, own in enumerate(tensor)}
        return state | {"cuts": self._cuts.transpose(1, 2)}

    def _make_tables(self, one_edge_phrases: Edges, restarts: int, clusters: int) -> Tensor:
        """Allocate what `_sums` needs, given the tied edges with a row of F each. Return a table of zeros for q."""
        self._kernel = self._backend.kernel(one_edge_phrases, restarts, clusters)
        self._factors = self._kernel.phrase_table()  # [restarts, edges, clusters]
        self._ones = self._count.new_ones(restarts, len(one_edge_phrases.row_values), clusters)
        return self._kernel.phrase_table()

    def _sums(self) -> Tensor:
        """Return the sums of n q, [restarts, rows + phrases, clusters], by running the kernel with F = q and G = 1."""
        return self._kernel.expect(self._factors.copy_(self._solution.q), self._ones)

    def _solve(self, log_factors: Tensor) -> Tensor:
        """Compute p, project it, and keep the better solution. Return the E-step's value, as [restarts, parts]."""
        sum_rows = partial(torch.nn.functional.embedding_bag, self._rows, mode="sum")
        log_p = for_each_restart(sum_rows, log_factors).log_softmax(dim=2)  # [restarts, edges, clusters]
        return self._keep_better(log_p, self._project(log_p))

    def _project(self, log_p: Tensor) -> Tensor:
        """Run dual ascent from the last E-step's dual variables. Return log q, [restarts, edges, clusters]."""
        taking_turns = len(self._terms) == 2
        turns = math.ceil(self._rounds / _ROUNDS_A_TURN) if taking_turns else 1
        rounds = math.ceil(self._rounds / turns)
        log_q = torch.empty_like(log_p)
        for _ in range(turns):
            for number, term in enumerate(self._terms):
                # The other penalty's dual variables stay fixed.
                x = (log_p - self._cuts[:, 1 - number] if taking_turns else log_p)[:, term.order]
                projected = term.project(x, term.shifts, rounds)
                log_q[:, term.order] = projected
                if taking_turns:
                    cuts = x - projected + term.shifts[..., None].to(x.dtype)
                    self._cuts[:, number, term.order] = cuts.clamp_(min=0)
        return log_q

    def _keep_better(self, log_p: Tensor, log_q: Tensor) -> Tensor:
        """Keep the better of the new q and the last in each part, and return its value. Overwrites `log_q`."""
        q = log_q.clamp_(min=LEAST_LOG).exp()
        entropy = -log_q.mul_(q).sum(dim=2)
        by_term = [term.excess_penalty(q) for term in self._terms]  # each [restarts, nodes]
        penalty = by_term[0] if len(by_term) == 1 else torch.cat(by_term, dim=1).sum(dim=1, keepdim=True)
        last = self._solution
        values, last_values = self._values(_Solution(q, entropy, penalty), log_p), self._values(last, log_p)
        worse = values > last_values  # [restarts, parts]
        edges = worse[:, self._part]
        self._solution = _Solution(
            torch.where(edges[..., None], last.q, q),
            torch.where(edges, last.entropy, entropy),
            torch.where(worse, last.penalty, penalty),
        )
        return torch.where(worse, last_values, values)

    def _values(self, solution: _Solution, log_p: Tensor) -> Tensor:
        """Return the sum of n KL(q || p) plus the penalty, as [restarts, parts]."""
        divergences = -((solution.q * log_p).sum(dim=2) + solution.entropy) * self._count  # [restarts, edges]
        return solution.penalty.index_add(1, self._part, divergences)


class FusedTiedEdges(TiedEdges):
    """The E-step of the tied edges for one penalty on a CPU, where one compiled loop solves each node in turn."""

    def _make_tables(self, one_edge_phrases: Edges, restarts: int, clusters: int) -> Tensor:
        size = clusters + -clusters % WIDTH
        self._padded_q = aligned_table(np.float32, restarts, len(one_edge_phrases.count), size)
        self._padded_sums = aligned_table(np.float64, restarts, len(one_edge_phrases.row_values), size)
        return self._padded_q[..., :clusters]

    def _sums(self) -> Tensor:
        for q, sums in zip(self._padded_q, self._padded_sums.zero_(), strict=True):
            add_counts(q.numpy(), self._count.numpy(), self._rows.numpy(), sums.numpy())
        return self._padded_sums[..., : self._solution.q.shape[2]]

    def _solve(self, log_factors: Tensor) -> Tensor:
        [term], solution = self._terms, self._solution
        nodes, order = term.nodes, torch.arange(len(self._count))[term.order]
        values = torch.empty_like(solution.penalty)

        for restart, table in enumerate(padded(log_factors)):
            edges = nodes.offsets, nodes.count, term.shifts[restart], order, self._rows
            results = (each[restart] for each in (self._padded_q, solution.entropy, solution.penalty, values))
            arrays = (tensor.numpy() for tensor in (*edges, table, *results))
            arguments: list[Any] = [*arrays, nodes.sigma, self._rounds]
            in_blocks(nodes, self._backend.workers, partial(solve_block, *arguments))
        return values
