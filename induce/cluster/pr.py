"""Posterior regularisation: EM in which each phrase, or each context, or both, is made to use few clusters.

E-step:  minimise  sum_e n KL(q_e || p_e) + sigma * sum_{node, z} max_{e of node} q_e(z)   over q
M-step:  EM's, from that q

This maximises the log-likelihood less the E-step's value. The E-step is approximate and starts from the last solution,
and the last q stays wherever it scores better, so the objective never falls. With two penalties, each in turn is
solved with the other's dual variables held fixed.

Ganchev, Graça, Gillenwater and Taskar (2010), "Posterior regularization for structured latent variable models".
The penalty is from Graça et al. (2009), "Posterior vs. parameter sparsity in latent variable models".
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Mask
from induce.cluster.backend import Backend
from induce.cluster.checkpoint import State
from induce.cluster.em import EM
from induce.cluster.equivalence import Equivalence
from induce.cluster.factored import scaled
from induce.cluster.fit import Seeds, Snapshot
from induce.cluster.pr_solver import FreeEdges, FusedTiedEdges, Penalty, TiedEdges
from induce.cluster.shard import Shard
from induce.graph.graph import Graph

_WARM_UP = 30  # iterations of EM


class PR(EM):
    """EM's mixture, with an L1/L-infinity penalty on the posteriors of each phrase or context.

    `sigma` weighs the penalty on phrases, and `context_sigma` that on contexts. An E-step makes `rounds` rounds
    of dual ascent.

    An edge is *tied* if it shares a penalised node with another. A *free* edge keeps EM's posterior, and takes the
    plain kernel. The objective needs both the parameters and the q that was found from them, so `phrase_sums` and
    `row_sums` stay the parameters after an E-step, and its counts wait in two more tables.
    """

    equivalence = Equivalence.SLOTS  # of free edges

    def __init__(
        self,
        graph: Graph,
        clusters: int,
        seeds: Seeds,
        backend: Backend,
        sigma: float = 100.0,
        context_sigma: float = 0.0,
        rounds: int = 12,
    ) -> None:
        penalties = [Penalty(graph.phrase, sigma), Penalty(graph.context, context_sigma)]
        penalties = [penalty for penalty in penalties if penalty.sigma]
        tied = np.zeros(len(graph.count), bool)  # [edges]
        for penalty in penalties:
            tied |= np.bincount(penalty.node)[penalty.node] > 1
        # Every node pays at least its sigma. That constant is kept out of the sums, to save their precision.
        self._least = sum(penalty.sigma * (int(penalty.node.max()) + 1) for penalty in penalties)

        self._solver_tables = 12 + 4 * len(penalties)
        if context_sigma:  # a context ties the edges of any phrases together
            backend = replace(backend, shard=Shard())
        super().__init__(graph, clusters, seeds, backend, tables=2, tied=tied if tied.any() else None)

        # From here on, only this process's edges.
        own = self.merged.kept[self.own]
        tied = tied[own]
        self._free = None if tied.all() else FreeEdges(self.edges, ~tied, len(seeds), clusters, self.backend)
        self._tied = None
        if tied.any():
            penalties = [penalty.on(own) for penalty in penalties]
            solver = FusedTiedEdges if len(penalties) == 1 and self.backend.projects_on_host else TiedEdges
            self._tied = solver(self.edges, tied, penalties, len(seeds), clusters, rounds, self.backend)

        if len(penalties) == 2:  # two penalties tie the whole graph together, and would flatten a random start
            for _ in range(_WARM_UP):
                super().e_step(*super().m_step())
            self.row_sums = self.row_sums.clone()  # the kernel's own table until now
            self.phrase_sums += self.phrase_counts[:, None] / (20 * clusters)  # so that no cluster is ruled out yet
        self._next_phrase_sums = self.kernel.phrase_table()  # [restarts, phrases, clusters]
        self.e_step(*super().m_step())

    def _other_rows(self, tied: Mask | None) -> int:
        """Return the number of rows in the solver's tables, each of which has a row for each tied edge."""
        return 0 if tied is None else self._solver_tables * int(tied[self.own].sum())

    def m_step(self) -> tuple[Tensor, Tensor]:
        """Run EM's M-step on the counts of the last E-step's q."""
        self.phrase_sums, self._next_phrase_sums = self._next_phrase_sums, self.phrase_sums
        self.row_sums.copy_(self._next_row_sums)
        return super().m_step()

    def e_step(self, phrase_factors: Tensor, row_factors: Tensor) -> None:
        """Find the penalised q, and its expected counts: those of the free edges, plus those of the tied ones."""
        phrase_sums, row_sums = self._next_phrase_sums.zero_(), self.row_sums.new_zeros(self.row_sums.shape)
        if self._free:
            self._free.expect(phrase_factors, row_factors, phrase_sums, row_sums)
        if self._tied:
            self._tied.expect(phrase_factors, row_factors, phrase_sums, row_sums)
        self._next_row_sums = self.shard.sum(row_sums)

    def snapshot(self) -> Snapshot:
        """Score each restart by the log-likelihood less the E-step's value. Labels and entropy are those of q."""
        log_normaliser, posterior = self.score(*self.factors())
        likelihood = log_normaliser - self.phrase_scaling()
        posterior.entropy.zero_()  # the model posterior's entropy, which q's replaces
        if self._free:
            self._free.describe(self.phrase_sums, scaled(self.probabilities()), posterior)
        primal = dual = torch.zeros_like(likelihood)  # [restarts]: the E-step's value, and a lower bound on it
        if self._tied:
            primal, dual = self.shard.sum(self._tied.primal), self.shard.sum(self._tied.dual)
            self._tied.describe(posterior)
        objective = likelihood - primal - self._least
        return self.snapshot_of(objective, likelihood, posterior, self._duality_gap(primal, dual))

    def state(self) -> State:
        """Return the counts of the last q, and what the solver needs to start from that q."""
        shares = {"phrase_sums": self._next_phrase_sums} | (self._tied.state() if self._tied else {})
        return State({"row_sums": self._next_row_sums}, shares, self.shard, self.merged.phrase)

    def _duality_gap(self, primal: Tensor, dual: Tensor) -> Tensor:
        """Return a bound on the E-step's distance from its optimum, as a fraction of its value."""
        # Near 0 the ratio would be float32's rounding alone, which differs between builds of torch.
        rounding = torch.finfo(torch.float32).eps * self.occurrences
        return (primal - dual - rounding).clamp(min=0) / primal.clamp(min=1e-3 * self.occurrences)
