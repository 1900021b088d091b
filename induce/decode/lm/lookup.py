"""A read-only hash table that answers whole arrays of keys."""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from induce.arrays import Ints, find_sorted
from induce.piecewise import blocks, first_of_each, sorted_pieces, take
from induce.spill import GrowingArray, joined, zeros

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, for Fibonacci hashing
_SHARED = -1


@dataclass(frozen=True, eq=False)
class Lookup:
    """A hash table that maps int64 keys to positive values, and all other keys to 0.

    A key has one slot. The few slots that several keys share send them to a binary search, so a query takes a
    fixed number of array operations.
    """

    table: Ints  # for each slot, its row of `entries`
    entries: Ints  # [rows, 2]: a key and its value. The first answers empty slots, and the last shared ones
    shared_keys: Ints  # sorted
    shared_values: Ints

    @classmethod
    def of(cls, keys: Ints, values: Ints) -> "Lookup":
        blank = [np.zeros((1, 2), np.int64)]
        pairs = (np.stack([keys[block], values[block]], axis=1, dtype=np.int64) for block in blocks(len(keys)))
        entries = joined(chain(blank, pairs, blank))
        table, shared = zeros(2 ** max(4, (4 * len(keys)).bit_length()), np.int32), GrowingArray()

        # The table is filled a range of slots at a time. A key whose slot another key has overwritten shares that slot.
        for piece in sorted_pieces(len(keys), lambda rows: _slots(keys[rows], len(table))):
            slots = _slots(keys[piece], len(table))
            rows = np.arange(len(keys)) if isinstance(piece, slice) else piece
            table[slots] = rows + 1
            table[slots[table[slots] != rows + 1]] = _SHARED
            shared.append(entries[rows[table[slots] == _SHARED] + 1])
        shared_keys, shared_values = shared.finished().T
        shared_keys, order = first_of_each(shared_keys)
        return cls(table, entries, shared_keys, take(shared_values, order))

    def __call__(self, keys: Ints) -> Ints:
        """Return the value of each key of a flat int64 array, or 0 for an absent key."""
        places = self.table.take(_slots(keys, len(self.table)))
        entries = self.entries.take(places, axis=0)
        values: Ints = entries[:, 1] * (entries[:, 0] == keys)
        shared = (places == _SHARED).nonzero()[0]
        if len(shared):
            at = find_sorted(self.shared_keys, keys.take(shared))
            values[shared] = self.shared_values.take(at) * (at >= 0)
        return values


def _slots(keys: Ints, size: int) -> Ints:
    """Return the slot of each key in a table whose size is a power of 2."""
    return ((keys.view(np.uint64) * _MULTIPLIER) >> np.uint64(65 - size.bit_length())).view(np.int64)
