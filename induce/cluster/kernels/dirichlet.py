"""The M-step of variational Bayes on a CPU: the compiled loop of `FusedKernel.dirichlet`."""

from typing import Any

import numpy as np

from induce.arrays import Floats
from induce.cluster.kernels.simd import WIDTH, broadcast, exp, largest, load, log, maximum, store, total, widen
from induce.jit import compiled, inlined


@inlined
def _all(value: float) -> Any:
    """Return a vector with one float32 constant in every lane."""
    return broadcast(np.float32(value))


@inlined
def _gamma_functions(x: Any) -> tuple[Any, Any]:
    """Return digamma(x), and lgamma(x) less a constant, by Stirling's series at x + 4 and four recurrence steps."""
    y = x + _all(4)
    log_y = log(y)
    inverse = _all(1) / y
    square = inverse * inverse
    outer = x * (x + _all(3))
    inner = outer + _all(2)  # (x + 1)(x + 2)

    # digamma(x) = digamma(y) - 1/x - 1/(x + 1) - 1/(x + 2) - 1/(x + 3)
    series = inverse * _all(1 / 2) + square * (_all(1 / 12) - square * (_all(1 / 120) - square * _all(1 / 252)))
    steps = (x + x + _all(3)) * (_all(1) / outer + _all(1) / inner)
    digamma = log_y - series - steps

    # lgamma(x) = lgamma(y) - log(outer * inner). The product is divided by y^4, to stay in float32's range.
    series = inverse * (_all(1 / 12) - square * (_all(1 / 360) - square * _all(1 / 1260)))
    lgamma_y = (y - _all(1 / 2)) * log_y - y + series
    return digamma, lgamma_y - log(outer * square * inner * square) - _all(4) * log_y


@compiled
def dirichlet_block(first: int, last: int, counts: Floats, members: Floats, prior: float, factors: Floats) -> float:
    """Compute `Kernel.dirichlet` for phrases [first, last) of one restart. Tables are [phrases, padded clusters].

    Padding has a count of 0, so it is never the maximum and adds nothing.
    """
    size = counts.shape[1]
    priors = _all(prior)
    baseline = _gamma_functions(priors)[1]  # lgamma(prior)
    sums = broadcast(0.0)
    for row in range(first, last):
        # Store digamma(a), and find its maximum.
        weight, share = broadcast(np.float64(members[row])), _all(1 / members[row])
        peaks = _all(-np.inf)
        for at in range(row * size, (row + 1) * size, WIDTH):
            digamma, lgamma = _gamma_functions(load(counts, at) * share + priors)
            store(factors, at, digamma)
            peaks = maximum(peaks, digamma)
            sums = sums + weight * widen(lgamma - baseline)

        # Subtract the maximum, and exponentiate.
        peak = broadcast(largest(peaks))
        for at in range(row * size, (row + 1) * size, WIDTH):
            log_factor = load(factors, at) - peak
            store(factors, at, exp(log_factor))
            sums = sums - widen(load(counts, at) * log_factor)
    return float(total(sums))
