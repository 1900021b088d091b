import numpy as np
import pytest

from induce.decode.tune.risk import Risk, minimise_risk
from induce.metrics.translation import Scorer

BLEU = Scorer([], "none").metric("bleu")


def random_lists(reference_length, sentences=30):
    generator, lists = np.random.default_rng(0), []
    for size in generator.integers(1, 9, sentences):
        totals = generator.integers(8, 13, (size, 1)) - np.arange(4)
        matches = generator.binomial(totals, 0.5)
        features = np.column_stack([matches.sum(axis=1) / 5, generator.normal(size=size), np.ones(size)])
        lists.append((features, np.column_stack([matches, totals, np.full(size, reference_length)]).astype(float)))
    return lists


@pytest.mark.parametrize("reference_length", [8, 10, 12])
def test_the_gradient_is_that_of_the_gain(reference_length):
    risk, weights = Risk(random_lists(reference_length), BLEU), np.array([0.5, -0.3, 2.0])
    steps = [(risk.gain(weights + step)[0] - risk.gain(weights - step)[0]) / 2e-5 for step in 1e-5 * np.eye(3)]
    assert risk.gain(weights)[1] == pytest.approx(steps, abs=1e-5)


@pytest.mark.parametrize("reference_length", [8, 12])
def test_with_large_weights_the_gain_is_bleu_with_a_second_brevity_penalty(
    reference_length,
):
    lists = random_lists(reference_length)
    chosen = sum(statistics[features[:, 1].argmax()] for features, statistics in lists)
    gain, _ = Risk(lists, BLEU).gain(np.array([0, 1e5, 0]))
    penalty = min(1, np.exp(1 - chosen[-1] / chosen[4]))
    assert 100 * gain / chosen[-1] == pytest.approx(BLEU.smoothed(chosen) * penalty, rel=2e-3)


def test_a_feature_that_says_nothing_stays_at_the_centre_and_the_order_of_sentences_is_of_no_account():
    lists, centre = random_lists(9, 200), np.array([0.0, 0.0, 0.7])
    useful, noise, constant = tuned = minimise_risk(lists, BLEU, np.ones(3), centre, 3)
    assert useful > 3 * abs(noise) and constant == pytest.approx(0.7, abs=1e-3)
    assert minimise_risk(lists[::-1], BLEU, -np.ones(3), centre, 3) == pytest.approx(tuned, abs=0.01)


@pytest.mark.parametrize("name", ["chrf", "chrf++"])
def test_the_gain_of_chrf_is_its_smoothed_score_with_the_right_gradient(name):
    metric = Scorer([["kuvatiedostoa ei voi avata"]], "none").metric(name)
    statistics = metric.statistics(0, ["kuva tiedosto ei voi avata nyt"])[0]
    value, slopes = metric.log_gain(statistics)
    assert 100 * np.exp(value) == pytest.approx(metric.smoothed(statistics))
    steps = [(metric.log_gain(statistics + step)[0] - value) / 1e-6 for step in 1e-6 * np.eye(len(statistics))]
    assert slopes == pytest.approx(steps, abs=1e-6)
