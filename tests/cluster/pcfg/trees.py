"""Every labelled tree of a short sentence with its weight."""

from functools import cache
from itertools import product

import numpy as np


def enumerated(batch):
    """Yield for each sentence its trees, as [trees, spans] of symbols or -1, and their weights."""
    emissions, scores = batch.emissions.numpy(), batch.scores.numpy()
    for words in batch.lengths:
        spans = [(start, end) for start in range(words) for end in range(start + 1, words + 1)]
        found = _trees(emissions[:words], batch.rules.numpy(), dict(zip(spans, scores, strict=False)))
        trees = np.array([[tree.get(span, -1) for span in spans] for _, tree, _ in found])
        yield trees, np.array([weight * batch.root[symbol].item() for symbol, _, weight in found])
        emissions, scores = emissions[words:], scores[len(spans) :]


def _trees(emissions, rules, scores):
    """Return the top symbol, the symbol of each span and the weight of each tree over all the words."""
    size = rules.shape[1] // 2

    @cache
    def over(start, end):
        if end - start == 1:
            return [(size + tag, {(start, end): size + tag}, weight) for tag, weight in enumerate(emissions[start])]
        return [
            (
                parent,
                {(start, end): parent, **left_tree, **right_tree},
                rules[left, parent] * rules[right, size + parent] * one * other * np.exp(scores[start, end]),
            )
            for split in range(start + 1, end)
            for (left, left_tree, one), (right, right_tree, other) in product(over(start, split), over(split, end))
            for parent in range(size)
        ]

    return over(0, len(emissions))
