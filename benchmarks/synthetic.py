"""A made-up aligned corpus whose graph has about the size and the skew of Tanaka's. It needs NumPy alone."""

import numpy as np

from induce.arrays import offsets_of
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text

PAIRS = 50_000
_CLASSES, _WORDS_A_CLASS = 12, 600
_ZIPF_EXPONENT = 1.7
_LINKED_SHARE = 0.63  # of the words
_REORDERING = 1.7  # the standard deviation of how far a word moves in translation, in words


def zipf_corpus(pairs: int = PAIRS, seed: int = 0) -> ParallelCorpus:
    """Sentences of 4 to 12 words, translated word for word, and reordered locally."""
    generator = np.random.default_rng(seed)
    lengths = generator.integers(4, 13, pairs)
    offsets, size = offsets_of(lengths), int(lengths.sum())

    # Classes follow a Markov chain, so that there are clusters to find. Within a class, words follow Zipf's law.
    classes = generator.geometric(0.6, size).cumsum() % _CLASSES
    weights = np.arange(1, _WORDS_A_CLASS + 1) ** -_ZIPF_EXPONENT
    ranks = generator.choice(_WORDS_A_CLASS, size, p=weights / weights.sum())
    words, tokens = np.unique(ranks * _CLASSES + classes, return_inverse=True)
    tokens, vocabulary = tokens.astype(np.int32), [f"w{word}" for word in words]

    # Source position i translates target position order[i].
    places = np.arange(size) + generator.normal(0, _REORDERING, size)
    order = np.lexsort((places, np.arange(pairs).repeat(lengths)))
    linked = np.flatnonzero(generator.random(size) < _LINKED_SHARE)
    links = np.column_stack([linked, order[linked]])  # [links, 2]
    return ParallelCorpus(Text(vocabulary, tokens[order], offsets), Text(vocabulary, tokens, offsets), links)
