"""What the systems share that use marker-based chunks: EBMT and the hybrids."""

from collections.abc import Iterator
from functools import cached_property

from induce.arrays import Arrays
from induce.corpus.text.markers import MarkedText, Markers
from induce.decode.extra_phrases import ExtraPhrases
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import Decoder, SearchSettings
from induce.decode.source_context import Guard
from induce.formats.tables import tsv_line
from induce.formats.text import write_lines
from induce.grammar.ebmt.alignment import align_chunks
from induce.grammar.ebmt.examples import Examples
from induce.grammar.ebmt.memories import Memories, count_memories
from induce.grammar.phrase_pairs import PhrasePairs
from induce.run import files
from induce.run.cache import digest
from induce.systems.counting import CountingSystem
from induce.systems.interface import DecoderFactory, Sentences, Training
from induce.systems.markers import MarkerInputs
from induce.systems.phrasal import StoredSentenceSystem
from induce.systems.stored_sentences import ExactMatchDecoder


class ChunkedSystem(CountingSystem):
    """A system that stores the aligned chunks of its corpus."""

    def read_inputs(self) -> None:
        self._markers = MarkerInputs.read(self.config, ("source", "target"))

    def more_arrays(self, training: Training) -> Arrays:
        corpus = training.dataset.train
        marked = self._markers.settle(self.run, corpus, self.config.seed)
        source, target = marked["source"], marked["target"]

        def build() -> Arrays:
            chunks, scores = align_chunks(corpus, source, target)
            return {"chunks": chunks.bounds, "chunk_scores": scores}

        key = [digest(corpus.to_arrays()), vars(source.markers), vars(target.markers)]
        return training.cache.arrays("chunks", key, build)

    @cached_property
    def examples(self) -> Examples:
        source = MarkedText(self.corpus.source, Markers.read(self.run / files.SOURCE_MARKERS))
        target = MarkedText(self.corpus.target, Markers.read(self.run / files.TARGET_MARKERS))
        return Examples(self.corpus, source, target, PhrasePairs(self.arrays["chunks"]), self.arrays["chunk_scores"])


class MemorySystem(ChunkedSystem, StoredSentenceSystem):
    """A system with EBMT's memories. A sentence that training has gets its stored translation, with no search."""

    def open(self, lm: NgramScorer | None, search: SearchSettings, guard: Guard | None) -> DecoderFactory:
        decoder_for = super().open(lm, search, guard)

        def exact_first(sentences: Sentences, extra: ExtraPhrases) -> Decoder:
            return ExactMatchDecoder(self.exact_matches(sentences, bool(guard)), decoder_for(sentences, extra))

        return exact_first

    def write_listing(self, sentences: Sentences) -> dict[str, int]:
        write_lines(self.run / files.MEMORIES, self._listing())
        return self.model.sizes()

    def _listing(self) -> Iterator[str]:
        """Yield the lines of `memories.tsv.gz`. It has EBMT's own fragments, which SMT's phrases would bury."""
        yield tsv_line(("memory", "tag", "source", "target", "example"))
        own = self.counted
        if self.reads("ebmt.data") and self.config.ebmt.data != "ebmt":
            own = count_memories(own["words"].index, self.examples, ebmt=True, phrases=None)
        yield from map(tsv_line, Memories(self.examples, own, strict=True).listing())
