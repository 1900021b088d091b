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
from induce.corpus.text.bigrams import bigrams
from induce.corpus.text.spelling import PRIOR, WEIGHTS, SpellingFeatures
from induce.corpus.text.text import Text
from induce.jit import compiled, inlined

_MOST_SWEEPS = 30
# The weight of spelling in each sweep. It starts low, or the random first classes would hold on to their suffixes.
_SPELLING_WEIGHTS = (0.25, 0.5, 0.75, 1.0, 1.0, 1.0, 1.0, 1.0)
_TABULATED = 2**16  # f is looked up for counts below this
_FEW = 2  # most neighbours of a word are seen only so often, and what that many add to each cell is kept at hand
_AFTER, _BEFORE = 0, 1  # the side of a word that a neighbour is on


def word_classes(
    text: Text, classes: int, seed: int | tuple[int, ...] = 1, spelling: SpellingFeatures | None = None
) -> Ints:
    """The class of each word of the vocabulary, whose `spelling` counts if given. With few words, some stay empty."""
    left, right, counts = bigrams(text)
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
    cells = _Cells(counts, np.zeros((2, _FEW, classes + 1, classes + 1)), x_log_x)
    _fill_growths(cells)
    spelled = _spelling_tables(spelling, assigned[:words], classes)
    for weight in _SPELLING_WEIGHTS if spelling else [0.0] * _MOST_SWEEPS:
        if not _sweep(order, assigned, frequency, after, before, cells, spelled, weight):
            break
    return assigned[:words].astype(np.int32)


class _Cells(NamedTuple):
    """The class bigrams N, laid out so that what one neighbour adds in each class of a word is a contiguous row."""

    counts: Ints  # [side, the neighbour's class, the word's class]
    growths: Floats  # [side, extra - 1, the neighbour's class, the word's class]: of f; 0 where the two are the same
    x_log_x: Floats


class _Spelled(NamedTuple):
    """The counts of spelling.py's model, which change as words move."""

    values: Ints  # [words, features]
    counts: Floats  # [values, classes]
    logs: Floats  # of `counts`
    types: Ints  # [classes]: the number of words in each
    weights: Floats  # [features]
    prior: float


def _spelling_tables(spelling: SpellingFeatures | None, assigned: Ints, classes: int) -> _Spelled:
    values = spelling.of_words if spelling else np.zeros((0, 0), np.int64)
    counts = spelling.counts(assigned, classes) if spelling else np.ones((0, 0))
    return _Spelled(values, counts, np.log(counts), np.bincount(assigned, minlength=classes), WEIGHTS, PRIOR)


@inlined
def _add_spelling(spelled: _Spelled, word: int, own: int, sign: int) -> None:
    """Add a word to the counts of the class `own`, or with a `sign` of -1 take it away."""
    spelled.types[own] += sign
    for value in spelled.values[word]:
        spelled.counts[value, own] += sign
        spelled.logs[value, own] = math.log(spelled.counts[value, own])


@inlined
def _score_spelling(spelled: _Spelled, word: int, weight: float, gains: Floats) -> None:
    """Add the word's score in each class to `gains`."""
    for new in range(len(gains)):
        score, log_total = math.log(spelled.types[new] + 1), math.log(spelled.types[new] + spelled.prior)
        for feature, value in enumerate(spelled.values[word]):
            score += spelled.weights[feature] * (spelled.logs[value, new] - log_total)
        gains[new] += weight * score


@inlined
def _growth(count: int, extra: int, x_log_x: Floats) -> float:
    """f(count + extra) - f(count)."""
    total = count + extra
    if total < _TABULATED:
        return float(x_log_x[total] - x_log_x[count])
    return total * math.log(total) - count * math.log(max(count, 1))


@inlined
def _neighbours(word: int, index: tuple[Ints, Ints, Ints], assigned: Ints, by_class: Ints) -> int:
    """Count the word's neighbours on one side by their class. Returns how often it is its own neighbour."""
    offsets, others, counts = index
    for number in range(len(by_class)):
        by_class[number] = 0
    repeats = 0
    for place in range(offsets[word], offsets[word + 1]):
        if others[place] == word:
            repeats = counts[place]
        else:
            by_class[assigned[others[place]]] += counts[place]
    return repeats


