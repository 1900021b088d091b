"""The inside algorithm of a SimplePCFG (Liu and others, 2023) over a semiring, in plain torch.

A parent picks its left and its right child independently, so each sum over children is a matrix product:

    left(A, i, j)   = sum over B of P(left child B | A) * inside(B, i, j), and right(A, i, j) likewise
    inside(A, i, j) = exp(score(i, j)) * sum over k of left(A, i, k) * right(A, k, j)
    P(sentence)     = sum over A of P(A | root) * inside(A, 0, length)

The outside pass is the gradient of this one (Eisner, 2016). With true sums, the gradient in a labelled span's score is
its marginal. If each sum passes its gradient to one term alone, it is 1 for the spans of one tree and 0 for the others.
"""

from abc import ABC, abstractmethod

import numpy as np
import torch
from torch import Tensor

from induce.arrays import Ints
from induce.cluster.pcfg.batch import LEAST_EMISSION, Batch, Posteriors, padded_spans, padded_tokens, word_spans

_MOST_TERMS = 2**20  # that a matrix product holds at once, if it has to list them


class Semiring(ABC):
    """A way to add log weights. They are always multiplied by `+`."""

    @abstractmethod
    def sum(self, terms: Tensor, dim: int) -> Tensor:
        """Add log weights along one dimension."""

    def matmul(self, logs: Tensor, probabilities: Tensor) -> Tensor:
        """Multiply log weights, [..., symbols], by a matrix of probabilities, [symbols, columns]."""
        matrix = probabilities.log().T.contiguous()
        blocks = torch.split(logs.flatten(0, -2), max(_MOST_TERMS // matrix.numel(), 1))
        return torch.cat([self.sum(block[:, None] + matrix, 2) for block in blocks]).view(*logs.shape[:-1], -1)


class LogSemiring(Semiring):
    """The semiring that sums over all trees."""

    def sum(self, terms: Tensor, dim: int) -> Tensor:
        return terms.logsumexp(dim)

    def matmul(self, logs: Tensor, probabilities: Tensor) -> Tensor:
        peak = logs.detach().amax(-1, keepdim=True)
        return ((logs - peak).exp() @ probabilities).log() + peak


class MaxSemiring(Semiring):
    """The semiring that keeps the best tree."""

    def sum(self, terms: Tensor, dim: int) -> Tensor:
        return terms.max(dim).values  # `amax` would share the gradient among ties


class SampledSemiring(Semiring):
    """The semiring that sums over all trees, and passes each gradient to a term drawn in proportion to its weight."""

    def __init__(self, generator: torch.Generator) -> None:
        self.generator = generator

    def sum(self, terms: Tensor, dim: int) -> Tensor:
        uniform = torch.rand(terms.shape, generator=self.generator, dtype=terms.dtype, device=terms.device)
        gumbel = -uniform.clamp_min_(1e-30).log_().neg_().log_()  # a draw of 0 would make it infinite
        drawn = (terms + gumbel).max(dim).values
        return terms.detach().logsumexp(dim) + (drawn - drawn.detach())


def inside(batch: Batch, semiring: Semiring, log_emissions: Tensor, scores: Tensor) -> Tensor:
    """Return the semiring's sum over each sentence's trees. `scores` is [spans, 1], or [spans, N] to score labels.

    Shorter sentences are padded with the last token and the last span. No sentence's result depends on those cells.
    """
    size, device = len(batch.root), batch.root.device
    tokens, spans = (torch.from_numpy(index(batch.lengths)).to(device) for index in (padded_tokens, padded_spans))
    scores_of_width = scores[spans].unbind(2)  # each [sentences, starts, 1 or N]

    # The two children of each split of each span of the next width, as [sentences, starts, splits, N].
    left, right = semiring.matmul(log_emissions, batch.rules[size:])[tokens][:, :, None].chunk(2, -1)
    lefts, rights = left[:, :-1], right[:, 1:]
    prefixes = []
    for span_scores in scores_of_width[1:]:
        cells = semiring.sum(lefts + rights, 2) + span_scores[:, : lefts.shape[1]]  # [sentences, starts, N]
        prefixes.append(cells[:, 0])
        left, right = semiring.matmul(cells, batch.rules[:size])[:, :, None].chunk(2, -1)
        lefts = torch.cat([lefts[:, :-1], left[:, :-1]], 2)
        rights = torch.cat([right[:, 1:], rights[:, 1:]], 2)
    whole = torch.stack(prefixes, 1)[np.arange(len(batch.lengths)), batch.lengths.astype(np.int64) - 2]
    return semiring.sum(whole + batch.root.log(), 1)


def log_likelihoods(batch: Batch) -> Tensor:
    """Return the log of the total weight of each sentence's trees."""
    return inside(batch, LogSemiring(), batch.emissions.clamp_min(LEAST_EMISSION).log(), batch.scores[:, None])


def posteriors(batch: Batch, semiring: Semiring | None = None) -> Posteriors[Tensor]:
    """Return the log-likelihoods and the marginals of a batch, or what another semiring gives in their place."""
    log_emissions = batch.emissions.detach().clamp_min(LEAST_EMISSION).log().requires_grad_()
    scores = batch.scores.detach()[:, None].repeat(1, len(batch.root)).requires_grad_()
    with torch.enable_grad():
        totals = inside(batch, semiring or LogSemiring(), log_emissions, scores)
        tags, labelled = torch.autograd.grad(totals.sum(), [log_emissions, scores])
    marginals = labelled.sum(1)
    marginals[word_spans(batch.lengths)] = 1
    return Posteriors(totals.detach(), marginals, labelled, tags)


def best_trees(batch: Batch) -> Ints:
    """Return the symbol of each span in its sentence's most probable labelled tree, or -1 if it is not in the tree."""
    return _symbols(batch, MaxSemiring())


def sampled_trees(batch: Batch, seed: int) -> Ints:
    """Draw a labelled tree from each sentence's posterior. Return each span's symbol in it, or -1."""
    return _symbols(batch, SampledSemiring(torch.Generator(batch.root.device).manual_seed(seed)))


def _symbols(batch: Batch, semiring: Semiring) -> Ints:
    """Return the symbol of each span, or -1, in the one tree for each sentence that a semiring picks."""
    tree = posteriors(batch, semiring)
    symbols = torch.where(tree.marginals > 0, tree.labelled.argmax(1), -1).cpu().numpy()
    symbols[word_spans(batch.lengths)] = len(batch.root) + tree.tags.argmax(1).cpu().numpy()
    return symbols
