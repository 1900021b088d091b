"""Adam (Kingma and Ba, 2015), through torch's functional interface.

`torch.optim.Adam` imports torch's compiler, which adds 2.2 CPU s to every training run (torch 2.13).
"""

from functools import partial

import torch
from torch import Tensor
from torch.optim.adam import adam

_step = partial(adam, fused=True, amsgrad=False, beta1=0.9, beta2=0.999, weight_decay=0, eps=1e-8, maximize=False)


class Adam:
    """An optimiser that takes the fused step of `torch.optim.Adam`, with that class's defaults."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self._parameters = parameters
        self._means, self._squares = ([torch.zeros_like(each) for each in parameters] for _ in range(2))
        self._steps = [torch.zeros((), dtype=torch.float32, device=each.device) for each in parameters]

    def state(self) -> list[Tensor]:
        """Return the live tensors that the next step depends on."""
        return [*self._means, *self._squares, *self._steps]

    def step(self, gradients: list[Tensor], rate: float | Tensor) -> None:
        """Update the parameters in place, given their gradients and the learning rate."""
        _step([each.data for each in self._parameters], gradients, self._means, self._squares, [], self._steps, lr=rate)

    def minimise(self, loss: Tensor, rate: float) -> None:
        """Take one step down the gradient of a loss."""
        self.step([gradient.contiguous() for gradient in torch.autograd.grad(loss, self._parameters)], rate)
