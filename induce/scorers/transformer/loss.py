"""The Transformer's losses: label-smoothed cross-entropy, and that of its alignment head."""

from typing import Any

import torch
from torch import Tensor

from induce.scorers.transformer.batch import PADDING


class CrossEntropy(torch.autograd.Function):
    """The summed cross-entropy of some subwords, with the gradient of its label-smoothed form. Padding is left out.

    The gradient is written out, since autograd's own passes over the logits take a third of a CPU's update.
    """

    @staticmethod
    def forward(context: Any, logits: Tensor, target: Tensor, smoothing: float) -> Tensor:
        """Take logits as [positions, outputs], and the right output of each position."""
        gradient, is_subword = logits.softmax(dim=1, dtype=logits.dtype), target != PADDING
        rows = torch.arange(len(target), device=target.device)
        right = gradient[rows, target].float()
        gradient -= smoothing / logits.shape[1]
        gradient[rows, target] = (right - smoothing / logits.shape[1] - (1 - smoothing)).to(logits.dtype)
        context.save_for_backward(gradient, is_subword)
        return -((right + 1e-30).log() * is_subword).sum()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor, None, None]:
        gradient, is_subword = context.saved_tensors
        return gradient.mul_((outer[0] * is_subword).to(gradient.dtype)[:, None]), None, None


def alignment_loss(scores: Tensor, start: Tensor, end: Tensor) -> Tensor:
    """Return the summed cross-entropy of attending to the source positions [start, end) of each aligned subword.

    `scores` is [rows, target positions, source positions]. An unaligned subword has an empty range.
    """
    positions = torch.arange(scores.shape[2], device=scores.device)
    is_aligned = (start[..., None] <= positions) & (positions < end[..., None])
    return -(((scores.float().softmax(dim=2) * is_aligned).sum(dim=2) + 1e-6).log() * (end > start)).sum()
