"""The inside-outside algorithm of chart.py, compiled for a CPU. A sentence's whole chart stays in the cache.

A sentence's spans lie in the chart by width and then by start, so one matrix product serves all the spans of a width.
Each span's vectors are scaled so that its largest inside probability is 1, and `scale` has the log of that factor.
Nothing here needs torch.
"""

import math
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints
from induce.cluster.kernels.simd import WIDTH, broadcast, largest, load, maximum, store, total
from induce.cluster.pcfg.batch import LEAST_EMISSION, Gradients, Posteriors, check_sizes, word_spans
from induce.jit import compiled, inlined


def posteriors(lengths: Ints, emissions: Floats, rules: Floats, root: Floats, scores: Floats) -> Posteriors[Floats]:
    """Return the log-likelihoods and the marginals of some sentences, in the precision of `rules`.

    The arguments are the fields of a `Batch`, as arrays.
    """
    size = len(root)
    labelled = np.zeros((len(scores), size + -size % WIDTH), rules.dtype)
    emissions = np.maximum(emissions, LEAST_EMISSION, dtype=rules.dtype)
    found = gradients(lengths, emissions, rules, root, scores, labelled)
    found.scores[word_spans(lengths)] = 1
    return Posteriors(found.log_likelihoods, found.scores, labelled[:, :size], emissions * found.emissions)


def gradients(
    lengths: Ints, emissions: Floats, rules: Floats, root: Floats, scores: Floats, labelled: Floats | None = None
) -> Gradients[Floats]:
    """Return the log-likelihoods of some sentences with their gradients, in the precision of `rules`.

    The arguments are the fields of a `Batch`, as arrays, with no emission below `LEAST_EMISSION`.
    `labelled`, if given, is filled with the marginals of labelled spans. Its columns fill whole vectors of `WIDTH`.
    """
    check_sizes(lengths, len(emissions), len(scores))
    size, real = len(root), rules.dtype

    # The kernel takes whole vectors, so nonterminals of probability 0 are added.
    padded = size + -size % WIDTH
    sides = np.zeros((len(rules), 2, padded), real)
    sides[:, :, :size] = rules.reshape(-1, 2, size)
    phrasal, lexical = np.zeros((padded, 2 * padded), real), sides[size:].reshape(-1, 2 * padded)
    phrasal[:size] = sides[:size].reshape(size, -1)
    padded_root = np.zeros(padded, real)
    padded_root[:size] = root

    peaks = emissions.max(1, keepdims=True)
    scaled = np.divide(emissions, peaks, dtype=real)
    log_likelihoods, d_leaves, d_phrasal, d_root, d_scores = _inside_outside(
        lengths.astype(np.int64),
        scaled @ lexical,
        np.log(peaks[:, 0], dtype=np.float64),
        phrasal,
        padded_root,
        scores.astype(real),
        np.empty((0, padded), real) if labelled is None else labelled,
    )
    d_sides = np.concatenate([d_phrasal[:size], scaled.T @ d_leaves]).reshape(sides.shape)
    d_rules = d_sides[:, :, :size].reshape(rules.shape)
    return Gradients(log_likelihoods.astype(real), d_leaves @ lexical.T / peaks, d_rules, d_root[:size], d_scores)


class Chart(NamedTuple):
    """The work space of one sentence."""

    first: Ints  # [widths + 2]: the row of each width's first span
    inside: Floats  # [spans, nonterminals]
    children: Floats  # [spans, 2 * nonterminals]: each nonterminal's probability of the span as left, then right child
    outside: Floats  # the gradient of the log-likelihood in `inside`
    children_outside: Floats  # and in `children`
    scale: Floats  # [spans], in float64
    weights: Floats  # [words]: the relative scale of each split of one span


