"""The sources of span evidence."""

import numpy as np
import pytest
import torch

from induce.cluster.pcfg.evidence import Evidence, TrainingText
from induce.cluster.pcfg.punctuation import Words
from induce.corpus.text.spans import all_spans
from induce.corpus.text.text import Text
from induce.graph.encoder.attention import word_attention
from tests.cluster.models import planted


def scores_of(kind, sentences, **settings):
    """Return the score of each span, by its sentence's number and its words."""
    training = TrainingText(Words.of(Text.of(sentences)), **settings)
    text = training.words.text
    spans = all_spans(text, 99)
    words = [word for sentence in text for word in sentence]
    rows = zip(text.sentence_of(spans.start), spans.start, spans.end, strict=True)
    scores = Evidence.of_kind(kind)().scores(training, spans)
    return {(number, " ".join(words[i:j])): score for (number, i, j), score in zip(rows, scores, strict=True)}


@pytest.mark.parametrize("order", [1, -1])
def test_the_edge_prior_charges_for_a_function_word_at_the_far_edge_in_either_word_order(order):
    scores = scores_of("edge", [sentence[::order] for sentence in planted().text])
    by_tags = {"".join(word[0] for word in span.split())[::order]: score for (_, span), score in scores.items()}
    assert by_tags["vd"] < -2 < -0.1 < by_tags["dn"] <= 0


def test_punctuation_favours_a_whole_clause_and_charges_for_half_of_the_next():
    scores = {
        span: score for (_, span), score in scores_of("punctuation", [["a", "b", "c", ",", "d", "e", "f", "."]]).items()
    }
    assert scores["a b c"] == scores["a b c d e f"] > scores["b c"] > scores["a b"] > scores["a b c d"] > scores["c d"]


def test_the_context_keeps_words_together_that_are_bound():
    random = np.random.default_rng(0)
    sentences = [" ".join(random.choice(["new york", "a", "b", "c", "d"], 6)).split() for _ in range(300)]
    scores = scores_of("context", [["a", "b", "new", "york", "c"], *sentences])
    assert scores[0, "new york"] > max(scores[0, "b new"], scores[0, "york c"])


@pytest.mark.slow
def test_attention_is_the_encoders_own_and_is_scored_by_its_cut(tmp_path):
    from tests.graph.test_encoder import PIECES, save_bert

    bert = save_bert(tmp_path, layers=8)
    bert.set_attn_implementation("eager")
    sentences = [["the", "ab", "sat", "."], ["the", "cat", "ran"] * 20, ["."], ["dog", "sat", "ran"]]
    found = dict(word_attention(Text.of(sentences), str(tmp_path), "cpu"))
    ids = [PIECES.index(piece) for piece in ("[CLS]", "the", "a", "##b", "sat", ".", "[SEP]")]
    with torch.no_grad():
        heads = torch.cat(bert(torch.tensor([ids]), output_attentions=True).attentions[6:]).mean(dim=(0, 1)).numpy()
    member = np.eye(4)[[0, 1, 1, 2, 3]].T
    np.testing.assert_allclose(found[0], member @ heads[1:-1, 1:-1] @ member.T / [[1], [2], [1], [1]], atol=1e-6)
    assert found[1].shape == (60, 60) and found[1].diagonal(1).all() and not found[1][0, -1]

    def cut(attention, inside):
        links = (attention + attention.T)[:3, :3] ** 2 * (1 - np.eye(3))
        links /= links.sum(axis=1, keepdims=True)
        return (links + links.T)[np.ix_(inside, np.setdiff1d(range(3), inside))].sum()

    scores = scores_of("encoder", sentences, encoder=str(tmp_path))
    cuts = {(0, "the ab"): (0, [0, 1]), (0, "ab sat"): (0, [1, 2]), (3, "dog sat"): (3, [0, 1])}
    assert sorted(cuts, key=scores.get) == sorted(cuts, key=lambda span: -cut(found[cuts[span][0]], cuts[span][1]))
