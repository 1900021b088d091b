"""Greedy agglomerative merging of clusters.

Joining two clusters loses some of the mutual information between clusters and features. Times the total count, that
is the fall in the log-likelihood of the features given their cluster. Each step joins the pair that loses least.

Slonim and Tishby (1999), "Agglomerative information bottleneck".
"""

import numpy as np

from induce.arrays import Floats, Ints


def merge(counts: Floats, groups: int) -> Ints:
    """Merge the rows of a [clusters, features] table of counts into `groups` groups. Return each row's group."""
    counts = counts.astype(np.float64)
    size = len(counts)
    group = np.arange(size)  # a group lives in the row of its first member
    alive = np.ones(size, bool)
    own = _log_likelihood(counts)  # [clusters]
    losses = np.array([own[row] + own - _log_likelihood(counts + counts[row]) for row in range(size)])
    np.fill_diagonal(losses, np.inf)  # [clusters, clusters]
    for _ in range(size - groups):
        # Join the cheapest pair.
        kept, gone = sorted(divmod(int(losses.argmin()), size))
        counts[kept] += counts[gone]
        own[kept] = _log_likelihood(counts[kept])
        group[group == gone] = kept
        alive[gone] = False

        # Only the losses of pairs with one of those two change.
        losses[gone] = losses[:, gone] = np.inf
        others = np.flatnonzero(alive & (np.arange(size) != kept))
        joined = _log_likelihood(counts[others] + counts[kept])
        losses[kept, others] = losses[others, kept] = own[kept] + own[others] - joined
    return np.unique(group, return_inverse=True)[1]


def match(first: Floats, second: Floats, pairs: int) -> Ints:
    """Greedily match `pairs` rows of `first` one-to-one with rows of `second`, by the least loss from merging them.

    Return, for each row of `second`, its row of `first` or -1.
    """
    joined = np.array([_log_likelihood(second + row) for row in first])
    losses = _log_likelihood(first)[:, None] + _log_likelihood(second) - joined  # [first, second]
    partner = np.full(len(second), -1)
    for _ in range(pairs):
        row, column = divmod(int(losses.argmin()), len(second))
        partner[column] = row
        losses[row] = losses[:, column] = np.inf
    return partner


def cross_counts(cluster: Ints, clusters: int, features: list[Ints], weights: Floats | None = None) -> Floats:
    """Count each cluster with each value of each feature, as [clusters, the values of all features]."""
    tables = []
    for feature in features:
        width = int(feature.max(initial=0)) + 1
        tables.append(np.bincount(cluster * width + feature, weights, clusters * width).reshape(clusters, width))
    return np.hstack(tables)


def _log_likelihood(counts: Floats) -> Floats:
    """Return the sum of c log(c / total) along the last axis, with 0 log 0 = 0."""
    totals = counts.sum(axis=-1)
    result: Floats = (counts * np.log(counts + (counts == 0))).sum(axis=-1) - totals * np.log(totals + (totals == 0))
    return result
