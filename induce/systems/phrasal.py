"""What the systems share that translate flat phrases from left to right: SMT, EBMT and their hybrids.

A run keeps its aligned corpus, and a system counts its entries from that for whatever input it is given.
"""

import logging
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Protocol

import numpy as np

from induce.arrays import Arrays, distinct
from induce.corpus.occurrences import Labelling, find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import detokenize
from induce.corpus.translation_memory import TranslationMemory
from induce.decode.extra_phrases import ExtraPhrases
from induce.decode.features.examples import ExampleFeatures
from induce.decode.features.interface import DecoderFeature, LabelledCorpus
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import SearchSettings
from induce.decode.source_context import Guard, SourceContext
from induce.decode.stack.decoder import StackDecoder
from induce.decode.stack.reordering import ORIENTATION_WEIGHTS
from induce.formats.placeholders import same_placeholders
from induce.formats.storage.archive import prefixed, read_arrays, under, write_arrays
from induce.formats.text import write_lines
from induce.grammar.moses import format_table
from induce.grammar.phrase_table import PhraseTable, Query
from induce.run import files
from induce.run.config.train import GrammarConfig
from induce.systems.interface import DecoderFactory, IndexBuilders, Sentences, System, Training
from induce.systems.sampling import limit_arrays
from induce.systems.stored_sentences import ExactMatches, memory_of_corpus

log = logging.getLogger(__name__)

_FEATURE_PHRASE_LENGTH = 7  # of the occurrences that decoder features are fitted on

PHRASE_WEIGHTS = {
    "EgivenF": -2.5,
    "FgivenE": -2.5,
    "LexEgivenF": -0.5,
    "LexFgivenE": -1.5,
    "CountEF": 0.8,
    "CountF": -0.4,
    "IsSingletonFE": -1.5,
    "LooseLinks": -0.5,
    "UnlinkedEdges": -1.5,
    "PhrasePenalty": -0.8,
    "LanguageModel": 4.0,
    "LanguageModel_OOV": -2.5,
    "WordPenalty": -5.0,
    "PassThrough": -5.0,
    "Distortion": -1.0,
    "LeftContext": 2.2,
    "RightContext": 1.2,
    "BestExample": 4.0,
    "CloseExamples": 1.0,
    "TemplateWords": -0.5,
} | ORIENTATION_WEIGHTS
_SPAN_NETWORK_WEIGHTS = {"Distortion": -0.2, "UnitChance": 1.1, "LanguageModel": 4.7, "WordPenalty": -6.5}


class TranslationModel(Protocol):
    """A source of phrase table entries."""

    def table(self, sentences: Sentences) -> PhraseTable:
        """Return the entries that the sentences can use."""

    def sizes(self) -> dict[str, int]:
        """Return how many entries of each kind the whole corpus has."""


@dataclass(frozen=True)
class ReadyTable:
    """A translation model that was read from a phrase table."""

    whole: PhraseTable

    def table(self, sentences: Sentences) -> PhraseTable:
        phrases = distinct(Query.of(sentences, self.whole.source).keys)
        _, entries = self.whole.find(phrases)
        return self.whole.select(entries).for_input(sentences, self.whole.source, self.whole.target)

    def sizes(self) -> dict[str, int]:
        return {"entries": len(self.whole)}


def stack_decoder(
    model: TranslationModel,
    lm: NgramScorer | None,
    search: SearchSettings,
    examples: ExampleFeatures | None,
    features: Sequence[DecoderFeature],
    source_context: SourceContext,
    sentences: Sentences,
    extra: ExtraPhrases,
) -> StackDecoder:
    """Return a phrase-based decoder with the entries that some sentences can use."""
    words = (word for sentence in sentences for word in sentence)
    return StackDecoder(model.table(sentences), lm, search, words, examples, features, source_context, extra)


