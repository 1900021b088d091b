"""Coarser clusterings of a labelling, through which a nonterminal's label can back off."""

import math

import numpy as np

from induce.arrays import Ints
from induce.cluster.merging import cross_counts, merge
from induce.corpus.occurrences import Labelling
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.grammar.preferences import label_columns
from induce.graph.view import context_words

LEVELS = 2
_FACTOR = 3  # each level has a third of the groups of the one before
_FREQUENT = 100  # words that are told apart


def label_hierarchy(labelling: Labelling, text: Text, spans: Spans) -> Ints:
    """Return [LEVELS, labels]: the group of each label at each level.

    Labels are merged bottom-up by the words before and after their phrases, which are the `spans` of `text`.
    """
    group = label_columns(labelling)
    contexts = []
    for words in context_words(text, spans, 1).T:
        frequency_rank = np.argsort(-np.bincount(words), kind="stable").argsort()
        contexts.append(frequency_rank.clip(max=_FREQUENT)[words])
    levels = []
    for _ in range(LEVELS):
        size = int(group.max()) + 1
        counts = cross_counts(group[labelling.labels], size, contexts)
        group = merge(counts, math.ceil(size / _FACTOR))[group]
        levels.append(group)
    return np.array(levels)
