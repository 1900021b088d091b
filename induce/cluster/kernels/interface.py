"""What every kernel computes.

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

from induce.arrays import Floats, Ints, offsets_of


@dataclass(frozen=True, eq=False)
class Edges:
    phrase: Ints  # sorted, with every phrase present
    count: Floats
    rows: Ints  # [edges, slots]: rows of the one table that stacks all slots
    row_offsets: Ints  # slot i owns rows [row_offsets[i], row_offsets[i + 1])
    row_values: Ints  # the word, or other value, that each row stands for

    @classmethod
    def of(cls, phrase: Ints, count: Floats, slots: Sequence[Ints]) -> "Edges":
        """Give each distinct value of each slot a row."""
        values = [np.flatnonzero(np.bincount(slot)) for slot in slots]
        offsets = offsets_of(np.array([len(distinct) for distinct in values]))
        rows = [
            start + distinct.searchsorted(slot) for start, distinct, slot in zip(offsets, values, slots, strict=False)
        ]
        return cls(phrase, count, np.stack(rows, axis=1), offsets, np.concatenate(values))

    def reweighted(self, count: Floats) -> "Edges":
        return replace(self, count=count)

    def blocks(self, size: int) -> list[tuple[int, int]]:
        """Ranges of about so many edges. Each starts where a phrase does."""
        return list(
            pairwise(np.unique(np.append(self.phrase.searchsorted(self.phrase[::size]), len(self.phrase))).tolist())
        )

    def part(self, first: int, last: int) -> "Edges":
        """Its phrases are numbered from 0, and it keeps every row."""
        phrase = self.phrase[first:last] - self.phrase[first] if first else self.phrase[:last]
        return replace(self, phrase=phrase, count=self.count[first:last], rows=self.rows[first:last])

    def phrase_counts(self) -> Floats:
        return np.bincount(self.phrase, self.count)

    def row_counts(self) -> Floats:
        return np.bincount(self.rows.ravel(), self.count.repeat(self.rows.shape[1]), len(self.row_values))


def grain_of(totals: Floats) -> Floats:
    """A power of two above each total. Adding and subtracting it rounds a float64 term to a multiple of 2^-52 of it.

    Sums of such terms are exact, so they do not depend on the order in which threads add them.
    """
    grain: Floats = 2.0 ** np.ceil(np.log2(totals.clip(min=1e-300)) + 0.01)
    return grain


@dataclass(frozen=True, eq=False)
class Expectation:
    log_normaliser: Tensor  # float64 [restarts]: sum of n log Z
    phrase: Tensor  # [restarts, phrases, clusters]
    rows: Tensor  # float64 [restarts, rows, clusters]; the next E-step may overwrite it


@dataclass(frozen=True, eq=False)
class Posterior:
    log_normaliser: Tensor  # float64 [restarts]
    entropy: Tensor  # float64 [restarts]: sum of n H(q), in nats
    labels: Tensor  # int32 [restarts, edges]: the argmax of q


class Kernel(Protocol):
    """The E-step for one set of edges, number of restarts and number of clusters."""

    def phrase_table(self) -> Tensor:
        """A table for F, [restarts, phrases, clusters], on the kernel's device and in its memory layout."""

    def expect(self, phrase_factors: Tensor, row_factors: Tensor) -> Expectation:
        """Sum the posteriors. The phrase sums overwrite `phrase_factors`, a table from `phrase_table`.

        Float32 kernels are fastest and most exact where each row of G has a largest value near 1.
        """

    def posterior(self, phrase_factors: Tensor, row_factors: Tensor) -> Posterior:
        """Describe the posteriors, and change nothing."""

    def dirichlet(self, counts: Tensor, prior: float, factors: Tensor) -> Tensor:
        """With a = prior + counts, fill `factors` with exp(digamma(a)), each row scaled to a largest value of 1.

        Both are tables from `phrase_table`. Returns the float64 sum, for each restart, of
        lgamma(a) - lgamma(prior) - counts * log(factors).
        """
