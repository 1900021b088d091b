"""The part of gpu.py that checks and times the Transformer and the joint model."""

from copy import deepcopy
from functools import partial

import numpy as np
import torch
from gpu_report import Report, relative_error, seconds_of
from random_pairs import new_learner, random_pairs

from induce.cluster.backend import HOST
from induce.corpus.parallel import ParallelCorpus
from induce.run.config.transformer import TransformerConfig
from induce.scorers.rerank import joint_network
from induce.scorers.rerank.interface import TrainingPairs
from induce.scorers.rerank.pairs import SentencePairs

TOLERANCE = 1e-4  # relative. TF32 alone would exceed it
HALF_TOLERANCE = 1e-2  # for bfloat16
_CHECKED_UPDATES, _TIMED_TOGETHER = 5, 10
_BATCH_SIZES = 1024, 16_384
_JOINT_PAIRS = 2000


def losses(settings: TransformerConfig, vocabulary: int, device: torch.device) -> torch.Tensor:
    """Return the loss of each of a new Transformer's first updates. On a GPU, all but the first are replayed."""
    batches = [random_pairs(200, vocabulary, seed) for seed in range(_CHECKED_UPDATES)]
    learner = new_learner(settings, batches[0], vocabulary, device)
    return torch.stack([learner.update(batch, (number + 1) / 50) for number, batch in enumerate(batches)])


def update_seconds(width: int, size: int, vocabulary: int, device: torch.device, times: int) -> float:
    """Return the time of one update with the default settings, among several that follow each other."""
    batch, together = random_pairs(size, vocabulary), _TIMED_TOGETHER if device.type == "cuda" else 1
    learner = new_learner(TransformerConfig(width=width), batch, vocabulary, device)
    return seconds_of(lambda: [learner.update(batch, 0.1) for _ in range(together)], device, times) / together


def measure_transformer(
    report: Report, corpus: ParallelCorpus, device: torch.device, widths: list[int], iterations: int
) -> None:
    """Hold the narrowest Transformer's first updates to the CPU's, and time each on a vocabulary like the corpus's."""
    vocabulary = len(corpus.target.vocabulary) + 10
    plain = partial(TransformerConfig, width=min(widths), dropout=0, word_dropout=0)
    expected = losses(plain(precision="fp32"), vocabulary, HOST)
    report.table("Transformer's losses", "Difference from the CPU's in float32")
    for precision, tolerance in (("fp32", TOLERANCE), ("bf16", HALF_TOLERANCE)):
        error = relative_error(losses(plain(precision=precision), vocabulary, device), expected)
        report.row(precision, report.checked("Transformer", error, tolerance))

    report.table("Transformer's update", "ms", "Target positions a second", "Times one CPU thread's, with 1,024")
    for width in widths:
        on_host = _BATCH_SIZES[0] / update_seconds(width, _BATCH_SIZES[0], vocabulary, HOST, min(iterations, 3))
        for size in _BATCH_SIZES:
            seconds = update_seconds(width, size, vocabulary, device, iterations)
            cells = f"{1000 * seconds:.1f}", f"{size / seconds:,.0f}", f"{size / seconds / on_host:.0f}"
            report.row(f"Width {width}, {size:,} positions", *cells)


def measure_joint_model(report: Report, corpus: ParallelCorpus, device: torch.device) -> None:
    """Fit the joint model on some of the corpus, and hold its scores on the device to float64 on the CPU."""
    corpus = corpus.select(np.arange(min(len(corpus), _JOINT_PAIRS)))
    link = np.full(len(corpus.target.tokens), -1)
    link[corpus.links[:, 1]] = corpus.links[:, 0]
    pairs = SentencePairs(corpus.source, corpus.target, np.arange(len(corpus)), link)
    outputs, weights = np.arange(len(corpus.target.vocabulary)) + 2, {}
    training = TrainingPairs(pairs, lambda text, size: outputs % size, 1, str(device))
    seconds = seconds_of(lambda: weights.update(joint_network.fit_network(training, outputs)), device, 1)

    network, batch = joint_network.JointNetwork.of(weights), partial(joint_network.Batch.of, pairs, outputs)
    rows = pairs.sentence[:100]
    error = relative_error(deepcopy(network).to(device)(batch(rows, device)), network.double()(batch(rows, HOST)))
    report.table("Joint model", "Difference from float64", "Seconds to fit")
    report.row(f"{len(corpus):,} pairs", report.checked("joint model", error, TOLERANCE), f"{seconds:.1f}")
