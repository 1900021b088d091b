"""The 2010 JHU workshop's topic model of phrases and contexts, with hierarchical Pitman-Yor priors (Teh, 2006).

P(z, c | p) = P(z | p) * prod_i P_i(c_i | z)          for phrase p, context c and its slots i
P(. | p)   ~ PY(d, a, a base over clusters)           a restaurant for each phrase, whose dishes are clusters
P_i(. | z) ~ PY(d', a', a base over slot i's words)   a restaurant for each cluster, whose dishes are words

The workshop's sampler, cdec's pyp-topics, draws a whole context as one dish. Here each slot is drawn on its own, as in
EM. Inference is collapsed and variational, with expected counts in place of sampled ones, as in CVB0 (Asuncion,
Welling, Smyth and Teh, 2009). restaurants.py defines the weight f that a restaurant gives a dish.

E-step:  q_e(z) proportional to f_p(z) * prod_i f_iz(c_i) / exp(digamma(a' + N_z))     N_z is the size of cluster z
M-step:  the expected tables of q's counts give the bases, and then f

This maximises  sum_e n H(q_e) + the restaurants' log-probability of q's counts.  That approximates the log evidence,
and is not a strict bound on it. The reported log-likelihood is that of the restaurants' predictive distributions.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

from induce.cluster.backend import Backend
from induce.cluster.checkpoint import State
from induce.cluster.factored import Factored, scaled
from induce.cluster.fit import Seeds, Snapshot
from induce.cluster.restaurants import Restaurants
from induce.cluster.shard import Shard
from induce.graph.graph import Graph


class PitmanYor(Factored):
    """EM's mixture with Pitman-Yor priors, fitted by collapsed variational inference.

    The base distributions are inferred. Discounts and concentrations stay as given.
    """

    def __init__(
        self,
        graph: Graph,
        clusters: int,
        seeds: Seeds,
        backend: Backend,
        phrase_discount: float = 0.5,
        phrase_concentration: float = 1.0,
        context_discount: float = 0.5,
        context_concentration: float = 1.0,
    ) -> None:
        super().__init__(graph, clusters, seeds, backend, tables=6)
        self._context_concentration = context_concentration

        # One E-step of plain EM turns the random start into counts that can be seated.
        self._phrase_factors = self.kernel.phrase_table().copy_(self.phrase_sums)  # [restarts, phrases, clusters]
        self._row_factors = scaled(self.probabilities())  # [restarts, rows, clusters]
        super().e_step(self._phrase_factors, self._row_factors)

        self._phrase_restaurants = Restaurants(self.phrase_sums, phrase_discount, phrase_concentration, self.shard)
        self._slot_restaurants = [
            Restaurants(customers, context_discount, context_concentration, Shard())  # each process has all rows
            for customers in self._by_cluster(self.row_sums)
        ]

    def factors(self) -> tuple[Tensor, Tensor]:
        """Return the factors F and G of the last E-step."""
        return self._phrase_factors, self._row_factors

    def m_step(self) -> tuple[Tensor, Tensor]:
        """Update the restaurants from the expected counts, and return the weights of their dishes as F and G."""
        self._phrase_restaurants.reseat(self.phrase_sums)
        self._phrase_restaurants.weights(self.phrase_sums, out=self._phrase_factors)
        for restaurants, customers, weights in self._with_customers(self._row_factors):
            restaurants.reseat(customers)
            restaurants.weights(customers, out=weights)
        return self._phrase_factors, self._row_factors.mul_((-self._log_normalisers()).softmax(dim=2))

    def e_step(self, phrase_factors: Tensor, row_factors: Tensor) -> None:
        """Repeat EM's E-step, each time moving the normalisers towards those of the resulting cluster sizes N_z.

        Every slot divides by the size of a cluster, and rare words do not make up for it. With the old sizes alone,
        all edges would leave a large cluster at once, and the objective would oscillate.
        """
        slots = len(self.slots)
        given = tried = self._log_normalisers()
        for _ in range(2 + slots // 5):  # the more slots, the shorter each move must be
            self._row_factors = scaled(row_factors * (given - tried).exp())
            super().e_step(phrase_factors, self._row_factors)
            tried = tried + (self._log_normalisers() - tried) / (1 + slots)

    def snapshot(self) -> Snapshot:
        posterior = self.kernel.posterior(*self.factors())
        objective = self._phrase_restaurants.log_probability(self.phrase_sums, self.phrase_counts)
        objective += self.shard.sum(posterior.entropy)
        of_phrases = self._phrase_restaurants.predictive(self.phrase_sums, out=self.kernel.phrase_table())
        of_rows = torch.empty_like(self._row_factors)
        for restaurants, customers, probabilities in self._with_customers(of_rows):
            objective += restaurants.log_probability(customers, customers.sum(dim=2))
            restaurants.predictive(customers, out=probabilities)
        return self.snapshot_of(objective, self.score(of_phrases, of_rows)[0], posterior)

    def state(self) -> State:
        counts = super().state()
        whole = counts.whole | {"cluster_tables": self._phrase_restaurants.dish_tables}
        shares = counts.shares | {"phrase_tables": self._phrase_restaurants.tables}
        for slot, restaurants in enumerate(self._slot_restaurants):
            whole |= {f"slot{slot}_tables": restaurants.tables, f"slot{slot}_word_tables": restaurants.dish_tables}
        return State(whole, shares, self.shard)

    def _log_normalisers(self) -> Tensor:
        """Return digamma(a' + N_z), which is the same for every slot, as [restarts, 1, clusters]."""
        sizes = self.row_sums.sum(dim=1, keepdim=True) / len(self.slots)
        return (self._context_concentration + sizes).digamma()

    def _by_cluster(self, table: Tensor) -> list[Tensor]:
        """Return each slot's part of a table shaped like G, as a view of [restarts, clusters, words]."""
        return [part.mT for _, part in self.by_slot(table)]

    def _with_customers(self, table: Tensor) -> Iterator[tuple[Restaurants, Tensor, Tensor]]:
        """Yield each slot's restaurants, their expected customers, and their part of a table shaped like G."""
        return zip(self._slot_restaurants, self._by_cluster(self.row_sums), self._by_cluster(table), strict=True)
