"""Clustering metrics: how well induced labels Z predict syntactic categories S."""

import numpy as np

from induce.arrays import Floats, Ints


def contingency(categories: Ints, labels: Ints) -> Ints:
    """Count occurrences as [label, category], leaving out those whose category is -1."""
    width = int(categories.max(initial=0)) + 2
    height = int(labels.max(initial=0)) + 1
    cells = np.bincount(labels.astype(np.int64) * width + categories + 1, minlength=height * width)
    return cells.reshape(height, width)[:, 1:]


def conditional_entropy(table: Ints) -> float:
    """Return H(S|Z) in bits, from a [label, category] contingency table."""
    return max(0.0, entropy(table.ravel()) - entropy(table.sum(axis=1)))


def many_to_one(table: Ints) -> float:
    """Return many-to-one accuracy: the percentage of occurrences whose category is the commonest for their label."""
    return float(100 * table.max(axis=1).sum() / table.sum())


def v_measure(table: Ints) -> float:
    """Return the harmonic mean of homogeneity and completeness (Rosenberg and Hirschberg, 2007), in percent."""
    marginals = entropy(table.sum(axis=0)) + entropy(table.sum(axis=1))
    return 200 * max(0.0, marginals - entropy(table.ravel())) / marginals if marginals else 100.0


def entropy(counts: Floats) -> float:
    """Return the entropy, in bits, of the distribution that is proportional to `counts`."""
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log2(shares)).sum())
