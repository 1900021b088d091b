"""The E-step of posterior regularisation, for one L1/L-infinity penalty, in plain torch.

For each node, with edges e of count n and log-probabilities x, it minimises

    sum_e n KL(q_e || exp x_e) + sigma * sum_z max_e q_e(z).

The solution is log q_e(z) = min(x_ez + u_e, v_z): each cluster has a ceiling v. The dual variables are what the
ceilings cut off, lambda_ez = n max(x_ez + u_e - v_z, 0). A round of ascent on the dual has two parts:

1. given the shifts u, set each v_z so that sum_e lambda_ez = sigma. This is water-filling, by Newton's method;
2. given those, change each u_e so that q_e sums to 1.

Plain ascent is slow, so u moves with Nesterov's momentum, which a node drops when it overshoots. A node stops once
step 2 would change all its shifts almost alike, which bounds its duality gap.

The momentum is dropped as in O'Donoghue and Candès (2015), "Adaptive restart for accelerated gradient schemes".
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

TOLERANCE = 1e-5  # of the duality gap, for each occurrence
NEWTON_STEPS, NEWTON_TOLERANCE = 50, 1e-9
LEAST_LOG = -80  # the least log q that is kept: above the denormal numbers, which are slow
PADDING = -1e4  # a log-probability that gets no mass

# `project` for given nodes, with restarts as the first dimension of each table: (log_p, shifts, rounds) to log q.
Projection = Callable[[Tensor, Tensor, int], Tensor]


@dataclass(frozen=True, eq=False)
class Nodes:
    """The phrases or the contexts that one penalty is on. Edges are sorted by node."""

    node: Tensor  # [edges]
    offsets: Tensor  # [nodes + 1]: node i has edges [offsets[i], offsets[i + 1])
    count: Tensor  # float64 [edges]
    sigma: float

    def sum(self, values: Tensor) -> Tensor:
        """Sum over each node's edges, from [edges, ...] to [nodes, ...]."""
        return values.new_zeros(len(self.offsets) - 1, *values.shape[1:]).index_add_(0, self.node, values)

    def max(self, table: Tensor) -> Tensor:
        """Take the maximum over each node's edges, from [edges, columns] to [nodes, columns]."""
        edges = torch.arange(len(table), device=table.device)
        return torch.nn.functional.embedding_bag(edges, table, self.offsets, mode="max", include_last_offset=True)


def project(nodes: Nodes, log_p: Tensor, shifts: Tensor, rounds: int) -> Tensor:
    """Project log p to log q, both [edges, clusters]. `shifts` holds u, [edges]: its start, and then the result."""
    count, x = nodes.count, log_p.double()
    allowed = TOLERANCE * nodes.sum(count) / nodes.sigma  # [nodes]
    age = torch.zeros_like(allowed)  # [nodes]: rounds since the momentum was last dropped
    lookahead = shifts.clone()  # u at Nesterov's look-ahead point
    for _ in range(rounds):
        # 1. Set the ceilings v, and cut the edges off at them.
        raised = x + lookahead[:, None]  # [edges, clusters]
        capped = torch.minimum(raised, _ceilings(nodes, raised)[nodes.node])

        # 2. Change u so that each q sums to 1.
        excess = capped.logsumexp(dim=1)  # [edges]
        moved = lookahead - excess - shifts
        shifts += moved

        # A node is done when its edges all have about the same excess.
        spread = nodes.max(torch.stack([excess, -excess], dim=1)).sum(dim=1)  # [nodes]: the largest less the least
        active = spread > allowed
        if not active.any():
            break

        # The next look-ahead point, with no momentum where u has just moved against the gradient.
        age *= nodes.sum(count * excess * moved) <= 0
        momentum = age / (age + 3)
        lookahead = torch.where(active[nodes.node], shifts + momentum[nodes.node] * moved, lookahead)
        age += 1
    return (capped - excess[:, None]).to(log_p.dtype)


def one_by_one(project: Callable[[Nodes, Tensor, Tensor, int], Tensor], nodes: Nodes) -> Projection:
    """Return a `Projection` that calls a single-restart function, such as `project`, on each restart in turn."""

    def project_each(log_p: Tensor, shifts: Tensor, rounds: int) -> Tensor:
        return torch.stack([project(nodes, table, own, rounds) for table, own in zip(log_p, shifts, strict=True)])

    return project_each


def _ceilings(nodes: Nodes, raised: Tensor) -> Tensor:
    """Return the ceilings v, [nodes, clusters], that cut sigma off each node's edges.

    Newton's method climbs to it from a level at which one edge alone has sigma cut off.
    """
    count = nodes.count[:, None]
    ceilings = nodes.max(raised - nodes.sigma / count)
    for _ in range(NEWTON_STEPS):
        above = raised - ceilings[nodes.node]  # [edges, clusters]
        cut = nodes.sum(count * above.clamp(min=0))  # the sum of lambda
        slope = nodes.sum(count * (above >= 0)).clamp(min=1e-300)
        step = (cut - nodes.sigma) / slope
        ceilings += step.clamp(min=0)
        if step.max() < NEWTON_TOLERANCE:
            break
    return ceilings
