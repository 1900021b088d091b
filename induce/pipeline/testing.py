"""The test and repeats stages, which translate held-out lines as `induce.translate` does, and score them."""

import logging
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import chain
from typing import Any

from induce.corpus.dataset import HeldOut
from induce.decode.search import NBest, OutputRequest
from induce.formats.text import read_lines, write_lines
from induce.localise.opening import translator_of
from induce.localise.translator import Translator
from induce.localise.user_files import UserFiles
from induce.metrics.translation import Scorer, line_scores
from induce.pipeline.job import Job
from induce.report.page import SHOWN_LINES
from induce.report.terminal_summary import first_translations
from induce.run import files
from induce.systems.interface import Sentences
from induce.systems.opening import Overrides, stored_reranking
from induce.systems.search import Prepared

log = logging.getLogger(__name__)

_EXPLAINED = 40  # of the first test sentences, and of the worst, whose derivations the report shows


def held_out_translator(job: Job) -> Translator:
    """Return the run's translator, with no reranker, and without dev and test in its memory."""
    return translator_of(job.system, Overrides(), UserFiles(), job.system.has_safeguards, with_held_out=False)


def _test_translator(job: Job) -> Translator:
    """Return the whole translator. For the sentences of dev and test, it reuses the rules that training extracted."""
    translator, shared = held_out_translator(job), job.held_out_decoder
    search = replace(translator.search, reranking=stored_reranking(job.system, Overrides(), job.guard))

    def scored_lists(sentences: Sentences, wanted: OutputRequest) -> Iterator[NBest]:
        with shared.batch(sentences) as batch:
            yield from search.scored_lists(batch, wanted)

    prepared = Prepared(set(map(tuple, job.training.sentences)), shared.decoder.feature_names, scored_lists)
    return replace(translator, search=replace(search, prepared=prepared))


def test_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Translate and score the test set, and keep the derivations of its first lines and of its worst."""
    run, test, translator, workers = job.run, job.dataset.test, _test_translator(job), job.backend.workers
    assert test
    explained = list(translator.translate(test.sources[:_EXPLAINED], OutputRequest(trees=True), workers))
    rest = translator.translate(test.sources[_EXPLAINED:], OutputRequest(), workers)
    results = [(found.best, found.decoder_best) for found in chain(explained, rest)]
    hypotheses, before_reranking = (list(column) for column in zip(*results, strict=True))
    by_line = line_scores(hypotheses[:SHOWN_LINES], test.references[:SHOWN_LINES])
    worst = [line for line in sorted(range(len(by_line)), key=by_line.__getitem__)[:_EXPLAINED] if line >= _EXPLAINED]
    again = translator.translate([test.sources[line] for line in worst], OutputRequest(trees=True), workers)
    derivations = [
        {"line": line, "tokens": each.source, "tree": "".join(each.nbest.trees)}
        for line, each in (*enumerate(explained), *zip(worst, again, strict=True))
    ]
    run.write_json(files.DERIVATIONS, {"derivations": derivations}, indent=None)
    write_lines(run / files.HYPOTHESES, hypotheses)
    write_lines(run / files.TEST_FIRST_PASS, before_reranking)
    run.write_json(files.TEST_SET, asdict(test))

    scorer = Scorer(test.references, job.system.tokenizers.bleu_tokenizer)
    scorer.warn_if_too_short("The test set")
    scores = scorer.scores(hypotheses)
    metrics |= scores.named("test/") | {"test/first_pass_bleu": scorer.scores(before_reranking).bleu}
    log.info("Test BLEU %.2f (%s), chrF %.2f", scores.bleu, scores.signature, scores.chrf)
    job.board.text("translations", list(first_translations(run, _EXPLAINED)))


def repeats_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Score the test set again, with training sentences in place of its last ones."""
    run, test, repeats = job.run, job.dataset.test, job.inputs.repeats
    assert test and repeats
    kept = len(test.sources) - len(repeats.sources)
    found = _test_translator(job).translate(repeats.sources, OutputRequest(), job.backend.workers)
    hypotheses = [*list(read_lines(run / files.HYPOTHESES))[:kept], *(each.best for each in found)]
    mixed = HeldOut(test.sources[:kept] + repeats.sources, test.references[:kept] + repeats.references)
    write_lines(run / files.REPEATS_HYPOTHESES, hypotheses)
    run.write_json(files.REPEATS_SET, asdict(mixed))
    scores = Scorer(mixed.references, job.system.tokenizers.bleu_tokenizer).scores(hypotheses)
    metrics |= scores.named("repeats/")
    log.info("BLEU %.2f with %d training sentences in the test set", scores.bleu, len(repeats.sources))
