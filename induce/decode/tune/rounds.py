"""Tuning: translate the dev set, optimise on all k-best lists so far, and repeat."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats
from induce.decode.features.built_in import WORD_PENALTY
from induce.decode.tune.length import LengthSample
from induce.decode.tune.mira import optimise
from induce.decode.tune.pool import Lists, Pool, Translate, best_translations
from induce.decode.tune.risk import Risk, minimise_risk
from induce.metrics.metric import Metric

_L2_PENALTY, _RERANKING_L2_PENALTY, _RETUNING_L2_PENALTY = 3.0, 2.0, 30.0  # of minimum risk training
_LONGEST_STEP = 2.5  # of a round of that method. The lists show little of what very different weights would find
_WORD_PENALTY_SHARE = 0.01  # of the L2 penalty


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
    translate_sample: Translate | None = None,
) -> Round:
    """Tune the weights, and return the round that translated the dev set best.

    Round 0 has the starting weights. `translate_sample` translates the dev set's first sentences. With it, minimum risk
    training sets the word penalty of every round by decoding those, unless there are no `rounds` to tune.
    """
    pool, generator = Pool(metric), np.random.default_rng(seed)
    sets_length = method == "risk" and rounds and WORD_PENALTY in start
    sample = LengthSample(translate_sample, metric) if translate_sample and sets_length else None
    weights = centre = sample.with_length(start, 1.0) if sample else dict(start)
    history = []
    for number in range(rounds + 1):
        # Decode, and add the k-best lists to the pool. The last round only scores its weights.
        lists = list(translate(weights))
        new_hypotheses = sum(pool.add(sentence, *own) for sentence, own in enumerate(lists) if number < rounds)

        # Score the 1-best output.
        best = best_translations(lists)
        by_sentence = metric.by_sentence(best)
        statistics = by_sentence.sum(axis=0)
        history.append(
            Round(number, weights, best, float(metric.smoothed(statistics)), metric.exact(statistics[None]).item())
        )
        if watch:
            watch(history[-1])
        if not new_hypotheses:
            break

        # Optimise on the whole pool.
        pooled, present = pool.lists(), _vector(weights)
        if method == "mira":
            weights = _named(start, optimise(pooled, metric, present, generator))
            continue
        optimum = minimise_risk(pooled, metric, present, _vector(centre), _penalties(start, _L2_PENALTY))
        weights = _named(start, present + _limited(optimum - present, start))

        # Make the decoder's output as long as the optimum expects it to be.
        if sample:
            wanted = Risk(pooled, metric).length_ratio(optimum)
            weights = sample.with_length(weights, wanted * sample.bias(by_sentence))
    return max(history, key=lambda result: result.score)


def tune_lists(
    lists: Lists, metric: Metric, start: Mapping[str, float], seed: int, method: str = "mira", tuned: Iterable[str] = ()
) -> dict[str, float]:
    """Tune on fixed k-best lists, as for reranking, and return the weights.

    Minimum risk training holds the weights in `tuned` close to their start. They were fitted to these sentences once,
    and a second fit from there would undo the first one's regularisation.
    """
    pool, first = Pool(metric), _vector(start)
    for sentence, (translations, features) in enumerate(lists):
        pool.add(sentence, translations, features)
    if method == "mira":
        return _named(start, optimise(pool.lists(), metric, first, np.random.default_rng(seed)))
    is_held = np.isin(list(start), [name for name in tuned if name != WORD_PENALTY])
    penalties = np.where(is_held, _RETUNING_L2_PENALTY, _penalties(start, _RERANKING_L2_PENALTY))
    return _named(start, minimise_risk(pool.lists(), metric, first, first, penalties))


def _penalties(names: Iterable[str], penalty: float) -> Floats:
    """Return each weight's L2 penalty. The word penalty is nearly free, so that no other weight bends to set length."""
    return np.array([penalty * (_WORD_PENALTY_SHARE if name == WORD_PENALTY else 1) for name in names])


def _limited(step: Floats, names: Iterable[str]) -> Floats:
    """Shorten a step to `_LONGEST_STEP`. The word penalty is limited apart, so that it does not hold back the rest."""
    is_length = np.array([name == WORD_PENALTY for name in names])
    norms = np.where(is_length, abs(step), math.hypot(*step[~is_length]))
    shortened: Floats = step * _LONGEST_STEP / norms.clip(min=_LONGEST_STEP)
    return shortened


def _vector(weights: Mapping[str, float]) -> Floats:
    return np.array(list(weights.values()), np.float64)


def _named(names: Iterable[str], vector: Floats) -> dict[str, float]:
    return dict(zip(names, vector.round(6).tolist(), strict=True))
