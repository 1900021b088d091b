"""The Transformer's optimiser: Muon (Jordan and others, 2024) for the layers' matrices, and Adam for the rest.

Muon steps along the momentum with its singular values set to about 1. `torch.optim.Muon` needs torch 2.9, and takes
one matrix at a time; this takes all those of one shape together.
"""

import math
from itertools import chain, groupby, islice

import torch
from torch import Tensor, nn

from induce.scorers.rerank.adam import Adam

_MOMENTUM = 0.95
_NEWTON_SCHULZ, _NEWTON_SCHULZ_STEPS = (3.4445, -4.775, 2.0315), 5  # the coefficients of x, x^3 and x^5
_ADAM_STEP = 0.2  # the usual size of Adam's step in one weight, which Muon's is scaled to (Liu and others, 2025)
_LONGEST_GRADIENT = 1.0


class Optimiser:
    """Updates a network's parameters in place. The precision `dtype` is for Muon alone."""

    def __init__(self, network: nn.Module, dtype: torch.dtype) -> None:
        matrices = [layer.weight for layer in network.modules() if isinstance(layer, nn.Linear)]
        self._groups = [list(own) for _, own in groupby(sorted(matrices, key=Tensor.size), Tensor.size)]
        self._momenta = [own[0].new_zeros(len(own), *own[0].shape) for own in self._groups]
        self._others: list[Tensor] = [each for each in network.parameters() if not any(each is own for own in matrices)]
        self._adam, self._dtype = Adam(self._others), dtype

    def state(self) -> list[Tensor]:
        """Return the live tensors that the next step depends on."""
        return [*self._momenta, *self._adam.state()]

    def minimise(self, loss: Tensor, rate: Tensor) -> None:
        """Take one step down the gradient of a loss."""
        parameters = [*self._others, *chain.from_iterable(self._groups)]
        gradients = torch.autograd.grad(loss, parameters)
        torch._foreach_mul_(gradients, (_LONGEST_GRADIENT / nn.utils.get_total_norm(gradients)).clamp(max=1))
        remaining = iter(gradients)
        self._adam.step([each.contiguous() for each in islice(remaining, len(self._others))], rate)
        with torch.no_grad():
            for matrices, momentum in zip(self._groups, self._momenta, strict=True):
                gradient = torch.stack(list(islice(remaining, len(matrices))))
                momentum.lerp_(gradient, 1 - _MOMENTUM)
                steps = _orthogonalised(gradient.lerp_(momentum, _MOMENTUM).to(self._dtype))
                size = rate * (_ADAM_STEP * math.sqrt(max(matrices[0].shape)))
                torch._foreach_sub_(matrices, list(steps.float().contiguous() * size))


def _orthogonalised(matrices: Tensor) -> Tensor:
    """Return a batch of matrices with their singular values near 1, by Newton-Schulz iteration."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT.contiguous()).mT
    a, b, c = _NEWTON_SCHULZ
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(_NEWTON_SCHULZ_STEPS):
        square = x @ x.mT
        x = (torch.add(b * square, square @ square, alpha=c) @ x).add_(x, alpha=a)
    return x
