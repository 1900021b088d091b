"""The tune and rescoring stages: the weights of decoding, and then the reranker and the quality estimator."""

import logging
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from induce.corpus.dataset import HeldOut
from induce.decode.search import NBest, OutputRequest
from induce.decode.tune.checkpoints import checkpointed
from induce.decode.tune.length import sample_size
from induce.decode.tune.pool import Lists
from induce.decode.tune.rounds import Round, tune, tune_lists
from induce.formats.cdec.weights import read_weights, write_weights
from induce.formats.storage.archive import write_arrays
from induce.formats.text import write_lines
from induce.localise.quality import COMPARED, QualityEstimator
from induce.metrics.translation import Scorer, line_scores
from induce.pipeline.job import Job
from induce.pipeline.testing import held_out_translator
from induce.run import files
from induce.scorers.rerank.interface import SecondPassModel
from induce.systems.search import Prepared, Reranking

log = logging.getLogger(__name__)


def tune_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Tune the decoder's weights on the dev set, and write those of the best round."""
    settings, dev = job.config.tune, _tuning_set(job)
    scorer = Scorer(dev.references, job.system.tokenizers.bleu_tokenizer)
    metric, rounds = scorer.metric(settings.metric), _rounds(job)
    latest: list[NBest] | None = None
    best_score = -1.0

    def translate(weights: Mapping[str, float]) -> Lists:
        nonlocal latest
        latest = list(batch.translate(weights, _dev_request(job)))
        return _as_text(job, dev, latest)

    def translate_sample(weights: Mapping[str, float]) -> Lists:
        return _as_text(job, dev, list(batch.translate(weights, OutputRequest(), sample_size(len(dev.sources)))))

    def watch(result: Round) -> None:
        nonlocal latest, best_score
        log.info("Tuning round %d of %d: dev %s %.2f", result.number, rounds, metric.title, result.exact)
        job.board.scalars({f"tune/{settings.metric}": result.exact}, result.number)
        if result.score > best_score:
            job.dev_lists, best_score = latest, result.score  # None, if the lists came from a checkpoint
        latest = None

    with job.held_out_decoder.batch(job.training.sentences[: len(dev.sources)]) as batch:
        scorer.warn_if_too_short("The dev set")
        first = job.system.first_weights(job.guard)
        start = {name: first.get(name, 0.0) for name in batch.feature_names}
        resumable = checkpointed(translate, job.run / files.CHECKPOINTS, files.TUNING_ROUND)
        sample = checkpointed(translate_sample, job.run / files.CHECKPOINTS, f"{files.TUNING_ROUND}sample-")
        best = tune(resumable, metric, start, rounds, job.config.seed, watch, settings.method, sample)
    write_weights(job.run / files.WEIGHTS, best.weights)


def rescoring_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Fit and tune the reranker. Then translate the dev set as users' lines are, score it, and fit the confidence."""
    dev, translator, lists = _tuning_set(job), held_out_translator(job), job.dev_lists
    sentences, names = job.training.sentences[: len(dev.sources)], job.held_out_decoder.decoder.feature_names
    scorer, job.dev_lists = Scorer(dev.references, job.system.tokenizers.bleu_tokenizer), None
    depth = max(job.config.rescoring.depth if job.system.reranks else 1, COMPARED)
    lists = lists if lists and job.config.tune.nbest >= depth else []
    sentences = [*sentences, *job.segments(dev.sources, but=sentences)]
    with job.held_out_decoder.batch(sentences[len(lists) :]) as batch:
        # Ask for as many translations as tuning did, so that a resumed run has the same lists.
        request = replace(_dev_request(job), count=max(job.config.tune.nbest, depth))
        lists += batch.translate(translator.search.weights, request)
    lists, reranking = [nbest.first(depth) for nbest in lists], None

    if job.system.reranks:
        reranking = Reranking(job.scorers.reranker(), job.config.rescoring.depth, {}, job.system.pooling(job.guard))
        write_arrays(job.run / files.RERANKER, reranking.reranker.to_arrays())
        lists, tuned = list(reranking.extended(sentences, lists, names)), read_weights(job.run / files.WEIGHTS)
        start = {name: tuned.get(name, 0.0) for name in names} | reranking.starting_weights
        texts, metric = _as_text(job, dev, lists[: len(dev.sources)]), scorer.metric(job.config.tune.metric)
        weights = tune_lists(
            texts, metric, start, job.config.seed, job.config.tune.method, names if _rounds(job) else ()
        )
        reranking = replace(reranking, weights=weights)
        write_weights(job.run / files.RERANKING_WEIGHTS, reranking.weights)

    known = dict(zip(map(tuple, sentences), lists, strict=True))
    prepared = Prepared(known, names, lambda own, _: (known[tuple(each)] for each in own))
    translator = replace(translator, search=replace(translator.search, reranking=reranking, prepared=prepared))
    found = list(translator.translate(dev.sources, OutputRequest(), job.backend.workers, confidence=True))
    hypotheses, before_reranking = [each.best for each in found], [each.decoder_best for each in found]
    write_lines(job.run / files.DEV_HYPOTHESES, hypotheses)
    write_lines(job.run / files.DEV_FIRST_PASS, before_reranking)
    job.run.write_json(files.DEV_SET, asdict(dev))
    scores = scorer.scores(hypotheses)
    metrics |= scores.named("dev/") | {"dev/first_pass_bleu": scorer.scores(before_reranking).bleu}
    log.info("Dev BLEU %.2f, chrF %.2f", scores.bleu, scores.chrf)

    by_line = line_scores(hypotheses, dev.references)
    rows = [
        (each.quality_features, chrf / 100)
        for each, chrf in zip(found, by_line, strict=True)
        if each.source and each.quality_features
    ]
    estimator = QualityEstimator.fit([row[0] for row in rows], [row[1] for row in rows])
    job.run.write_json(files.CONFIDENCE, asdict(estimator), indent=None)


def _rounds(job: Job) -> int:
    return job.config.tune.rounds if job.system.reads("tune.rounds") else 0


def _tuning_set(job: Job) -> HeldOut:
    dev, size = job.dataset.dev, job.config.tune.sentences
    assert dev
    return HeldOut(dev.sources[:size], dev.references[:size])


def _dev_request(job: Job) -> OutputRequest:
    """Return what tuning asks of the decoder. The lists have alignments if reranking will read those."""
    kinds = job.config.rescoring.parts if job.system.reranks else []
    needs_links = job.system.has_safeguards or any(SecondPassModel.of_kind(kind).needs_links for kind in kinds)
    return OutputRequest(job.config.tune.nbest, links=needs_links)


def _as_text(job: Job, dev: HeldOut, lists: list[NBest]) -> Lists:
    """Return the k-best lists of the first dev lines as detokenised translations, with their features."""
    detokenize = job.system.tokenizers.detokenize
    return [
        ([detokenize(words, line) for words in nbest.translations], nbest.features)
        for line, nbest in zip(dev.sources[: len(lists)], lists, strict=True)
    ]
