"""Variational Bayes, with symmetric Dirichlet priors on P(z | p) and on each P_i(w | z).

Each of those distributions has a Dirichlet posterior with parameters a = prior + expected counts. The E-step is
EM's, with exp(digamma(a) - digamma(sum of a)) in place of each probability. That maximises

    ELBO = sum_e n log sum_z F[p, z] prod_i G_i[c_i, z]  -  each Dirichlet's KL divergence from its prior.

The reported log-likelihood is that of the posterior means.

Beal (2003), "Variational algorithms for approximate Bayesian inference".
"""

import math

import torch
from torch import Tensor

from induce.cluster.backend import Backend
from induce.cluster.equivalence import Equivalence
from induce.cluster.factored import Factored
from induce.cluster.fit import Seeds, Snapshot
from induce.graph.graph import Graph


class VB(Factored):
    """EM's mixture, with a Dirichlet posterior in place of each estimated distribution.

    A row of the phrase table sums the counts of the equivalent phrases merged into it, its *members*. Each member
    has a Dirichlet of its own.
    """

    equivalence = Equivalence.SLOTS_AND_COUNT

    def __init__(
        self,
        graph: Graph,
        clusters: int,
        seeds: Seeds,
        backend: Backend,
        phrase_prior: float = 0.1,
        context_prior: float = 0.1,
    ) -> None:
        super().__init__(graph, clusters, seeds, backend, tables=2)
        self._phrase_prior, self._context_prior = phrase_prior, context_prior
        self._spare = self.kernel.phrase_table()  # [restarts, phrases, clusters]: a buffer for F beside the counts
        members = self.merged.members()[self.all_edges.phrase[self.own.start] :][: self.edges.phrases]
        self._members = self.phrase_sums.new_tensor(members)  # [phrases]

    def m_step(self) -> tuple[Tensor, Tensor]:
        """Update each Dirichlet posterior. The factors are exp E[log P] under it."""
        return self.factors()

    def e_step(self, phrase_factors: Tensor, row_factors: Tensor) -> None:
        """Run EM's E-step in the spare table, which then holds the counts and is swapped with `phrase_sums`."""
        self.expect(self._spare.copy_(phrase_factors), row_factors)
        self.phrase_sums, self._spare = self._spare, self.phrase_sums

    def factors(self) -> tuple[Tensor, Tensor]:
        """Return exp E[log P(z | p)] and exp E[log P_i(w | z)]. Rows are rescaled in log space, to avoid underflow."""
        self.kernel.dirichlet(self.phrase_sums, self._members, self._phrase_prior, self._spare)
        return self._spare, self._log_row_factors().softmax(dim=2)

    def snapshot(self) -> Snapshot:
        """Score each restart by the ELBO. In the ELBO, a Dirichlet over D outcomes with expected counts c has

            -KL = sum (lgamma(a) - lgamma(prior) - c log factor)  +  lgamma(D prior) - lgamma(sum of a).

        Scaling a row of factors changes this and the data term by equal and opposite amounts, so the scaled
        factors serve for both.
        """
        # -KL of each P(z | p). The kernel gives the first sum, and leaves F in the spare table.
        elbo = self.kernel.dirichlet(self.phrase_sums, self._members, self._phrase_prior, self._spare)  # [restarts]
        ratios = _log_gamma_ratio(self._phrase_mass(), self.phrase_counts / self._members)  # [phrases]
        elbo = self.shard.sum(elbo + (self._members * ratios).sum())

        # -KL of each P_i(w | z).
        prior = self._context_prior
        log_rows = self._log_row_factors().log_softmax(dim=2)  # [restarts, rows, clusters]
        elbo += ((self.row_sums + prior).lgamma() - math.lgamma(prior) - self.row_sums * log_rows).sum(dim=(1, 2))
        for _, counts in self.by_slot(self.row_sums):  # [restarts, values, clusters]
            elbo += _log_gamma_ratio(counts.shape[1] * prior, counts.sum(dim=1)).sum(dim=1)

        # The data term.
        posterior = self.kernel.posterior(self._spare, log_rows.exp())
        elbo += self.shard.sum(posterior.log_normaliser)
        return self.snapshot_of(elbo, self._log_likelihood_of_means(), posterior)

    def _log_row_factors(self) -> Tensor:
        """Return E[log P_i(w | z)], as [restarts, rows, clusters]."""
        table = self.row_sums + self._context_prior
        for _, a in self.by_slot(table):
            a.copy_(a.digamma() - a.sum(dim=1, keepdim=True).digamma())
        return table

    def _phrase_mass(self) -> float:
        """Return the sum of the Dirichlet prior's parameters for one phrase."""
        return self.phrase_sums.shape[2] * self._phrase_prior

    def _log_likelihood_of_means(self) -> Tensor:
        """Return the sum of n log P(c | p), where each probability is its posterior mean, a / (sum of a)."""
        priors = self._phrase_prior * self._members[:, None]  # for a merged row, a is the sum of its members'
        a = torch.add(self.phrase_sums, priors, out=self._spare)  # [restarts, phrases, clusters]
        unnormalised, _ = self.score(a, self.probabilities(self._context_prior))
        sum_of_a = self.phrase_counts + self._phrase_mass() * self._members.double()  # [phrases]
        return unnormalised - self.shard.sum(self.phrase_counts.xlogy(sum_of_a).sum())


def _log_gamma_ratio(prior_mass: float, total_counts: Tensor) -> Tensor:
    """Return lgamma(D prior) - lgamma(sum of a) for each Dirichlet, where `prior_mass` is D prior."""
    return math.lgamma(prior_mass) - (total_counts + prior_mass).lgamma()
