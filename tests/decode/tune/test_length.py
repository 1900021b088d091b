import math
from functools import partial

import numpy as np
import pytest

from induce.decode.tune.length import sample_size, word_penalty_for
from induce.decode.tune.rounds import tune
from induce.metrics.translation import Scorer

LINES, WORDS = 24, 60


def long_sentences():
    """Each word is put out or not, and half are in the reference. A k-best list changes one word of the best."""
    generator = np.random.default_rng(0)
    is_right = generator.random((LINES, WORDS)) < 0.5
    words = np.array([f"w{place}" for place in range(WORDS)])
    evidence = is_right + generator.normal(0, 0.5, is_right.shape)
    values = np.stack([evidence, generator.normal(size=is_right.shape), np.full(is_right.shape, -0.43)], axis=2)

    def translate(weights, first=LINES):
        for own in values[:first]:
            gains = own @ list(weights.values())
            chosen = np.tile(gains > 0, (9, 1))
            chosen[np.arange(1, 9), abs(gains).argsort()[:8]] ^= True
            yield [" ".join(words[row]) for row in chosen], chosen @ own

    return translate, Scorer([[" ".join(words[row])] for row in is_right], "none").metric("bleu")


@pytest.mark.parametrize("word_penalty", [-3.0, 12.0])
def test_every_round_has_the_right_length_however_wrong_the_start_is(word_penalty):
    translate, bleu = long_sentences()
    start = {"Evidence": 4.0, "Noise": 1.0, "WordPenalty": word_penalty}

    def tuned(sample):
        rounds = []
        best = tune(translate, bleu, start, 2, 1, rounds.append, "risk", sample)
        return best.score, [abs(bleu.length_ratio(bleu.by_sentence(r.translations).sum(axis=0)) - 1) for r in rounds]

    (score, errors), (score_by_lists, errors_by_lists) = (
        tuned(partial(translate, first=sample_size(LINES))),
        tuned(None),
    )
    assert errors[0] < 0.04
    assert max(errors) < 0.12 < min(errors_by_lists)  # this task's BLEU is highest at a length of about 1.07
    assert score > score_by_lists + 3


@pytest.mark.parametrize(("rounds", "method"), [(0, "risk"), (1, "mira")])
def test_no_sample_is_decoded_without_minimum_risk_training(rounds, method):
    start, found = {"Evidence": 4.0, "Noise": 1.0, "WordPenalty": 12.0}, []
    tune(*long_sentences(), start, rounds, 1, found.append, method, pytest.fail)
    assert found[0].weights == start


@pytest.mark.parametrize("slope", [0.015, 0.05, 0.15])
@pytest.mark.parametrize("right", [-15, -7, -1])
def test_the_secant_method_finds_the_weight(slope, right):
    found = word_penalty_for(lambda weight: math.exp(slope * (right - weight)), 1, -7, 0.02)
    assert slope * abs(found - right) <= 0.02


@pytest.mark.parametrize("length", [0, 0.5, 2])
def test_a_weight_that_cannot_change_the_length_stays(length):
    assert word_penalty_for(lambda _: length, 1, -7, 0.02) == -7
