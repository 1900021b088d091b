"""`projection.project` on a CPU. A node does all its rounds while it is in the cache, and stops on its own.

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
    exp,
    item,
    largest,
    load,
    log,
    maximum,
    minimum,
    narrow,
    spread,
    store,
    total,
    widen,
)
from induce.jit import compiled, inlined

_BLOCK_EDGES = 2**12
_MOST_DRIFT = 2.0  # of u from its base. More would cost the odds their last digits
_MOST_LOG_ODDS = 10.0  # larger odds are above every ceiling, whatever the drift
_LEAST_LOG_MASS = -3.0  # an edge with less lies so far under the highest ceiling that it is summed on its own


def project(nodes: Nodes, log_p: Tensor, shifts: Tensor, rounds: int, workers: int = 1) -> Tensor:
    """Project log p to log q, both [edges, clusters]. `shifts` holds u, [edges]: a first guess, then the result."""
    table = padded(log_p)
    arrays = nodes.offsets.numpy(), nodes.count.numpy(), table.numpy(), shifts.numpy()
    in_blocks(nodes, workers, lambda first, last: _project_block(first, last, *arrays, nodes.sigma, rounds))
    return table[:, : log_p.shape[1]]


def padded(logs: Tensor) -> Tensor:
    """A copy of a table of logarithms, with its clusters padded to a whole number of lanes."""
    return torch.nn.functional.pad(logs, (0, -logs.shape[-1] % WIDTH), value=PADDING).contiguous()


def in_blocks(nodes: Nodes, workers: int, work: Callable[[int, int], None]) -> None:
    """Share out ranges of nodes among threads, which each treat denormal numbers as 0 for speed."""
    bounds = np.unique(np.append(nodes.node[::_BLOCK_EDGES].numpy(), len(nodes.offsets) - 1))
    with ThreadPoolExecutor(workers, initializer=torch.set_flush_denormal, initargs=(True,)) as pool:
        for task in [pool.submit(work, *ends) for ends in pairwise(bounds.tolist())]:
            task.result()


class Room(NamedTuple):
    """Arrays for one node at a time to work in."""

    ceilings: Floats  # [size]: v
    caps: Floats  # float32 [size]: exp v
    guess: Floats  # [edges], as are the rest: u, carried ahead by the momentum
    moved: Floats
    excess: Floats
    base: Floats
    masses: Floats  # float32


@compiled
def room_for(edges: int, size: int) -> Room:
    """Room for a node of so many edges, with `size` padded clusters."""
    guess, moved, excess, base = np.zeros((4, edges + WIDTH))  # the last lanes reach past the last edge
    masses = np.zeros(edges + WIDTH, np.float32)
    return Room(aligned_zeros(size, np.float64), aligned_zeros(size, np.float32), guess, moved, excess, base, masses)


@inlined
def _set_floors(count: Floats, x: Floats, guess: Floats, sigma: float, ceilings: Floats) -> None:
    """Start each v from the highest level at which one edge alone has sigma cut off. The true v is no lower."""
    size = x.shape[1]
    for at in range(0, size, WIDTH):
        store(ceilings, at, spread(-np.inf))
    for edge in range(len(x)):
        lowered = spread(item(guess, edge) - sigma / item(count, edge))
        for at in range(0, size, WIDTH):
            store(ceilings, at, maximum(load(ceilings, at), widen(load(x, edge * size + at)) + lowered))


@inlined
def _set_ceilings(
    count: Floats, x: Floats, guess: Floats, sigma: float, ceilings: Floats, least_rise: float, likely_rise: float
) -> float:
    """Raise `ceilings` to the v that cuts sigma off one node's edges, by Newton's method. Returns the highest.

    No v rises by less than `least_rise`, and the search starts at `likely_rise`.
    """
    size, zero = x.shape[1], spread(0.0)
    highest = spread(-np.inf)
    for at in range(0, size, WIDTH):
        floor = load(ceilings, at) + spread(least_rise)
        level = load(ceilings, at) + spread(likely_rise)
        for _ in range(NEWTON_STEPS):
            surplus = spread(-sigma)  # the sum of lambda, less sigma
            slope = spread(1e-300)
            for edge in range(len(x)):
                above = widen(load(x, edge * size + at)) + spread(item(guess, edge)) - level
                counted = at_least(above, zero, spread(item(count, edge)))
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
    """log sum_z exp min(x + u, v), for one edge, without its odds."""
    size = x.shape[1]
    peaks = spread(-np.inf)
    for at in range(0, size, WIDTH):
        peaks = maximum(peaks, minimum(widen(load(x, edge * size + at)) + spread(shift), load(ceilings, at)))
    peak = largest(peaks)
    mass = spread(np.float32(0))
    for at in range(0, size, WIDTH):
        capped = minimum(widen(load(x, edge * size + at)) + spread(shift), load(ceilings, at))
        mass = mass + exp(narrow(capped - spread(peak)))
    return float(peak + math.log(total(widen(mass))))


@inlined
def _set_odds(x: Floats, guess: Floats, highest: float, base: Floats, odds: Floats) -> None:
    """Give a new base and new odds to each edge whose u has drifted too far."""
    size = x.shape[1]
    for edge in range(len(x)):
        shift = item(guess, edge) - highest
        if abs(shift - item(base, edge)) > _MOST_DRIFT:
            base[edge] = shift
            for at in range(edge * size, (edge + 1) * size, WIDTH):
                store(odds, at, exp(narrow(minimum(widen(load(x, at)) + spread(shift), spread(_MOST_LOG_ODDS)))))


@inlined
def _set_excess(x: Floats, guess: Floats, highest: float, room: Room, odds: Floats) -> None:
    """log sum_z exp min(x + u, v), for each edge. What is one number an edge is done for WIDTH edges at a time."""
    size = x.shape[1]
    _set_odds(x, guess, highest, room.base, odds)
    for at in range(0, size, WIDTH):
        store(room.caps, at, exp(narrow(load(room.ceilings, at) - spread(highest))))
    for edge in range(0, len(x), WIDTH):
        store(room.masses, edge, exp(narrow(load(guess, edge) - spread(highest) - load(room.base, edge))))
    for edge in range(len(x)):
        drift, mass = spread(item(room.masses, edge)), spread(np.float32(0))
        for at in range(0, size, WIDTH):
            mass = mass + minimum(load(odds, edge * size + at) * drift, load(room.caps, at))
        room.masses[edge] = total(mass)
    for edge in range(0, len(x), WIDTH):
        store(room.excess, edge, widen(log(load(room.masses, edge))) + spread(highest))
    for edge in range(len(x)):
        if item(room.excess, edge) < highest + _LEAST_LOG_MASS:
            room.excess[edge] = _log_mass(x, edge, guess[edge], room.ceilings)


@inlined
def project_node(
    count: Floats, x: Floats, shifts: Floats, sigma: float, rounds: int, room: Room, log_q: Floats
) -> None:
    """Project one node's x to `log_q`. Both are [edges, size]."""
    size = x.shape[1]
    ceilings, guess, excess, moved = room.ceilings, room.guess, room.excess, room.moved
    occurrences = 0.0
    for edge in range(len(x)):
        guess[edge], room.base[edge] = shifts[edge], np.inf
        occurrences += count[edge]
    allowed = TOLERANCE * occurrences / sigma
    age = 0  # rounds since the momentum was last dropped
    _set_floors(count, x, guess, sigma, ceilings)
    least_rise = mean_rise = 0.0  # of the guesses since the ceilings were set, and so of the ceilings
    for number in range(rounds):
        # 1. Set the ceilings v.
        highest = _set_ceilings(count, x, guess, sigma, ceilings, least_rise, mean_rise)

        # 2. Change u so that each q sums to 1.
        _set_excess(x, guess, highest, room, log_q)  # which holds the odds until the end
        low, high, overshoot = np.inf, -np.inf, 0.0
        for edge in range(len(x)):
            moved[edge] = guess[edge] - excess[edge] - shifts[edge]
            shifts[edge] += moved[edge]
            low, high = min(low, excess[edge]), max(high, excess[edge])
            overshoot += count[edge] * excess[edge] * moved[edge]
        if high - low <= allowed or number == rounds - 1:
            break

        # The next guess, with no momentum if u has just moved against the gradient.
        age *= overshoot <= 0
        momentum, least_rise, mean_rise = age / (age + 3), np.inf, 0.0
        for edge in range(len(x)):
            ahead = shifts[edge] + momentum * moved[edge]
            least_rise = min(least_rise, ahead - guess[edge])
            mean_rise += count[edge] * (ahead - guess[edge])
            guess[edge] = ahead
        mean_rise /= occurrences
        age += 1

    # log q = min(x + u, v), normalised.
    for edge in range(len(x)):
        for at in range(0, size, WIDTH):
            capped = minimum(widen(load(x, edge * size + at)) + spread(item(guess, edge)), load(ceilings, at))
            store(log_q, edge * size + at, narrow(capped - spread(item(excess, edge))))


@compiled
def _project_block(
    first: int, last: int, offsets: Ints, count: Floats, table: Floats, shifts: Floats, sigma: float, rounds: int
) -> None:
    """Replace log p by log q for nodes [first, last)."""
    size, most = table.shape[1], np.diff(offsets[first : last + 1]).max()
    room, log_q = room_for(most, size), aligned_zeros(most * size, np.float32)
    for node in range(first, last):
        start, end = offsets[node], offsets[node + 1]
        project_node(count[start:end], table[start:end], shifts[start:end], sigma, rounds, room, log_q)
        for at in range(0, (end - start) * size, WIDTH):
            store(table, start * size + at, load(log_q, at))
