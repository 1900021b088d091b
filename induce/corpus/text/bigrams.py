"""The bigram counts of a text. This module needs only NumPy."""

import numpy as np

from induce.arrays import Ints
from induce.corpus.text.text import Text


def bigrams(text: Text) -> tuple[Ints, Ints, Ints]:
    """Return the left word, right word and count of each bigram, sorted. Id `len(vocabulary)` is the boundary."""
    boundary = len(text.vocabulary)
    stream = np.insert(text.tokens.astype(np.int64), np.unique(text.offsets), boundary)
    keys, counts = np.unique(stream[:-1] * (boundary + 1) + stream[1:], return_counts=True)
    return keys // (boundary + 1), keys % (boundary + 1), counts
