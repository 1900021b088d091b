"""Tuning: translate the dev set, optimise on all k-best lists so far, and repeat."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats
from induce.metrics.translation import Scorer, smoothed_bleu
from induce.tune.mira import optimise
from induce.tune.pool import Pool

# Each sentence's translations, best first, with their features in the order of the weights.
Lists = list[tuple[list[str], Floats]]
Translate = Callable[[Mapping[str, float]], Lists]


@dataclass(frozen=True)
class Round:
    number: int
    weights: dict[str, float]
    translations: list[str]
    bleu: float  # smoothed


def tune(
    translate: Translate,
    scorer: Scorer,
    start: Mapping[str, float],
    rounds: int,
    seed: int,
    watch: Callable[[Round], None] | None = None,
) -> Round:
    """The round whose weights translated the dev set best. Round 0 has the starting weights."""
    pool, generator = Pool(scorer, len(scorer)), np.random.default_rng(seed)
    weights, history = dict(start), []
    for number in range(rounds + 1):
        best, news = [], 0
        for sentence, (translations, features) in enumerate(translate(weights)):
            best.append(translations[0] if translations else "")
            news += pool.add(sentence, translations, features) if number < rounds else 0
        counts = np.sum([scorer.statistics(sentence, [line])[0] for sentence, line in enumerate(best)], axis=0)
        history.append(Round(number, weights, best, float(smoothed_bleu(counts))))
        if watch:
            watch(history[-1])
        if not news:
            break
        tuned = optimise(pool.lists(), np.array(list(weights.values())), generator)
        weights = dict(zip(weights, tuned.round(6).tolist(), strict=True))
    return max(history, key=lambda result: result.bleu)


def tune_lists(
    lists: Lists, scorer: Scorer, start: Mapping[str, float], seed: int
) -> tuple[dict[str, float], list[str]]:
    """Weights for fixed lists, and the translation that they choose from each."""
    pool = Pool(scorer, len(lists))
    for sentence, (translations, features) in enumerate(lists):
        pool.add(sentence, translations, features)
    tuned = optimise(pool.lists(), np.array(list(start.values())), np.random.default_rng(seed)).round(6)
    chosen = [lines[np.einsum("hf,f->h", features, tuned).argmax()] if lines else "" for lines, features in lists]
    return dict(zip(start, tuned.tolist(), strict=True)), chosen