@compiled
def _inside_outside(
    lengths: Ints, leaves: Floats, leaf_scale: Floats, rules: Floats, root: Floats, scores: Floats, labelled: Floats
) -> tuple[Floats, Floats, Floats, Floats, Floats]:
    """Return each sentence's log-likelihood, and the gradients of their sum in `leaves`, `rules`, `root` and `scores`.

    `leaves` and `leaf_scale` are the words' rows of `children` and `scale`. `rules` has the rows of nonterminals only,
    and their number is a multiple of `WIDTH`.
    `labelled`, [spans, nonterminals], is filled with the marginal of each labelled span, unless it is empty.
    """
    size, longest, real = len(root), lengths.max() if len(lengths) else 0, root.dtype
    rows = longest * (longest + 1) // 2
    chart = Chart(
        np.zeros(longest + 2, np.int64),
        np.empty((rows, size), real),
        np.empty((rows, 2 * size), real),
        np.empty((rows, size), real),
        np.empty((rows, 2 * size), real),
        np.zeros(rows),
        np.empty(longest, real),
    )
    likelihoods, marginals = np.empty(len(lengths)), np.zeros_like(scores)
    d_leaves, d_rules, d_root = np.empty_like(leaves), np.zeros_like(rules), np.zeros_like(root)
    transposed, first = np.ascontiguousarray(rules.T), chart.first
    word = span = 0
    for sentence, words in enumerate(lengths):
        for width in range(1, words + 1):
            first[width + 1] = first[width] + words - width + 1
        top = first[words]
        own = slice(span, span + top + 1)

        # The inside pass, from the words up.
        chart.children[:words] = leaves[word : word + words]
        chart.scale[:words] = leaf_scale[word : word + words]
        for width in range(2, words + 1):
            _inside_of_width(chart, words, width, scores[own])
            block = slice(first[width], first[width + 1])
            np.dot(chart.inside[block], rules, chart.children[block])
        probability = (root * chart.inside[top]).sum()
        likelihoods[sentence] = math.log(probability) + chart.scale[top]

        # The outside pass, from the root down.
        d_root += chart.inside[top] / probability
        chart.outside[top], chart.children_outside[: top + 1] = root / probability, 0
        for width in range(words, 1, -1):
            block = slice(first[width], first[width + 1])
            if width < words:
                np.dot(chart.children_outside[block], transposed, chart.outside[block])
            _outside_of_width(chart, words, width, scores[own], marginals[own], labelled[own])
        d_rules += np.dot(chart.inside[words : top + 1].T, chart.children_outside[words : top + 1])
        d_leaves[word : word + words] = chart.children_outside[:words]
        word, span = word + words, own.stop
    return likelihoods, d_leaves, d_rules, d_root, marginals


@inlined
def _listed(words: int, start: int, width: int) -> int:
    """Return a span's place among those of its sentence, by start and then by end."""
    return start * words - start * (start - 1) // 2 + width - 1


@inlined
def _inside_of_width(chart: Chart, words: int, width: int, scores: Floats) -> None:
    """Fill in `inside` and `scale` for the spans of one width."""
    first, children, scale, weights = chart.first, chart.children, chart.scale, chart.weights
    size, real = chart.inside.shape[1], weights.dtype.type
    for start in range(words - width + 1):
        row, most = first[width] + start, -math.inf
        for left in range(1, width):
            most = max(most, scale[first[left] + start] + scale[first[width - left] + start + left])
        for left in range(1, width):
            weights[left] = math.exp(
                real(scale[first[left] + start] + scale[first[width - left] + start + left] - most)
            )

        peak = broadcast(real(1e-30))
        for column in range(0, size, WIDTH):
            summed = broadcast(real(0))
            for left in range(1, width):
                as_left = load(children, (first[left] + start) * 2 * size + column)
                as_right = load(children, (first[width - left] + start + left) * 2 * size + size + column)
                summed = summed + broadcast(weights[left]) * as_left * as_right
            store(chart.inside, row * size + column, summed)
            peak = maximum(peak, summed)
        factor = broadcast(real(1) / largest(peak))
        for at in range(row * size, (row + 1) * size, WIDTH):
            store(chart.inside, at, load(chart.inside, at) * factor)
        scale[row] = most + math.log(largest(peak)) + scores[_listed(words, start, width)]


@inlined
def _outside_of_width(
    chart: Chart, words: int, width: int, scores: Floats, marginals: Floats, labelled: Floats
) -> None:
    """Find the marginals of the spans of one width, and pass their `outside` down to their children."""
    first, children, scale, gradient = chart.first, chart.children, chart.scale, chart.children_outside
    size, real = chart.inside.shape[1], chart.weights.dtype.type
    for start in range(words - width + 1):
        row, listed, summed = first[width] + start, _listed(words, start, width), broadcast(real(0))
        for column in range(0, size, WIDTH):
            product = load(chart.inside, row * size + column) * load(chart.outside, row * size + column)
            summed = summed + product
            if len(labelled):
                store(labelled, listed * size + column, product)
        marginals[listed] = total(summed)

        for left in range(1, width):
            one, other = first[left] + start, first[width - left] + start + left
            weight = broadcast(math.exp(real(scale[one] + scale[other] + scores[listed] - scale[row])))
            for column in range(0, size, WIDTH):
                parent = weight * load(chart.outside, row * size + column)
                as_left, as_right = one * 2 * size + column, other * 2 * size + size + column
                store(gradient, as_left, load(gradient, as_left) + parent * load(children, as_right))
                store(gradient, as_right, load(gradient, as_right) + parent * load(children, as_left))
