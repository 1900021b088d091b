"""Posterior regularisation's projection on a CPU. Each node runs all its rounds while in the cache, and stops alone.

The algorithm and its letters are those of `projection.py`: x is log p, u the shifts, and v the ceilings.

Step 2 needs exp min(x + u, v) for every edge and cluster. Here that is min(odds * exp(u - base), exp v), where the
*odds*, exp(x + base), are kept from round to round until u has drifted too far from its *base*. All of these are in
units of the highest ceiling, so that they stay in float32's range.
"""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Floats, Ints
from induce.cluster.kernels.loops import aligned_zeros
from induce.cluster.kernels.projection import NEWTON_STEPS, NEWTON_TOLERANCE, PADDING, TOLERANCE, Nodes
from induce.cluster.kernels.simd import (
    WIDTH,
    at_least,
    broadcast,
    exp,
    item,
    largest,
    load,
    log,
    maximum,
    minimum,
    narrow,
    store,
    total,
    widen,
)
from induce.jit import compiled, inlined

_BLOCK_EDGES = 2**12
_MOST_DRIFT = 2.0  # of u from its base. More would lose precision in the odds
_MOST_LOG_ODDS = 10.0  # larger odds are above every ceiling, whatever the drift
_LEAST_LOG_MASS = -3.0  # an edge with less lies so far under the highest ceiling that it is summed on its own


def project(nodes: Nodes, log_p: Tensor, shifts: Tensor, rounds: int, workers: int = 1) -> Tensor:
    """Project log p to log q, both [edges, clusters]. `shifts` holds u, [edges]: its start, and then the result."""
    table = padded(log_p)
    arrays = nodes.offsets.numpy(), nodes.count.numpy(), table.numpy(), shifts.numpy()
    in_blocks(nodes, workers, lambda first, last: _project_block(first, last, *arrays, nodes.sigma, rounds))
    return table[:, : log_p.shape[1]]


def padded(logs: Tensor) -> Tensor:
    """Return a copy of a table of log-probabilities, with its clusters padded to a multiple of the SIMD width."""
    return torch.nn.functional.pad(logs, (0, -logs.shape[-1] % WIDTH), value=PADDING).contiguous()


def in_blocks(nodes: Nodes, workers: int, work: Callable[[int, int], None]) -> None:
    """Run `work` on ranges of nodes in `workers` threads, which treat denormal numbers as 0 for speed."""
    bounds = np.unique(np.append(nodes.node[::_BLOCK_EDGES].numpy(), len(nodes.offsets) - 1))
    with ThreadPoolExecutor(workers, initializer=torch.set_flush_denormal, initargs=(True,)) as pool:
        for task in [pool.submit(work, *ends) for ends in pairwise(bounds.tolist())]:
            task.result()


class Workspace(NamedTuple):
    """Scratch arrays for projecting one node at a time."""

    ceilings: Floats  # [size]: v
    caps: Floats  # float32 [size]: exp v
    lookahead: Floats  # [edges], as are the rest: u at Nesterov's look-ahead point
    moved: Floats
    excess: Floats
    base: Floats
    masses: Floats  # float32


@compiled
def workspace_for(edges: int, size: int) -> Workspace:
    """Allocate the scratch arrays for a node of up to `edges` edges, with `size` padded clusters."""
    lookahead, moved, excess, base = np.zeros((4, edges + WIDTH))  # the last lanes reach past the last edge
    masses = np.zeros(edges + WIDTH, np.float32)
    return Workspace(
        aligned_zeros(size, np.float64), aligned_zeros(size, np.float32), lookahead, moved, excess, base, masses
    )


@inlined
def _set_floors(count: Floats, x: Floats, lookahead: Floats, sigma: float, ceilings: Floats) -> None:
    """Start each ceiling v at its lower bound: the highest level at which one edge alone has sigma cut off."""
    size = x.shape[1]
    for at in range(0, size, WIDTH):
        store(ceilings, at, broadcast(-np.inf))
    for edge in range(len(x)):
        lowered = broadcast(item(lookahead, edge) - sigma / item(count, edge))
        for at in range(0, size, WIDTH):
            store(ceilings, at, maximum(load(ceilings, at), widen(load(x, edge * size + at)) + lowered))


@inlined
def _set_ceilings(
    count: Floats, x: Floats, lookahead: Floats, sigma: float, ceilings: Floats, least_rise: float, likely_rise: float
) -> float:
    """Raise `ceilings` to the v that cuts sigma off one node's edges, by Newton's method. Return the highest.

    No v rises by less than `least_rise`, and the search starts at `likely_rise`.
    """
    size, zero = x.shape[1], broadcast(0.0)
    highest = broadcast(-np.inf)
    for at in range(0, size, WIDTH):
        floor = load(ceilings, at) + broadcast(least_rise)
        level = load(ceilings, at) + broadcast(likely_rise)
        for _ in range(NEWTON_STEPS):
            surplus = broadcast(-sigma)  # the sum of lambda, less sigma
            slope = broadcast(1e-300)
            for edge in range(len(x)):
                above = widen(load(x, edge * size + at)) + broadcast(item(lookahead, edge)) - level
                counted = at_least(above, zero, broadcast(item(count, edge)))
                surplus = surplus + counted * above
                slope = slope + counted
            step = maximum(surplus / slope, floor - level)
            level = level + step
            if largest(maximum(step, zero - step)) < NEWTON_TOLERANCE:
                break
        store(ceilings, at, level)
        highest = maximum(highest, level)
    return float(largest(highest))


