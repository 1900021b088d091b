import numpy as np
import pytest

from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text
from induce.decode.stack.reordering import JUMP_BACK, JUMP_FORWARD, MONOTONE, SWAP
from induce.grammar.phrase_pairs import consistent_pairs
from induce.grammar.phrase_table import PhraseTable
from induce.scorers.sample import Sample
from induce.scorers.source_context.orientations import OrientationModel, fit_orientations, orientations_of


def corpus_of(*pairs):
    """Each word is linked to its capital."""
    links = [[(source.index(word.lower()), place) for place, word in enumerate(target)] for source, target in pairs]
    return ParallelCorpus.of([source for source, _ in pairs], [target for _, target in pairs], links)


def test_orientations_follow_the_neighbouring_phrases_within_each_sentence():
    corpus = corpus_of(("abcd", "ADCB"), ("efg", "GEF"))
    pairs = consistent_pairs(corpus, 5)
    found = {
        "".join(corpus.source.vocabulary[token] for token in corpus.source.tokens[start:end]): (before, after)
        for start, end, before, after in zip(*pairs.bounds[:2], *orientations_of(corpus, pairs), strict=True)
    }
    assert found["a"] == (MONOTONE, MONOTONE)  # before the phrase "bcd"
    assert found["d"] == (JUMP_FORWARD, SWAP)
    assert found["b"] == (SWAP, JUMP_FORWARD)
    assert found["g"] == (JUMP_FORWARD, SWAP)
    assert found["e"] == (JUMP_BACK, MONOTONE)
    assert found["abcd"] == found["efg"] == (MONOTONE, MONOTONE)


def test_a_pair_that_was_never_seen_takes_the_orientations_of_its_category():
    sample = Sample.of(corpus_of(*[("nv", "VN"), ("mw", "WM"), ("nm", "NM")] * 9), 1)
    classes = np.array([int(word in "vw") for word in sample.vocabularies.source.names])
    model = OrientationModel(sample.vocabularies, fit_orientations(sample.corpus, classes))
    table = PhraseTable.plain(Text.of("vnv"), Text.of(["M", "W", ""]), np.ones(2, np.uint32), {}, "phrase")
    verb, noun, deleted = model(table)[1]
    assert verb[SWAP] > 0 > noun[SWAP]
    assert deleted == pytest.approx(verb)
