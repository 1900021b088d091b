"""Out-of-core versions of NumPy operations. They work on a block of rows at a time, and results can spill to disk.

Each gives exactly the result of the plain operation, rounding included.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from induce.arrays import Floats, Ints, Mask, distinct, group_rows, index_type, pieces
from induce.spill import GrowingArray, joined, joined_each, zeros

Rows: TypeAlias = Ints | slice

_BLOCK = 2**20  # rows
_SORTED_BLOCKS = 4  # so many blocks' worth of rows are sorted at a time
_SAMPLE_SIZE = 256  # keys sampled for each bucket of `sorted_pieces`, to choose the buckets' bounds


def blocks(size: int) -> Iterator[slice]:
    """Yield slices that cover `size` rows in blocks. No rows give one empty block, so that results keep their dtype."""
    return (slice(start, min(start + _BLOCK, size)) for start in range(0, max(size, 1), _BLOCK))


def ragged_blocks(sizes: Ints) -> Iterator[slice]:
    """Yield slices of consecutive items with about a block of rows in each, where item i has `sizes[i]` rows."""
    if not len(sizes):
        yield slice(0, 0)
    for block in blocks(len(sizes)):
        for piece in pieces(sizes[block], _BLOCK):
            yield slice(block.start + piece.start, block.start + piece.stop)


def by_blocks(function: Callable[..., NDArray[Any]], *columns: NDArray[Any]) -> NDArray[Any]:
    """Return `function(*columns)`, computed block by block. The function must treat each row independently."""
    return joined(function(*(column[block] for column in columns)) for block in blocks(len(columns[0])))


def take(table: NDArray[Any], rows: Ints) -> NDArray[Any]:
    """Return `table[rows]`, computed block by block."""
    return by_blocks(table.__getitem__, rows)


def converted(values: NDArray[Any], dtype: DTypeLike) -> NDArray[Any]:
    """Return `np.ascontiguousarray(values, dtype)`, computed block by block."""
    if values.dtype == dtype and values.flags.c_contiguous:
        return values
    return by_blocks(lambda part: np.ascontiguousarray(part, dtype), values)


def narrowed(values: Ints) -> Ints:
    """Return non-negative integers as int32 if they fit, and otherwise as int64."""
    return converted(values, index_type(int(values.max(initial=0))))


def arange(size: int, dtype: DTypeLike = np.int64) -> Ints:
    """Return `np.arange(size)`, computed block by block."""
    return joined(np.arange(block.start, block.stop, dtype=dtype) for block in blocks(size))


def rows_where(test: Callable[..., Mask], *columns: NDArray[Any]) -> Ints:
    """Return `np.flatnonzero(test(*columns))`, computed block by block."""
    found = (
        np.flatnonzero(test(*(each[block] for each in columns))) + block.start for block in blocks(len(columns[0]))
    )
    return joined(found)


def bincount(values: Ints, size: int, weights: Floats | None = None) -> NDArray[Any]:
    """Return `np.bincount(values, weights, size)`, computed block by block. All values must be below `size`."""
    if len(values) <= _BLOCK:
        return np.bincount(values, weights, size)
    totals = zeros(size, np.int64 if weights is None else np.float64)
    for block in blocks(len(values)):
        np.add.at(totals, values[block], 1 if weights is None else weights[block].astype(np.float64, copy=False))
    return totals


def prefix_sums(parts: Iterable[NDArray[Any]], dtype: DTypeLike = np.int64) -> NDArray[Any]:
    """Return 0, followed by the cumulative sum of the concatenated `parts`."""
    sums, last = GrowingArray(), np.zeros(1, dtype)
    sums.append(last)
    for part in parts:
        running = np.concatenate([last, part], dtype=dtype, casting="unsafe").cumsum(dtype=dtype)
        sums.append(running[1:])
        last = running[-1:]
    return sums.finished()


def in_blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (values[block] for block in blocks(len(values)))


def sorted_pieces(size: int, key_of: Callable[[Rows], Ints]) -> Iterator[Rows]:
    """Partition rows as a distribution sort does: yield buckets of similar size, each with lower keys than the next.

    Rows keep their order within a bucket. Equal keys share a bucket, so no merge is needed afterwards.
    """
    count = -(-size // (_SORTED_BLOCKS * _BLOCK))
    if count <= 1:
        yield slice(0, size)
        return
    sample = np.sort(key_of(np.linspace(0, size - 1, count * _SAMPLE_SIZE).astype(np.int64)))
    bounds = distinct(sample[_SAMPLE_SIZE::_SAMPLE_SIZE])
    small = np.min_scalar_type(count)
    piece = joined(bounds.searchsorted(key_of(block), side="right").astype(small) for block in blocks(size))
    for number in range(len(bounds) + 1):
        if len(rows := rows_where(small.type(number).__eq__, piece)):
            yield rows


def grouped(size: int, columns_of: Callable[[Rows], Iterable[Ints]]) -> tuple[Ints, Ints]:
    """Do `group_rows` out of core: return the group of each row and the first row of each group, as `index_type`.

    `columns_of` gives the columns of some rows. The work is split evenly only if the first column has many values.
    """
    dtype = index_type(size)
    groups, firsts, found = zeros(size, dtype), GrowingArray(), 0
    for rows in sorted_pieces(size, lambda rows: next(iter(columns_of(rows)))):
        own, first = group_rows(columns_of(rows))
        groups[rows] = own + found
        firsts.append((first if isinstance(rows, slice) else rows[first]).astype(dtype))
        found += len(first)
    return groups, firsts.finished()


def first_of_each(keys: Ints) -> tuple[Ints, Ints]:
    """Return `np.unique(keys, return_index=True)`, computed out of core."""

    def of_piece(rows: Rows) -> tuple[Ints, Ints]:
        values, first = np.unique(keys[rows], return_index=True)
        return values, first if isinstance(rows, slice) else rows[first]

    values, first = joined_each(map(of_piece, sorted_pieces(len(keys), keys.__getitem__)))
    return values, first
