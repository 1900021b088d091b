"""The stages from a decoder to test scores: tune, rescoring and test."""

import logging
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import chain

from induce.cluster.shard import Shard
from induce.corpus.dataset import HeldOut
from induce.decode.batch import Searchable
from induce.decode.extra_phrases import Offering
from induce.decode.search import NBest, OutputRequest
from induce.decode.tune.checkpoints import checkpointed
from induce.decode.tune.rounds import Lists, Round, tune, tune_lists
from induce.formats.cdec.weights import read_weights, write_weights
from induce.formats.storage.archive import write_arrays
from induce.formats.text import read_lines, write_lines
from induce.localise.confidence import Confidence
from induce.localise.features import Chooser
from induce.localise.opening import stored_second_pass
from induce.localise.quality import Judge
from induce.localise.translator import Composer
from induce.localise.user_files import UserFiles, open_memory
from induce.metrics.metric import Metric
from induce.metrics.translation import Scorer, line_scores
from induce.pipeline.job import Job
from induce.pipeline.pair_models import PairModels
from induce.pipeline.processes import sharing_cores
from induce.pipeline.sharing import SharedDecoder
from induce.report.page import SHOWN_LINES
from induce.report.terminal_summary import first_translations
from induce.run import folder
from induce.scorers.rerank.interface import SecondPassModel
from induce.scorers.rerank.reranker import reranked
from induce.systems.interface import Training
from induce.systems.search import SecondPass, Segment, Translations, Translator

log = logging.getLogger(__name__)

_EXPLAINED = 40  # of the first test sentences, and of the worst, whose derivations the report shows


