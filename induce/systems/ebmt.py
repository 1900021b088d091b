"""Marker-based EBMT (Gough and Way, 2004): sentences, chunks, templates and words, with no language model."""

from dataclasses import replace

from induce.decode.features.examples import ExampleFeatures
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import SearchSettings
from induce.decode.source_context import Guard
from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.ebmt.memories import Memories, count_memories
from induce.systems.chunked import MemorySystem
from induce.systems.interface import LABEL_KEYS, LANGUAGE_MODEL_KEYS, DecoderFactory
from induce.systems.phrasal import PHRASE_WEIGHTS


class Ebmt(MemorySystem):
    name = "ebmt"
    ignored_keys = (*LABEL_KEYS, *LANGUAGE_MODEL_KEYS, "table.", "ebmt.")
    starting_weights = PHRASE_WEIGHTS | {
        "FgivenE": -0.5,
        "LexFgivenE": -0.3,
        "WordPenalty": -2.5,
        "PassThrough": -10.0,
        "PhrasePenalty": -3.0,
        "SentenceWords": 0.8,
        "ChunkWords": 0.6,
        "TemplateWords": 0.0,
    }

    def count(self, index: IndexedCorpus) -> dict[str, CountedPairs]:
        return count_memories(index, self.examples, ebmt=True, phrases=None)

    def estimate(self) -> Memories:
        return Memories(self.examples, self.counted, strict=True)

    def example_features(self) -> ExampleFeatures:
        return ExampleFeatures()

    def open(self, lm: NgramScorer | None, search: SearchSettings, guard: Guard | None) -> DecoderFactory:
        """Return what makes monotone decoders, since only a language model could choose another order."""
        return super().open(lm, replace(search, distortion_limit=0), guard)
