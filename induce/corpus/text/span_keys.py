"""64-bit polynomial hashes of spans of words, each in constant time.

The key of w_0 w_1 ... is the sum of scramble(w_i) * BASE^i, modulo 2^64. That of a concatenation a b is therefore
key(a) + BASE^len(a) * key(b).
"""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from induce.arrays import Ints, scramble
from induce.corpus.text.spans import Spans, whole_sentences
from induce.corpus.text.text import Text
from induce.piecewise import blocks, prefix_sums
from induce.spill import joined

BASE = 0xD1342543DE82EF95  # odd, so it has an inverse


def powers(count: int, base: int = BASE) -> Ints:
    """Return base^0 to base^count, modulo 2^64."""
    return np.append(np.uint64(1), np.full(count, base, np.uint64)).cumprod()


def prefix_keys(tokens: Ints, base: int) -> Ints:
    """Return [2, positions + 1]: the hash of each prefix of `tokens`, and the powers of the inverse of `base`."""

    def by_block(size: int, base: int) -> Iterator[tuple[slice, Ints]]:
        for block in blocks(size):
            yield block, powers(block.stop - block.start, base)[:-1] * np.uint64(pow(base, block.start, 2**64))

    sums = prefix_sums((scramble(tokens[block]) * power for block, power in by_block(len(tokens), base)), np.uint64)
    inverses = (power for _, power in by_block(len(sums), pow(base, -1, 2**64)))
    return joined(chain([sums], inverses)).reshape(2, -1)


class SpanKeys:
    """A hash function for the spans of one text. Keys depend on word ids, so they compare only within a vocabulary."""

    def __init__(self, text: Text | Ints) -> None:
        """Build the table of prefix hashes from a text, or take the stored `table` of another instance."""
        self.table: Ints = prefix_keys(text.tokens, BASE) if isinstance(text, Text) else text

    def __call__(self, spans: Spans) -> Ints:
        sums, inverses = self.table
        keys: Ints = (sums[spans.end] - sums[spans.start]) * inverses[spans.start]
        return keys


def sentence_keys(text: Text) -> Ints:
    """Return the hash of each whole sentence of a text."""
    return SpanKeys(text)(whole_sentences(text))
