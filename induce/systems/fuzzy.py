"""A translation memory: each line gets the stored translation of the closest training sentence."""

from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import SearchSettings
from induce.decode.source_context import Guard
from induce.systems.interface import LABEL_KEYS, LANGUAGE_MODEL_KEYS, DecoderFactory, Sentences
from induce.systems.phrasal import PHRASE_WEIGHTS, StoredSentenceSystem
from induce.systems.stored_sentences import ExactMatchDecoder, FuzzyMatcher


class Fuzzy(StoredSentenceSystem):
    name = "fuzzy"
    ignored_keys = (*LABEL_KEYS, *LANGUAGE_MODEL_KEYS, "table.", "ebmt.", "markers.", "decoder.", "tune.rounds")
    starting_weights = PHRASE_WEIGHTS | {"Distance": -1.0}

    def write_listing(self, sentences: Sentences) -> dict[str, int]:
        """Write nothing, since the corpus is its own listing, and return the number of distinct sources."""
        return {"entries": len(self.memory)}

    def open(self, lm: NgramScorer | None, search: SearchSettings, guard: Guard | None) -> DecoderFactory:
        matcher = FuzzyMatcher(self.memory, self.memory_arrays["examples"])
        return lambda sentences, _: ExactMatchDecoder(self.exact_matches(sentences, whole_placeholders=False), matcher)
