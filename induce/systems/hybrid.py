"""The hybrid of Way, Gough and Groves's talk: one table of SMT's phrases and EBMT's chunks, with their examples."""

from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.ebmt.hybrids import PhraseModel, hybrid_pairs
from induce.systems.chunked import ChunkedSystem
from induce.systems.interface import LABEL_KEYS
from induce.systems.phrasal import PHRASE_WEIGHTS


class Hybrid(ChunkedSystem):
    name = "hybrid"
    ignored_keys = (*LABEL_KEYS, "table.file", "ebmt.")
    compares_sentences = True
    starting_weights = PHRASE_WEIGHTS | {
        "FgivenE": -3.5,
        "UnlinkedEdges": 0.0,
        "IsSingletonFE": -3.0,
        "PhrasePenalty": -2.5,
        "FromEBMT": -1.0,
        "Distortion": -1.3,
    }

    def count(self, index: IndexedCorpus) -> dict[str, CountedPairs]:
        return {"phrases": hybrid_pairs(index, self.examples, self.smt_phrases())}

    def estimate(self) -> PhraseModel:
        return PhraseModel(self.counted["phrases"], self.examples)
