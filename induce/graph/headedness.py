"""At which end of its phrases a language has its function words. Needs NumPy alone."""

import numpy as np

from induce.arrays import offsets_of
from induce.corpus.text.text import Text
from induce.metrics.labels import entropy


def ends_mark_phrases(text: Text) -> bool:
    """Whether sentences vary less in their last two words than in their first two, punctuation aside.

    Function words are few, and tell a phrase's category. Some languages put them first, and some last.
    """
    is_word = np.array([any(map(str.isalnum, word)) for word in text.vocabulary])[text.tokens]
    words, bounds = text.tokens[is_word], offsets_of(is_word)[text.offsets]
    long = np.diff(bounds) >= 4
    starts, ends = bounds[:-1][long], bounds[1:][long]
    first, last = (sum(entropy(np.bincount(words[at + step])) for step in (0, 1)) for at in (starts, ends - 2))
    return last < first
