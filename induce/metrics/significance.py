"""The paired bootstrap (Koehn, 2004), with sacrebleu's statistics, resamples and p-values.

sacrebleu's `PairedTest` takes one baseline, and sums each resample in Python. Here any two systems can be paired,
and all the resamples of a system are summed by one matrix product.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from induce.arrays import Floats
from induce.metrics.metric import Metric

_RESAMPLES, _SEED = 1000, 12345  # sacrebleu's defaults


class Bootstrap:
    """Significance tests between translations of one test set. All of them use the same resamples."""

    def __init__(self, metric: Metric) -> None:
        self._metric = metric
        # Systems often agree on a sentence, so each distinct translation is counted once.
        self._statistics = cache(lambda sentence, line: metric.statistics(sentence, [line]))
        self._scores = cache(self._resampled_scores)
        size = metric.sentences
        resamples = np.random.default_rng(_SEED).choice(size, (_RESAMPLES, size))
        counts = [np.bincount(resample, minlength=size) for resample in resamples]
        # [1 + resamples, sentences]: how often each sentence is drawn. Row 0 is the test set itself.
        self._times_drawn = np.array([np.ones(size), *counts])

    def p_value(self, baseline: Sequence[str], system: Sequence[str]) -> float:
        """Return the p-value of the difference between the scores of two systems' translations.

        Equal scores give 1, whereas sacrebleu would call them significantly different.
        """
        differences = abs(self._scores(tuple(system)) - self._scores(tuple(baseline)))
        observed, resampled = differences[0], differences[1:]
        if not observed:
            return 1.0
        under_null = resampled - resampled.mean()
        return (int((under_null > observed).sum()) + 1) / (_RESAMPLES + 1)

    def interval(self, systems: Sequence[Sequence[str]]) -> tuple[float, float]:
        """Return the 95% confidence interval of the mean score of some systems, such as one system's seeds."""
        low, high = np.percentile(np.mean([self._scores(tuple(each))[1:] for each in systems], axis=0), [2.5, 97.5])
        return float(low), float(high)

    def _resampled_scores(self, system: tuple[str, ...]) -> Floats:
        """Return a system's score on the test set and on each resample, as [1 + resamples]."""
        rows = [self._statistics(sentence, line) for sentence, line in enumerate(system)]
        return self._metric.exact(self._times_drawn @ np.concatenate(rows))
