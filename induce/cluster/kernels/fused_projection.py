"""`projection.project` on a CPU. A node does all its rounds while it is in the cache, and stops on its own."""

import math
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Floats, Ints
from induce.cluster.kernels.lanes import (
    WIDTH,
    at_least,
    exp,
    item,
    largest,
    load,
    maximum,
    minimum,
    narrow,
    spread,
    store,
    total,
    widen,
)
from induce.cluster.kernels.projection import NEWTON_STEPS, NEWTON_TOLERANCE, TOLERANCE, Nodes
from induce.jit import compiled, inlined

_BLOCK_EDGES = 2**12
_PADDING = -1e4  # a log-probability that gets no mass


def project(nodes: Nodes, log_p: Tensor, shifts: Tensor, rounds: int, workers: int = 1) -> Tensor:
    clusters, offsets = log_p.shape[1], nodes.offsets.numpy()
    table = torch.nn.functional.pad(log_p, (0, -clusters % WIDTH), value=_PADDING)
    cuts = np.unique(np.append(nodes.node[::_BLOCK_EDGES].numpy(), len(offsets) - 1))
    arrays = offsets, nodes.count.numpy(), table.numpy(), shifts.numpy()
    with ThreadPoolExecutor(workers) as pool:
        for task in [pool.submit(_block, *ends, *arrays, nodes.sigma, rounds) for ends in pairwise(cuts.tolist())]:
            task.result()
    return table[:, :clusters]


@inlined
def _set_ceilings(count: Floats, x: Floats, guess: Floats, sigma: float, ceilings: Floats, warm: bool) -> None:
    """Newton's method converges from any level that is below some edge, so the last round's will do."""
    size, zero = x.shape[1], spread(0.0)
    for at in range(0, size, WIDTH):
        floor = spread(-np.inf)
        for edge in range(len(x)):
            lowered = spread(item(guess, edge) - sigma / item(count, edge))
            floor = maximum(floor, widen(load(x, edge * size + at)) + lowered)
        level = maximum(floor, load(ceilings, at)) if warm else floor
        for _ in range(NEWTON_STEPS):
            cut, weight = spread(-sigma), spread(1e-300)
            for edge in range(len(x)):
                above = widen(load(x, edge * size + at)) + spread(item(guess, edge)) - level
                counted = spread(item(count, edge)) * at_least(above, zero)
                cut, weight = cut + counted * above, weight + counted
            step = maximum(cut / weight, floor - level)
            level = level + step
            if largest(maximum(step, zero - step)) < NEWTON_TOLERANCE:
                break
        store(ceilings, at, level)


@inlined
def _log_mass(x: Floats, edge: int, shift: float, ceilings: Floats, capped: Floats) -> float:
    """log sum_z exp min(x + u, v)."""
    size, peaks, mass = x.shape[1], spread(-np.inf), spread(np.float32(0))
    for at in range(0, size, WIDTH):
        value = minimum(widen(load(x, edge * size + at)) + spread(shift), load(ceilings, at))
        store(capped, at, value)
        peaks = maximum(peaks, value)
    peak = largest(peaks)
    for at in range(0, size, WIDTH):
        mass = mass + exp(narrow(load(capped, at) - spread(peak)))
    return float(peak + math.log(total(widen(mass))))


@compiled
def _block(
    first: int, last: int, offsets: Ints, counts: Floats, table: Floats, all_shifts: Floats, sigma: float, rounds: int
) -> None:
    """Replace log p by log q for nodes [first, last)."""
    size = table.shape[1]
    ceilings, capped = np.empty(size), np.empty(size)
    guess, excess, moved = np.empty((3, np.diff(offsets[first : last + 1]).max()))
    for node in range(first, last):
        start, end = offsets[node], offsets[node + 1]
        count, x, shifts = counts[start:end], table[start:end], all_shifts[start:end]
        allowed, age = TOLERANCE * count.sum() / sigma, 0
        for edge in range(len(x)):
            guess[edge] = shifts[edge]
        for number in range(rounds):
            _set_ceilings(count, x, guess, sigma, ceilings, number > 0)
            low, high, overshoot = np.inf, -np.inf, 0.0
            for edge in range(len(x)):
                excess[edge] = _log_mass(x, edge, guess[edge], ceilings, capped)
                moved[edge] = guess[edge] - excess[edge] - shifts[edge]
                shifts[edge] += moved[edge]
                low, high = min(low, excess[edge]), max(high, excess[edge])
                overshoot += count[edge] * excess[edge] * moved[edge]
            if high - low <= allowed or number == rounds - 1:
                break
            age *= overshoot <= 0
            for edge in range(len(x)):
                guess[edge] = shifts[edge] + age / (age + 3) * moved[edge]
            age += 1
        for edge in range(len(x)):
            for at in range(0, size, WIDTH):
                value = minimum(widen(load(x, edge * size + at)) + spread(guess[edge]), load(ceilings, at))
                store(x, edge * size + at, narrow(value - spread(excess[edge])))
