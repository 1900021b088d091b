import itertools
import random

import numpy as np
import pytest
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest

from benchmarks.significance import GAP, bleu, simulated
from induce.metrics.significance import difference, interval
from induce.metrics.translation import SCORES, Scorer, signature_of


def statistics_of(metric, lines):
    return metric.by_sentence(lines)[None]


def random_lines(seed, size):
    """Return references, as [sets, sentences], and two systems' translations."""
    draw = random.Random(seed)

    def lines(words, least):
        return [" ".join(draw.choices(words, k=draw.randint(least, 12))) for _ in range(size)]

    references = [lines(["a", "b", "c,"], 1) for _ in range(1 + seed % 3)]
    return references, *(lines(["a", "b", "c,", "x", "y"][: 3 + seed % 3], 0) for _ in range(2))


@pytest.mark.parametrize(("seed", "name"), list(enumerate(["bleu", "bleu", "chrf", "chrf++"])))
def test_single_runs_get_sacrebleus_randomization_test_and_bootstrap_interval(seed, name):
    references, one, two = random_lines(seed, 40)
    order = 2 * name.endswith("+")
    peer = BLEU(force=True, references=references) if name == "bleu" else CHRF(word_order=order, references=references)
    shuffled, resampled = (
        list(PairedTest([("one", one), ("two", two)], {name: peer}, None, *test)()[1].values())[-1][1]
        for test in (("ar", 3000), ("bs", 1000))
    )
    metric = Scorer(list(zip(*references, strict=True)), "13a").metric(name)
    first, second = statistics_of(metric, one), statistics_of(metric, two)
    assert difference(metric.exact, first, second).p == pytest.approx(shuffled.p_value, abs=0.03)
    low, high = interval(metric.exact, second)
    assert low < shuffled.score < high and (high - low) / 2 == pytest.approx(resampled.ci, rel=0.1)


@pytest.mark.parametrize("name", SCORES)
def test_p_is_the_share_of_all_exchanges_that_differ_as_much(name):
    references, one, two = random_lines(1, 6)
    scorer = Scorer(list(zip(*references, strict=True)), "13a")
    choices = itertools.product(*zip(one, two, strict=True))  # the complement of each is as far from the other end
    scores = np.array([scorer.scores(list(lines)).named()[name] for lines in choices])
    gaps, metric = scores[::-1] - scores, scorer.corpus_score(name)
    first, second = statistics_of(metric, one), statistics_of(metric, two)
    found, mirrored = difference(metric.exact, first, second), difference(metric.exact, second, first)
    assert found.value == pytest.approx(gaps[0])
    assert found.p == pytest.approx(np.mean(abs(gaps) >= abs(gaps[0])), abs=0.015)
    assert (mirrored.p, mirrored.low, mirrored.high) == pytest.approx((found.p, -found.high, -found.low))
    assert difference(metric.exact, first, first).p == 1
    assert difference(metric.exact, first.repeat(3, axis=0), second.repeat(2, axis=0)).p == found.p


@pytest.mark.parametrize("lines", [["a b c d"], ["a x b x c"], ["a b c"], ["x y z w"], [""], ["a b x", "b a c d e"]])
def test_bleu_is_sacrebleus_where_an_order_has_no_match(lines):
    scorer = Scorer([["a b c d e"]] * len(lines), "13a")
    assert bleu(statistics_of(scorer.metric("bleu"), lines).sum(axis=1)) == pytest.approx([scorer.scores(lines).bleu])


@pytest.mark.parametrize("order", [0, 2])
def test_the_signature_of_chrf_is_sacrebleus(order):
    references, lines, _ = random_lines(1, 3)
    peer, signature = CHRF(word_order=order), Scorer(list(zip(*references, strict=True)), "zh").scores(lines).signature
    name = peer.corpus_score(lines, references).name
    assert signature_of("chrf" + "+" * order, signature) == f"{name}|{peer.get_signature()}"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seeds", "noise"),
    [
        (1, {"system": 0.3, "line": 0.3}),
        (3, {"line": 0.3}),  # the seeds differ line by line, and none is better
        (3, {"system": 0.3, "line": 0.3, "run": 0.06}),  # some seeds are better than others
        (3, {"line": 0.3, "run": 0.15}),  # by far more than the choice of sentences matters
        (3, {"line": 0.3, "run": 0.04, "shared": 0.9}),
    ],
)
def test_equal_systems_differ_significantly_in_3_to_7_percent_of_trials(seeds, noise):
    generator = np.random.default_rng(0)
    found = [difference(bleu, *simulated(generator, (seeds, seeds), 50, **noise), True, 200) for _ in range(1000)]
    assert 0.03 <= np.mean([each.p < 0.05 for each in found]) <= 0.07
    assert all((each.p < 0.05) == (each.low > 1e-9 or each.high < -1e-9) for each in found)


@pytest.mark.parametrize("shared", [0, 0.9])
def test_seeds_whose_scores_tie_by_luck_leave_the_sampling_error_of_the_sentences(shared):
    generator = np.random.default_rng(0)
    times_drawn = generator.multinomial(200, np.full(200, 1 / 200), 1000)
    for _ in range(20):
        runs = simulated(generator, (3, 3), 200, line=0.3, shared=shared)
        baseline, system = (bleu(times_drawn @ own).mean(axis=0) for own in runs)
        found, (low, high) = difference(bleu, *runs, True, 1000), interval(bleu, runs[0])
        assert (found.high - found.low) / 2 > 1.65 * np.std(system - baseline)  # 1.96, less the resampling's noise
        assert (high - low) / 2 > 1.65 * np.std(baseline)


@pytest.mark.parametrize(("seeds", "run"), [(1, 0), (3, 0.003)])
def test_a_gap_of_1_bleu_on_2000_lines_is_found(seeds, run):
    generator, keys = np.random.default_rng(0), GAP | {"run": run}
    found = [difference(bleu, *simulated(generator, (seeds, seeds), 2000, **keys), True, 200) for _ in range(40)]
    assert np.mean([each.value for each in found]) == pytest.approx(1, abs=0.1)
    assert np.mean([each.p < 0.05 for each in found]) >= 0.85


def test_the_interval_of_a_score_covers_the_mean_over_all_seeds_and_sentences():
    generator, noise = np.random.default_rng(0), {"line": 0.3, "run": 0.1}
    trials = [simulated(generator, (3, 3), 50, **noise)[0] for _ in range(400)]
    truth = np.mean([bleu(runs.sum(axis=1)) for runs in trials])
    ends = np.array([interval(bleu, runs, 200) for runs in trials])
    assert 0.9 <= np.mean((ends[:, 0] < truth) & (truth < ends[:, 1])) <= 0.98
