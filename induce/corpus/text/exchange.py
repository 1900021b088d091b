"""Word classes by the exchange algorithm (Martin, Liermann and Ney, 1998).

The class bigram model is P(w | v) = P(class(w) | class(v)) * P(w | class(w)). Up to a constant, its
log-likelihood at the best probabilities is

    sum_{a, b} f(N[a, b]) - 2 * sum_a f(N[a]),    f(x) = x log x,

where N counts the bigrams and the tokens of classes. Each word in turn moves to the class that raises this most.
The sentence boundary has a class of its own.

The score of a word's spelling can be added, as Clark (2003) does: see spelling.py.
"""

import math
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, offsets_of
from induce.corpus.text.spelling import PRIOR, WEIGHTS, SpellingFeatures
from induce.corpus.text.text import Text
from induce.jit import compiled, inlined

_MOST_SWEEPS = 30
# The weight of spelling in each sweep. It starts low, or the random first classes would hold on to their suffixes.
_SPELLING_WEIGHTS = (0.25, 0.5, 0.75, 1.0, 1.0, 1.0, 1.0, 1.0)
_TABULATED = 2**16  # f is looked up for counts below this
_CACHED = 2  # most bigram counts are at most this, so each cell's increment of f is cached for those counts
_AFTER, _BEFORE = 0, 1  # the side of a word that a neighbour is on


def word_classes(
    text: Text, classes: int, seed: int | tuple[int, ...] = 1, spelling: SpellingFeatures | None = None
) -> Ints:
    """Cluster the vocabulary, and return each word's class. Some classes stay empty if there are few words.

    If `spelling` is given, the score of each word's spelling is added to the likelihood.
    """
    left, right, counts = text.bigrams()
    words = len(text.vocabulary)
    frequency = np.bincount(left, counts, words + 1).astype(np.int64)
    order = np.argsort(-frequency[:words], kind="stable")

    # Frequent words start apart, and pull the others to them.
    assigned = np.append(np.random.default_rng(seed).integers(classes, size=words), classes)
    assigned[order[:classes]] = np.arange(min(classes, words))
    class_bigrams = np.zeros((classes + 1, classes + 1), np.int64)  # N[a, b]
    np.add.at(class_bigrams, (assigned[left], assigned[right]), counts)

    # The words after each word, and those before it, as (offsets, words, counts).
    by_right = right.argsort(kind="stable")
    after = (offsets_of(np.bincount(left, minlength=words + 1)), right, counts)
    before = (offsets_of(np.bincount(right, minlength=words + 1)), left[by_right], counts[by_right])

    x_log_x = np.arange(_TABULATED) * np.log(np.arange(_TABULATED).clip(1))
    counts = np.ascontiguousarray([class_bigrams.T, class_bigrams])
    cells = _BigramCounts(counts, np.zeros((2, _CACHED, classes + 1, classes + 1)), x_log_x)
    _fill_increments(cells)
    spelled = _spelling_tables(spelling, assigned[:words], classes)
    for weight in _SPELLING_WEIGHTS if spelling else [0.0] * _MOST_SWEEPS:
        if not _sweep(order, assigned, frequency, after, before, cells, spelled, weight):
            break
    return assigned[:words].astype(np.int32)


class _BigramCounts(NamedTuple):
    """The class bigram counts N, laid out so that scoring one neighbour for all classes reads a contiguous row."""

    counts: Ints  # [side, the neighbour's class, the word's class]
    increments: Floats  # [side, extra - 1, neighbour's class, word's class]: `_increment`, 0 on the diagonal
    x_log_x: Floats


class _SpellingCounts(NamedTuple):
    """The counts of the spelling model in spelling.py, which are updated as words move between classes."""

    values: Ints  # [words, features]
    counts: Floats  # [values, classes]
    logs: Floats  # of `counts`
    types: Ints  # [classes]: the number of words in each
    weights: Floats  # [features]
    prior: float


def _spelling_tables(spelling: SpellingFeatures | None, assigned: Ints, classes: int) -> _SpellingCounts:
    values = spelling.of_words if spelling else np.zeros((0, 0), np.int64)
    counts = spelling.counts(assigned, classes) if spelling else np.ones((0, 0))
    return _SpellingCounts(values, counts, np.log(counts), np.bincount(assigned, minlength=classes), WEIGHTS, PRIOR)


@inlined
def _add_spelling(spelled: _SpellingCounts, word: int, own: int, sign: int) -> None:
    """Add a word's spelling features to the counts of class `own`, or remove them if `sign` is -1."""
    spelled.types[own] += sign
    for value in spelled.values[word]:
        spelled.counts[value, own] += sign
        spelled.logs[value, own] = math.log(spelled.counts[value, own])


@inlined
def _score_spelling(spelled: _SpellingCounts, word: int, weight: float, gains: Floats) -> None:
    """Add `weight` times the word's spelling score for each class to `gains`."""
    for new in range(len(gains)):
        score, log_total = math.log(spelled.types[new] + 1), math.log(spelled.types[new] + spelled.prior)
        for feature, value in enumerate(spelled.values[word]):
            score += spelled.weights[feature] * (spelled.logs[value, new] - log_total)
        gains[new] += weight * score


@inlined
def _increment(count: int, extra: int, x_log_x: Floats) -> float:
    """Return f(count + extra) - f(count), where f(x) = x log x."""
    total = count + extra
    if total < _TABULATED:
        return float(x_log_x[total] - x_log_x[count])
    return total * math.log(total) - count * math.log(max(count, 1))


