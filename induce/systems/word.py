"""Word-based SMT: each source word has a fertility, and is translated by itself."""

from induce.grammar.word_table import WordModel, word_tables
from induce.run import files
from induce.systems.interface import LABEL_KEYS, IndexBuilders
from induce.systems.phrasal import PHRASE_WEIGHTS, TableSystem
from induce.systems.sampling import stored_limit


class WordBased(TableSystem):
    name = "word"
    ignored_keys = (*LABEL_KEYS, "table.max_length", "table.file", "ebmt.", "markers.")
    starting_weights = PHRASE_WEIGHTS | {
        "LexEgivenF": -1.5,
        "LexFgivenE": -4.5,
        "Fertility": -0.5,
        "Insertion": -2.5,
        "WordPenalty": -8.0,
    }

    def estimate(self) -> WordModel:
        return WordModel(self.corpus, self.index("words").open(), stored_limit(self.arrays))

    def index_builders(self) -> IndexBuilders:
        return super().index_builders() | {"words": ([files.CORPUS], lambda: word_tables(self.corpus))}
