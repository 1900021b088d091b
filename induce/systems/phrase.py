"""Phrase-based SMT (Koehn, Och and Marcu, 2003), from the word alignment or from a user's phrase table."""

from pathlib import Path

from induce.arrays import Arrays
from induce.corpus.text.text import Text
from induce.formats.storage.archive import prefixed, under
from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.moses import read_table
from induce.grammar.phrase_table import PhraseTable
from induce.systems.counting import CountingSystem
from induce.systems.interface import LABEL_KEYS, IndexBuilders, Training
from induce.systems.phrasal import ReadyTable, TranslationModel


class PhraseBased(CountingSystem):
    name = "phrase"
    ignored_keys = (*LABEL_KEYS, "ebmt.", "markers.")

    def read_inputs(self) -> None:
        file = self.config.table.file
        self._given = read_table(Path(file).expanduser()) if file else None

    def more_arrays(self, training: Training) -> Arrays:
        return prefixed("table", self._given.to_arrays()) if self._given else {}

    def index_builders(self) -> IndexBuilders:
        builders = super().index_builders()
        if self.config.table.file:
            del builders["pairs"]
        return builders

    def estimate(self) -> TranslationModel:
        if self.config.table.file:
            return ReadyTable(PhraseTable.from_arrays(under("table", self.arrays)))
        return super().estimate()

    def count(self, index: IndexedCorpus) -> dict[str, CountedPairs]:
        return {"phrases": CountedPairs.of(index, self.smt_phrases(), "phrase")}

    def all_sources(self) -> Text:
        return self._given.source if self._given else self.corpus.source
