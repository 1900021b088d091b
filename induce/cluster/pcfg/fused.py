"""The inside-outside algorithm of chart.py, compiled for a CPU. A sentence's whole chart stays in the cache.

A sentence's spans lie in the chart by width and then by start, so one matrix product serves all the spans of a width.
Each span's vectors are scaled so that its largest inside probability is 1, and `scale` has the log of that factor.
Nothing here needs torch.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from induce.arrays import Floats, Ints
from induce.cluster.kernels.simd import WIDTH, broadcast, item, largest, load, maximum, multiply_add, store, total
from induce.cluster.pcfg.batch import LEAST_EMISSION, Gradients, Posteriors, check_sizes, word_spans
from induce.cluster.pcfg.brackets import span_index
from induce.jit import compiled, inlined

_TILE = 2 * WIDTH  # the columns that a matrix product takes at once


def posteriors(lengths: Ints, emissions: Floats, rules: Floats, root: Floats, scores: Floats) -> Posteriors[Floats]:
    """Return the log-likelihoods and the marginals of some sentences, in the precision of `rules`.

    The arguments are the fields of a `Batch`, as arrays.
    """
    size = len(root)
    labelled = np.zeros((len(scores), _tiled(size)), rules.dtype)
    emissions = np.maximum(emissions, LEAST_EMISSION, dtype=rules.dtype)
    found = gradients(lengths, emissions, rules, root, scores, labelled)
    found.scores[word_spans(lengths)] = 1
    return Posteriors(found.log_likelihoods, found.scores, labelled[:, :size], emissions * found.emissions)


def gradients(
    lengths: Ints, emissions: Floats, rules: Floats, root: Floats, scores: Floats, labelled: Floats | None = None
) -> Gradients[Floats]:
    """Return the log-likelihoods of some sentences with their gradients, in the precision of `rules`.

    The arguments are the fields of a `Batch`, as arrays, with no emission below `LEAST_EMISSION`.
    `labelled`, if given, is filled with the marginals of labelled spans. It must be 0, with `_tiled(N)` columns.
    """
    check_sizes(lengths, len(emissions), len(scores))
    size, tags, real = len(root), emissions.shape[1], rules.dtype

    # The kernel takes whole tiles, so symbols of probability 0 are added.
    padded, padded_tags = _tiled(size), _tiled(tags)
    sides = rules.reshape(size + tags, 2, size)
    phrasal = _padded(sides[:size], (padded, 2, padded), real).reshape(padded, -1)
    lexical = _padded(sides[size:], (padded_tags, 2, padded), real).reshape(padded_tags, -1)
    peaks = emissions.max(1, keepdims=True).astype(real)
    scaled = _padded(emissions / peaks, (len(emissions), padded_tags), real)

    leaves = _product(scaled, lexical)
    grammar = _Grammar(phrasal, phrasal.T.copy(), _padded(root, (padded,), real))
    found = _Found(
        np.empty(len(lengths)),
        np.empty_like(leaves),
        np.zeros_like(phrasal),
        np.zeros(padded, real),
        np.zeros(len(scores), real),
        np.empty((0, padded), real) if labelled is None else labelled,
    )
    chart, leaf_scale = _Chart.empty(int(lengths.max(initial=0)), padded, real), np.log(peaks[:, 0], dtype=np.float64)
    _inside_outside(lengths.astype(np.int64), leaves, leaf_scale, scores.astype(real), grammar, chart, found)

    d_emissions = _product(found.leaves, lexical.T)[:, :tags] / peaks
    d_sides = np.concatenate([found.rules[:size], _product(scaled.T, found.leaves)[:tags]]).reshape(-1, 2, padded)
    d_rules = d_sides[:, :, :size].reshape(rules.shape)
    return Gradients(found.log_likelihoods.astype(real), d_emissions, d_rules, found.root[:size], found.scores)


def _tiled(size: int) -> int:
    """Round a number of symbols up to whole tiles."""
    return size + -size % _TILE


def _padded(table: Floats, shape: tuple[int, ...], real: DTypeLike) -> Floats:
    """Return a copy of a table, with zeros added to give it a shape."""
    padded = np.zeros(shape, real)
    padded[tuple(map(slice, table.shape))] = table
    return padded


def _product(left: Floats, right: Floats) -> Floats:
    """Multiply two matrices on this thread. The columns of `right` fill whole tiles."""
    product = np.zeros((len(left), right.shape[1]), left.dtype)
    _add_product(product, np.ascontiguousarray(left), False, np.ascontiguousarray(right))
    return product


class _Grammar(NamedTuple):
    """The probabilities of a grammar's nonterminals."""

    rules: Floats  # [nonterminals, 2 * nonterminals]
    transposed: Floats  # a contiguous copy of `rules.T`
    root: Floats


class _Found(NamedTuple):
    """The kernel's results: each sentence's log-likelihood, the gradients of their sum, and the labelled marginals."""

    log_likelihoods: Floats
    leaves: Floats
    rules: Floats
    root: Floats
    scores: Floats
    labelled: Floats  # [spans, nonterminals], or empty if it is not wanted


class _Chart(NamedTuple):
    """The work space of one sentence."""

    first: Ints  # [widths + 2]: the row of each width's first span
    inside: Floats  # [spans, nonterminals]
    children: Floats  # [spans, 2 * nonterminals]: each nonterminal's probability of the span as left, then right child
    outside: Floats  # the gradient of the log-likelihood in `inside`
    children_outside: Floats  # and in `children`
    scale: Floats  # [spans], in float64
    weights: Floats  # [words]: the relative scale of each split of one span

    @classmethod
    def empty(cls, words: int, size: int, real: DTypeLike) -> "_Chart":
        """Return room for a sentence of up to `words` words, with `size` nonterminals."""
        rows = words * (words + 1) // 2
        inside, children, outside, children_outside = (np.empty((rows, sides * size), real) for sides in (1, 2, 1, 2))
        first, weights = np.zeros(words + 2, np.int64), np.empty(words, real)
        return cls(first, inside, children, outside, children_outside, np.empty(rows), weights)


