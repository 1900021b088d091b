"""Ragged and grouped data in flat NumPy arrays."""

from collections.abc import Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

# Widths vary with the size of what is stored, so these names tell the reader only the kind of number.
Ints: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[Any]
Mask: TypeAlias = NDArray[np.bool_]
Arrays: TypeAlias = dict[str, NDArray[Any]]  # by name, as an archive stores them


def offsets_of(sizes: Ints) -> Ints:
    """Where each of some consecutive runs starts, followed by where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Ints | int, sizes: Ints) -> tuple[Ints, Ints]:
    """Concatenate `range(start, start + size)` for each item. Returns each value's item, and the values."""
    items = np.arange(len(sizes)).repeat(sizes)
    return items, np.arange(len(items)) + (starts + sizes - sizes.cumsum()).take(items)


def pieces(sizes: Ints, limit: int) -> Iterator[slice]:
    """Consecutive items in slices whose sizes add up to `limit` at most. A larger item is a slice of its own."""
    offsets, start = offsets_of(sizes), 0
    while start < len(sizes):
        stop = max(start + 1, int(offsets.searchsorted(offsets[start] + limit, side="right")) - 1)
        yield slice(start, stop)
        start = stop


def index_type(largest: int) -> type[np.signedinteger[Any]]:
    """32 bits, if numbers up to the largest fit with room to spare for a step or two beyond them."""
    return np.int32 if largest < 2**31 - 2**16 else np.int64


def run_starts(keys: Ints) -> Mask:
    """Mark each key that differs from the one before it."""
    starts = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return starts


def distinct(*arrays: Ints) -> Ints:
    """The distinct values of some arrays, sorted. `np.unique` builds a hash table, which takes 40 times as long."""
    values = np.sort(np.concatenate(arrays))
    return values[run_starts(values)]


def ranks_in_runs(keys: Ints) -> Ints:
    """Count 0, 1, 2, ... along each run of equal keys."""
    places = np.arange(len(keys))
    ranks: Ints = places - np.maximum.accumulate(places * run_starts(keys))
    return ranks


def group_rows(columns: Iterable[Ints]) -> tuple[Ints, Ints]:
    """Number the distinct rows of non-negative columns, in sorted order.

    Returns the group of each row, and the first row of each group.
    """
    # A row's key has its columns as digits. Before a key would overflow, the keys so far are renumbered densely.
    keys: Ints = np.zeros(1, np.int64)
    capacity = 1
    for column in columns:
        size = int(column.max(initial=0)) + 1
        if capacity * size >= 2**63:
            keys, first = _group_keys(keys, capacity)
            capacity = len(first)
        keys = keys * size + column
        capacity *= size
    return _group_keys(keys, capacity)


def _group_keys(keys: Ints, capacity: int) -> tuple[Ints, Ints]:
    """`group_rows` for one column of keys below `capacity`. It avoids the stable sort of `np.unique`, which is slow."""
    bits = len(keys).bit_length()
    if capacity << bits < 2**63:  # with its place in the low bits, sorting the keys themselves gives the order
        packed = keys << bits | np.arange(len(keys))
        packed.sort()
        order, starts = packed & (2**bits - 1), run_starts(packed >> bits)
    else:
        order = keys.argsort()
        starts = run_starts(keys.take(order))
    groups = np.empty(len(keys), np.int64)
    groups[order] = starts.cumsum() - 1
    return groups, np.minimum.reduceat(order, starts.nonzero()[0])


def find_sorted(table: Ints, keys: Ints) -> Ints:
    """The place of each key in a sorted table, or -1."""
    if not len(table):
        return np.full(keys.shape, -1)
    places = table.searchsorted(keys)
    return np.where(table.take(places, mode="clip") == keys, places, -1)


def scramble(values: Ints) -> Ints:
    """Map integers one to one onto uint64 values that look random (SplitMix64's finaliser)."""
    mixed: Ints = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def best_first(groups: Ints, estimates: Floats) -> Ints:
    """The indices that sort items by group, then by falling estimate, then by place."""
    # One sort of packed integers is the fastest there is. Floats order as their bits do, but for the sign.
    costs = (-estimates).astype(np.float32).view(np.int32)
    costs ^= costs >> 31 & (2**31 - 1)
    keys: Ints = groups * np.int64(2**32) + costs
    bits = len(keys).bit_length()
    if int(groups.max(initial=0)).bit_length() + 32 + bits > 63:
        return keys.argsort(kind="stable")
    # With its place in the low bits, sorting the keys themselves gives the order.
    keys = keys << bits | np.arange(len(keys))
    keys.sort()
    order: Ints = keys & (2**bits - 1)
    return order


def best_of(groups: Ints, estimates: Floats, limit: int) -> tuple[Ints, Ints]:
    """The indices of the best `limit` items of each group, in order, and their ranks in their groups."""
    order = best_first(groups, estimates)
    ranks = ranks_in_runs(groups.take(order))
    kept = (ranks < limit).nonzero()[0]
    return order.take(kept), ranks.take(kept)
