"""The part of gpu.py that checks and times the PCFG's inside pass and its gradient."""

from collections.abc import Callable
from functools import partial

import numpy as np
import torch
from gpu_report import Report, relative_error, seconds_of
from random_pcfg import converted, random_batch, with_gradients
from torch import Tensor

from induce.cluster.pcfg import bracketed, brackets
from induce.cluster.pcfg.batch import Batch

TOLERANCE = 1e-5  # of a log-likelihood, relative to the reference's
GRADIENT_TOLERANCE = 1e-4  # relative to the largest entry of the reference's


def over_given_trees(batch: Batch) -> tuple[Tensor, ...]:
    """Return the log-likelihood of one tree for each sentence, and its gradient, as the last grammar is trained."""
    trees = brackets.best_trees(batch.lengths, np.random.default_rng(0).random(len(batch.scores)))
    batch = converted(batch, lambda table: table.detach().requires_grad_())
    total = bracketed.log_likelihood(batch, trees)
    return total.detach(), *torch.autograd.grad(total, [batch.emissions, batch.rules, batch.root])


def cost(work: Callable[[], object], device: torch.device, iterations: int) -> str:
    """Return the median time of some work, and on a GPU the most memory that it adds."""
    if on_gpu := device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
        held = torch.cuda.memory_allocated(device)
    try:
        seconds = seconds_of(work, device, iterations)
    except torch.OutOfMemoryError:
        return "out of memory"
    memory = f", {(torch.cuda.max_memory_allocated(device) - held) / 2**30:.2f} GB" if on_gpu else ""
    return f"{1000 * seconds:.1f} ms{memory}"


def measure_pcfg(report: Report, device: torch.device, sizes: list[int], iterations: int) -> None:
    """Hold the smallest grammar to float64 on the CPU, and time each on 128 sentences of 2 to 30 words."""
    tuned, plain = (partial(with_gradients, kernel=kernel) for kernel in ("triton", "reference"))
    exact = random_batch([30, 2, 11, 18], min(sizes), 2 * min(sizes))
    rounded = converted(exact, lambda table: table.to(device, torch.float32))
    report.table("PCFG, difference from float64", "Log-likelihood", "Gradients")
    for name, path, reference in (("All trees", tuned, plain), ("Given trees", over_given_trees, over_given_trees)):
        likelihood, *gradients = map(relative_error, path(rounded), reference(exact))
        errors = (likelihood, TOLERANCE), (float(np.max(gradients)), GRADIENT_TOLERANCE)
        report.row(name, *(report.checked("PCFG", *each) for each in errors))

    lengths = np.random.default_rng(0).integers(2, 31, 128)
    report.table("PCFG, inside and gradient", "All trees", "All trees, plain", "Given trees")
    for size in sizes:
        batch = converted(random_batch(lengths, size, 2 * size, torch.float32), lambda table: table.to(device))
        costs = (cost(partial(path, batch), device, iterations) for path in (tuned, plain, over_given_trees))
        report.row(f"{size:,} nonterminals", *costs)
