"""The inside pass over given trees, against the plain chart with all other spans barred."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.random_pcfg import random_batch
from induce.cluster.pcfg import bracketed, chart
from induce.cluster.pcfg.brackets import sampled_trees


@pytest.mark.parametrize("lengths", [[2], [5, 2, 9, 3, 9]])
def test_it_equals_the_chart_gradients_too(lengths):
    batch = random_batch(lengths, 3, 4)
    trees = sampled_trees(batch.lengths, batch.scores.numpy(), np.random.default_rng(0))
    tables = [table.requires_grad_() for table in (batch.emissions, batch.rules, batch.root)]
    barred = replace(batch, scores=torch.from_numpy(np.where(trees, 0.0, -50.0)))
    found, expected = bracketed.log_likelihood(batch, trees), chart.log_likelihoods(barred).sum()
    torch.testing.assert_close(found, expected)
    torch.testing.assert_close(torch.autograd.grad(found, tables), torch.autograd.grad(expected, tables))


def test_200_words_do_not_underflow():
    exact = random_batch([200], 3, 4)
    trees = sampled_trees(exact.lengths, exact.scores.numpy(), np.random.default_rng(0))
    found = bracketed.log_likelihood(random_batch([200], 3, 4, dtype=torch.float32), trees).item()
    assert found == pytest.approx(bracketed.log_likelihood(exact, trees).item(), rel=1e-5) and found < -200