@compiled
def _inside_outside(
    lengths: Ints, leaves: Floats, leaf_scale: Floats, scores: Floats, grammar: _Grammar, chart: _Chart, found: _Found
) -> None:
    """Fill in `found`. `leaves` and `leaf_scale` have the words' rows of `children` and `scale`."""
    first, size = chart.first, len(grammar.root)
    word = span = 0
    for sentence, words in enumerate(lengths):
        for width in range(1, words + 1):
            first[width + 1] = first[width] + words - width + 1
        top = first[words]
        own, phrases = slice(span, span + top + 1), slice(words, top + 1)

        # The inside pass, from the words up.
        _copy(chart.children[:words], leaves[word : word + words])
        for start in range(words):
            chart.scale[start] = leaf_scale[word + start]
        for width in range(2, words + 1):
            _inside_of_width(chart, words, width, scores[own])
            block = slice(first[width], first[width + 1])
            _clear(chart.children[block])
            _add_product(chart.children[block], chart.inside[block], False, grammar.rules)
        probability = 0.0
        for symbol in range(size):
            probability += grammar.root[symbol] * chart.inside[top, symbol]
        found.log_likelihoods[sentence] = math.log(probability) + chart.scale[top]

        # The outside pass, from the root down.
        _clear(chart.outside[phrases])
        _clear(chart.children_outside[: top + 1])
        for symbol in range(size):
            found.root[symbol] += chart.inside[top, symbol] / probability
            chart.outside[top, symbol] = grammar.root[symbol] / probability
        for width in range(words, 1, -1):
            block = slice(first[width], first[width + 1])
            _add_product(chart.outside[block], chart.children_outside[block], False, grammar.transposed)
            _outside_of_width(chart, words, width, scores[own], found.scores[own], found.labelled[own])
        _add_product(found.rules, chart.inside[phrases], True, chart.children_outside[phrases])
        _copy(found.leaves[word : word + words], chart.children_outside[:words])
        word, span = word + words, own.stop


@inlined
def _copy(target: Floats, source: Floats) -> None:
    """Copy a table of whole vectors. Numba takes seconds to compile an assignment to a slice."""
    for at in range(0, source.size, WIDTH):
        store(target, at, load(source, at))


@inlined
def _clear(table: Floats) -> None:
    """Set a table of whole vectors to 0."""
    for at in range(0, table.size, WIDTH):
        store(table, at, broadcast(table.dtype.type(0)))


@compiled
def _add_product(target: Floats, left: Floats, transpose: bool, right: Floats) -> None:
    """Add `left @ right` or `left.T @ right` to `target`, four rows of a tile at a time.

    BLAS would repack the rules for each width, which takes longer than a product with so few rows.
    """
    (rows, columns), terms = target.shape, len(right)
    row_step, term_step = (1, rows) if transpose else (terms, 1)
    for column in range(0, columns, _TILE):
        for a in range(0, rows, 4):
            b, c, d = min(a + 1, rows - 1), min(a + 2, rows - 1), min(a + 3, rows - 1)  # the last row may repeat
            sum_a, sum_b = _load_tile(target, a * columns + column), _load_tile(target, b * columns + column)
            sum_c, sum_d = _load_tile(target, c * columns + column), _load_tile(target, d * columns + column)
            for term in range(terms):
                tile, at = _load_tile(right, term * columns + column), term * term_step
                sum_a = _add_multiple(sum_a, item(left, a * row_step + at), tile)
                sum_b = _add_multiple(sum_b, item(left, b * row_step + at), tile)
                sum_c = _add_multiple(sum_c, item(left, c * row_step + at), tile)
                sum_d = _add_multiple(sum_d, item(left, d * row_step + at), tile)
            for row, (low, high) in ((a, sum_a), (b, sum_b), (c, sum_c), (d, sum_d)):
                store(target, row * columns + column, low)
                store(target, row * columns + column + WIDTH, high)


@inlined
def _load_tile(table: Floats, at: int) -> tuple[Any, Any]:
    """Load the two vectors of one row of a tile."""
    return load(table, at), load(table, at + WIDTH)


@inlined
def _add_multiple(summed: tuple[Any, Any], factor: float, tile: tuple[Any, Any]) -> tuple[Any, Any]:
    """Return `summed + factor * tile`, for one row of a tile."""
    return multiply_add(broadcast(factor), tile[0], summed[0]), multiply_add(broadcast(factor), tile[1], summed[1])


@inlined
def _inside_of_width(chart: _Chart, words: int, width: int, scores: Floats) -> None:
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
        scale[row] = most + math.log(largest(peak)) + scores[span_index(words, start, width)]


@inlined
def _outside_of_width(
    chart: _Chart, words: int, width: int, scores: Floats, marginals: Floats, labelled: Floats
) -> None:
    """Find the marginals of the spans of one width, and pass their `outside` down to their children."""
    first, children, scale, gradient = chart.first, chart.children, chart.scale, chart.children_outside
    size, real = chart.inside.shape[1], chart.weights.dtype.type
    for start in range(words - width + 1):
        row, listed, summed = first[width] + start, span_index(words, start, width), broadcast(real(0))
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
