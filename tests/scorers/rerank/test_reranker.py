import math
from collections import Counter
from itertools import pairwise
from typing import ClassVar

import numpy as np
import pytest

from induce.corpus.parallel import ParallelCorpus
from induce.corpus.sample import sample_corpus
from induce.corpus.text.exchange import word_classes
from induce.corpus.text.text import Text
from induce.decode.lm.kneser_ney import estimate
from induce.decode.search import NBest
from induce.errors import InputError
from induce.formats.alignments.pharaoh import parse_alignment
from induce.scorers.rerank.class_lm import ClassModel
from induce.scorers.rerank.context import WordContext
from induce.scorers.rerank.interface import SecondPassModel, TrainingPairs
from induce.scorers.rerank.pairs import SentencePairs
from induce.scorers.rerank.reranker import BUILT_IN, Reranker
from induce.scorers.sample import Sample
from tests.decode.definitions import sentence_score

pytestmark = pytest.mark.slow

PAIRS = [(pair.source.split(), pair.target.split(), parse_alignment(pair.links)) for pair in sample_corpus()["train"]]


def nbest(*translations):
    """From pairs of words and links."""
    sources = [
        tuple(tuple(i for i, j in links if j == at) for at in range(len(words))) for words, links in translations
    ]
    size = len(translations)
    return NBest([words for words, _ in translations], np.zeros((size, 0)), np.zeros(size), sources, [""] * size)


def fit(rows, names):
    sample = Sample.of(ParallelCorpus.of(*zip(*rows, strict=True)), 1)
    training = TrainingPairs(sample.pairs(), word_classes, 1)
    return Reranker(sample.vocabularies, [SecondPassModel.of_kind(name).fit(training) for name in names])


@pytest.fixture(scope="module")
def reranker():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("induce.scorers.rerank.joint_network._EPOCHS", 3)
        fitted = fit(PAIRS[50:], [model.kind for model in BUILT_IN])
    return Reranker.from_arrays(fitted.to_arrays())


@pytest.mark.parametrize(
    "feature",
    ["WordGain", "WordOdds", "BigramGain", "ClassGain", "CoarseLM", "FineLM", "WordOrder", "JointWords", "JointLinks"],
)
def test_each_model_prefers_the_truth_to_the_fault_that_it_is_for(reranker, feature):
    lists = []
    for (_, words, links), (_, other, _) in pairwise(PAIRS[:41]):
        mirrored = words[::-1], [(i, len(words) - 1 - j) for i, j in links]
        lists.append(nbest((words, links), (other, []) if feature.endswith(("Gain", "Odds")) else mirrored))
    found = list(reranker.extended([source for source, _, _ in PAIRS[:40]], lists))
    column = list(reranker.starting_weights).index(feature)
    assert np.mean([each.features[0, column] > each.features[1, column] for each in found]) > 0.9


def test_a_sentence_has_the_same_features_alone_and_odd_ones_are_finite(reranker):
    sentences = [source for source, _, _ in PAIRS[:5]] + [[], ["zebra"], ["zebra"]]
    lists = [nbest(pair[1:]) for pair in PAIRS[:5]] + [nbest(([], [])), nbest((["9"], [(0, 0)]), ([], [])), nbest()]
    for sentence, found, together in zip(sentences, lists, reranker.extended(sentences, lists), strict=True):
        assert np.array_equal(next(reranker.extended([sentence], [found])).features, together.features)
        assert np.isfinite(together.features).all()


def test_a_class_model_scores_as_the_plain_language_model_does():
    text, new = Text.of(words for _, words, _ in PAIRS[:200]), np.random.default_rng(0).integers(20, size=30)
    classes = np.arange(len(text.vocabulary)) % 7
    plain = estimate(Text.of([str(classes[text.ids[word]]) for word in words] for words in text), 6)
    for tokens in (new, text.tokens[:30]):
        asked = Text(text.vocabulary, tokens, np.array([0, 0, 12, 30]))
        scores = ClassModel.fit(text, classes, 6).scores(SentencePairs(asked, asked, np.arange(3), new))[0]
        expected = [sentence_score(plain, [str(classes[text.ids[word]]) for word in words]) for words in asked]
        assert scores == pytest.approx(expected, abs=1e-4)


def test_context_is_the_smoothed_ratio_of_relative_frequencies():
    source, target = Text.of([["a", "f"]] * 3 + [["b", "f"]]), Text.of([["x"]] * 3 + [["y"]])
    pairs = SentencePairs(source, target, np.arange(4), np.array([1, 3, 5, 7]))
    near, far = WordContext.fit(TrainingPairs(pairs, lambda text, _: np.arange(3), 1)).features(pairs)[:, 3]
    plain = 1.01 / 5
    uninformed = math.log10((1 + 6 * plain) / (4 + 6) / plain)  # the sentence's ends are the same for all four
    assert (near, far) == pytest.approx((math.log10((1 + 3 * plain) / (1 + 3) / plain) + uninformed, 2 * uninformed))


def test_a_large_corpus_is_sampled_with_its_links(monkeypatch):
    monkeypatch.setattr("induce.scorers.sample.MOST_WORDS", 3000)
    fitted = fit(PAIRS, ["context"])
    model, size = fitted.models[0], len(fitted.words.target.names)
    true = Counter((source[i], words[j]) for source, words, links in PAIRS for i, j in links)
    learned = {
        (fitted.words.source.names[key // size // (5 * 151)], fitted.words.target.names[key % size])
        for key in model.events
    }
    assert len(learned) > 30 and all(true[pair] for pair in learned if " " not in pair[0] + pair[1])
    assert model.counts.sum() <= 5 * 3000 < 5 * true.total()


def test_a_starting_weight_that_is_nan_is_refused():
    class Unweighted(SecondPassModel):
        starting_weights: ClassVar = {"Own": float("nan")}

    with pytest.raises(InputError, match="reranking model Unweighted starts Own at nan"):
        Reranker(None, [Unweighted()]).check_names([])
