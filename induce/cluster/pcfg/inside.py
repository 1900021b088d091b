"""The inside pass as a differentiable function, and its marginals, on the path that suits a backend."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from induce.cluster.pcfg import batched, chart, fused
from induce.cluster.pcfg.batch import LEAST_EMISSION, Batch, Gradients, Posteriors

__all__ = ["Batch", "flushed_denormals", "log_likelihood", "posteriors"]


def log_likelihood(batch: Batch, kernel: str) -> Tensor:
    """Return the log of the total weight of each sentence's trees, summed over the sentences, as a scalar.

    Its gradient in `scores` is the marginal of each span of two words or more. The scores of single words are ignored.
    `kernel` is a backend's `kernel_name`.
    """
    if kernel == "reference":
        return chart.log_likelihoods(batch).sum()
    emissions = batch.emissions.clamp_min(LEAST_EMISSION)
    total: Tensor = _InsideOutside.apply(kernel, batch.lengths, emissions, batch.rules, batch.root, batch.scores)  # type: ignore[no-untyped-call]
    return total


def posteriors(batch: Batch, kernel: str) -> Posteriors[Tensor]:
    """Return each sentence's log-likelihood, and the marginals of spans, labelled spans and tags, with no gradients."""
    if kernel == "reference":
        return chart.posteriors(batch)
    with torch.no_grad(), flushed_denormals():
        if kernel == "fused":
            return Posteriors(*map(torch.from_numpy, fused.posteriors(batch.lengths, *_arrays(batch))))
        return batched.posteriors(replace(batch, emissions=batch.emissions.clamp_min(LEAST_EMISSION)))


@contextmanager
def flushed_denormals() -> Iterator[None]:
    """Make this thread treat denormal numbers as 0 within a block, since a CPU is many times slower on them."""
    were_flushed = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(were_flushed)


def _arrays(batch: Batch) -> list[Any]:
    """Return a batch's tables as the arrays that fused.py takes."""
    return [table.detach().numpy() for table in (batch.emissions, batch.rules, batch.root, batch.scores)]


class _InsideOutside(torch.autograd.Function):
    """A tuned path. It finds the gradients together with the likelihood, so its chart is freed at once."""

    @staticmethod
    def forward(context: Any, kernel: str, *fields: Any) -> Tensor:
        batch = Batch(*fields)
        with flushed_denormals():
            if kernel == "fused":
                arrays = fused.gradients(batch.lengths, *_arrays(batch))
                found = Gradients(*map(torch.from_numpy, vars(arrays).values()))
            else:
                found = batched.gradients(batch)
        context.save_for_backward(found.emissions, found.rules, found.root, found.scores)
        return found.log_likelihoods.sum()

    @staticmethod
    def backward(context: Any, *outer: Tensor) -> tuple[Tensor | None, ...]:
        with flushed_denormals():
            return None, None, *(gradient * outer[0] for gradient in context.saved_tensors)
