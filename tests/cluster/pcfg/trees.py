"""Random batches, and every labelled tree of a short sentence with its weight."""

from functools import cache
from itertools import product

import numpy as np
import torch

from induce.cluster.pcfg.batch import Batch


def random_batch(lengths, nonterminals, preterminals, seed=0, dtype=torch.float64):
    """Return a batch of a random grammar, whose spans have random scores."""
    generator, lengths = np.random.default_rng(seed), np.array(lengths)
    emissions = generator.random((lengths.sum(), preterminals))
    rules = generator.dirichlet(np.ones(nonterminals + preterminals), 2 * nonterminals).T
    root = generator.dirichlet(np.ones(nonterminals))
    scores = generator.normal(size=(lengths * (lengths + 1) // 2).sum())
    return Batch(lengths, *(torch.tensor(table, dtype=dtype) for table in (emissions, rules, root, scores)))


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
