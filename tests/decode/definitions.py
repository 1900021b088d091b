"""Plain definitions that the fast code is held to."""

from functools import lru_cache

import numpy as np

from induce.decode.lm.model import END, START, UNKNOWN


@lru_cache(8)
def _entries(model):
    """The log10 probability and backoff of each n-gram."""
    return {
        tuple(words): (probability, backoff)
        for table in model.ngrams
        for words, probability, backoff in zip(
            table.words.tolist(), table.log_probability.tolist(), table.backoff.tolist(), strict=True
        )
    }


def log_probability(model, context, word):
    """log10 P(word | context), by the definition of backoff."""
    entries, history, backoff = _entries(model), tuple(context)[max(0, len(context) - model.order + 1) :], 0.0
    while (*history, word) not in entries:
        backoff += entries.get(history, (0.0, 0.0))[1]
        history = history[1:]
    return backoff + entries[*history, word][0]


def sentence_score(model, sentence):
    """The log10 probability of a sentence and its end."""
    words = [START, *(model.ids.get(word, UNKNOWN) for word in sentence), END]
    return sum(log_probability(model, words[:place], words[place]) for place in range(1, len(words)))


def count_derivations(graph, rules):
    """How many derivations the goals of a hypergraph have, by the inside algorithm."""
    counts, group_sizes = np.ones(graph.node_count), np.diff(rules.group_offsets)
    for level in graph.levels:
        ways = group_sizes[level.group] * counts[level.tails].prod(axis=0)
        counts[level.first_node : level.first_node + len(level.cell)] = np.bincount(level.head, ways)
    return float(counts[graph.goals].sum())
