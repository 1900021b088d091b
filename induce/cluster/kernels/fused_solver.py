"""The compiled CPU loops of `FusedTiedEdges`: the four steps of `pr_solver.py`, for one penalty and one restart.

A node goes through steps 1 to 3 while it is in the cache, so only its q is ever written out. With `size` for the padded
number of clusters, the arguments of `solve_block` are:

    offsets, count, shifts      those of `projection.Nodes` and of `projection.project`, with edges sorted by node
    order                       [edges]: the index of each of those edges in the tables below
    rows, log_factors           [edges, slots + 1] and [rows, size]: log p is the sum of an edge's rows, normalised
    q, entropy, penalty         [edges, size], [edges] and [nodes]: the last solution, and then the better one
    values                      [nodes]: receives the better solution's n KL(q || p), plus its penalty
"""

import math

import numpy as np

from induce.arrays import Floats, Ints
from induce.cluster.kernels.fused_projection import project_node, workspace_for
from induce.cluster.kernels.loops import aligned_zeros
from induce.cluster.kernels.projection import LEAST_LOG
from induce.cluster.kernels.simd import (
    WIDTH,
    broadcast,
    exp,
    item,
    largest,
    load,
    maximum,
    prefetch,
    store,
    total,
    widen,
)
from induce.jit import compiled, inlined

_AHEAD = 8  # the prefetch distance, in edges


@inlined
def _set_log_p(edges: Ints, rows: Ints, log_factors: Floats, log_p: Floats) -> None:
    """Fill `log_p` with the model's posterior of each of one node's edges."""
    size, slots = log_p.shape[1], rows.shape[1]
    for place in range(len(edges)):
        own, first_row = place * size, item(edges, place) * slots
        peaks = broadcast(np.float32(-np.inf))
        for at in range(0, size, WIDTH):
            joint = broadcast(np.float32(0))
            for slot in range(slots):
                joint = joint + load(log_factors, item(rows, first_row + slot) * size + at)
            store(log_p, own + at, joint)
            peaks = maximum(peaks, joint)
        peak = broadcast(largest(peaks))
        for at in range(own, own + size, WIDTH):
            store(log_p, at, load(log_p, at) - peak)
    for place in range(len(edges)):
        mass = broadcast(np.float32(0))
        for at in range(place * size, (place + 1) * size, WIDTH):
            mass = mass + exp(load(log_p, at))
        log_mass = broadcast(np.float32(math.log(total(mass))))
        for at in range(place * size, (place + 1) * size, WIDTH):
            store(log_p, at, load(log_p, at) - log_mass)


@inlined
def _exponentiate(table: Floats, entropy: Floats, peaks: Floats) -> float:
    """Turn one node's log q into q in place, and fill `entropy`. Return sum_z max_e q. `peaks` is scratch space."""
    size = table.shape[1]
    for at in range(0, size, WIDTH):
        store(peaks, at, broadcast(np.float32(0)))
    for place in range(len(table)):
        terms = broadcast(np.float32(0))
        for at in range(0, size, WIDTH):
            log_q = maximum(load(table, place * size + at), broadcast(np.float32(LEAST_LOG)))
            q = exp(log_q)
            store(table, place * size + at, q)
            store(peaks, at, maximum(load(peaks, at), q))
            terms = terms + q * log_q
        entropy[place] = -total(terms)
    used = broadcast(0.0)
    for at in range(0, size, WIDTH):
        used = used + widen(load(peaks, at))
    return float(total(used))


@inlined
def _divergence(q: Floats, entropy: Floats, edge: int, log_p: Floats, place: int) -> float:
    """Return KL(q || p) between row `edge` of `q` and row `place` of `log_p`."""
    size = q.shape[1]
    terms = broadcast(np.float32(0))
    for at in range(0, size, WIDTH):
        terms = terms + load(q, edge * size + at) * load(log_p, place * size + at)
    return -float(total(terms) + item(entropy, edge))


@compiled
def solve_block(
    offsets: Ints,
    count: Floats,
    shifts: Floats,
    order: Ints,
    rows: Ints,
    log_factors: Floats,
    q: Floats,
    entropy: Floats,
    penalty: Floats,
    values: Floats,
    sigma: float,
    rounds: int,
    first: int,
    last: int,
) -> None:
    """Solve the E-step for nodes [first, last), keeping each node's last solution if that scores better."""
    size, most = q.shape[1], np.diff(offsets[first : last + 1]).max()
    tables = aligned_zeros(2 * most * size, np.float32).reshape(2, most, size)
    work, peaks, new_entropy = workspace_for(most, size), aligned_zeros(size, np.float32), np.empty(most, np.float32)
    for node in range(first, last):
        start, end = offsets[node], offsets[node + 1]
        edges, log_p, new_q = order[start:end], tables[0, : end - start], tables[1, : end - start]

        # 1 and 2. Take p, and project it.
        _set_log_p(edges, rows, log_factors, log_p)
        project_node(count[start:end], log_p, shifts[start:end], sigma, rounds, work, new_q)
        new_penalty = sigma * (_exponentiate(new_q, new_entropy, peaks) - 1)

        # 3. Keep the last q if it scores better.
        new_value, last_value = new_penalty, penalty[node]
        for place, edge in enumerate(edges):
            new_value += count[start + place] * _divergence(new_q, new_entropy, place, log_p, place)
            last_value += count[start + place] * _divergence(q, entropy, edge, log_p, place)
        if new_value > last_value:
            values[node] = last_value
            continue
        values[node], penalty[node] = new_value, new_penalty
        for place, edge in enumerate(edges):
            entropy[edge] = new_entropy[place]
            for at in range(0, size, WIDTH):
                store(q, edge * size + at, load(new_q, place * size + at))


@compiled
def add_counts(q: Floats, count: Floats, rows: Ints, sums: Floats) -> None:
    """Add each edge's n q to its rows of `sums`, float64 [rows, size]. `count` is in the order of `q`."""
    size, slots = q.shape[1], rows.shape[1]
    for edge in range(len(q)):
        ahead, weight = min(edge + _AHEAD, len(q) - 1), broadcast(item(count, edge))
        for slot in range(slots):
            row, later_row = item(rows, edge * slots + slot) * size, item(rows, ahead * slots + slot) * size
            for at in range(0, size, WIDTH):
                prefetch(sums, later_row + at)
                store(sums, row + at, load(sums, row + at) + weight * widen(load(q, edge * size + at)))
