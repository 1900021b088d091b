"""The transformer stage: a Transformer, trained on the run's pairs and on any synthetic ones."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import numpy as np

from induce.arrays import Arrays, Ints
from induce.cluster import baselines
from induce.cluster.checkpoint import Checkpoint
from induce.corpus.occurrences import Labelling, Occurrences, find_occurrences
from induce.corpus.text.spans import Phrases
from induce.formats.storage.archive import pack_strings, prefixed, read_arrays, under, write_arrays
from induce.metrics.translation import Scorer
from induce.pipeline.job import Job
from induce.run import files
from induce.run.cache import digest
from induce.scorers.transformer.learner import precision_of
from induce.scorers.transformer.model import Transformer
from induce.scorers.transformer.synthetic import Synthesiser
from induce.scorers.transformer.training import Curve, Point, Trainer

log = logging.getLogger(__name__)

_DEV_LINES = 1000  # at most, at each checkpoint
_SHOWN_PAIRS = 40


def transformer_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Train the Transformer, or take it from the stage cache, and write it with a sample of its synthetic pairs."""
    config, synthesiser = job.config, _synthesiser(job)
    if synthesiser:
        job.run.write_json(files.SYNTHETIC, {"pairs": synthesiser.samples(_SHOWN_PAIRS, config.seed)}, indent=None)

    settings = asdict(replace(config.transformer, beam=0, precision=""))  # those that shape training on any device
    described = [repr((settings, config.seed, config.tune.metric, job.dataset.dev))]
    inputs = job.dataset.train.to_arrays() | {"settings": pack_strings(described)}
    key = digest(inputs | (synthesiser.to_arrays() if synthesiser else {}))
    checkpoint, drawn = job.run / files.CHECKPOINTS / f"{files.TRANSFORMER_CHECKPOINT}{key[:16]}.npz", list[Point]()
    device = job.backend.device
    build = partial(_trained, job, synthesiser, Checkpoint(checkpoint), drawn)
    with job.backend.in_use("Lower transformer.batch_size"):
        precision = str(precision_of(config.transformer, device))
        arrays = job.cache.arrays("transformer", [key, device.type, precision], build)
    write_arrays(job.run / files.TRANSFORMER, under("model", arrays))

    curve = Curve.of(arrays["curve"].tolist())
    _draw(job, [] if drawn else curve)  # that of a model from the cache
    metrics |= {
        "transformer/parameters": sum(table.size for table in under("model.weights", arrays).values()),
        "transformer/checkpoints": len(curve),
        "transformer/best_checkpoint": curve.best.checkpoint,
        "transformer/converged": int(curve.has_converged(config.transformer.patience)),
    }
    if not metrics["transformer/converged"]:
        log.warning(
            "The Transformer stopped at transformer.max_checkpoints=%d, before its dev score did. Do not report it as "
            "converged",
            len(curve),
        )


def _synthesiser(job: Job) -> Synthesiser | None:
    """Return what makes the synthetic pairs of `augment`, if it asks for any."""
    config, corpus = job.config, job.dataset.train
    if config.augment == "none":
        return None
    if config.augment == "categories":
        occurrences = Occurrences.from_arrays(read_arrays(job.run / files.OCCURRENCES))
        return Synthesiser(corpus, occurrences, Labelling.from_arrays(read_arrays(job.run / files.LABELS)))
    occurrences = find_occurrences(corpus, config.graph.max_phrase_length)
    clusters = 1 if config.augment == "hiero" else config.model.nominal_clusters
    evenly: Ints = np.arange(len(occurrences)) % clusters
    labelling = baselines.random_phrases(Phrases(corpus.target, occurrences.target), evenly, clusters, config.seed)
    return Synthesiser(corpus, occurrences, labelling)


def _trained(job: Job, synthesiser: Synthesiser | None, checkpoint: Checkpoint, drawn: list[Point]) -> Arrays:
    """Train a Transformer, and return its arrays with its curve. The points that are drawn are added to `drawn`."""
    config, dev, tokenizers, backend = job.config, job.dataset.dev, job.dataset.tokenizers, job.backend
    assert dev
    lines = dev.sources[:_DEV_LINES]
    sentences = list(map(tokenizers.source_tokens, lines))
    metric = Scorer(dev.references[:_DEV_LINES], tokenizers.bleu_tokenizer).metric(config.tune.metric)

    def dev_score(model: Transformer) -> float:
        translations = list(map(tokenizers.detokenize, model.greedy(sentences), lines))
        return float(metric.smoothed(metric.by_sentence(translations).sum(axis=0)))

    threads = 1 if config.deterministic else backend.workers
    with backend.repeatable(threads):
        trainer = Trainer(job.dataset.train, synthesiser, config.transformer, config.seed, backend.device)
        for point in trainer.train(dev_score, checkpoint):
            log.info("Checkpoint %d: loss %.3f, dev %s %.2f", point.checkpoint, point.loss, metric.title, point.score)
            _draw(job, [point])
            drawn.append(point)
        rows = [(point.updates, point.loss, point.score) for point in trainer.curve]
        return prefixed("model", trainer.result().to_arrays()) | {"curve": np.array(rows)}


def _draw(job: Job, points: Iterable[Point]) -> None:
    for point in points:
        values = {"transformer/loss": point.loss, f"transformer/dev_{job.config.tune.metric}": point.score}
        job.board.scalars(values, point.checkpoint)
