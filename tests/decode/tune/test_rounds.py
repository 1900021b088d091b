import numpy as np
import pytest

from induce.decode.tune.rounds import tune, tune_lists
from induce.metrics.translation import Scorer


def task(length, metric="bleu"):
    """Candidates with some wrong words. `Errors` counts those, `Noise` means nothing, and only 8 are listed."""
    generator = np.random.default_rng(0)
    references = [[f"w{sentence}_{place}" for place in range(length)] for sentence in range(40)]
    candidates = []
    for words in references:
        wrong = generator.random((30, length)) < 0.4
        wrong[0] = False
        lines = [" ".join(np.where(row, "bad", words)) for row in wrong]
        candidates.append((lines, np.stack([wrong.sum(axis=1), generator.normal(size=30)], axis=1)))

    def translate(weights):
        for lines, features in candidates:
            best = np.argsort(-features @ list(weights.values()))[:8]
            yield [lines[row] for row in best], features[best]

    return translate, Scorer([[" ".join(words)] for words in references], "none").metric(metric)


@pytest.mark.parametrize("method", ["risk", "mira"])
@pytest.mark.parametrize("metric", ["bleu", "chrf"])
@pytest.mark.parametrize("length", [2, 8])
def test_tuning_finds_the_feature_that_matters(length, method, metric):
    rounds = []
    best = tune(*task(length, metric), {"Errors": 0.1, "Noise": 0.5}, 6, 1, rounds.append, method)
    assert rounds[0].score < 70
    assert best.score == max(result.score for result in rounds) == pytest.approx(100)
    assert best.weights["Errors"] < -abs(best.weights["Noise"])


def test_one_seed_gives_one_result():
    first, again, other = (tune(*task(8), {"Errors": 0.1, "Noise": 0.5}, 2, seed).weights for seed in (1, 1, 2))
    assert first == again != other


def test_minimum_risk_needs_no_seed():
    first, other = (tune(*task(8), {"Errors": 0.1, "Noise": 0.5}, 2, seed, method="risk").weights for seed in (1, 2))
    assert first == other


def test_no_rounds_keeps_the_starting_weights():
    assert tune(*task(8), {"Errors": 0.1, "Noise": 0.5}, 0, 1).weights == {"Errors": 0.1, "Noise": 0.5}


@pytest.mark.parametrize("method", ["risk", "mira"])
def test_a_dev_set_with_no_derivation_keeps_them_too(method):
    best = tune(
        lambda _: [([], np.zeros((0, 1)))], Scorer([["a"]], "none").metric("bleu"), {"A": 1.0}, 3, 1, method=method
    )
    assert (best.weights, best.translations) == ({"A": 1.0}, [""])


def test_reranking_holds_the_weights_that_were_tuned_before_but_not_the_word_penalty():
    translate, metric = task(8)

    def change(name, tuned):
        start = {name: 0.0, "Noise": 0.5}
        return tune_lists(list(translate(start)), metric, start, 1, "risk", tuned)[name]

    assert change("Errors", []) < 1.5 * change("Errors", ["Errors"]) < 0
    assert change("WordPenalty", []) == change("WordPenalty", ["WordPenalty"])
