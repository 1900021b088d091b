"""The inside pass as a differentiable function, on the path that suits a backend."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Ints
from induce.cluster.pcfg import fused


@dataclass(frozen=True, eq=False)
class Batch:
    """Sentences of two words or more, and a grammar's probabilities for them.

    The grammar has N nonterminals and T preterminals. Its symbols are numbered in that order.
    """

    lengths: Ints  # [sentences], on the host
    emissions: Tensor  # [tokens, T]: P(word | preterminal)
    rules: Tensor  # [N + T, 2 * N]: P(left child | nonterminal), and then P(right child | nonterminal)
    root: Tensor  # [N]: P(nonterminal | root)
    scores: Tensor  # [spans], in the order of `all_spans`: added to the log weight of each tree that has the span


def log_likelihood(batch: Batch, kernel: str) -> Tensor:
    """Return the log of the total weight of each sentence's trees, summed over the sentences, as a scalar.

    Its gradient in `scores` is the marginal of each span. The scores of single words are ignored.
    `kernel` is a backend's `kernel_name`.
    """
    size = len(batch.root)
    leaves = batch.emissions @ batch.rules[size:]  # [tokens, 2 * N]
    total: Tensor = _Fused.apply(batch.lengths, leaves, batch.rules[:size], batch.root, batch.scores)  # type: ignore[no-untyped-call]
    return total


class _Fused(torch.autograd.Function):
    """The kernel of fused.py, which finds the gradients together with the likelihood."""

    @staticmethod
    def forward(context: Any, lengths: Ints, *tables: Tensor) -> Tensor:
        leaves, rules, root, scores = (table.detach().contiguous().numpy() for table in tables)
        likelihoods, *gradients = fused.inside_outside(
            lengths, leaves, rules, root, scores, np.zeros((0, len(root)), root.dtype)
        )
        context.gradients = gradients
        return torch.tensor(likelihoods.sum(), dtype=tables[0].dtype)

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        return None, *(torch.from_numpy(gradient) * outer[0] for gradient in context.gradients)