@inlined
def _add_to_cell(cells: _Cells, left: int, right: int, change: int) -> None:
    """Change N[left, right]."""
    count = cells.counts[_BEFORE, left, right] + change
    cells.counts[_BEFORE, left, right] = cells.counts[_AFTER, right, left] = count
    for extra in range(_FEW if left != right else 0):
        growth = _growth(count, extra + 1, cells.x_log_x)
        cells.growths[_BEFORE, extra, left, right] = cells.growths[_AFTER, extra, right, left] = growth


@compiled
def _fill_growths(cells: _Cells) -> None:
    for left in range(cells.counts.shape[1]):
        for right in range(cells.counts.shape[1]):
            _add_to_cell(cells, left, right, 0)


@inlined
def _add(cells: _Cells, own: int, others: Ints, following: Ints, preceding: Ints, repeats: int, sign: int) -> None:
    """Add a word's bigrams to those of the class `own`, or with a `sign` of -1 take them away."""
    for other in others:
        if following[other]:
            _add_to_cell(cells, own, other, sign * following[other])
        if preceding[other]:
            _add_to_cell(cells, other, own, sign * preceding[other])
    _add_to_cell(cells, own, own, sign * repeats)


@inlined
def _score_neighbours(cells: _Cells, side: int, other: int, extra: int, gains: Floats) -> None:
    """Add to `gains` what so many neighbours of the class `other` bring, in each class but that one."""
    if extra > _FEW:
        counts = cells.counts[side, other]
        for new in range(len(gains)):
            gains[new] += _growth(counts[new], extra, cells.x_log_x) if new != other else 0.0
    elif extra:
        growths = cells.growths[side, extra - 1, other]
        for new in range(len(gains)):
            gains[new] += growths[new]


@compiled
def _sweep(
    order: Ints,
    assigned: Ints,
    frequency: Ints,
    after: tuple[Ints, Ints, Ints],
    before: tuple[Ints, Ints, Ints],
    cells: _Cells,
    spelled: _Spelled,
    spelling_weight: float,
) -> int:
    """One pass of the exchange algorithm over the words in `order`. Returns how many moved."""
    class_bigrams, x_log_x = cells.counts[_BEFORE], cells.x_log_x
    classes, moves = len(class_bigrams) - 1, 0
    sizes, gains = class_bigrams.sum(axis=1), np.zeros(classes)
    following, preceding = np.zeros(classes + 1, np.int64), np.zeros(classes + 1, np.int64)
    seen = np.zeros(classes + 1, np.int64)  # room for the classes of a word's neighbours
    size_costs, tokens = np.zeros(classes), -1  # what a word of so many tokens costs in each N[new]
    for word in order:
        # Find the classes of its neighbours.
        _neighbours(word, after, assigned, following)
        repeats = _neighbours(word, before, assigned, preceding)
        kinds = 0
        for other in range(classes + 1):
            seen[kinds] = other
            kinds += following[other] + preceding[other] > 0
        others = seen[:kinds]

        # Take the word out of its class. Words come by frequency, so most find the costs of the one before.
        old = assigned[word]
        _add(cells, old, others, following, preceding, repeats, -1)
        sizes[old] -= frequency[word]
        stale = range(old, old + 1) if frequency[word] == tokens else range(classes)
        tokens = frequency[word]
        for new in stale:
            size_costs[new] = 2 * _growth(sizes[new], tokens, x_log_x)

        # What the log-likelihood gains if it joins each class: from N[new] and N[new, new], then from the other cells.
        for new in range(classes):
            gains[new] = -size_costs[new]
        for new in np.arange(classes) if repeats else others:
            if new < classes:
                gains[new] += _growth(class_bigrams[new, new], following[new] + preceding[new] + repeats, x_log_x)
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
        size_costs[best] = 2 * _growth(sizes[best], tokens, x_log_x)
        if spelling_weight:
            _add_spelling(spelled, word, best, 1)
        assigned[word] = best
        moves += best != old
    return moves
