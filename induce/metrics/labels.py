"""How well induced labels predict syntactic categories."""

import numpy as np

from induce.arrays import Floats, Ints


def contingency(categories: Ints, labels: Ints) -> Ints:
    """Count occurrences as [label, category], leaving out those whose category is -1."""
    width = int(categories.max(initial=0)) + 2
    height = int(labels.max(initial=0)) + 1
    cells = np.bincount(labels.astype(np.int64) * width + categories + 1, minlength=height * width)
    return cells.reshape(height, width)[:, 1:]


def conditional_entropy(table: Ints) -> float:
    """H(S|Z) in bits, from a `contingency` table."""
    return max(0.0, _entropy(table.ravel()) - _entropy(table.sum(axis=1)))


def _entropy(counts: Floats) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())
