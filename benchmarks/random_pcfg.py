"""Batches of a random PCFG, for timing and testing its inside pass. They need NumPy and torch alone."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from induce.cluster.pcfg import inside
from induce.cluster.pcfg.batch import Batch

TABLES = ["emissions", "rules", "root", "scores"]


def random_batch(
    lengths: Sequence[int], nonterminals: int, preterminals: int, dtype: torch.dtype = torch.float64
) -> Batch:
    """Return a batch of a random grammar, whose spans have random scores."""
    generator, words = np.random.default_rng(0), np.array(lengths)
    emissions = generator.random((words.sum(), preterminals))
    rules = generator.dirichlet(np.ones(nonterminals + preterminals), 2 * nonterminals).T.clip(min=1e-7)
    root = generator.dirichlet(np.ones(nonterminals)).clip(min=1e-7)
    scores = generator.normal(size=(words * (words + 1) // 2).sum())
    return Batch(words, *(torch.tensor(table, dtype=dtype) for table in (emissions, rules, root, scores)))


def converted(batch: Batch, convert: Callable[[Tensor], Tensor]) -> Batch:
    """Return a batch with a function applied to each of its tables."""
    return replace(batch, **{name: convert(getattr(batch, name)) for name in TABLES})


def with_gradients(batch: Batch, kernel: str) -> tuple[Tensor, ...]:
    """Return minus the mean log-likelihood of a batch's sentences, and its gradient in each table."""
    batch = converted(batch, lambda table: table.detach().requires_grad_())
    loss = -inside.log_likelihood(batch, kernel) / len(batch.lengths)
    return loss.detach(), *torch.autograd.grad(loss, [getattr(batch, name) for name in TABLES])
