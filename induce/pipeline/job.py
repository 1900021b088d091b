"""One job of training, with the values that several of its stages share."""

import logging
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from induce.arrays import Arrays, Ints
from induce.cluster.backend import Backend
from induce.cluster.recipe import Recipe
from induce.cluster.shard import Shard
from induce.corpus.dataset import Dataset
from induce.corpus.monolingual import TextCorpus
from induce.corpus.occurrences import Occurrences, find_occurrences
from induce.corpus.text.tokenizers import WordTokenizer
from induce.decode.search import NBest
from induce.graph.class_mapping import ClassMapping
from induce.graph.graph import Graph, build_graph
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.guard import RuleGuard
from induce.localise.segmenter import Segmenter
from induce.pipeline.data import cached_dataset
from induce.pipeline.inputs import JobInputs
from induce.pipeline.processes import sharing_cores
from induce.pipeline.scorers import ScorerFitting
from induce.pipeline.sharing import SharedDecoder
from induce.report.board import Board
from induce.run import files
from induce.run.cache import Cache, digest
from induce.run.config.stored import Keys
from induce.run.config.train import TrainConfig
from induce.run.folder import RunFolder
from induce.systems.interface import Sentences, System, Training

log = logging.getLogger(__name__)


class CorpusGraph(NamedTuple):
    """A corpus's phrase occurrences, their graph of words, and the edge of each occurrence."""

    occurrences: Occurrences
    graph: Graph
    edge: Ints


@dataclass
class Job:
    """A run in progress. What its stages share is made on first use, so a resumed run makes only what it needs.

    Attributes:
        record: The job's content for run.json.
        dev_lists: The k-best lists of tuning's best round, from then until reranking has been tuned.
    """

    config: TrainConfig
    backend: Backend
    run: RunFolder
    board: Board
    cache: Cache
    system: System
    recipe: Recipe
    inputs: JobInputs
    record: Keys
    dev_lists: list[NBest] | None = None

    @cached_property
    def dataset(self) -> Dataset:
        """The corpus, tokenised and aligned."""
        corpus, config = self.inputs.corpus, self.config
        assert corpus
        self.inputs.corpus = None  # to free its memory
        if isinstance(corpus, TextCorpus):
            return corpus.dataset()
        dataset = cached_dataset(
            corpus, config.data, config.seed, self.backend.workers, self.run / files.LINKS, self.cache
        )
        log.info("Training on %s pairs", f"{np.count_nonzero(dataset.sentences.source.lengths):,}")
        for side in (dataset.tokenizers.source, dataset.tokenizers.target):
            if isinstance(side, WordTokenizer) and side.splitter:
                log.info("Splitting the words of %s into pieces. data.split_words=none keeps them whole", side.language)
        return dataset

    @cached_property
    def corpus_graph(self) -> CorpusGraph:
        corpus, seed = self.dataset.train, self.config.seed
        settings = replace(self.config.graph, slots=None, encoder=None, text=None)  # this is the graph of words
        occurrences = find_occurrences(corpus, settings.max_phrase_length)
        mapping_of = partial(ClassMapping.fit, settings=settings, seed=seed)

        def build() -> Arrays:
            graph, edge = build_graph(corpus, occurrences, settings.side, settings.window, mapping_of)
            return graph.to_arrays() | {"edge": edge}

        key = [digest(corpus.to_arrays()), asdict(settings), settings.uses_classes() and [seed]]
        arrays = self.cache.arrays("graph", key, build)
        return CorpusGraph(occurrences, Graph.from_arrays(arrays), arrays["edge"])

    @cached_property
    def training(self) -> Training:
        """What the system is built from."""
        dataset = self.dataset
        assert dataset.dev and dataset.test
        sentences = list(map(dataset.tokenizers.source_tokens, dataset.dev.sources))  # tuning decodes whole lines
        sentences += self.segments(dataset.dev.sources + dataset.test.sources, but=sentences)
        return Training(dataset, sentences, self.cache, str(self.backend.device), self.backend.workers)

    def segments(self, lines: list[str], but: Sentences) -> list[list[str]]:
        """Return the tokens of each distinct segment that the lines are translated in, leaving out those in `but`."""
        segmenter, known = Segmenter(self.system.tokenizers, self.statistics), set(map(tuple, but))
        found = dict.fromkeys(tuple(each.tokens) for line in lines for each in segmenter.split(line).segments())
        return [list(tokens) for tokens in found if tokens not in known]

    @cached_property
    def scorers(self) -> ScorerFitting:
        return ScorerFitting(self.system, self.backend, self.cache, self.dataset, self.inputs.lm_texts)

    @cached_property
    def statistics(self) -> CorpusStatistics | None:
        """The corpus statistics that the safeguards read, if the system has safeguards."""
        return CorpusStatistics(self.run, self.system.tokenizers) if self.system.has_safeguards else None

    @property
    def guard(self) -> RuleGuard | None:
        return self.statistics.guard if self.statistics else None

    @cached_property
    def held_out_decoder(self) -> SharedDecoder:
        """The decoder with the rules of dev and test, which torchrun's processes share."""
        system, backend = self.system, self.backend
        if most := system.most_held_out_decoders(self.training):  # torchrun's others would need the whole index
            backend = replace(backend, workers=min(backend.workers, most), shard=Shard())
        return SharedDecoder(system.held_out_decoder(self.training, self.guard), sharing_cores(backend))
