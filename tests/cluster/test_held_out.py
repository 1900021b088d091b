"""The held-out likelihood, and the number of clusters that it chooses."""

import random

import numpy as np
import pytest

from induce.api import InputError, PhraseClusterer, PhraseGraph
from induce.cluster import held_out
from induce.cluster.held_out import HeldOutLikelihood
from induce.corpus.text.spans import Phrases, Spans
from induce.corpus.text.text import Text
from induce.graph.sample import Sample
from tests.cluster.models import planted

pytestmark = pytest.mark.slow


def middle_words(sentences):
    text = Text.of(sentences)
    return Sample((Phrases(text, Spans(text.offsets[:-1] + 1, text.offsets[:-1] + 2), 1),))


@pytest.mark.parametrize("phrase", ["b", "unseen"])
def test_it_is_a_distribution_over_contexts(phrase):
    training, labels = middle_words(["abc", "abb", "cab", "ccc", "aba"]), np.array([0, 1, 2, 2, 0])
    words = ["a", "b", "c", "as the edge, which training lacks", "any unknown word"]
    contexts = [middle_words([[left, phrase, right]]) for left in words for right in words]
    assert sum(np.exp(HeldOutLikelihood(training, each).of(labels)) for each in contexts) == pytest.approx(1)


def test_true_labels_beat_one_label_and_that_beats_random_ones():
    training, held = held_out.split(Sample((planted(),)))
    assert (len(training.phrases.text), len(held.phrases.text)) == (360, 40)
    text, spans = training.phrases.text, training.phrases.spans
    tags = np.array(["danv".index(word[0]) for word in text.vocabulary])[text.tokens]
    true = 4 * tags[spans.start] + tags[spans.end - 1]
    score = HeldOutLikelihood(training, held).of
    assert score(true) > score(0 * true) > score(np.random.default_rng(0).permutation(true))


@pytest.mark.parametrize("categories", [3, 8])
@pytest.mark.parametrize("model", ["em", "phrase_labels"])
def test_auto_finds_the_planted_number(model, categories):
    draw = random.Random(0)
    starts = [draw.randrange(categories) for _ in range(400)]
    lines = [" ".join(f"{(at + step) % categories}_{draw.randrange(6)}" for step in range(12)) for at in starts]
    fitted = PhraseClusterer(model, n_clusters="auto", n_init=4).fit(PhraseGraph.from_text(lines, max_phrase_length=1))
    assert fitted.n_clusters_ == categories == len(set(fitted.labels_)) and fitted.held_out_likelihood_ < 0


def test_auto_needs_a_sentence_to_hold_out():
    with pytest.raises(InputError, match="there is only one"):
        PhraseClusterer(n_clusters="auto").fit(PhraseGraph.from_text(["a b c"]))
