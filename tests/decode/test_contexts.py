import pytest

from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.similarity import SimilaritySearch
from induce.decode.features.examples import ExampleFeatures
from induce.decode.search import OutputRequest, SearchSettings
from induce.decode.stack.decoder import StackDecoder
from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.phrase_pairs import PhrasePairs
from induce.grammar.phrase_table import Query


def test_an_entry_is_scored_by_the_neighbours_and_the_likeness_of_its_examples():
    sources = [line.split() for line in ("by the river bank", "the bank lends", "x y z")]
    corpus = ParallelCorpus.of(sources, [["rive"], ["banque"], ["w"]], [[(3, 0)], [(1, 0)], []])
    sentence, words = ["near", "the", "river", "bank"], PhrasePairs.of_words(*corpus.links.T)
    table = CountedPairs.of(IndexedCorpus.of(corpus), words, "word").table(
        Query.of([sentence], corpus.source).keys, True
    )
    contexts = ExampleFeatures(SimilaritySearch.of(corpus.source))
    assert contexts.prepare(sentence).tolist() == [[0, 0.75], [1, 0.25]] + [[0, 0]] * 6
    decoder = StackDecoder(table, None, SearchSettings(distortion_limit=0), sentence, contexts)
    [found] = decoder.search([decoder.match(sentence)], {"BestExample": 1}, OutputRequest(3))
    columns = [decoder.feature_names.index(name) for name in contexts.starting_weights]
    assert [words[-1] for words in found.translations] == ["rive", "banque", "bank"]
    assert found.features[:, columns].ravel() == pytest.approx([1, 1, 0.75, 0.75, 0, 0, 0.25, 0.25, 0, 0, 0, 0])
