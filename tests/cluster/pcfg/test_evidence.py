"""The sources of span evidence."""

import numpy as np
import pytest

from induce.cluster.pcfg.evidence import Evidence, TrainingText
from induce.cluster.pcfg.punctuation import Words
from induce.corpus.text.spans import all_spans
from induce.corpus.text.text import Text
from tests.cluster.models import planted


def scores_of(kind, sentences):
    """Return the score of each span, by its sentence's number and its words."""
    training = TrainingText(Words.of(Text.of(sentences)))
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