@inlined
def _neighbours(word: int, index: tuple[Ints, Ints, Ints], assigned: Ints, by_class: Ints) -> int:
    """Count a word's neighbours on one side by class, into `by_class`. Return how often it is its own neighbour."""
    offsets, others, counts = index
    for number in range(len(by_class)):
        by_class[number] = 0
    repeats = 0
    for entry in range(offsets[word], offsets[word + 1]):
        if others[entry] == word:
            repeats = counts[entry]
        else:
            by_class[assigned[others[entry]]] += counts[entry]
    return repeats


@inlined
def _add_to_cell(cells: _BigramCounts, left: int, right: int, change: int) -> None:
    """Add `change` to N[left, right], and update that cell's cached increments of f."""
    count = cells.counts[_BEFORE, left, right] + change
    cells.counts[_BEFORE, left, right] = cells.counts[_AFTER, right, left] = count
    for extra in range(_CACHED if left != right else 0):
        increment = _increment(count, extra + 1, cells.x_log_x)
        cells.increments[_BEFORE, extra, left, right] = cells.increments[_AFTER, extra, right, left] = increment


@compiled
def _fill_increments(cells: _BigramCounts) -> None:
    for left in range(cells.counts.shape[1]):
        for right in range(cells.counts.shape[1]):
            _add_to_cell(cells, left, right, 0)


@inlined
def _add(
    cells: _BigramCounts, own: int, others: Ints, following: Ints, preceding: Ints, repeats: int, sign: int
) -> None:
    """Add a word's bigrams to the counts of class `own`, or remove them if `sign` is -1."""
    for other in others:
        if following[other]:
            _add_to_cell(cells, own, other, sign * following[other])
        if preceding[other]:
            _add_to_cell(cells, other, own, sign * preceding[other])
    _add_to_cell(cells, own, own, sign * repeats)


@inlined
def _score_neighbours(cells: _BigramCounts, side: int, other: int, extra: int, gains: Floats) -> None:
    """Add to `gains` the likelihood gain from `extra` neighbours of class `other`, for every class but `other`."""
    if extra > _CACHED:
        counts = cells.counts[side, other]
        for new in range(len(gains)):
            gains[new] += _increment(counts[new], extra, cells.x_log_x) if new != other else 0.0
    elif extra:
        increments = cells.increments[side, extra - 1, other]
        for new in range(len(gains)):
            gains[new] += increments[new]


@compiled
def _sweep(
    order: Ints,
    assigned: Ints,
    frequency: Ints,
    after: tuple[Ints, Ints, Ints],
    before: tuple[Ints, Ints, Ints],
    cells: _BigramCounts,
    spelled: _SpellingCounts,
    spelling_weight: float,
) -> int:
    """Run one pass of the exchange algorithm over the words in `order`. Return the number of words that moved."""
    class_bigrams, x_log_x = cells.counts[_BEFORE], cells.x_log_x
    classes, moves = len(class_bigrams) - 1, 0
    sizes, gains = class_bigrams.sum(axis=1), np.zeros(classes)
    following, preceding = np.zeros(classes + 1, np.int64), np.zeros(classes + 1, np.int64)
    seen = np.zeros(classes + 1, np.int64)  # a buffer for the classes of a word's neighbours
    size_costs, tokens = np.zeros(classes), -1  # the cost in each N[new] of a word with that many tokens
    for word in order:
        # Find the classes of its neighbours.
        _neighbours(word, after, assigned, following)
        repeats = _neighbours(word, before, assigned, preceding)
        kinds = 0
        for other in range(classes + 1):
            seen[kinds] = other
            kinds += following[other] + preceding[other] > 0
        others = seen[:kinds]

        # Take the word out of its class. Words come by frequency, so most reuse the previous word's costs.
        old = assigned[word]
        _add(cells, old, others, following, preceding, repeats, -1)
        sizes[old] -= frequency[word]
        stale = range(old, old + 1) if frequency[word] == tokens else range(classes)
        tokens = frequency[word]
        for new in stale:
            size_costs[new] = 2 * _increment(sizes[new], tokens, x_log_x)

        # What the log-likelihood gains if it joins each class: from N[new] and N[new, new], then from the other cells.
        for new in range(classes):
            gains[new] = -size_costs[new]
        for new in np.arange(classes) if repeats else others:
            if new < classes:
                gains[new] += _increment(class_bigrams[new, new], following[new] + preceding[new] + repeats, x_log_x)
        for other in others:
            _score_neighbours(cells, _AFTER, other, following[other], gains)
            _score_neighbours(cells, _BEFORE, other, preceding[other], gains)
        if spelling_weight:
            _add_spelling(spelled, word, old, -1)
            _score_spelling(spelled, word, spelling_weight, gains)

        # Put it into the best class.
        best = old
        for new in range(classes):
            if gains[new] > gains[best] + 1e-7:  # rounding alone moves no word
                best = new
        _add(cells, best, others, following, preceding, repeats, 1)
        sizes[best] += tokens
        size_costs[best] = 2 * _increment(sizes[best], tokens, x_log_x)
        if spelling_weight:
            _add_spelling(spelled, word, best, 1)
        assigned[word] = best
        moves += best != old
    return moves
