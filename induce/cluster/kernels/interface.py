"""The interface of the E-step kernels.

An edge e has a phrase p, a count n, and a row w_i in each slot i. Given non-negative factors F and G, its
posterior over clusters z is

    q_e(z) = F[p, z] * prod_i G[w_i, z] / Z_e.

A kernel returns sum_e n log Z_e, and the sums of n * q_e for each phrase and each row. Restarts are the first
dimension of every table.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Protocol

import numpy as np
from torch import Tensor

from induce.arrays import Floats, Ints, Mask, offsets_of
from induce.piecewise import bincount, by_blocks


@dataclass(frozen=True, eq=False)
class Edges:
    """A graph as kernels take it: each edge's row of the phrase factors F, count, and rows of the slot factors G."""

    phrase: Ints  # [edges]: sorted, with every phrase present
    count: Floats  # [edges]
    rows: Ints  # [edges, slots]: rows of the one table that stacks all slots
    row_offsets: Ints  # slot i owns rows [row_offsets[i], row_offsets[i + 1])
    row_values: Ints  # [rows]: the word, or other value, that each row stands for

    @classmethod
    def of(cls, phrase: Ints, count: Floats, slots: Sequence[Ints]) -> "Edges":
        """Build the edges, with a row of G for each distinct value of each slot. Slot values must not be negative."""
        used = [bincount(slot, int(slot.max(initial=0)) + 1) > 0 for slot in slots]
        values = list(map(np.flatnonzero, used))
        offsets = offsets_of(np.array([len(distinct) for distinct in values]))
        row_of = [first + is_used.cumsum() - 1 for first, is_used in zip(offsets, used, strict=False)]
        rows = by_blocks(lambda *own: np.stack(list(map(np.take, row_of, own)), axis=1), *slots)
        return cls(phrase, count, rows, offsets, np.concatenate(values))

    @property
    def phrases(self) -> int:
        """The number of phrases, and so of rows in F."""
        return int(self.phrase[-1]) + 1

    def chosen(self, mask: Mask) -> tuple["Edges", Ints]:
        """Return the masked edges with their phrases renumbered from 0, and the original number of each such phrase."""
        phrases, phrase = np.unique(self.phrase[mask], return_inverse=True)
        return replace(self, phrase=phrase, count=self.count[mask], rows=self.rows[mask]), phrases

    def blocks(self, size: int) -> list[tuple[int, int]]:
        """Split the edges into ranges of about `size`, without splitting any phrase."""
        starts = self.phrase.searchsorted(self.phrase[::size])
        bounds = np.unique(np.append(starts, len(self.phrase)))
        return list(pairwise(bounds.tolist()))

    def part(self, first: int, last: int) -> "Edges":
        """Return edges [first, last), with their phrases renumbered from 0. Every row of G keeps its number."""
        phrase = self.phrase[first:last] - self.phrase[first] if first else self.phrase[:last]
        return replace(self, phrase=phrase, count=self.count[first:last], rows=self.rows[first:last])

    def phrase_counts(self) -> Floats:
        """Return the total count of each phrase."""
        return bincount(self.phrase, self.phrases, self.count)

    def row_counts(self) -> Floats:
        """Return the total count of each row of G."""
        counts: Floats = np.sum([bincount(rows, len(self.row_values), self.count) for rows in self.rows.T], axis=0)
        return counts


def rounding_constants(totals: Floats) -> Floats:
    """Return a power of two above each total, with which the terms of its sum are pre-rounded.

    Adding and subtracting the constant rounds a float64 term to a multiple of 2^-52 of the constant. Sums of such terms
    are exact, so they do not depend on the order in which threads add them.
    Demmel and Nguyen (2013), "Fast reproducible floating-point summation".
    """
    constants: Floats = 2.0 ** np.ceil(np.log2(totals.clip(min=1e-300)) + 0.01)
    return constants


@dataclass(frozen=True, eq=False)
class Posterior:
    """A summary of the edges' posteriors, which are themselves too large to keep."""

    log_normaliser: Tensor  # float64 [restarts]
    entropy: Tensor  # float64 [restarts]: sum of n H(q), in nats
    labels: Tensor  # int32 [restarts, edges]: the argmax of q


class Kernel(Protocol):
    """The E-step for one set of edges, number of restarts and number of clusters."""

    def phrase_table(self) -> Tensor:
        """Allocate a table for F, [restarts, phrases, clusters], on the kernel's device and in its memory layout."""

    def expect(self, phrase_factors: Tensor, row_factors: Tensor) -> Tensor:
        """Overwrite `phrase_factors`, a table from `phrase_table`, with the sums of n * q_e for each phrase.

        Return the sums for each row, as float64 [restarts, rows, clusters]. The next E-step may overwrite those.
        Float32 kernels are fastest and most exact where each row of G has a largest value near 1.
        """

    def posterior(self, phrase_factors: Tensor, row_factors: Tensor) -> Posterior:
        """Return the log normaliser, the entropy and each edge's most probable cluster. No factor changes."""

    def dirichlet(self, counts: Tensor, members: Tensor, prior: float, factors: Tensor) -> Tensor:
        """Run the M-step of variational Bayes on the phrase table.

        Each row of `counts` sums `members` merged phrases. With a = prior + counts / members, fill `factors` with
        exp(digamma(a)), each row scaled to a largest value of 1. Both are tables from `phrase_table`.
        Return the float64 sum, for each restart, of members * (lgamma(a) - lgamma(prior)) - counts * log(factors).
        """
