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
from torch import Tensor
from torch.nn.functional import layer_norm

from induce.arrays import Floats

_FLOOR = 1e-7  # mixed into each distribution, so that no sentence becomes impossible in float32


@dataclass(frozen=True, eq=False)
class Tables:
    """The probabilities of a grammar with N nonterminals and T preterminals, which are numbered in that order."""

    root: Tensor  # [N + T]
    rules: Tensor  # [N + T, 2 * N]: P(left child | nonterminal), and then P(right child | nonterminal)
    emissions: Tensor  # [terminals, T]: P(terminal | preterminal), divided by the terminal's relative frequency


class Network:
    """The embeddings that give a grammar's probabilities. It has twice as many preterminals as nonterminals."""

    def __init__(
        self, nonterminals: int, features: Floats, frequencies: Floats, seed: tuple[int, ...], device: torch.device
    ) -> None:
        """Start from random embeddings. `features` has each terminal's word classes, as [terminals, classes]."""
        random, symbols, width = np.random.default_rng(seed), 3 * nonterminals, min(max(64, nonterminals), 512)
        self._nonterminals, self._temperature = nonterminals, 2 * math.sqrt(width)

        def tensor(array: Floats) -> Tensor:
            return torch.as_tensor(array, dtype=torch.float32, device=device)

        def normal(rows: int, deviation: float = 1.0) -> Tensor:
            return tensor(deviation * random.standard_normal((rows, width), np.float32)).requires_grad_()

        self.embeddings = {name: normal(symbols) for name in ("parent", "left", "right")} | {"root": normal(1)}
        self.embeddings |= {"classes": normal(features.shape[1], 0.5), "words": normal(len(features), 0.0)}
        self._features, self.log_frequencies = tensor(features), tensor(np.log(frequencies / frequencies.sum()))

    def tables(self) -> Tables:
        """Return the grammar's probabilities, as differentiable functions of the embeddings."""
        own = self.embeddings
        parent, left, right = (layer_norm(own[name], own[name].shape[1:]) for name in ("parent", "left", "right"))
        nonterminals, preterminals = (parent / self._temperature).tensor_split([self._nonterminals])
        root = (left @ own["root"][0] / self._temperature).softmax(dim=0)
        rules = torch.cat([nonterminals @ left.T, nonterminals @ right.T]).softmax(dim=1).T
        words = own["words"] + self._features @ own["classes"]  # [terminals, width]
        logs = (preterminals @ words.T + self.log_frequencies).log_softmax(dim=1)
        emissions = (logs - self.log_frequencies).exp().T
        return Tables(_floored(root, len(root)), _floored(rules, len(root)), _floored(emissions, 1))


def _floored(probabilities: Tensor, outcomes: int) -> Tensor:
    return probabilities * (1 - _FLOOR * outcomes) + _FLOOR
