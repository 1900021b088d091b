"""Detecting whether a language is head-final, from raw text. Does not import torch."""

import numpy as np

from induce.arrays import offsets_of
from induce.corpus.text.text import Text
from induce.metrics.labels import entropy


def is_head_final(text: Text) -> bool:
    """Return whether the last two words of sentences have less entropy than the first two, punctuation aside.

    Function words are few, and tell a phrase's category. Some languages put them first, and some last.
    """
    is_word = np.array([any(map(str.isalnum, word)) for word in text.vocabulary])[text.tokens]
    words, bounds = text.tokens[is_word], offsets_of(is_word)[text.offsets]
    long = np.diff(bounds) >= 4
    starts, ends = bounds[:-1][long], bounds[1:][long]
    first, last = (sum(entropy(np.bincount(words[at + step])) for step in (0, 1)) for at in (starts, ends - 2))
    return last < first
