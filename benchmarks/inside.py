"""The CPU time of a PCFG's inside pass and gradient on each path, and of a whole training step, on one thread.

    pip install --no-deps --target PEER torch-struct==0.5
    python benchmarks/inside.py TREEBANK [--peer PEER]

Batches are drawn from the treebank's sentences of 2 to 30 words. A mixed batch has lengths as they come. A sorted one
has sentences of nearly one length, which spares the plain path its padding.

torch-struct has full rules, so it is given the same grammar with each pair of children multiplied out. It has the same
numbers of symbols, and must find the same likelihood. It takes one sentence at a time, since a batch would need
tens of GB, and so it has no padding either.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from random_pcfg import random_batch, with_gradients

from induce.cluster.backend import HOST, Backend
from induce.cluster.pcfg import inside
from induce.cluster.pcfg.learner import Learner
from induce.cluster.pcfg.lexicon import normalised
from induce.corpus.text.text import Text
from induce.corpus.treebank import read_treebank

PATHS = {"fused": "fused", "reference": "plain", "triton": "the GPU's, on the CPU"}
SENTENCES, LONGEST, BATCHES, ROUNDS = 32, 30, 8, 5


def draw_batches(text: Text) -> dict[str, list[Text]]:
    """Return the same random sentences in mixed batches and in sorted ones."""
    fitting = np.flatnonzero((text.lengths >= 2) & (text.lengths <= LONGEST))
    drawn = np.random.default_rng(0).choice(fitting, BATCHES * SENTENCES, replace=False)
    orders = {"mixed": drawn, "sorted": drawn[text.lengths[drawn].argsort(kind="stable")]}
    return {
        name: [text.slices(text.offsets[rows], text.lengths[rows]) for rows in order.reshape(BATCHES, -1)]
        for name, order in orders.items()
    }


def seconds_a_batch(steps: dict[str, Callable[[Any], object]], batches: Sequence[object]) -> dict[str, float]:
    """Return each step's median CPU time. The steps take turns, after a round that is not counted."""
    seconds: dict[str, list[float]] = {kernel: [] for kernel in steps}
    for _ in range(1 + ROUNDS):
        for kernel, step in steps.items():
            began = time.process_time()
            for batch in batches:
                step(batch)
            seconds[kernel].append((time.process_time() - began) / len(batches))
    return {kernel: float(np.median(each[1:])) for kernel, each in seconds.items()}


def print_row(name: str, seconds: dict[str, float]) -> None:
    """Print each path's time, and the ratio of the plain one's to the fused one's."""
    cells = " | ".join(f"{1000 * seconds[kernel]:.1f}" for kernel in PATHS)
    print(f"| {name} | {cells} | {seconds['reference'] / seconds['fused']:.1f} |", flush=True)


def training_step(learner: Learner, sentences: Text) -> None:
    """Take a step with no span evidence."""
    learner.step(0, sentences)


def torch_struct_pass(batch: inside.Batch) -> float:
    """Run torch-struct's inside pass and its gradient, and return the log-likelihood of the batch."""
    from torch_struct import CKY

    left, right = batch.rules.T.log().chunk(2)
    rules = (left[None, :, :, None] + right[None, :, None, :]).requires_grad_()  # [1, N, N + T, N + T]
    total = 0.0
    for emissions in batch.emissions.split(batch.lengths.tolist()):
        log_likelihood, _ = CKY().logpartition((emissions.log()[None], rules, batch.root.log()[None]))
        log_likelihood.sum().backward()
        total += log_likelihood.item()
    return total


def compare_with_peer(batch: inside.Batch) -> None:
    """Print torch-struct's time for one batch, beside the fused path's."""
    batch = replace(batch, scores=torch.zeros_like(batch.scores))
    began = time.process_time()
    found = torch_struct_pass(batch)
    peer = time.process_time() - began
    if not np.isclose(found, expected := inside.log_likelihood(batch, "fused").item(), rtol=1e-4):
        sys.exit(f"torch-struct finds a log-likelihood of {found}, and the fused path {expected}")
    own = seconds_a_batch({"fused": partial(with_gradients, kernel="fused")}, [batch])["fused"]
    print(f"\nThe first mixed batch: torch-struct {peer:.1f} s, fused {1000 * own:.1f} ms, ratio {peer / own:,.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("treebank", type=Path)
    parser.add_argument("--peer", help="a folder that holds the package torch_struct")
    parser.add_argument("--nonterminals", type=int, default=64, help="there are twice as many preterminals")
    args = parser.parse_args()
    torch.set_num_threads(1)

    text, size = normalised(read_treebank(args.treebank).text), args.nonterminals
    drawn = draw_batches(text)
    learners = {kernel: Learner(text, size, 2, (1,), Backend(HOST, kernel), 1000) for kernel in PATHS}
    mean = np.mean([each.lengths for each in drawn["mixed"]])
    print(f"{size} nonterminals, {2 * size} preterminals, {len(learners['fused'].lexicon.names):,} terminals")
    print(f"Batches of {SENTENCES} sentences, of {mean:.1f} words on average\n")
    print(f"| CPU ms a batch | {' | '.join(PATHS.values())} | plain over fused |\n|---|---|---|---|---|")
    for name, texts in drawn.items():
        batches = [random_batch(each.lengths, size, 2 * size, torch.float32) for each in texts]
        passes = {kernel: partial(with_gradients, kernel=kernel) for kernel in PATHS}
        print_row(f"Inside and gradient, {name}", seconds_a_batch(passes, batches))
        steps = {kernel: partial(training_step, learner) for kernel, learner in learners.items()}
        print_row(f"Training step, {name}", seconds_a_batch(steps, texts))
    if args.peer:
        sys.path.append(args.peer)
        compare_with_peer(random_batch(drawn["mixed"][0].lengths, size, 2 * size, torch.float32))


if __name__ == "__main__":
    main()
