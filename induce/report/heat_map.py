"""Labels against syntactic categories."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints

_LABELS, _CATEGORIES = 50, 30  # the most frequent are shown


@dataclass(frozen=True)
class HeatMap:
    labels: list[str]
    categories: list[str]
    shares: list[list[float]]  # of each label's scored occurrences
    totals: list[int]

    @classmethod
    def of(cls, table: Ints, labels: list[str], categories: list[str]) -> "HeatMap":
        """From a `contingency` table. Labels are in the order of their main categories, which gives a diagonal."""
        rows, columns = (_largest(table.sum(axis=axis), most) for axis, most in ((1, _LABELS), (0, _CATEGORIES)))
        rows = rows[table[rows][:, columns].argmax(axis=1).argsort(kind="stable")]
        totals = table[rows].sum(axis=1)
        shares = (table[rows][:, columns] / totals[:, None]).round(4)
        return cls([labels[n] for n in rows], [categories[n] for n in columns], shares.tolist(), totals.tolist())


def _largest(counts: Ints, most: int) -> Ints:
    return (-counts).argsort(kind="stable")[: min(most, np.count_nonzero(counts))]
