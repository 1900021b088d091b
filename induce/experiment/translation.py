"""The stages from a labelled corpus to test scores: lm, grammar, tune and test."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

from induce.arrays import Floats
from induce.corpus.dataset import Dataset, HeldOut
from induce.corpus.phrases import Labelling
from induce.corpus.text import Text
from induce.decode.batch import Batch
from induce.decode.decoder import SearchSettings
from induce.errors import InputError
from induce.experiment.checks import as_paths
from induce.experiment.config import TrainConfig
from induce.formats.archive import read_arrays, write_arrays
from induce.formats.text import read_corpus_lines, write_lines
from induce.formats.weights import read_weights, write_weights
from induce.grammar.extract import Extractor
from induce.grammar.rules import Grammar
from induce.grammar.text_format import write_grammar
from induce.lm.arpa import read_arpa, write_arpa
from induce.lm.fragments import Fragments
from induce.lm.kneser_ney import estimate
from induce.lm.model import LanguageModel
from induce.metrics.translation import Scorer
from induce.report.board import Board
from induce.runs import folder
from induce.runs.folder import RunFolder
from induce.runs.translator import stored_extractor, translate_batch
from induce.tune.rounds import Round, tune

log = logging.getLogger(__name__)

# Where tuning starts, on the scale that MIRA's margins lead to. Other features start at 0.
STARTING_WEIGHTS = {
    "EgivenF": -1.5,
    "FgivenE": -1.0,
    "Coherence": -1.0,
    "LexEgivenF": -0.5,
    "LexFgivenE": -1.5,
    "LabelsGivenEF": -0.5,
    "CountEF": 0.5,
    "IsSingletonFE": -1.0,
    "RuleCount": -1.0,
    "LanguageModel": 3.5,
    "LanguageModel_OOV": -2.0,
    "WordPenalty": -5.0,
    "PassThrough": -2.0,
    "Glue": -2.0,
}


@dataclass(frozen=True)
class LanguageModelInputs:
    ready: LanguageModel | None
    extra_lines: list[str]

    @classmethod
    def read(cls, config: TrainConfig) -> "LanguageModelInputs":
        lines = []
        for name in as_paths("lm.text", config.lm.text):
            if not any(more := read_corpus_lines(Path(name).expanduser(), config.data.encoding)):
                raise InputError(f"{name} is empty. Give lm.text a file of target-language sentences")
            lines += more
        return cls(read_arpa(Path(config.lm.file).expanduser()) if config.lm.file else None, lines)


@dataclass(frozen=True)
class TranslationStages:
    """Each stage starts from the run folder's files, as a resumed run and `induce.translate` do."""

    config: TrainConfig
    dataset: Dataset
    dev: HeldOut
    test: HeldOut
    run: RunFolder
    board: Board
    workers: int

    def run_all(self, lm_inputs: LanguageModelInputs) -> None:
        if not self.run.is_done("lm", folder.LANGUAGE_MODEL):
            self._estimate_lm(lm_inputs)
        if not self.run.is_done("grammar", folder.CORPUS, folder.GRAMMAR):
            self._extract()
        if self.config.stop_after == "grammar":
            return
        if not self.run.is_done("tune", folder.WEIGHTS):
            self._tune()
        if not self.run.is_done("test", folder.HYPOTHESES):
            self._test()

    def _estimate_lm(self, inputs: LanguageModelInputs) -> None:
        with self.run.stage("lm"):
            target = self.dataset.train.target
            extra = map(self.dataset.codec.target_tokens, inputs.extra_lines)
            model = inputs.ready or estimate(Text.of(chain(target, extra)), self.config.lm.order)
            known = [number for number, word in enumerate(target.vocabulary) if word in model.ids]
            log.info("Language model: %s n-grams", " + ".join(f"{len(table.words):,}" for table in model.ngrams))
            if 2 * len(known) < len(target.vocabulary):
                log.warning("lm.file lacks over half of the target words. Was its text tokenised as this corpus is?")
            write_arpa(self.run / folder.LANGUAGE_MODEL, model)

    def _extract(self) -> None:
        with self.run.stage("grammar") as metrics:
            config, labelling = self.config, Labelling.from_arrays(read_arrays(self.run / folder.LABELS))
            extractor = Extractor(
                self.dataset.train,
                labelling,
                config.graph.max_phrase_length,
                config.grammar.samples,
                config.seed,
            )
            write_arrays(self.run / folder.CORPUS, extractor.to_arrays())
            write_grammar(self.run / folder.GRAMMAR, self._grammar)
            log.info("Grammar: %s rules for dev and test", f"{len(self._grammar):,}")
            metrics["grammar/rules"] = len(self._grammar)

    @cached_property
    def _settings(self) -> SearchSettings:
        return SearchSettings(**self.config.decoder.given())

    @cached_property
    def _grammar(self) -> Grammar:
        sentences = Text.of(map(self.dataset.codec.source_tokens, self.dev.sources + self.test.sources))
        return stored_extractor(self.run).extract(sentences, self._settings.span_limit)

    @cached_property
    def _lm(self) -> Fragments:
        return Fragments(read_arpa(self.run / folder.LANGUAGE_MODEL))

    def _batch(self, lines: list[str]) -> Batch:
        sentences = list(map(self.dataset.codec.source_tokens, lines))
        return Batch(sentences, self._grammar, self._lm, self._settings, self.workers)

    def _tune(self) -> None:
        settings, codec = self.config.tune, self.dataset.codec
        lines = self.dev.sources[: settings.sentences]
        scorer = Scorer(self.dev.references[: settings.sentences], codec.bleu_tokenizer)

        def translate(weights: Mapping[str, float]) -> Iterator[tuple[list[str], Floats]]:
            for found in translate_batch(batch, lines, codec, weights, settings.nbest):
                yield found.lines, found.nbest.features

        def watch(result: Round) -> None:
            log.info("Tuning round %d of %d: dev BLEU %.2f", result.number, settings.rounds, result.bleu)
            self.board.scalars({"tune/bleu": result.bleu}, result.number)

        with self.run.stage("tune") as metrics, self._batch(lines) as batch:
            start = {name: STARTING_WEIGHTS.get(name, 0.0) for name in batch.feature_names}
            best = tune(translate, scorer, start, settings.rounds, self.config.seed, watch)
            write_weights(self.run / folder.WEIGHTS, best.weights)
            metrics["dev/bleu"] = scorer.scores(best.translations).bleu

    def _test(self) -> None:
        lines, codec = self.test.sources, self.dataset.codec
        weights = read_weights(self.run / folder.WEIGHTS)
        with self.run.stage("test") as metrics, self._batch(lines) as batch:
            hypotheses = [found.best for found in translate_batch(batch, lines, codec, weights, 1)]
            write_lines(self.run / folder.HYPOTHESES, hypotheses)
            scores = Scorer(self.test.references, codec.bleu_tokenizer).scores(hypotheses)
            metrics |= {f"test/{name}": value for name, value in asdict(scores).items()}
            log.info("Test BLEU %.2f (%s)", scores.bleu, scores.signature)
