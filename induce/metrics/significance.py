"""A two-sided test of the difference between two systems' mean scores over seeds, and confidence intervals.

The test is approximate randomization (Riezler and Maxwell, 2005): each trial exchanges the systems' translations of
a random half of the sentences. As in Clark, Dyer, Lavie and Smith (2011), it compares means over all runs, and only
translations of one sentence are exchanged. The interval of one system's score is from the bootstrap (Koehn, 2004).

Resampling sentences cannot see that a lucky seed lifts a whole run. So with several seeds, the trials are widened:

    variance = V + S * max(0, 1 - (1.2 / F) ** 2)

V is the variance of the trials, and S that of the mean as the runs' scores estimate it. F is the ratio of S to the part
of it that the runs' disagreement on single sentences explains, so it is about 1 where no seed is lucky.
V rests on many sentences, so scores that happen to tie narrow nothing.
S rests on few runs, so its term gets the tails of Student's t, with Satterthwaite's (1946) degrees of freedom.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats

TEST_NAME = "two-sided approximate randomization"
TRIALS, RESAMPLES, SEED = 10_000, 1000, 12345  # sacrebleu's defaults
_BLOCK = 250  # trials in memory at a time
_ROUNDING = 1e-9  # scores that are closer than this are equal
_POOLED_RATIO = 1.2  # the F up to which seeds count as alike; from simulations, for 5% of false positives

Score = Callable[[Floats], Floats]  # from summed statistics on the last axis


@dataclass(frozen=True)
class Difference:
    """A system's mean score minus the baseline's, with its 95% confidence interval and its two-sided p-value."""

    value: float
    low: float
    high: float
    p: float


def difference(
    score: Score, baseline: Floats, system: Floats, same_seeds: bool = False, trials: int = TRIALS
) -> Difference:
    """Test whether two systems differ, given each one's statistics as [runs, sentences, statistics].

    `same_seeds` says that run i of one system has the seed of run i of the other.
    """
    generator, runs = np.random.default_rng(SEED), np.concatenate([baseline, system])
    halves = (_random_halves(generator, size, runs.shape[1]) for size in _blocks(trials))
    moved = np.split(_weighted_sums(halves, runs), [len(baseline)])  # each is [runs, trials, statistics]
    observed, shuffled = [], []
    for own, given, taken in zip((baseline, system), moved, moved[::-1], strict=True):
        totals = own.sum(axis=1)
        observed.append(score(totals))
        shuffled.append(score(totals[:, None] - given + taken.mean(axis=0)))

    # A trial leaves a run half of its own sentences, so it shows half of the run's deviation from the others.
    systems = [_Runs(scores, 2 * trial_scores) for scores, trial_scores in zip(observed, shuffled, strict=True)]
    unpaired: list[_Runs] = []
    if same_seeds and len(baseline) > 1:
        # Runs of one seed share their alignments. Pairing them halves the degrees of freedom, so it must gain as much.
        pairs = _Runs(systems[1].scores - systems[0].scores, systems[1].resampled - systems[0].resampled)
        if 2 * pairs.by_sentence < sum(each.by_sentence for each in systems):
            systems, unpaired = [pairs], systems
    null = abs(_with_seed_variance(shuffled[1].mean(axis=0) - shuffled[0].mean(axis=0), systems, generator, unpaired))
    value, margin = float(observed[1].mean() - observed[0].mean()), float(np.quantile(null, 0.95, method="higher"))
    as_extreme = int((null >= abs(value) - _ROUNDING).sum())
    return Difference(value, value - margin, value + margin, (as_extreme + 1) / (trials + 1))


def interval(score: Score, runs: Floats, resamples: int = RESAMPLES) -> tuple[float, float]:
    """Return the 95% confidence interval of the mean score of some runs, given as [runs, sentences, statistics]."""
    generator, sentences = np.random.default_rng(SEED), runs.shape[1]
    draws = (generator.integers(sentences, size=(size, sentences)) for size in _blocks(resamples))
    times_drawn = (np.array([np.bincount(row, minlength=sentences) for row in block]) for block in draws)
    own = _Runs(score(runs.sum(axis=1)), score(_weighted_sums(times_drawn, runs)))
    errors = _with_seed_variance(own.resampled.mean(axis=0) - own.scores.mean(), [own], generator)
    low, high = own.scores.mean() + np.quantile(errors, [0.025, 0.975])
    return float(low), float(high)


@dataclass(frozen=True, eq=False)
class _Runs:
    """The scores of one system's runs, on the test set and in each trial."""

    scores: Floats  # [runs]
    resampled: Floats  # [runs, trials]

    @property
    def by_seed(self) -> float:
        """The variance between the runs' scores."""
        return float(self.scores.var(ddof=1))

    @property
    def by_sentence(self) -> float:
        """The variance between the runs' scores that their disagreement on single sentences explains."""
        deviations = self.resampled - self.resampled.mean(axis=0)
        return float(deviations.var(axis=1).sum() / (len(self.scores) - 1))


def _with_seed_variance(
    trials: Floats, systems: list[_Runs], generator: np.random.Generator, unpaired: Sequence[_Runs] = ()
) -> Floats:
    """Widen the trials of a mean, or of a difference of two, by the variance between the systems' runs.

    Where `systems` holds the differences within pairs of runs, `unpaired` holds the two systems' own runs.
    """
    repeated = [each for each in systems if len(each.scores) > 1]
    runs = np.array([len(each.scores) for each in repeated])
    weights = 1 / runs + (len(systems) - len(repeated))  # a lone run is taken to vary as the other system's do
    by_sentence = weights * [each.by_sentence for each in repeated]
    if min(by_sentence.sum(), trials.var()) < _ROUNDING**2:
        return trials
    by_seed = weights @ [each.by_seed for each in repeated]  # S
    ratio = by_seed / by_sentence.sum()  # F
    if unpaired:  # a few differences alone too often hide that seeds are lucky
        ratio = (ratio + sum(each.by_seed for each in unpaired) / sum(each.by_sentence for each in unpaired)) / 2
    if ratio <= _POOLED_RATIO:
        return trials
    # Three scores say little of which system varies more, so the sentences share out the degrees of freedom.
    freedom = by_sentence.sum() ** 2 / (by_sentence**2 / (runs - 1)).sum()
    added = by_seed * (1 - (_POOLED_RATIO / ratio) ** 2) * freedom / generator.chisquare(freedom, len(trials))
    widened: Floats = trials * np.sqrt(1 + added / trials.var())
    return widened


def _blocks(trials: int) -> list[int]:
    return [min(_BLOCK, trials - done) for done in range(0, trials, _BLOCK)]


def _random_halves(generator: np.random.Generator, trials: int, sentences: int) -> Floats:
    """Return a fair coin's 0 or 1 for each of [trials, sentences]."""
    octets = generator.integers(256, size=(trials, sentences // 8 + 1), dtype=np.uint8)
    return np.unpackbits(octets, axis=1, count=sentences).astype(np.float64)


def _weighted_sums(weights: Iterable[Floats], runs: Floats) -> Floats:
    """Sum each run's statistics with blocks of weights [trials, sentences], as [runs, trials, statistics]."""
    columns = np.hstack(list(runs))
    sums = np.concatenate([block @ columns for block in weights])
    return sums.reshape(len(sums), len(runs), -1).swapaxes(0, 1)
