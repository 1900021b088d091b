"""Lexical weights (Koehn, Och and Marcu, 2003): how well a rule's aligned words translate each other."""

from collections.abc import Iterator

import numpy as np

from induce.arrays import Floats, Ints, group_rows
from induce.corpus.parallel import ParallelCorpus
from induce.piecewise import prefix_sums, ragged_blocks

_WORD_BITS = 31


def running_costs(corpus: ParallelCorpus) -> tuple[Floats, Floats]:
    """Return prefix sums of word costs, as [positions + 1]: of the target given the source, and the reverse.

    A cost is -log10 of a lexical weight, so a rule costs the sum over its words.
    """
    return _costs(corpus, 1), _costs(corpus, 0)


def _costs(corpus: ParallelCorpus, side: int) -> Floats:
    """Return prefix sums of -log10 (mean of w(word | given word) over the given words aligned to it), for one side."""
    # Count the pairs of a given word and a word.
    keys: Ints = np.zeros(0, np.int64)
    counts: Floats = np.zeros(0)
    for _, pairs in _linked_pairs(corpus, side):
        weights, keys = np.append(counts, np.ones(len(pairs))), np.append(keys, pairs)
        pair, first = group_rows([keys >> _WORD_BITS, keys & (2**_WORD_BITS - 1)])
        keys, counts = keys[first], np.bincount(pair, weights)
    given = keys >> _WORD_BITS
    probabilities = counts / np.bincount(given, counts)[given]

    def costs(position: Ints, pairs: Ints) -> Floats:
        mean = np.bincount(position, probabilities[keys.searchsorted(pairs)]) / np.bincount(position)
        result: Floats = -np.log10(mean)
        return result

    return prefix_sums((costs(*linked) for linked in _linked_pairs(corpus, side)), np.float64)


def _linked_pairs(corpus: ParallelCorpus, side: int) -> Iterator[tuple[Ints, Ints]]:
    """Yield, a block of sentences at a time, each alignment link's position on one side, and its two words as a key.

    An unaligned word is aligned to the null word, which is 0.
    """
    for part, _ in corpus.stretches(ragged_blocks(corpus.source.lengths)):
        texts = part.source.tokens, part.target.tokens
        words, linked = texts[side], part.links[:, side]
        unaligned = np.flatnonzero(np.bincount(linked, minlength=len(words)) == 0)
        position = np.append(linked, unaligned)
        given = np.append(texts[1 - side][part.links[:, 1 - side]] + 1, np.zeros(len(unaligned), np.int64))
        yield position, given << _WORD_BITS | words[position]
