"""Tuning: translate the dev set, optimise on all k-best lists so far, and repeat."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats
from induce.decode.tune.mira import optimise
from induce.decode.tune.pool import Pool
from induce.decode.tune.risk import minimise_risk
from induce.metrics.metric import Metric

# Each sentence's translations, best first, with their features in the order of the weights.
Lists = list[tuple[list[str], Floats]]
Translate = Callable[[Mapping[str, float]], Lists]

_L2_PENALTY, _RERANKING_L2_PENALTY = 3.0, 2.0  # of minimum risk training
_LONGEST_STEP = 2.5  # of a round of that method. The lists show little of what very different weights would find
_WRONG_LENGTH = 0.15  # a length ratio this far from 1 halves the step, which would overshoot as no list corrects it


@dataclass(frozen=True)
class Round:
    """One translation of the dev set: the weights that were used, and the 1-best output."""

    number: int
    weights: dict[str, float]
    translations: list[str]
    score: float  # smoothed
    exact: float  # as it is reported


def tune(
    translate: Translate,
    metric: Metric,
    start: Mapping[str, float],
    rounds: int,
    seed: int,
    watch: Callable[[Round], None] | None = None,
    method: str = "mira",
) -> Round:
    """Tune the weights, and return the round that translated the dev set best. Round 0 has the starting weights."""
    pool, generator = Pool(metric), np.random.default_rng(seed)
    weights, history = dict(start), []
    for number in range(rounds + 1):
        # Decode, and add the k-best lists to the pool. The last round only scores its weights.
        best, new_hypotheses = [], 0
        for sentence, (translations, features) in enumerate(translate(weights)):
            best.append(translations[0] if translations else "")
            if number < rounds:
                new_hypotheses += pool.add(sentence, translations, features)

        # Score the 1-best output.
        statistics = np.sum([metric.statistics(sentence, [line])[0] for sentence, line in enumerate(best)], axis=0)
        history.append(
            Round(number, weights, best, float(metric.smoothed(statistics)), metric.exact(statistics[None]).item())
        )
        if watch:
            watch(history[-1])
        if not new_hypotheses:
            break

        # Optimise on the whole pool.
        if method == "mira":
            tuned = optimise(pool.lists(), metric, _vector(weights), generator)
        else:
            step = minimise_risk(pool.lists(), metric, _vector(weights), _vector(start), _L2_PENALTY) - _vector(weights)
            is_far_off = abs(metric.length_ratio(statistics) - 1) > _WRONG_LENGTH
            longest = _LONGEST_STEP / 2 if is_far_off else _LONGEST_STEP
            tuned = _vector(weights) + step * longest / max(math.hypot(*step), longest)
        weights = dict(zip(weights, tuned.round(6).tolist(), strict=True))
    return max(history, key=lambda result: result.score)


def tune_lists(
    lists: Lists, metric: Metric, start: Mapping[str, float], seed: int, method: str = "mira"
) -> dict[str, float]:
    """Tune on fixed k-best lists, as for reranking, and return the weights."""
    pool = Pool(metric)
    for sentence, (translations, features) in enumerate(lists):
        pool.add(sentence, translations, features)
    if method == "mira":
        tuned = optimise(pool.lists(), metric, _vector(start), np.random.default_rng(seed)).round(6)
    else:
        tuned = minimise_risk(pool.lists(), metric, _vector(start), _vector(start), _RERANKING_L2_PENALTY).round(6)
    return dict(zip(start, tuned.tolist(), strict=True))


def _vector(weights: Mapping[str, float]) -> Floats:
    return np.array(list(weights.values()), np.float64)
