"""Minimum risk training (Smith and Eisner, 2006), with the score of expected counts (Rosti and others, 2010).

The model gives each hypothesis of a list a probability in proportion to exp(score). L-BFGS then maximises

    reference words * score(expected statistics) - penalty / 2 * |weights - centre|^2

The first term is smooth, so no order of sentences and no seed matters. The second holds a weight near its start if the
dev set says little about it, so more features cost nothing. That term counts for less the larger the dev set is.
"""

import numpy as np

from induce.arrays import Floats, offsets_of
from induce.metrics.metric import Metric

_ITERATIONS, _MEMORY = 60, 30


def minimise_risk(
    lists: list[tuple[Floats, Floats]], metric: Metric, start: Floats, centre: Floats, penalty: Floats | float
) -> Floats:
    """Return the weights that maximise the expected score of `Pool.lists`, with an L2 penalty around `centre`.

    The `penalty` is one for all weights, or one for each.
    """
    from scipy.optimize import minimize  # it takes a while, and only tuning needs it

    if not lists:
        return start
    risk = Risk(lists, metric)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled * risk.scales
        gain, gradient = risk.gain(weights)
        away = weights - centre
        return (penalty / 2 * np.square(away)).sum() - gain, (penalty * away - gradient) * risk.scales

    options = {"maxiter": _ITERATIONS, "maxcor": _MEMORY}
    tuned: Floats = minimize(loss, start / risk.scales, jac=True, method="L-BFGS-B", options=options).x * risk.scales
    return tuned


class Risk:
    """The expected score of k-best lists. It avoids matrix products, whose sums depend on the number of threads."""

    def __init__(self, lists: list[tuple[Floats, Floats]], metric: Metric) -> None:
        self._metric = metric
        self._features = np.vstack([features - features[0] for features, _ in lists]).T.copy()  # [features, hypotheses]
        self._statistics = np.vstack([statistics for _, statistics in lists]).T.copy()  # [statistics, hypotheses]
        self._sizes = np.array([len(features) for features, _ in lists])
        self._first = offsets_of(self._sizes)[:-1]
        self._words = self._statistics[-1, self._first].sum()
        self.scales = 1 / np.sqrt(np.square(self._features).mean(axis=1) + 0.05)  # in these units, L-BFGS is quick

    def gain(self, weights: Floats) -> tuple[float, Floats]:
        """Return the expected score times the number of reference words, and its gradient by the weights."""
        probabilities = self._probabilities(weights)
        log_score, gradient = self._metric.log_gain(np.einsum("sh,h->s", self._statistics, probabilities))
        gain = self._words * np.exp(log_score)
        value = gain * np.einsum("sh,s->h", self._statistics, gradient)  # of each hypothesis, to first order
        advantage = probabilities * (value - self._by_list(np.add, probabilities * value))
        return gain, np.einsum("fh,h->f", self._features, advantage)

    def length_ratio(self, weights: Floats) -> float:
        """Return the expected length of the translations, divided by that of the references."""
        return self._metric.length_ratio(np.einsum("sh,h->s", self._statistics, self._probabilities(weights)))

    def _probabilities(self, weights: Floats) -> Floats:
        """Return each hypothesis's probability within its k-best list."""
        scores = np.einsum("fh,f->h", self._features, weights)
        masses: Floats = np.exp(scores - self._by_list(np.maximum, scores))
        return masses / self._by_list(np.add, masses)

    def _by_list(self, operation: np.ufunc, values: Floats) -> Floats:
        """Return, for each hypothesis, the sum or the maximum of the values of its k-best list."""
        return operation.reduceat(values, self._first).repeat(self._sizes)
