"""Statistical EBMT, as in Way, Gough and Groves's talk: EBMT's memories with SMT's phrases, and a language model."""

from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.ebmt.memories import Memories, count_memories
from induce.systems.chunked import MemorySystem
from induce.systems.interface import LABEL_KEYS
from induce.systems.phrasal import PHRASE_WEIGHTS

# The mean of the weights tuned on three corpora's dev sets. docs/results.md has the method.
_WEIGHTS = {
    "EgivenF": -1.8,
    "FgivenE": -2.6,
    "LexEgivenF": -0.4,
    "LexFgivenE": -1.4,
    "CountEF": -0.3,
    "CountF": -0.8,
    "IsSingletonFE": -2.2,
    "IsSingletonF": -0.6,
    "LooseLinks": -0.6,
    "UnlinkedEdges": -1.3,
    "FromEBMT": -0.2,
    "FromSMT": 0.2,
    "ChunkWords": 0.1,
    "TemplateWords": -0.6,
    "PassThrough": -4.9,
    "PhrasePenalty": -1.0,
    "WordPenalty": -5.8,
    "LanguageModel": 4.7,
    "LanguageModel_OOV": -2.5,
    "LeftContext": 1.9,
    "RightContext": 1.3,
    "BestExample": 3.8,
    "CloseExamples": 0.6,
    "Distortion": -0.6,
}


class StatisticalEbmt(MemorySystem):
    name = "statistical_ebmt"
    ignored_keys = (*LABEL_KEYS, "table.file", "table.whole")
    compares_sentences = True
    starting_weights = PHRASE_WEIGHTS | _WEIGHTS

    def count(self, index: IndexedCorpus) -> dict[str, CountedPairs]:
        data = self.config.ebmt.data
        phrases = None if data == "ebmt" else self.smt_phrases()
        return count_memories(index, self.examples, ebmt=data != "smt", phrases=phrases)

    def estimate(self) -> Memories:
        return Memories(self.examples, self.counted, strict=False)
