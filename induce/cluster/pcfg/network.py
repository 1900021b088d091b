"""A neural parameterisation of the SimplePCFG (Liu and others, 2023), whose parents choose each child independently.

    P(A -> B C) = P(left = B | A) * P(right = C | A)
    P(left = B | A)  is proportional to  exp(parent[A] . left[B] / temperature),  and likewise on the right
    P(word = w | T)  is proportional to  frequency[w] * exp(parent[T] . word[w] / temperature)

Embeddings of symbols are layer-normalised. That of a terminal is the sum of its own and those of its word classes.
"""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from induce.arrays import Floats

_FLOOR = 1e-7  # mixed into each distribution, so that no sentence becomes impossible in float32


@dataclass(frozen=True, eq=False)
class Tables:
    """The probabilities of a grammar with N nonterminals and T preterminals, which are numbered in that order."""

    root: Tensor  # [N + T]
    rules: Tensor  # [N + T, 2 * N]: P(left child | nonterminal), and then P(right child | nonterminal)
    emissions: Tensor  # [terminals, T]: P(terminal | preterminal), divided by the terminal's relative frequency


class Network(nn.Module):
    """The embeddings that give a grammar's probabilities. It has twice as many preterminals as nonterminals."""

    features: Tensor
    log_frequencies: Tensor

    def __init__(self, nonterminals: int, features: Floats, frequencies: Floats, random: np.random.Generator) -> None:
        """Start from random embeddings. `features` has each terminal's word classes, as [terminals, classes]."""
        super().__init__()
        self.nonterminals, symbols, width = nonterminals, 3 * nonterminals, min(max(64, nonterminals), 512)
        self._temperature = 2 * math.sqrt(width)

        def normal(rows: int, deviation: float = 1.0) -> nn.Parameter:
            return nn.Parameter(torch.from_numpy(deviation * random.standard_normal((rows, width), np.float32)))

        self.parent, self.left, self.right, self.start = normal(symbols), normal(symbols), normal(symbols), normal(1)
        self.classes, self.words = normal(features.shape[1], 0.5), normal(len(features), 0.0)
        self.register_buffer("features", torch.from_numpy(features).float())
        self.register_buffer("log_frequencies", torch.from_numpy(np.log(frequencies / frequencies.sum())).float())

    def forward(self) -> Tables:
        parent, left, right = (layer_norm(each, each.shape[1:]) for each in (self.parent, self.left, self.right))
        nonterminals, preterminals = (parent / self._temperature).tensor_split([self.nonterminals])
        root = (left @ self.start[0] / self._temperature).softmax(dim=0)
        rules = torch.cat([nonterminals @ left.T, nonterminals @ right.T]).softmax(dim=1).T
        words = self.words + self.features @ self.classes  # [terminals, width]
        logs = (preterminals @ words.T + self.log_frequencies).log_softmax(dim=1)
        emissions = (logs - self.log_frequencies).exp().T
        return Tables(_floored(root, len(root)), _floored(rules, len(root)), _floored(emissions, 1))


def _floored(probabilities: Tensor, outcomes: int) -> Tensor:
    return probabilities * (1 - _FLOOR * outcomes) + _FLOOR
