"""The compiled loop of `FusedKernel.dirichlet`."""

from typing import Any

import numpy as np

from induce.arrays import Floats
from induce.cluster.kernels.lanes import WIDTH, exp, largest, load, log, maximum, spread, store, total, widen
from induce.jit import compiled, inlined


@inlined
def _all(value: float) -> Any:
    return spread(np.float32(value))


@inlined
def _gamma_functions(x: Any) -> tuple[Any, Any]:
    """digamma(x), and lgamma(x) less a constant, by Stirling's series at x + 4 and four steps back."""
    y = x + _all(4)
    log_y, inverse = log(y), _all(1) / y
    square = inverse * inverse
    outer = x * (x + _all(3))
    inner = outer + _all(2)  # (x + 1)(x + 2)
    series = inverse * _all(1 / 2) + square * (_all(1 / 12) - square * (_all(1 / 120) - square * _all(1 / 252)))
    digamma = log_y - series - (x + x + _all(3)) * (_all(1) / outer + _all(1) / inner)
    series = inverse * (_all(1 / 12) - square * (_all(1 / 360) - square * _all(1 / 1260)))
    return digamma, (y - _all(1 / 2)) * log_y - y + series - log(outer * square * inner * square) - _all(4) * log_y


@compiled
def dirichlet_block(first: int, last: int, counts: Floats, prior: float, factors: Floats) -> float:
    """Rows [first, last). Padding has a count of 0, so it is never the peak and adds nothing."""
    size, priors = counts.shape[1], _all(prior)
    baseline, sums = _gamma_functions(priors)[1], spread(0.0)
    for row in range(first, last):
        peaks = _all(-np.inf)
        for at in range(row * size, (row + 1) * size, WIDTH):
            digamma, lgamma = _gamma_functions(load(counts, at) + priors)
            store(factors, at, digamma)
            peaks, sums = maximum(peaks, digamma), sums + widen(lgamma - baseline)
        peak = spread(largest(peaks))
        for at in range(row * size, (row + 1) * size, WIDTH):
            log_factor = load(factors, at) - peak
            store(factors, at, exp(log_factor))
            sums = sums - widen(load(counts, at) * log_factor)
    return float(total(sums))
