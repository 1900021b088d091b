"""A translation memory: each line gets the stored translation of the closest training sentence."""

from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import SearchSettings
from induce.systems.interface import LABEL_KEYS, LANGUAGE_MODEL_KEYS, DecoderFactory, Sentences
from induce.systems.phrasal import PHRASE_WEIGHTS, SentenceMemorySystem
from induce.systems.sentences import ExactMatchDecoder, FuzzyMatcher


class Fuzzy(SentenceMemorySystem):
    name = "fuzzy"
    ignored_keys = (*LABEL_KEYS, *LANGUAGE_MODEL_KEYS, "table.", "ebmt.", "markers.", "decoder.", "tune.rounds")
    starting_weights = PHRASE_WEIGHTS | {"Distance": -1.0}

    def write_listing(self, sentences: Sentences) -> dict[str, int]:
        """The corpus is its own listing."""
        return {"entries": len(self.memory)}

    def open(self, lm: NgramScorer | None, search: SearchSettings) -> DecoderFactory:
        matcher = FuzzyMatcher(self.memory)
        return lambda sentences: ExactMatchDecoder(self.memory, sentences, matcher)
