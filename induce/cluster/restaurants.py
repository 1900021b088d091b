"""Pitman-Yor restaurants that share a base distribution, with expected counts as their customers.

A restaurant with discount d and concentration a, whose N customers eat n_k of each dish k, has the probability

    E_v[ prod_k M(n_k, v base_k) ] / (a (a + 1) ... (a + N - 1)),        M(n, x) = sum_t S_d(n, t) x^t.

S_d are generalised Stirling numbers (Buntine and Hutter, "A Bayesian View of the Poisson-Dirichlet Process"), t counts
a dish's tables, and v is Gamma with shape a / d and scale d. The base has a flat Dirichlet prior. Both v and the base
get mean-field posteriors, which depend on the expected tables alone.

M is needed at counts that are fractional or huge, so it is approximated. A dish's first customer opens a table, which
is exact. The other m = n - 1 are seated as a continuous stream, which is the saddle point of M's generating function:

    weight of one more customer    f = m + r,  where  r^(1 - d) (m + r)^d = x
    expected tables                t = 1 + (x - r) / d,  so that  f = m - d (t - 1) + x
    log M                          log x + m log f - m + t - 1

Up to one customer, f = x, t = n and log M = n log x. So a customer who is alone does not attract itself.
At d = 0.5, log M is within 0.35 of the exact sum, and t within 7%. Both errors grow as d moves away from that.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from induce.cluster.shard import Shard

_NEWTON_STEPS = 5


@dataclass(frozen=True, eq=False)
class Seating:
    """The weight f, expected tables t and log M of the dishes that have more than one customer."""

    weight: Tensor
    tables: Tensor
    log_mass: Tensor

    @classmethod
    def of(cls, customers: Tensor, opening: Tensor, discount: float) -> "Seating":
        """Solve the saddle-point equation for each dish. `opening` is x, the weight of a new table."""
        others = customers - 1
        log_ratio = (others / opening).log()
        # Solve for gap = log(f / r) by Newton's method, from below.
        gap = log_ratio.clamp(min=0) / (1 - discount)
        for _ in range(_NEWTON_STEPS):
            log_odds = log_ratio + discount * gap  # log(m / r)
            error = gap - torch.logaddexp(log_odds, log_odds.new_zeros(()))
            gap = gap - error / (1 - discount * log_odds.sigmoid())
        weight = others + opening * (-discount * gap).exp()
        later_tables = -opening * (-discount * gap).expm1() / discount
        return cls(weight, 1 + later_tables, opening.log() + others * (weight.log() - 1) + later_tables)


class Restaurants:
    """Chinese restaurants that share a base distribution. Every `customers` is [restarts, restaurants, dishes]."""

    def __init__(self, customers: Tensor, discount: float, concentration: float, shard: Shard) -> None:
        """Start with one table for each dish. The restaurants are divided among the processes of `shard`."""
        self._discount, self._concentration, self._shard = discount, concentration, shard
        self._count_tables(customers.clamp(max=1))

    def reseat(self, customers: Tensor) -> None:
        """Recompute the expected tables, which determine the posteriors of v and of the base."""
        self._count_tables(self._tables(customers))

    def weights(self, customers: Tensor, out: Tensor) -> Tensor:
        """Fill `out` with f: the derivative of log M with respect to each count, exponentiated."""
        v, base = (logs.exp().to(out.dtype) for logs in (self._log_v(), self._log_base()))
        torch.mul(v[:, :, None], base[:, None], out=out)
        shared, seating = self._seat(customers)
        out[shared] = seating.weight.to(out.dtype)
        return out

    def predictive(self, customers: Tensor, out: Tensor) -> Tensor:
        """Fill `out` with the next customer's distribution, (n - d t + (a + d T) base) / (N + a)."""
        tables = self._tables(customers)
        base = (1 + self.dish_tables) / (1 + self.dish_tables).sum(dim=1, keepdim=True)
        opening = self._concentration + self._discount * tables.sum(dim=2, keepdim=True)
        torch.sub(customers, tables, alpha=self._discount, out=out).addcmul_(opening, base.to(out.dtype)[:, None])
        return out.div_(out.sum(dim=2, keepdim=True))

    def log_probability(self, customers: Tensor, totals: Tensor) -> Tensor:
        """Return the customers' variational log-probability, as [restarts]. `totals` is each restaurant's N."""
        discount, concentration = self._discount, self._concentration
        log_v, log_base = self._log_v(), self._log_base()

        # The dishes' log M. Those with one customer or less have n log x.
        shared, seating = self._seat(customers)
        alone = customers.clone().index_put_(shared, customers.new_zeros(()))
        dishes = (alone.sum(dim=2) * log_v).sum(dim=1) + (alone.sum(dim=1, dtype=torch.float64) * log_base).sum(dim=1)
        dishes.index_add_(0, shared[0], seating.log_mass)

        # Each restaurant's normaliser, and the KL divergence of its v from the prior.
        start = totals.new_tensor(concentration)
        normalisers = ((start + totals).lgamma() - start.lgamma()).sum(dim=-1)
        shape = start / discount
        posterior = shape + self.tables
        v_divergence = (self.tables * posterior.digamma() - posterior.lgamma() + shape.lgamma()).sum(dim=1)

        # The base's KL divergence, which all processes have in common.
        size = start.new_tensor(self.dish_tables.shape[1])
        base_divergence = (self.dish_tables * log_base - (1 + self.dish_tables).lgamma()).sum(dim=1)
        base_divergence += (size + self.dish_tables.sum(dim=1)).lgamma() - size.lgamma()
        return self._shard.sum(dishes - normalisers - v_divergence) - base_divergence

    def _count_tables(self, tables: Tensor) -> None:
        self.tables = tables.sum(dim=2).double()  # [restarts, restaurants]
        self.dish_tables = self._shard.sum(tables.sum(dim=1, dtype=torch.float64))  # [restarts, dishes]

    def _log_v(self) -> Tensor:
        """Return E[log v], as [restarts, restaurants]. With T tables, v is about a + d T."""
        return math.log(self._discount) + (self._concentration / self._discount + self.tables).digamma()

    def _log_base(self) -> Tensor:
        """Return E[log base], as [restarts, dishes]."""
        parameters = 1 + self.dish_tables
        return parameters.digamma() - parameters.sum(dim=1, keepdim=True).digamma()

    def _seat(self, customers: Tensor) -> tuple[tuple[Tensor, ...], Seating]:
        """Return the indices of the dishes with more than one customer, which are few, and their seating."""
        shared = restart, restaurant, dish = (customers > 1).nonzero(as_tuple=True)
        opening = (self._log_v()[restart, restaurant] + self._log_base()[restart, dish]).exp()
        return shared, Seating.of(customers[shared].double(), opening, self._discount)

    def _tables(self, customers: Tensor) -> Tensor:
        """Return the expected tables of each dish in each restaurant."""
        shared, seating = self._seat(customers)
        return customers.clone().index_put_(shared, seating.tables.to(customers.dtype))
