"""The stages from a labelled corpus to test scores: lm, grammar, tune and test."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from induce.arrays import Floats, Ints
from induce.cluster.backend import Backend
from induce.corpus.dataset import Dataset, HeldOut
from induce.corpus.phrases import find_occurrences
from induce.corpus.text import Text
from induce.decode.batch import Searcher
from induce.decode.decoder import SearchSettings, Wanted
from induce.errors import InputError
from induce.experiment.checks import as_paths
from induce.experiment.config import TrainConfig
from induce.formats.archive import write_arrays
from induce.formats.text import read_corpus_lines, write_lines
from induce.formats.weights import read_weights, write_weights
from induce.grammar.extract import Extractor
from induce.grammar.hierarchy import label_hierarchy
from induce.grammar.rules import Grammar
from induce.grammar.text_format import write_grammar
from induce.graph.exchange import word_classes
from induce.lm.arpa import read_arpa, write_arpa
from induce.lm.fragments import Fragments
from induce.lm.kneser_ney import estimate
from induce.lm.model import LanguageModel
from induce.metrics.translation import Scorer
from induce.report.board import Board
from induce.rescore.rescorer import Rescorer
from induce.runs import folder
from induce.runs.folder import RunFolder
from induce.runs.opening import stored_second_pass
from induce.runs.scfg import StoredGrammar, labellings
from induce.runs.translator import SecondPass, Sentences, Translator
from induce.tune.rounds import Round, tune, tune_lists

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
    "Backoff1": -0.5,
    "Backoff2": -1.0,
    "BackoffGeneric": -1.5,
    "LabelFit": 1.0,
    "SpanFit": 0.5,
    "GapFit": 0.3,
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
    backend: Backend

    def run_all(self, lm_inputs: LanguageModelInputs) -> None:
        if not self.run.is_done("lm", folder.LANGUAGE_MODEL):
            self._estimate_lm(lm_inputs)
        if not self.run.is_done("grammar", folder.CORPUS, folder.GRAMMAR):
            self._extract()
        if self.config.stop_after == "grammar":
            return
        if not self.run.is_done("tune", folder.WEIGHTS):
            self._tune()
        files = (folder.RESCORER, folder.RESCORING_WEIGHTS) if self.config.rescoring.models else ()
        if not self.run.is_done("rescoring", *files):
            self._fit_second_pass()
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
            config, corpus = self.config, self.dataset.train
            labelling = labellings(self.run, asdict(config.grammar))[0]
            extractor = Extractor(
                corpus, labelling, config.graph.max_phrase_length, config.grammar.samples, config.seed
            )
            arrays = extractor.to_arrays()
            if config.grammar.labels == "backoff":
                side = "source" if config.graph.side == "source" else "target"
                spans = getattr(find_occurrences(corpus, config.graph.max_phrase_length), side)
                arrays["hierarchy"] = label_hierarchy(labelling, getattr(corpus, side), spans)
            write_arrays(self.run / folder.CORPUS, arrays)
            write_grammar(self.run / folder.GRAMMAR, self._rules)
            log.info("Grammar: %s rules for dev and test", f"{len(self._rules):,}")
            metrics["grammar/rules"] = len(self._rules)

    @cached_property
    def _stored(self) -> StoredGrammar:
        lm = Fragments(read_arpa(self.run / folder.LANGUAGE_MODEL))
        return StoredGrammar.open(self.run, lm, SearchSettings(**self.config.decoder.given()))

    @cached_property
    def _sentences(self) -> Sentences:
        return list(map(self.dataset.codec.source_tokens, self.dev.sources + self.test.sources))

    @cached_property
    def _rules(self) -> Grammar:
        return self._stored.rules(self._sentences)

    @cached_property
    def _decoder(self) -> Searcher:
        return self._stored.decoder(self._sentences, self._rules)

    def _translator(self, weights: Mapping[str, float], second_pass: SecondPass | None = None) -> Translator:
        return Translator(lambda _: self._decoder, weights, self.dataset.codec, second_pass)

    def _tuning_set(self) -> tuple[list[str], Scorer]:
        size = self.config.tune.sentences
        return self.dev.sources[:size], Scorer(self.dev.references[:size], self.dataset.codec.bleu_tokenizer)

    def _tune(self) -> None:
        settings, (lines, scorer) = self.config.tune, self._tuning_set()

        def translate(weights: Mapping[str, float]) -> Iterator[tuple[list[str], Floats]]:
            for found in self._translator(weights).from_batch(batch, lines, Wanted(settings.nbest)):
                yield found.lines, found.nbest.features

        def watch(result: Round) -> None:
            log.info("Tuning round %d of %d: dev BLEU %.2f", result.number, settings.rounds, result.bleu)
            self.board.scalars({"tune/bleu": result.bleu}, result.number)

        with self.run.stage("tune") as metrics, self._translator({}).batch(lines, self.backend.workers) as batch:
            start = {name: STARTING_WEIGHTS.get(name, 0.0) for name in batch.feature_names}
            best = tune(translate, scorer, start, settings.rounds, self.config.seed, watch)
            write_weights(self.run / folder.WEIGHTS, best.weights)
            metrics["dev/bleu"] = metrics["dev/first_pass_bleu"] = scorer.scores(best.translations).bleu

    def _word_classes(self, text: Text, classes: int) -> Ints:
        """The random baseline draws these too, so that it is a control for every use of categories."""
        if self.config.model.name == "random":
            return np.random.default_rng((self.config.seed, classes)).integers(classes, size=len(text.vocabulary))
        return word_classes(text, classes, self.config.seed)

    def _fit_second_pass(self) -> None:
        settings, seed = self.config.rescoring, self.config.seed
        with self.run.stage("rescoring") as metrics:
            if not settings.models:
                return
            with self.backend.repeatable():
                rescorer = Rescorer.fit(self.dataset.train, settings.models, self._word_classes, seed)
            write_arrays(self.run / folder.RESCORER, rescorer.to_arrays())
            weights, (lines, scorer) = read_weights(self.run / folder.WEIGHTS), self._tuning_set()
            translator = self._translator(weights, SecondPass(rescorer, settings.depth))
            with translator.batch(lines, self.backend.workers) as batch:
                lists = [
                    (each.lines, each.nbest.features)
                    for each in translator.from_batch(batch, lines, Wanted(settings.depth))
                ]
            weights, translations = tune_lists(lists, scorer, weights | rescorer.starting_weights, seed)
            write_weights(self.run / folder.RESCORING_WEIGHTS, weights)
            metrics["dev/bleu"] = scorer.scores(translations).bleu
            log.info("Second pass: dev BLEU %.2f", metrics["dev/bleu"])

    def _test(self) -> None:
        lines, weights = self.test.sources, read_weights(self.run / folder.WEIGHTS)
        translator = self._translator(weights, stored_second_pass(self.run))
        with self.run.stage("test") as metrics, translator.batch(lines, self.backend.workers) as batch:
            results = [(found.best, found.first_pass) for found in translator.from_batch(batch, lines, Wanted())]
            hypotheses, first_pass = (list(column) for column in zip(*results, strict=True))
            write_lines(self.run / folder.HYPOTHESES, hypotheses)
            scorer = Scorer(self.test.references, self.dataset.codec.bleu_tokenizer)
            scores = scorer.scores(hypotheses)
            metrics |= {f"test/{name}": value for name, value in asdict(scores).items()}
            metrics["test/first_pass_bleu"] = scorer.scores(first_pass).bleu
            log.info("Test BLEU %.2f (%s)", scores.bleu, scores.signature)
