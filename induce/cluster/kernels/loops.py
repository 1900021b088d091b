"""The compiled loops of the fused kernel, for one restart and one block of edges.

Rows of every table are padded with zeros to a whole number of SIMD vectors. The length of the tuple `shape[0]` is the
number of vectors in a row, and that of `shape[1]` the number of slots: tuple lengths are part of a function's
type, so the compiler sees both as constants, and keeps a whole row in registers.

Edges go through in tiles that fit the first-level cache. Each step of the work is its own short loop over a
tile, so the processor overlaps many edges instead of waiting for one edge's sum and division.

The arguments, with `size` for the padded number of clusters:

    phrase, count               [edges]
    rows                        [edges, slots]
    factors                     F, float32 [phrases, size]
    row_factors                 G, float32 [rows, size]
    row_sums                    float64 [rows, size]
    joint, normalisers          float32 [TILE, size] and [TILE]: F prod G for the edges of one tile, and its sums Z

`load`, `prefetch` and `item` take an index into the flattened array.
"""

import math
from typing import Any

import numpy as np

from induce.arrays import Floats, Ints
from induce.cluster.kernels.simd import (
    WIDTH,
    at_least,
    broadcast,
    item,
    largest,
    load,
    load_row,
    log,
    maximum,
    narrow,
    odd,
    prefetch,
    store_row,
    times,
    total,
    widen,
)
from induce.jit import compiled, inlined

Shape = tuple[tuple[int, ...], tuple[int, ...]]

TILE = 64
_AHEAD = 16  # the prefetch distance, in edges
_CACHE_LINE = 16  # float32 numbers
_SMALLEST_SAFE, _LARGEST_SAFE = np.float32(1e-20), np.float32(1e30)  # the range in which a float32 Z is trusted


@compiled
def aligned_zeros(size: int, dtype: Any) -> Floats:
    """Return an array of zeros that is aligned to a cache line."""
    spare = np.zeros(size + 16, dtype)
    start = (64 - spare.ctypes.data % 64) % 64 // spare.itemsize
    return spare[np.int64(start) : np.int64(start) + size]


@inlined
def fill_tile(
    shape: Shape,
    start: int,
    end: int,
    phrase: Ints,
    rows: Ints,
    count: Floats,
    factors: Floats,
    row_factors: Floats,
    joint: Floats,
    normalisers: Floats,
) -> float:
    """Fill `joint` and `normalisers` for edges [start, end), so that their ratio is q. Return sum n log Z."""
    vectors, size, slots = shape[0], len(shape[0]) * WIDTH, len(shape[1])

    # Multiply each edge's factors, while those of a later edge are fetched.
    for edge in range(start, end):
        product = load_row(factors, item(phrase, edge), vectors)
        for slot in range(slots):
            product = product * load_row(row_factors, item(rows, edge * slots + slot), vectors)
        store_row(joint, edge - start, product)
        normalisers[np.uint64(edge - start)] = total(product)
        _prefetch_rows(shape, rows, min(edge + _AHEAD, len(phrase) - 1), row_factors, _CACHE_LINE)
        for at in range(0, size, _CACHE_LINE):
            prefetch(factors, (item(phrase, edge) + _AHEAD) * size + at)

    # Redo with logarithms any edge whose product left the safe range.
    result, unsafe = 0.0, 0
    for at in range(end - start):
        unsafe += not _SMALLEST_SAFE < item(normalisers, at) < _LARGEST_SAFE
    for edge in range(start, end if unsafe else start):
        if not _SMALLEST_SAFE < normalisers[edge - start] < _LARGEST_SAFE:
            target = joint[(edge - start) * size : (edge - start + 1) * size]
            result += count[edge] * _posterior_by_logs(factors[phrase[edge]], row_factors, rows[edge], target)
            normalisers[edge - start] = 1

    # Sum n log Z, for WIDTH edges at a time and then for those left over.
    logs = broadcast(0.0)
    whole = end - (end - start) % WIDTH
    for edge in range(start, whole, WIDTH):
        logs = logs + widen(log(load(normalisers, edge - start))) * load(count, edge)
    for edge in range(whole, end):
        result += count[edge] * math.log(normalisers[edge - start])
    return result + float(total(logs))


@inlined
def _prefetch_rows(shape: Shape, rows: Ints, edge: int, table: Floats, line: int) -> None:
    """Prefetch an edge's rows of a table that has `line` numbers in a cache line."""
    size, slots = len(shape[0]) * WIDTH, len(shape[1])
    for slot in range(slots):
        for at in range(0, size, line):
            prefetch(table, item(rows, edge * slots + slot) * size + at)


