"""Quality estimation: the chrF that a translation can expect, from 0 to 1 (after Blatz and others, 2004).

It is a ridge regression, fitted on the dev set. Its features are how far the k-best list agrees with its best
translation, the share of unknown words, the lengths, and each of the model's features per source word.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from induce.decode.search import NBest

COMPARED = 20  # translations of a k-best list

QualityFeatures = dict[str, float]

# Where the fit starts, and all that a run without a fit has.
_PRIOR = {"constant": 0.15, "agreement": 0.6, "unknown": -0.6, "Distance": -0.8}
_RIDGE = 60.0  # in dev lines
_FARTHEST = 3.0  # standard deviations that a feature counts up to


def quality_features(
    source: Sequence[str], found: NBest, names: Sequence[str], unknown: int, lm_weight: float
) -> QualityFeatures:
    """Return the features of a k-best list's best translation, given the number of unknown source words."""
    size, scores = max(len(source), 1), found.scores[:COMPARED]
    ngrams = [{*words, *pairwise(["", *words, ""])} for words in found.translations[:COMPARED]]
    shared = np.array([2 * len(ngrams[0] & each) / (len(ngrams[0]) + len(each)) for each in ngrams])
    features = {"constant": 1.0, "unknown": unknown / size, "length": math.log(size)}
    features["length ratio"] = math.log((len(found.translations[0]) + 1) / (size + 1))
    for name, temperature in (("agreement", 4.0), ("close agreement", 1.0)):
        posteriors = np.exp((scores - scores[0]) / (temperature * lm_weight))
        features[name] = float((shared * posteriors).sum() / posteriors.sum())
        features[f"{name}'s spread"] = math.log(posteriors.sum())
    values = zip(names, found.features[0].tolist(), strict=False)
    return features | {name: value if name in _PRIOR else value / size for name, value in values}


@dataclass(frozen=True)
class QualityEstimator:
    """The fitted regression. `terms` has the mean, standard deviation and weight of each feature that varied."""

    terms: Mapping[str, Sequence[float]] = field(default_factory=dict)
    shift: float = 0.0

    @classmethod
    def fit(cls, features: Sequence[QualityFeatures], scores: Sequence[float]) -> "QualityEstimator":
        """Fit to the features of the dev set's translations, and their chrF from 0 to 1."""
        if not features:
            return cls()
        names = list(features[0])
        table = np.array([[own.get(name, 0.0) for name in names] for own in features])
        mean, spread = table.mean(axis=0), table.std(axis=0)
        used = np.flatnonzero(spread > 1e-9)
        scaled = ((table - mean)[:, used] / spread[used]).clip(-_FARTHEST, _FARTHEST)
        rest = np.array(scores) - [_prior(own) for own in features]
        products = np.einsum("si,sj->ij", scaled, scaled) + _RIDGE * np.eye(len(used))
        weights = np.linalg.solve(products, np.einsum("si,s->i", scaled, rest - rest.mean()))
        terms = np.column_stack([mean[used], spread[used], weights]).round(9).tolist()
        return cls(dict(zip((names[each] for each in used), terms, strict=True)), round(float(rest.mean()), 9))

    def __call__(self, features: QualityFeatures) -> float:
        total = _prior(features) + self.shift
        for name, (mean, spread, weight) in self.terms.items():
            total += weight * min(max((features.get(name, 0.0) - mean) / spread, -_FARTHEST), _FARTHEST)
        return min(max(total, 0.0), 0.99)


def _prior(features: QualityFeatures) -> float:
    return sum(weight * features.get(name, 0.0) for name, weight in _PRIOR.items())
