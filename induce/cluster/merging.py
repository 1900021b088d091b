"""Coarser clusters from finer ones, by the agglomerative information bottleneck (Slonim and Tishby, 1999)."""

import numpy as np

from induce.arrays import Floats, Ints


def merge(counts: Floats, groups: int) -> Ints:
    """Group the rows of a [clusters, features] table, each time joining the two that lose least information."""
    counts, size = counts.astype(np.float64), len(counts)
    group, alive, own = np.arange(size), np.ones(size, bool), _log_likelihood(counts)
    losses = np.array([own[row] + own - _log_likelihood(counts + counts[row]) for row in range(size)])
    np.fill_diagonal(losses, np.inf)
    for _ in range(size - groups):
        kept, gone = sorted(divmod(int(losses.argmin()), size))
        counts[kept] += counts[gone]
        group[group == gone], alive[gone], own[kept] = kept, False, _log_likelihood(counts[kept])
        losses[gone] = losses[:, gone] = np.inf
        others = np.flatnonzero(alive & (np.arange(size) != kept))
        joined = _log_likelihood(counts[others] + counts[kept])
        losses[kept, others] = losses[others, kept] = own[kept] + own[others] - joined
    return np.unique(group, return_inverse=True)[1]


def cross_counts(cluster: Ints, clusters: int, features: list[Ints], weights: Floats | None = None) -> Floats:
    """How often each cluster has each value of each feature, side by side."""
    tables = []
    for feature in features:
        width = int(feature.max(initial=0)) + 1
        tables.append(np.bincount(cluster * width + feature, weights, clusters * width).reshape(clusters, width))
    return np.hstack(tables)


def _log_likelihood(counts: Floats) -> Floats:
    totals = counts.sum(axis=-1)
    result: Floats = (counts * np.log(counts + (counts == 0))).sum(axis=-1) - totals * np.log(totals + (totals == 0))
    return result
