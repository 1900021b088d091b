"""A network with its optimiser, which learns from one batch at a time. It needs only torch and NumPy."""

from collections.abc import Callable

import torch
from torch import Tensor

from induce.cluster.gpus import on_device
from induce.run.config.transformer import TransformerConfig
from induce.scorers.transformer.batch import COPY, UNKNOWN, Batch
from induce.scorers.transformer.loss import CrossEntropy, alignment_loss
from induce.scorers.transformer.network import Network
from induce.scorers.transformer.optimiser import Optimiser
from induce.scorers.transformer.replay import Replayed


def precision_of(settings: TransformerConfig, device: torch.device) -> torch.dtype:
    """Return the precision of training. `auto` is bfloat16 only with instructions for it, as it is slower without."""
    if settings.precision != "auto":
        is_half = settings.precision == "bf16"
    elif device.type == "cuda":
        is_half = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_half = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if is_half else torch.float32


class Learner:
    """Trains a network in place, on batches of about `batch_size` target positions. No update waits for the device."""

    def __init__(self, network: Network, settings: TransformerConfig, batch_size: int) -> None:
        self.network, self._settings, self._batch_size = network, settings, batch_size
        self._dtype = precision_of(settings, network.device)
        self._optimiser = Optimiser(network, self._dtype)
        on_gpu = network.device.type == "cuda"
        self._step: Callable[..., Tensor] = Replayed(self._plain_step, network.device) if on_gpu else self._plain_step

    def state(self) -> list[Tensor]:
        """Return the live tensors that the next update depends on."""
        return [*self.network.parameters(), *self._optimiser.state()]

    def autocast(self) -> torch.autocast:
        """Return a context in which the network runs in the precision of training."""
        return torch.autocast(self.network.device.type, torch.bfloat16, enabled=self._dtype == torch.bfloat16)

    def prepare(self, batches: list[Batch], seed: int) -> None:
        """Seed the dropout of the batches that come next."""
        torch.manual_seed(seed)
        largest = max(max(batch.source.size, batch.target.size) for batch in batches) * self._settings.width
        self.network.dropout.redraw(self._settings.dropout, largest, self.network.device, self._dtype)

    def update(self, batch: Batch, share: float) -> Tensor:
        """Take one step at a share of the highest learning rate, and return the batch's summed cross-entropy."""
        device = self.network.device
        rate = torch.full((), share * self._settings.learning_rate, device=device)
        return self._step(*(on_device(part, device) for part in batch), rate)

    def _plain_step(self, source: Tensor, target: Tensor, aligned: Tensor, rate: Tensor) -> Tensor:
        is_dropped = (torch.rand(target.shape, device=target.device) < self._settings.word_dropout) & (target > COPY)
        with self.autocast():
            decoded = self.network(source, target.masked_fill(is_dropped, UNKNOWN))
            logits = self.network.logits(decoded.states.flatten(0, 1))
        outputs, smoothing = self.network.predictable(target).flatten(), self._settings.label_smoothing
        cross_entropy: Tensor = CrossEntropy.apply(logits, outputs, smoothing)  # type: ignore[no-untyped-call]
        self._optimiser.minimise((cross_entropy + alignment_loss(decoded.alignment, *aligned)) / self._batch_size, rate)
        return cross_entropy.detach()