@dataclass(frozen=True)
class TuningStages:
    """Each stage runs unless the run folder shows it to be done."""

    job: Job
    training: Training
    pair_models: PairModels
    dev: HeldOut
    test: HeldOut
    repeats: HeldOut | None

    def run_all(self) -> None:
        run = self.job.run
        tuned = None if run.is_done("tune", folder.WEIGHTS) else self._tune()
        files = (folder.RERANKER, folder.RERANKING_WEIGHTS) if self.job.system.reranks else ()
        if not run.is_done("rescoring", *files):
            self._fit_second_pass(tuned)
            self.job.system.write_indices()
        del tuned  # testing needs the memory
        if not run.is_done("test", folder.HYPOTHESES, folder.TEST_SET):
            self._test()
        if self.repeats and not run.is_done("repeats", folder.REPEATS_HYPOTHESES, folder.REPEATS_SET):
            self._test_with(self.repeats)

    @cached_property
    def _shared(self) -> SharedDecoder:
        system, backend = self.job.system, self.job.backend
        if most := system.most_held_out_decoders(self.training):  # torchrun's others would need the whole index
            backend = replace(backend, workers=min(backend.workers, most), shard=Shard())
        return SharedDecoder(system.held_out_decoder(self.training), sharing_cores(backend))

    def _batch(self, lines: list[str]) -> AbstractContextManager[Searchable]:
        return self._shared.batch(list(map(self.training.dataset.tokenizers.source_tokens, lines)))

    def _translator(self, weights: Mapping[str, float], second_pass: SecondPass | None = None) -> Translator:
        return Translator(lambda _: self._shared.decoder, weights, self.training.dataset.tokenizers, second_pass)

    def _translated(self, translator: Translator, lines: list[str], wanted: OutputRequest) -> Iterator[Translations]:
        if lines:
            with self._batch(lines) as batch:
                yield from translator.from_batch(batch, lines, wanted)

    @property
    def _marks_ends(self) -> bool:
        """A run that an earlier version began ends with the weights files that it would have had."""
        return self.job.config.decoder.safeguards is not None

    @property
    def _method(self) -> str:
        assert self.job.config.tune.method
        return self.job.config.tune.method

    @cached_property
    def _tuning_set(self) -> tuple[list[str], Scorer]:
        size = self.job.config.tune.sentences
        return self.dev.sources[:size], Scorer(
            self.dev.references[:size], self.training.dataset.tokenizers.bleu_tokenizer
        )

    @cached_property
    def _metric(self) -> Metric:
        return self._tuning_set[1].metric(self.job.config.tune.metric)

    @cached_property
    def _dev_request(self) -> OutputRequest:
        """What tuning asks of the decoder: with links, if the second pass will read them in the same lists."""
        config = self.job.config
        kinds = config.rescoring.models if self.job.system.reranks else []
        return OutputRequest(config.tune.nbest, links=any(SecondPassModel.of_kind(kind).needs_links for kind in kinds))

    def _tune(self) -> list[Translations] | None:
        """Returns the best round's lists, unless they came from a checkpoint."""
        job, settings, (lines, scorer) = self.job, self.job.config.tune, self._tuning_set
        first, rounds = job.system.first_weights(), settings.rounds if job.system.reads("tune.rounds") else 0
        latest: list[Translations] | None = None
        of_best_round, best_score = latest, -1.0

        def translate(weights: Mapping[str, float]) -> Lists:
            nonlocal latest
            latest = list(self._translator(weights).from_batch(batch, lines, self._dev_request))
            return [(each.lines, each.nbest.features) for each in latest]

        def watch(result: Round) -> None:
            nonlocal latest, of_best_round, best_score
            log.info("Tuning round %d of %d: dev %s %.2f", result.number, rounds, self._metric.title, result.exact)
            job.board.scalars({f"tune/{settings.metric}": result.exact}, result.number)
            if result.score > best_score:
                of_best_round, best_score = latest, result.score
            latest = None

        with job.run.stage("tune") as metrics, self._batch(lines) as batch:
            scorer.warn_if_too_short("The dev set")
            start = {name: first.get(name, 0.0) for name in batch.feature_names}
            resumable = checkpointed(translate, job.run / folder.CHECKPOINTS, folder.TUNING_ROUND)
            best = tune(resumable, self._metric, start, rounds, job.config.seed, watch, self._method)
            write_weights(job.run / folder.WEIGHTS, best.weights, self._marks_ends)
            scores = scorer.scores(best.translations)
            metrics |= {"dev/bleu": scores.bleu, "dev/first_pass_bleu": scores.bleu, "dev/chrf": scores.chrf}
        return of_best_round

    def _fit_second_pass(self, tuned: list[Translations] | None) -> None:
        """`tuned` has the lists of tuning's best round, if they are at hand."""
        job, depth = self.job, self.job.config.rescoring.depth
        with job.run.stage("rescoring") as metrics:
            weights, (lines, scorer) = read_weights(job.run / folder.WEIGHTS), self._tuning_set
            # Decoding again asks for as many translations as tuning did, so that a resumed run has the same lists.
            depth = depth if job.system.reranks else 1
            if tuned is None or self._dev_request.count < depth:
                wanted = replace(self._dev_request, count=max(self._dev_request.count, depth))
                tuned = list(self._translated(self._translator(weights), lines, wanted))
            names = self._shared.decoder.feature_names
            if not job.system.reranks:
                self._calibrate(tuned, [each.nbest for each in tuned], names, weights)
                return
            reranker = self.pair_models.reranker()
            write_arrays(job.run / folder.RERANKER, reranker.to_arrays())
            reranker.check_names(names)
            extended = list(
                SecondPass(reranker, depth).extended((each.source, each.nbest.first(depth)) for each in tuned)
            )
            lists = [(each.lines[:depth], found.features) for each, found in zip(tuned, extended, strict=True)]

            start = {name: weights.get(name, 0.0) for name in names} | reranker.starting_weights
            weights, translations = tune_lists(lists, self._metric, start, job.config.seed, self._method)
            write_weights(job.run / folder.RERANKING_WEIGHTS, weights, self._marks_ends)
            scores = scorer.scores(translations)
            metrics |= {"dev/bleu": scores.bleu, "dev/chrf": scores.chrf}
            log.info("Second pass: dev BLEU %.2f, chrF %.2f", scores.bleu, scores.chrf)
            self._calibrate(tuned, [reranked(found, list(start), weights) for found in extended], list(start), weights)

    def _calibrate(
        self, dev: list[Translations], lists: list[NBest], names: list[str], weights: Mapping[str, float]
    ) -> None:
        """Fit the confidence to the chrF of each dev line's best translation. `lists` are in their final order."""
        judge, chrf = Judge(self.job.system.statistics, Confidence()), self._tuning_set[1].metric("chrf")
        signs, scores, tokenizers = [], [], self.training.dataset.tokenizers
        for number, (line, each, found) in enumerate(zip(self._tuning_set[0], dev, lists, strict=True)):
            if each.source and found.translations:
                signs.append(judge.signs(each.source, found, names, weights))
                scores.append(
                    chrf.exact(chrf.statistics(number, [tokenizers.detokenize(found.translations[0], line)])).item()
                    / 100
                )
        self.job.run.write_json(folder.CONFIDENCE, asdict(Confidence.fit(signs, scores)), indent=None)

    def _composer(self) -> Composer:
        """As `induce.translate` has it, but without dev and test in its memory."""
        system = self.job.system
        shared = self._translator(read_weights(system.run / folder.WEIGHTS), stored_second_pass(system))
        shared = replace(shared, chooser=Chooser(system.statistics.witnesses) if system.guards else None)
        held_out = set(map(tuple, self.training.sentences))

        def search(
            segments: Sequence[Segment], wanted: OutputRequest, workers: int
        ) -> Generator[Translations, None, None]:
            """The decoder of dev and test has the rules of their whole lines. Other segments need their own."""
            are_held = [tuple(each.tokens) in held_out and not isinstance(each.tokens, Offering) for each in segments]
            held, others = (
                [each for each, own in zip(segments, are_held, strict=True) if own == side] for side in (True, False)
            )
            opened = others and replace(
                shared, decoder_for=system.open(system.language_model(), system.search_settings())
            )
            rest = iter(list(opened.translate(others, wanted, workers)) if opened else [])
            with self._shared.batch([each.tokens for each in held]) as batch:
                found = shared.from_batch(batch, [each.text for each in held], wanted)
                yield from (next(found if own else rest) for own in are_held)

        memory = open_memory(system, system.statistics, UserFiles(), with_held_out=False)
        return Composer(search, system.statistics, system.guards, memory=memory, is_stored=system.is_stored)

    def _test(self) -> None:
        run, lines, composer = self.job.run, self.test.sources, self._composer()
        with run.stage("test") as metrics:
            workers = self.job.backend.workers
            explained = list(composer.translate([lines[:_EXPLAINED]], OutputRequest(trees=True), workers))
            rest = composer.translate([lines[_EXPLAINED:]], OutputRequest(), workers)
            results = [(found.best, found.first_pass) for found in chain(explained, rest)]
            hypotheses, first_pass = (list(column) for column in zip(*results, strict=True))
            by_line = line_scores(hypotheses[:SHOWN_LINES], self.test.references[:SHOWN_LINES])
            worst = [
                line for line in sorted(range(len(by_line)), key=by_line.__getitem__)[:_EXPLAINED] if line >= _EXPLAINED
            ]
            again = list(composer.translate([[lines[line] for line in worst]], OutputRequest(trees=True), workers))
            derivations = [
                {"line": line, "tokens": each.source, "tree": "".join(each.nbest.trees)}
                for line, each in (*enumerate(explained), *zip(worst, again, strict=True))
            ]
            run.write_json(folder.DERIVATIONS, {"derivations": derivations}, indent=None)
            write_lines(run / folder.HYPOTHESES, hypotheses)
            run.write_json(folder.TEST_SET, asdict(self.test))
            scorer = Scorer(self.test.references, self.training.dataset.tokenizers.bleu_tokenizer)
            scorer.warn_if_too_short("The test set")
            scores = scorer.scores(hypotheses)
            metrics |= scores.named("test/")
            metrics["test/first_pass_bleu"] = scorer.scores(first_pass).bleu
            log.info("Test BLEU %.2f (%s), chrF %.2f", scores.bleu, scores.signature, scores.chrf)
        self.job.board.text("translations", list(first_translations(run, _EXPLAINED)))

    def _test_with(self, repeats: HeldOut) -> None:
        """Score the test set again, with training sentences in place of its last ones."""
        run, kept = self.job.run, len(self.test.sources) - len(repeats.sources)
        with run.stage("repeats") as metrics:
            found = self._composer().translate([repeats.sources], OutputRequest(), self.job.backend.workers)
            hypotheses = [*list(read_lines(run / folder.HYPOTHESES))[:kept], *(each.best for each in found)]
            mixed = HeldOut(
                self.test.sources[:kept] + repeats.sources, self.test.references[:kept] + repeats.references
            )
            write_lines(run / folder.REPEATS_HYPOTHESES, hypotheses)
            run.write_json(folder.REPEATS_SET, asdict(mixed))
            scores = Scorer(mixed.references, self.training.dataset.tokenizers.bleu_tokenizer).scores(hypotheses)
            metrics |= scores.named("repeats/")
            log.info("BLEU %.2f with %d training sentences in the test set", scores.bleu, len(repeats.sources))
