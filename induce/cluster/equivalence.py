"""Merging phrases that a model cannot tell apart into one row of the phrase factors F (see factored.py).

A posterior is proportional to F[p, z] * prod_i G[w_i, z], and F starts uniform. So phrases that have one edge each,
with the same value in every slot, have the same posterior after every iteration. One phrase with the sum of their
counts gives exactly the same fit. Most long phrases occur once, so this leaves a small part of the rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto

import numpy as np

from induce.arrays import Ints, Mask, index_type
from induce.cluster.kernels.interface import Edges
from induce.piecewise import (
    Rows,
    arange,
    bincount,
    blocks,
    by_blocks,
    grouped,
    in_blocks,
    prefix_sums,
    rows_where,
    take,
)
from induce.spill import joined


class Equivalence(Enum):
    """The condition under which phrases that have a single edge may share a row of the phrase factors."""

    SLOTS = auto()  # enough where scaling a phrase's counts only scales its factors
    SLOTS_AND_COUNT = auto()  # where a prior weighs more on a rarer phrase


@dataclass(frozen=True, eq=False)
class MergedEdges:
    """The edges left after merging equivalent phrases, in their original order, and the maps from the originals."""

    edges: Edges
    kept: Ints  # [merged edges]: the first original edge of each
    edge: Ints  # [original edges]: the merged edge of each
    phrase: Ints  # [original phrases]: each one's row of F

    @classmethod
    def of(cls, edges: Edges, equivalence: Equivalence | None, apart: Mask | None = None) -> "MergedEdges":
        """Merge the equivalent phrases, or none if `equivalence` is None. Edges marked `apart` stay unmerged."""
        size = len(edges.count)
        if equivalence is None:
            every = arange(size)
            return cls(edges, every, every, every[: edges.phrases])
        sizes = bincount(edges.phrase, edges.phrases)
        if apart is None:
            candidates = rows_where(lambda phrase: sizes[phrase] == 1, edges.phrase)
        else:
            candidates = rows_where(lambda phrase, tied: (sizes[phrase] == 1) & ~tied, edges.phrase, apart)

        def columns(rows: Rows) -> Iterator[Ints]:
            yield from edges.rows[candidates[rows]].T
            if equivalence is Equivalence.SLOTS_AND_COUNT:
                yield np.unique(edges.count[candidates[rows]], return_inverse=True)[1]

        # The first edge of each group stands for the others.
        group, first = grouped(len(candidates), columns)
        stands_for, first = arange(size, index_type(size)), take(candidates, first)
        for block in blocks(len(candidates)):
            stands_for[candidates[block]] = first[group[block]]

        def is_kept(block: slice) -> Mask:
            kept: Mask = stands_for[block] == np.arange(block.start, block.stop)
            return kept

        kept = joined(np.flatnonzero(is_kept(block)) + block.start for block in blocks(size))
        edge = take(prefix_sums(map(is_kept, blocks(size)), stands_for.dtype), stands_for)

        # Number the phrases that are left.
        old = take(edges.phrase, kept)
        phrase = prefix_sums(old[1:][block] != old[:-1][block] for block in blocks(len(old) - 1))
        first_edges = prefix_sums(in_blocks(sizes))[:-1]  # [original phrases]
        merged = replace(
            edges, phrase=phrase, count=bincount(edge, len(kept), edges.count), rows=take(edges.rows, kept)
        )
        return cls(merged, kept, edge, by_blocks(lambda edges: phrase[edge[edges]], first_edges))

    def members(self) -> Ints:
        """Return the number of original phrases in each merged phrase."""
        return bincount(self.phrase, self.edges.phrases)
