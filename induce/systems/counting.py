"""What the systems share whose tables are counted, for each input, from phrase pairs of the corpus."""

from abc import abstractmethod
from functools import cached_property

from induce.arrays import Arrays
from induce.corpus.text.similarity import SimilaritySearch
from induce.decode.features.examples import ExampleFeatures
from induce.formats.storage.archive import numbered, pack_strings, prefixed, under, unpack_strings
from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.ebmt.hybrids import PhraseModel
from induce.grammar.phrase_pairs import PhrasePairs, consistent_pairs
from induce.run import files
from induce.systems.interface import IndexBuilders
from induce.systems.phrasal import TableSystem, TranslationModel
from induce.systems.sampling import stored_limit


class CountingSystem(TableSystem):
    """A system whose phrase pairs are indexed once, in training.

    Attributes:
        compares_sentences: Whether it has features of the training sentences that are closest to the input.
    """

    compares_sentences = False

    @abstractmethod
    def count(self, index: IndexedCorpus) -> dict[str, CountedPairs]:
        """Count the system's sets of phrase pairs, and return them by name. Most systems have one, "phrases"."""

    def estimate(self) -> TranslationModel:
        return PhraseModel(self.counted["phrases"])

    def smt_phrases(self) -> PhrasePairs:
        """Return the phrase pairs that are consistent with the word alignment."""
        return consistent_pairs(self.corpus, self.config.table.max_length)

    def index_builders(self) -> IndexBuilders:
        sources = [files.CORPUS, files.SOURCE_MARKERS, files.TARGET_MARKERS]
        builders = super().index_builders() | {"pairs": (sources, self._pair_tables)}
        if self.compares_sentences:
            builders["similarity"] = [files.CORPUS], lambda: SimilaritySearch.of(self.corpus.source).to_arrays()
        return builders

    def _pair_tables(self) -> Arrays:
        index = IndexedCorpus.of(self.corpus)
        counted = self.count(index)
        arrays = prefixed("index", index.tables) | {"names": pack_strings(list(counted))}
        for number, pairs in enumerate(counted.values()):
            arrays |= prefixed(str(number), pairs.to_arrays())
        return arrays

    @cached_property
    def counted(self) -> dict[str, CountedPairs]:
        """The counted sets of phrase pairs, by name, from the run's index."""
        arrays = self.index("pairs").open()
        index = IndexedCorpus(self.corpus, under("index", arrays), stored_limit(self.arrays))
        sets = zip(unpack_strings(arrays["names"]), numbered(arrays), strict=True)
        return {name: CountedPairs.from_arrays(own, index) for name, own in sets}

    def example_features(self) -> ExampleFeatures | None:
        if not self.compares_sentences:
            return None
        return ExampleFeatures(SimilaritySearch.from_arrays(self.index("similarity").open()))
