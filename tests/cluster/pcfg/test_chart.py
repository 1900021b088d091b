"""The plain dynamic program, held to an enumeration of all labelled trees."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.random_pcfg import random_batch
from induce.cluster.pcfg import chart
from induce.cluster.pcfg.batch import Batch, padded_spans, word_spans
from induce.corpus.text.spans import all_spans
from induce.corpus.text.text import Text
from tests.cluster.pcfg.trees import enumerated


@pytest.mark.parametrize(("lengths", "size", "tags"), [([3, 5, 2, 4], 2, 2), ([2, 4], 3, 2), ([6], 1, 2), ([2], 2, 3)])
def test_likelihoods_marginals_and_best_trees_equal_enumeration(lengths, size, tags):
    batch = random_batch(lengths, size, tags)
    totals, by_symbol, best = [], [], []
    for trees, weights in enumerated(batch):
        totals.append(weights.sum())
        by_symbol.append(np.tensordot(weights / weights.sum(), trees[:, :, None] == np.arange(size + tags), 1))
        best.append(trees[weights.argmax()])
    expected = np.concatenate(by_symbol)  # [spans, symbols]

    found = chart.posteriors(batch)
    np.testing.assert_allclose(chart.log_likelihoods(batch), np.log(totals))
    np.testing.assert_allclose(found.log_likelihoods, np.log(totals))
    np.testing.assert_allclose(found.marginals, expected.sum(1))
    np.testing.assert_allclose(found.labelled, expected[:, :size])
    np.testing.assert_allclose(found.tags, expected[word_spans(batch.lengths), size:])
    assert chart.best_trees(batch).tolist() == np.concatenate(best).tolist()


def test_samples_have_the_frequencies_of_their_posteriors():
    batch, copies = random_batch([4, 3], 2, 2), 20_000
    many = replace(
        batch,
        lengths=np.tile(batch.lengths, copies),
        emissions=batch.emissions.repeat(copies, 1),
        scores=batch.scores.repeat(copies),
    )
    samples = np.split(chart.sampled_trees(many, 1).reshape(copies, -1), [10], 1)
    for drawn, (trees, weights) in zip(samples, enumerated(batch), strict=True):
        number = {tree.tobytes(): index for index, tree in enumerate(trees)}
        counts = np.bincount([number[tree.tobytes()] for tree in drawn], minlength=len(trees))
        expected = copies * weights / weights.sum()
        common = expected >= 5  # Pearson's statistic has about this many degrees of freedom
        statistic = ((counts - expected) ** 2 / expected)[common].sum()
        assert expected[common].sum() > 0.95 * copies
        assert statistic < common.sum() + 4 * np.sqrt(2 * common.sum())


def test_a_seed_decides_the_samples():
    batch = random_batch([9, 5], 3, 4, dtype=torch.float32)
    first, again, other = (chart.sampled_trees(batch, seed).tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_ties_give_one_whole_tree():
    batch = Batch(np.array([7]), torch.ones(7, 3), torch.full((5, 4), 0.2), torch.full((2,), 0.5), torch.zeros(28))
    with torch.no_grad():
        assert (chart.best_trees(batch) >= 0).sum() == 2 * 7 - 1


def test_spans_are_in_the_order_of_all_spans():
    text = Text.of([["a"] * words for words in (3, 5, 2)])
    spans = all_spans(text, 5)
    sentence = text.sentence_of(spans.start)
    found = padded_spans(text.lengths)[sentence, spans.start - text.offsets[sentence], spans.lengths - 1]
    assert found.tolist() == list(range(6 + 15 + 3))
    assert word_spans(text.lengths).tolist() == np.flatnonzero(spans.lengths == 1).tolist()
