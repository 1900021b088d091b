"""Maximum likelihood by EM.

P(z, c | p) = P(z | p) * prod_i P_i(c_i | z)          for phrase p, context c and its slots i
E-step:  q_e(z) proportional to P(z, c | p)           for each edge e = (p, c), of count n
M-step:  P(z | p) proportional to the sum of n q_e(z) over the edges of p
         P_i(w | z) proportional to the sum of n q_e(z) over the edges with w in slot i

Dempster, Laird and Rubin (1977), "Maximum likelihood from incomplete data via the EM algorithm".
"""

from torch import Tensor

from induce.cluster.equivalence import Equivalence
from induce.cluster.factored import Factored, scaled
from induce.cluster.fit import Snapshot


class EM(Factored):
    """A mixture of clusters for each phrase, in which a cluster generates the slots independently.

    The E-step is `Factored.e_step`. F is n_p P(z | p), for a phrase of count n_p. That is the E-step's own sums,
    so the large phrase table needs no M-step.
    """

    equivalence = Equivalence.SLOTS

    def m_step(self) -> tuple[Tensor, Tensor]:
        """Return the relative frequencies of the expected counts."""
        return self.phrase_sums, scaled(self.probabilities())

    def factors(self) -> tuple[Tensor, Tensor]:
        """Return n_p P(z | p), and P_i(w | z)."""
        return self.phrase_sums, self.probabilities()

    def snapshot(self) -> Snapshot:
        """Score each restart. The objective is the log-likelihood, the sum of n log P(c | p)."""
        log_normaliser, posterior = self.score(*self.factors())
        likelihood = log_normaliser - self.phrase_scaling()
        return self.snapshot_of(likelihood, likelihood, posterior)