@inlined
def _posterior_by_logs(factors: Floats, row_factors: Floats, rows: Ints, posterior: Floats) -> float:
    """Compute q in log space, for the rare edge whose product leaves float32's range. Return log Z."""
    peak = -np.inf
    for cluster in range(len(factors)):
        value = math.log(np.float64(factors[cluster]))
        for row in rows:
            value += math.log(np.float64(row_factors[row, cluster]))
        posterior[cluster] = value
        peak = max(peak, posterior[cluster])
    normaliser = 0.0
    for value in posterior:
        normaliser += math.exp(value - peak)
    for cluster in range(len(factors)):
        posterior[cluster] = math.exp(posterior[cluster] - peak) / normaliser
    return peak + math.log(normaliser)


@compiled
def expect_block(
    shape: Shape,
    first: int,
    last: int,
    phrase: Ints,
    rows: Ints,
    count: Floats,
    factors: Floats,
    row_factors: Floats,
    row_sums: Floats,
) -> None:
    """Sum n q for edges [first, last): by phrase over `factors`, and by row into `row_sums`.

    Each row's sums must start at a power of two above twice its total. Adding then rounds every term to the same
    precision, and a term whose last bit is set never ties. So the sums do not depend on their order, as with
    `rounding_constants`.
    """
    vectors, size, slots = shape[0], len(shape[0]) * WIDTH, len(shape[1])
    joint, normalisers = aligned_zeros(TILE * size, np.float32), aligned_zeros(TILE, np.float32)
    running = widen(load_row(joint, 0, vectors))  # the sums of n q for the present phrase
    previous = -1  # the phrase of the edge before
    for start in range(first, last, TILE):
        end = min(start + TILE, last)
        fill_tile(shape, start, end, phrase, rows, count, factors, row_factors, joint, normalisers)

        # Sums are about to overwrite F. Save the factors of the last phrase, which may go on into the next tile.
        final = item(phrase, end - 1)
        saved = load_row(factors, final, vectors)

        for edge in range(start, end):
            _prefetch_rows(shape, rows, min(edge + _AHEAD, last - 1), row_sums, _CACHE_LINE // 2)

            # Add n q to its phrase: a running sum that each new phrase resets, as a branch would be hard to predict.
            own, scale = item(phrase, edge), item(count, edge) / item(normalisers, edge - start)
            term = times(widen(load_row(joint, edge - start, vectors)), scale)
            running, previous = times(running, np.float64(own == previous)) + term, own
            store_row(factors, own, narrow(running))

            # And to its row in each slot.
            for slot in range(slots):
                row = item(rows, edge * slots + slot)
                store_row(row_sums, row, load_row(row_sums, row, vectors) + odd(term))

        if end < last and item(phrase, end) == final:  # the next tile still needs this phrase's factors
            store_row(factors, final, saved)


@compiled
def describe_block(
    shape: Shape,
    first: int,
    last: int,
    phrase: Ints,
    rows: Ints,
    count: Floats,
    factors: Floats,
    row_factors: Floats,
    labels: Ints,
) -> tuple[float, float]:
    """Write the most probable cluster of edges [first, last) to `labels`. Return sum n log Z and sum n H(q)."""
    size = len(shape[0]) * WIDTH
    joint, normalisers = aligned_zeros(TILE * size, np.float32), aligned_zeros(TILE, np.float32)
    countdown = np.arange(size, 0, -1).astype(np.float32)  # so that the maximum picks the first cluster
    log_normaliser = entropy = 0.0
    for start in range(first, last, TILE):
        end = min(start + TILE, last)
        log_normaliser += fill_tile(shape, start, end, phrase, rows, count, factors, row_factors, joint, normalisers)
        for edge in range(start, end):
            # Sum q log q, and find the largest entry.
            own = (edge - start) * size
            scale = broadcast(np.float32(1) / item(normalisers, edge - start))
            terms = peaks = broadcast(np.float32(0))
            for at in range(own, own + size, WIDTH):
                peaks = maximum(peaks, load(joint, at))
                posterior = load(joint, at) * scale
                terms = terms + posterior * log(posterior)
            entropy -= item(count, edge) * min(total(terms), 0.0)

            # The label is the first cluster that reaches it. A search that stopped there would be hard to predict.
            peak, found = broadcast(largest(peaks)), broadcast(np.float32(1))
            for at in range(0, size, WIDTH):
                found = maximum(found, at_least(load(joint, own + at), peak, load(countdown, at)))
            labels[edge] = size - int(largest(found))
    return log_normaliser, entropy