@inlined
def _log_mass(x: Floats, edge: int, shift: float, ceilings: Floats) -> float:
    """Return log sum_z exp min(x + u, v) for one edge, computed directly instead of from the cached odds."""
    size = x.shape[1]
    peaks = broadcast(-np.inf)
    for at in range(0, size, WIDTH):
        peaks = maximum(peaks, minimum(widen(load(x, edge * size + at)) + broadcast(shift), load(ceilings, at)))
    peak = largest(peaks)
    mass = broadcast(np.float32(0))
    for at in range(0, size, WIDTH):
        capped = minimum(widen(load(x, edge * size + at)) + broadcast(shift), load(ceilings, at))
        mass = mass + exp(narrow(capped - broadcast(peak)))
    return float(peak + math.log(total(widen(mass))))


@inlined
def _set_odds(x: Floats, lookahead: Floats, highest: float, base: Floats, odds: Floats) -> None:
    """Give a new base and new odds to each edge whose u has drifted too far."""
    size = x.shape[1]
    for edge in range(len(x)):
        shift = item(lookahead, edge) - highest
        if abs(shift - item(base, edge)) > _MOST_DRIFT:
            base[edge] = shift
            for at in range(edge * size, (edge + 1) * size, WIDTH):
                store(odds, at, exp(narrow(minimum(widen(load(x, at)) + broadcast(shift), broadcast(_MOST_LOG_ODDS)))))


@inlined
def _set_excess(x: Floats, lookahead: Floats, highest: float, work: Workspace, odds: Floats) -> None:
    """Set `work.excess` to log sum_z exp min(x + u, v) for each edge. Scalar steps take WIDTH edges at a time."""
    size = x.shape[1]
    _set_odds(x, lookahead, highest, work.base, odds)
    for at in range(0, size, WIDTH):
        store(work.caps, at, exp(narrow(load(work.ceilings, at) - broadcast(highest))))
    for edge in range(0, len(x), WIDTH):
        store(work.masses, edge, exp(narrow(load(lookahead, edge) - broadcast(highest) - load(work.base, edge))))
    for edge in range(len(x)):
        drift, mass = broadcast(item(work.masses, edge)), broadcast(np.float32(0))
        for at in range(0, size, WIDTH):
            mass = mass + minimum(load(odds, edge * size + at) * drift, load(work.caps, at))
        work.masses[edge] = total(mass)
    for edge in range(0, len(x), WIDTH):
        store(work.excess, edge, widen(log(load(work.masses, edge))) + broadcast(highest))
    for edge in range(len(x)):
        if item(work.excess, edge) < highest + _LEAST_LOG_MASS:
            work.excess[edge] = _log_mass(x, edge, lookahead[edge], work.ceilings)


@inlined
def project_node(
    count: Floats, x: Floats, shifts: Floats, sigma: float, rounds: int, work: Workspace, log_q: Floats
) -> None:
    """Project one node's log-probabilities x into `log_q`, both [edges, size], and update its shifts u."""
    size = x.shape[1]
    ceilings, lookahead, excess, moved = work.ceilings, work.lookahead, work.excess, work.moved
    occurrences = 0.0
    for edge in range(len(x)):
        lookahead[edge], work.base[edge] = shifts[edge], np.inf
        occurrences += count[edge]
    allowed = TOLERANCE * occurrences / sigma
    age = 0  # rounds since the momentum was last dropped
    _set_floors(count, x, lookahead, sigma, ceilings)
    least_rise = mean_rise = 0.0  # of the look-ahead shifts since the ceilings were set, and so of the ceilings
    for number in range(rounds):
        # 1. Set the ceilings v.
        highest = _set_ceilings(count, x, lookahead, sigma, ceilings, least_rise, mean_rise)

        # 2. Change u so that each q sums to 1.
        _set_excess(x, lookahead, highest, work, log_q)  # `log_q` holds the odds until the end
        low, high, overshoot = np.inf, -np.inf, 0.0
        for edge in range(len(x)):
            moved[edge] = lookahead[edge] - excess[edge] - shifts[edge]
            shifts[edge] += moved[edge]
            low, high = min(low, excess[edge]), max(high, excess[edge])
            overshoot += count[edge] * excess[edge] * moved[edge]
        if high - low <= allowed or number == rounds - 1:
            break

        # The next look-ahead point, with no momentum if u has just moved against the gradient.
        age *= overshoot <= 0
        momentum, least_rise, mean_rise = age / (age + 3), np.inf, 0.0
        for edge in range(len(x)):
            ahead = shifts[edge] + momentum * moved[edge]
            least_rise = min(least_rise, ahead - lookahead[edge])
            mean_rise += count[edge] * (ahead - lookahead[edge])
            lookahead[edge] = ahead
        mean_rise /= occurrences
        age += 1

    # log q = min(x + u, v), normalised.
    for edge in range(len(x)):
        for at in range(0, size, WIDTH):
            capped = minimum(widen(load(x, edge * size + at)) + broadcast(item(lookahead, edge)), load(ceilings, at))
            store(log_q, edge * size + at, narrow(capped - broadcast(item(excess, edge))))


@compiled
def _project_block(
    first: int, last: int, offsets: Ints, count: Floats, table: Floats, shifts: Floats, sigma: float, rounds: int
) -> None:
    """Replace log p by log q for nodes [first, last)."""
    size, most = table.shape[1], np.diff(offsets[first : last + 1]).max()
    work, log_q = workspace_for(most, size), aligned_zeros(most * size, np.float32)
    for node in range(first, last):
        start, end = offsets[node], offsets[node + 1]
        project_node(count[start:end], table[start:end], shifts[start:end], sigma, rounds, work, log_q)
        for at in range(0, (end - start) * size, WIDTH):
            store(table, start * size + at, load(log_q, at))
