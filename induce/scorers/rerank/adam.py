"""Adam (Kingma and Ba, 2015) on given gradients. `torch.optim.Adam` takes seconds to import torch's compiler."""

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """The fused step of `torch.optim.Adam`, with its defaults."""

    def __init__(self, tables: list[Tensor]) -> None:
        self._tables = tables
        self._means, self._squares = ([torch.zeros_like(table) for table in tables] for _ in range(2))
        self._steps = [torch.zeros((), dtype=torch.float32, device=table.device) for table in tables]

    def step(self, gradients: list[Tensor], rate: float) -> None:
        """Move the tables, in place."""
        adam(
            self._tables,
            gradients,
            self._means,
            self._squares,
            [],
            self._steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=0,
            eps=1e-8,
            maximize=False,
        )