class PhrasalSystem(System):
    """A system whose translations are strings of fragments, each of which can name a training pair that has it."""

    def read_inputs(self) -> None:
        """Read nothing, since most of these systems need only the corpus."""

    def build(self, training: Training) -> dict[str, int]:
        dataset = training.dataset
        arrays = dataset.train.to_arrays() | prefixed("skipped", dataset.skipped.to_arrays())
        arrays |= limit_arrays(dataset.train, GrammarConfig.samples)
        write_arrays(self.run / files.CORPUS, arrays | self.more_arrays(training))
        self.write_indices()
        if self.config.decoder.features:
            occurrences = find_occurrences(dataset.train, _FEATURE_PHRASE_LENGTH)
            one_label = Labelling(["X"], np.zeros(len(occurrences), np.int32))
            labelled = LabelledCorpus(dataset.train, occurrences, one_label, self.config.seed, training.device)
            self.fit_decoder_features(labelled)
        sizes = self.write_listing(training.sentences)
        log.info("Table: %s", ", ".join(f"{size:,} {name}" for name, size in sizes.items()))
        return {f"table/{name}": size for name, size in sizes.items()}

    def more_arrays(self, training: Training) -> Arrays:
        """Return the arrays that the system stores in `corpus.npz` besides the corpus."""
        return {}

    @abstractmethod
    def write_listing(self, sentences: Sentences) -> dict[str, int]:
        """Write the entries as text, for people and other tools, and return how many of each kind there are."""

    def example(self, number: int) -> tuple[list[str], list[str]]:
        """Return the source and target tokens of a training pair."""
        corpus = self.corpus if self.corpus.source[number] else self.skipped
        return corpus.source[number], corpus.target[number]

    def index_builders(self) -> IndexBuilders:
        return super().index_builders() | {"corpus": ([files.CORPUS], partial(read_arrays, self.run / files.CORPUS))}

    @cached_property
    def arrays(self) -> Arrays:
        """The arrays of `corpus.npz`."""
        return self.index("corpus").open()

    @cached_property
    def corpus(self) -> ParallelCorpus:
        return ParallelCorpus.from_arrays(self.arrays)

    @cached_property
    def skipped(self) -> ParallelCorpus:
        """The pairs that were too long to align, or have no alignment."""
        return ParallelCorpus.from_arrays(under("skipped", self.arrays))


class StoredSentenceSystem(PhrasalSystem):
    """A system whose training pairs, the skipped ones too, are a translation memory."""

    def index_builders(self) -> IndexBuilders:
        builder = [files.CORPUS], lambda: memory_of_corpus([self.corpus, self.skipped])
        return super().index_builders() | {"stored_sentences": builder}

    @cached_property
    def memory_arrays(self) -> Arrays:
        return self.index("stored_sentences").open()

    @cached_property
    def memory(self) -> TranslationMemory:
        return TranslationMemory.from_arrays(self.memory_arrays)

    def has_stored_translation(self, tokens: Sequence[str]) -> bool:
        return bool(self.exact_matches([tokens], whole_placeholders=True))

    def exact_matches(self, sentences: Sentences, whole_placeholders: bool) -> ExactMatches:
        """Return the stored translations of some sentences; with `whole_placeholders`, only those that keep them."""
        matches = {}
        for sentence in sentences:
            for row in self.memory.exact_rows(" ".join(sentence)):
                target = self.memory[row].target.split(" ")
                if not whole_placeholders or same_placeholders(detokenize(sentence), detokenize(target)):
                    matches[tuple(sentence)] = target, int(self.memory_arrays["examples"][row])
        return matches


class TableSystem(PhrasalSystem):
    """A system that searches a phrase table with the stack decoder."""

    starting_weights = PHRASE_WEIGHTS
    span_network_weights = _SPAN_NETWORK_WEIGHTS
    usable_models = ("lexicon", "spans", "class_spans", "reordering", "unknown_words")

    @abstractmethod
    def estimate(self) -> TranslationModel:
        """Return the translation model of the stored corpus."""

    def example_features(self) -> ExampleFeatures | None:
        """Return the features of how well an entry's examples fit the input, if the system has any."""
        return None

    @cached_property
    def model(self) -> TranslationModel:
        return self.estimate()

    def open(self, lm: NgramScorer | None, search: SearchSettings, guard: Guard | None) -> DecoderFactory:
        return partial(
            stack_decoder,
            self.model,
            lm,
            search,
            self.example_features(),
            self.decoder_features(),
            self.source_context(guard),
        )

    def write_listing(self, sentences: Sentences) -> dict[str, int]:
        if self.config.table.whole:
            sentences = [*sentences, *self.all_sources()]
        write_lines(self.run / files.PHRASE_TABLE, format_table(self.model.table(sentences)))
        return self.model.sizes()

    def all_sources(self) -> Text:
        """Return a text in which the source of every entry occurs."""
        return self.corpus.source
