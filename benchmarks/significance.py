"""How often `induce.compare`'s test gives p < 0.05, for simulated systems that are equal and that differ by 1 BLEU.

python benchmarks/significance.py

For single runs, sacrebleu's paired bootstrap is measured too, by its formula on the same statistics.
"""

import numpy as np

from induce.metrics.bleu import Bleu
from induce.metrics.significance import difference

bleu = Bleu([], str.split).exact

RESAMPLES = 400
BY_LINE = {"system": 0.3, "line": 0.3}
EQUAL = [  # the seeds of the baseline and of the system, and the keywords of `simulated`
    ((1, 1), BY_LINE),
    ((3, 3), BY_LINE),
    ((3, 3), BY_LINE | {"run": 0.05}),
    ((3, 3), {"line": 0.3, "run": 0.05, "shared": 0.5}),
    ((3, 3), {"line": 0.3, "run": 0.05, "shared": 0.9}),
    ((5, 5), BY_LINE | {"run": 0.05}),
    ((2, 2), BY_LINE | {"run": 0.05}),
    ((1, 3), BY_LINE | {"run": 0.05}),
    ((1, 1), BY_LINE | {"run": 0.05}),
]
GAP = {"words": 25, "gain": 0.022, "system": 0.2, "line": 0.2}  # of 1 BLEU
UNEQUAL = [((1, 1), GAP), *(((3, 3), GAP | {"run": run}) for run in (0.003, 0.007, 0.012))]


def simulated(generator, seeds, sentences, words=8, gain=0.0, system=0.0, line=0.0, run=0.0, shared=0.0):
    """Return BLEU's statistics for a baseline and a system, each as [seeds, sentences, statistics].

    A word is right if a normal variable is under a threshold, which `gain` raises for the system. The keywords are the
    deviations of that variable's parts: those of each `system` on each word, of each run on each word (`line`), and of
    each whole `run`. `shared` is the share of the last two's variance that both systems have from a seed.
    """
    most = max(seeds)

    def of_runs(*shape):
        own, common = (generator.standard_normal((count, most, *shape), np.float32) for count in (2, 1))
        return (1 - shared) ** 0.5 * own + shared**0.5 * common

    noise = generator.normal(size=(sentences, 1)) / 2 + generator.normal(size=(sentences, words)) * 0.8
    noise = noise + system * generator.normal(size=(2, 1, sentences, words))
    noise = noise + line * of_runs(sentences, words) + run * of_runs(1, 1)
    is_right = np.stack([noise[0] < 0.3, noise[1] < 0.3 + gain])
    statistics = np.empty((2, most, sentences, 9))
    statistics[..., 4:] = words, words - 1, words - 2, words - 3, words
    for order in range(4):
        statistics[..., order] = is_right.sum(axis=-1)
        is_right = is_right[..., 1:] & is_right[..., :-1]
    return statistics[0, : seeds[0]], statistics[1, : seeds[1]]


def bootstrap_p(generator, baseline, system):
    """Return the p of sacrebleu's paired bootstrap, for two runs' statistics as [sentences, statistics]."""
    sentences = len(baseline)
    times_drawn = generator.multinomial(sentences, np.full(sentences, 1 / sentences), RESAMPLES)
    gaps = abs(bleu(times_drawn @ system) - bleu(times_drawn @ baseline))
    observed = abs(bleu(system.sum(axis=0)) - bleu(baseline.sum(axis=0)))
    return (np.sum(gaps - gaps.mean() > observed) + 1) / (RESAMPLES + 1)


def measure(seeds, keys, sentences, trials):
    generator, rows, bootstrap = np.random.default_rng(1), [], []
    for _ in range(trials):
        baseline, system = simulated(generator, seeds, sentences, **keys)
        found = difference(bleu, baseline, system, seeds[0] == seeds[1], RESAMPLES)
        rows.append((found.value, found.p < 0.05, bleu(system.sum(axis=1)).var(ddof=1) if seeds[1] > 1 else 0))
        if seeds == (1, 1):
            bootstrap.append(bootstrap_p(generator, baseline[0], system[0]) < 0.05)
    gap, rate, variance = np.mean(rows, axis=0)
    line = f"seeds {seeds}, {keys}: a mean gap of {gap:z.2f}; p < 0.05 in {rate:.1%} of {trials:,} trials"
    line += f"; the bootstrap's in {np.mean(bootstrap):.1%}" if bootstrap else f"; seeds deviate by {variance**0.5:.2f}"
    print(line, flush=True)


def main() -> None:
    for seeds, keys in EQUAL:
        measure(seeds, keys, sentences=200, trials=2000)
    for seeds, keys in UNEQUAL:
        measure(seeds, keys, sentences=2000, trials=200)


if __name__ == "__main__":
    main()
