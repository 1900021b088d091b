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
    """Return the start of each of some consecutive runs of the given sizes, followed by the end of the last."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def ranges(starts: Ints | int, sizes: Ints) -> tuple[Ints, Ints]:
    """Concatenate `range(start, start + size)` for each item. Return the item of each value, and the values."""
    ends = sizes.cumsum(dtype=np.int64)
    items = np.bincount(ends)[:-1].cumsum()  # how many have ended by each place. `repeat` takes twice as long
    return items, np.arange(len(items)) + (starts + sizes - ends).take(items)


def pieces(sizes: Ints, limit: int) -> Iterator[slice]:
    """Yield slices of consecutive items whose sizes add up to at most `limit`. A larger item gets its own slice."""
    offsets, start = offsets_of(sizes), 0
    while start < len(sizes):
        stop = max(start + 1, int(offsets.searchsorted(offsets[start] + limit, side="right")) - 1)
        yield slice(start, stop)
        start = stop


def index_type(largest: int) -> type[np.signedinteger[Any]]:
    """Return int32 if indices up to `largest` fit in it with a small margin, and otherwise int64."""
    return np.int32 if largest < 2**31 - 2**16 else np.int64


def run_starts(keys: Ints) -> Mask:
    """Return a mask of the keys that start a run of equal keys."""
    starts = np.ones(len(keys), bool)
    np.not_equal(keys[1:], keys[:-1], out=starts[1:])
    return starts


def distinct(*arrays: Ints) -> Ints:
    """Return the sorted distinct values of some arrays. `np.unique` builds a hash table, and takes 40 times as long."""
    values = np.sort(np.concatenate(arrays))
    return values[run_starts(values)]


def ranks_in_runs(keys: Ints) -> Ints:
    """Return the rank of each key within its run of equal keys, counting from 0."""
    indices = np.arange(len(keys))
    ranks: Ints = indices - np.maximum.accumulate(indices * run_starts(keys))
    return ranks


def stable_order(keys: Ints, capacity: int) -> Ints:
    """Return the indices that sort keys of a size below `capacity`. Ties keep their order."""
    bits = len(keys).bit_length()
    if capacity << bits > 2**63:
        return keys.argsort(kind="stable")
    # With its index in the low bits, sorting the keys themselves gives the order. No other sort is as fast.
    packed: Ints = keys.astype(np.int64, copy=False) << bits | np.arange(len(keys))
    packed.sort()
    packed &= 2**bits - 1
    return packed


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
            keys, first = group_keys(keys, capacity)
            capacity = len(first)
        keys = keys * size + column
        capacity *= size
    return group_keys(keys, capacity)


def group_keys(keys: Ints, capacity: int = 2**64) -> tuple[Ints, Ints]:
    """Do `group_rows` for one column of keys, without the slow stable sort of `np.unique`.

    It is faster if the keys are known to lie from 0 up to `capacity`.
    """
    order = stable_order(keys, capacity) if capacity << len(keys).bit_length() <= 2**63 else keys.argsort()
    starts, groups = run_starts(keys.take(order)), np.empty(len(keys), np.int64)
    groups[order] = starts.cumsum() - 1
    return groups, np.minimum.reduceat(order, starts.nonzero()[0])


def find_sorted(table: Ints, keys: Ints) -> Ints:
    """Return the index of each key in a sorted table, or -1 for a key that is absent."""
    if not len(table):
        return np.full(keys.shape, -1)
    order = keys.argsort(axis=None)  # keys that are sought in order are found three times as fast
    sought, found = keys.take(order), np.empty(keys.shape, np.int64)
    indices = table.searchsorted(sought)
    found.put(order, index_or_absent(indices, table.take(indices, mode="clip") == sought))
    return found


def index_or_absent(indices: Ints, is_present: Mask) -> Ints:
    """Return the indices, with -1 for the absent ones. `np.where` branches on each, and takes five times as long."""
    result: Ints = (indices + 1) * is_present - 1
    return result


def scramble(values: Ints) -> Ints:
    """Map integers one to one onto uint64 values that look random (SplitMix64's finaliser)."""
    mixed: Ints = values.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed = (mixed ^ (mixed >> np.uint64(shift))) * np.uint64(factor)
    mixed ^= mixed >> np.uint64(31)
    return mixed


def best_first(groups: Ints, estimates: Floats) -> Ints:
    """Return the indices that sort items by group, then by descending estimate. Ties keep their order."""
    # Floats order as their bits do, but for the sign.
    costs = (-estimates).astype(np.float32).view(np.int32)
    costs ^= costs >> 31 & (2**31 - 1)
    return stable_order(groups * np.int64(2**32) + costs, int(groups.max(initial=0)) + 1 << 32)


def best_of(groups: Ints, estimates: Floats, limit: int) -> tuple[Ints, Ints]:
    """Return the indices of the best `limit` items of each group, in order, and their ranks within their groups."""
    order = best_first(groups, estimates)
    ranks = ranks_in_runs(groups.take(order))
    kept = (ranks < limit).nonzero()[0]
    return order.take(kept), ranks.take(kept)
