"""Transliteration mining (Sajjad, Fraser and Schmid, 2012): which word pairs are spelled alike, and how.

A pair is either a transliteration, which is a string of edits, or two unrelated strings of characters:

    P(f, e) = share * sum_edits prod_k P(edit_k) + (1 - share) * prod_i P(f_i) * prod_j P(e_j)

An edit pairs two characters, or one with nothing. EM fits P(edit) and the share. So small a model cannot learn any
pair by heart.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from induce.arrays import Floats, Ints
from induce.corpus.text.text import Text

LONGEST_WORD = 16  # characters
_STEPS = (1, 1), (1, 0), (0, 1)  # the source and target characters of each kind of edit
_ITERATIONS = 15
_SURE = 0.9  # the posterior of a pair that is kept
_TINY = 1e-300


def mine(pairs: Sequence[tuple[str, str]]) -> list[tuple[str, list[str]]]:
    """Return the pairs that are transliterations: each source word, with the target chunk of each character."""
    if not pairs:
        return []
    sides = source, target = Text.of(word for word, _ in pairs), Text.of(word for _, word in pairs)
    unrelated, ends = _unigram_probabilities(source) * _unigram_probabilities(target), (source.lengths, target.lengths)

    # edits[kind, i, j, pair] leaves the place after i source and j target characters. Edit 0 does not exist.
    first, second = np.broadcast_arrays(_padded(source)[:, None], _padded(target)[None])
    size = len(target.vocabulary) + 1
    edits = np.stack([(first * size + second) * (first > 0) * (second > 0), first * size, second])
    probabilities, share = np.full(edits.max() + 1, 1 / np.prod([len(side.vocabulary) for side in sides])), 0.5
    for _ in range(_ITERATIONS):
        probabilities[0] = 0
        arcs = probabilities[edits]
        related, counts = _expected(arcs, ends)
        posterior = share * related / (share * related + (1 - share) * unrelated).clip(min=_TINY)
        probabilities = np.bincount(edits.ravel(), (counts * posterior).ravel())
        probabilities, share = (
            probabilities / (probabilities.sum() + posterior.sum() + 1),
            posterior.sum() / (len(pairs) + 1),
        )
    best = _forward(arcs, np.maximum)
    kept = np.flatnonzero(posterior > _SURE).tolist()
    return [(pairs[pair][0], _chunks(*pairs[pair], best[..., pair], arcs[..., pair])) for pair in kept]


def _unigram_probabilities(words: Text) -> Floats:
    logs = np.log(np.bincount(words.tokens) / (len(words.tokens) + len(words)))
    probabilities: Floats = np.exp(np.add.reduceat(logs[words.tokens], words.offsets[:-1]))
    return probabilities


def _padded(words: Text) -> Ints:
    """Return the characters as [longest + 1, words], counted from 1, and 0 after the end."""
    table = np.zeros((len(words), words.lengths.max() + 1), np.int64)
    table[np.arange(table.shape[1]) < words.lengths[:, None]] = words.tokens + 1
    return table.T


def _forward(arcs: Floats, combine: np.ufunc = np.add) -> Floats:
    """Return the forward probabilities, as [i, j, pair]."""
    _, rows, columns, pairs = arcs.shape
    table = np.zeros((rows + 1, columns + 1, pairs))
    table[0, 0] = 1
    for i, j, (kind, (down, right)) in product(range(rows), range(columns), enumerate(_STEPS)):
        combine(table[i + down, j + right], table[i, j] * arcs[kind, i, j], out=table[i + down, j + right])
    return table[:-1, :-1]


def _expected(arcs: Floats, ends: tuple[Ints, Ints]) -> tuple[Floats, Floats]:
    """Return the probability of each pair, and the posterior of each arc, by the forward-backward algorithm."""
    _, rows, columns, pairs = arcs.shape
    backward, counts = np.zeros((rows + 1, columns + 1, pairs)), np.empty_like(arcs)
    backward[*ends, np.arange(pairs)] = 1
    for i, j, (kind, (down, right)) in product(range(rows)[::-1], range(columns)[::-1], enumerate(_STEPS)):
        counts[kind, i, j] = arcs[kind, i, j] * backward[i + down, j + right]
        backward[i, j] += counts[kind, i, j]
    return backward[0, 0], counts * (_forward(arcs) / backward[0, 0].clip(min=_TINY))


def _chunks(source: str, target: str, best: Floats, arcs: Floats) -> list[str]:
    """Trace the best edits back. An inserted character joins the chunk before it, or else the first."""
    chunks, i, j = [""] * len(source), len(source), len(target)
    while i or j:
        ways = [(kind, i - down, j - right) for kind, (down, right) in enumerate(_STEPS) if i >= down and j >= right]
        _, before, start = max(ways, key=lambda way: best[way[1:]] * arcs[way])
        chunks[max(i - 1, 0)] = target[start:j] + chunks[max(i - 1, 0)]
        i, j = before, start
    return chunks
