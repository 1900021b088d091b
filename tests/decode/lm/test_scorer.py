import random

import numpy as np
import pytest

from induce.corpus.text.text import Text
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.lookup import Lookup
from induce.decode.lm.model import END, START, UNKNOWN, LanguageModel, Ngrams
from induce.decode.lm.scorer import EMPTY, NgramScorer
from tests.decode.definitions import sentence_score


def pruned(model, generator):
    """Drop n-grams at random, so that some lack their prefix or suffix."""
    tables = [model.ngrams[0]]
    for table in model.ngrams[1:]:
        kept = np.array([generator.random() < 0.6 for _ in table.words])
        tables.append(Ngrams(table.words[kept], table.log_probability[kept], table.backoff[kept]))
    return LanguageModel(model.vocabulary, tables)


@pytest.mark.parametrize("order", [1, 2, 3, 4, 6])
@pytest.mark.parametrize("prune", [False, True])
def test_any_order_of_joining_gives_the_sentence_score(order, prune):
    generator = random.Random(order)
    sentences = [generator.choices("abcd", k=generator.randint(1, 9)) for _ in range(40)]
    model = estimate(Text.of(sentences), order)
    model = pruned(model, generator) if prune else model
    fragments = NgramScorer(model)
    for sentence in sentences[:25] + [generator.choices("abcdz", k=length) for length in range(15)]:
        words = [START, *(model.ids.get(word, UNKNOWN) for word in sentence), END]
        words.insert(generator.randrange(len(words)), -1)
        scores, states = fragments.words(np.array(words))
        total, states = scores.sum(), list(states[:, None])
        while len(states) > 1:
            at = generator.randrange(len(states) - 1)
            gain, state = fragments.join(states[at], states[at + 1])
            states[at : at + 2] = [fragments.reduce(state)[1] if generator.random() < 0.5 else state]
            total += gain[0]
        assert total == pytest.approx(sentence_score(model, sentence), abs=1e-9)


def test_two_empty_fragments_stay_empty():
    fragments = NgramScorer(estimate(Text.of([["a"]]), 3))
    gains, states = fragments.join(np.array([EMPTY]), np.array([EMPTY]))
    assert (gains.tolist(), states.tolist()) == ([0], [EMPTY])


@pytest.mark.parametrize("size", [0, 1, 5000])
def test_lookup_equals_a_dictionary(size):
    generator = np.random.default_rng(size)
    keys = generator.choice(2**50, size, replace=False) + 1
    table = dict(zip(keys.tolist(), range(1, size + 1), strict=True))
    asked = np.concatenate([keys, generator.integers(0, 2**50, 5000), [0]])
    assert Lookup.of(keys, np.arange(1, size + 1))(asked).tolist() == [table.get(key, 0) for key in asked.tolist()]
