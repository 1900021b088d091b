"""Confidence: the chrF that a translation can expect against a reference, from 0 to 1 (after Blatz and others, 2004).

It is a ridge regression, fitted on the dev set. Its signs are how far the k-best list agrees with its best translation,
the share of unknown words, the lengths, and each of the model's features per source word.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from induce.decode.search import NBest

LISTED = 20  # translations that are compared

Signs = dict[str, float]

# Where the fit starts, and all that a run without a fit has.
_PRIOR = {"constant": 0.15, "agreement": 0.6, "unknown": -0.6, "Distance": -0.8}
_STIFFNESS = 60.0  # in dev lines
_FARTHEST = 3.0  # standard deviations that a sign counts up to


def signs_of(source: Sequence[str], found: NBest, names: Sequence[str], unknown: int, unit: float) -> Signs:
    """Of the best translation of a list. `unit` is the weight of the language model."""
    size, scores = max(len(source), 1), found.scores[:LISTED]
    ngrams = [{*words, *pairwise(["", *words, ""])} for words in found.translations[:LISTED]]
    shared = np.array([2 * len(ngrams[0] & each) / (len(ngrams[0]) + len(each)) for each in ngrams])
    signs = {"constant": 1.0, "unknown": unknown / size, "length": math.log(size)}
    signs["length ratio"] = math.log((len(found.translations[0]) + 1) / (size + 1))
    for name, temperature in (("agreement", 4.0), ("close agreement", 1.0)):
        chances = np.exp((scores - scores[0]) / (temperature * unit))
        signs[name] = float((shared * chances).sum() / chances.sum())
        signs[f"{name}'s spread"] = math.log(chances.sum())
    values = zip(names, found.features[0].tolist(), strict=False)
    return signs | {name: value if name in _PRIOR else value / size for name, value in values}


@dataclass(frozen=True)
class Confidence:
    """For each sign that varied on the dev set: its mean, its standard deviation, and its weight in those."""

    terms: Mapping[str, Sequence[float]] = field(default_factory=dict)
    shift: float = 0.0

    @classmethod
    def fit(cls, signs: Sequence[Signs], scores: Sequence[float]) -> "Confidence":
        if not signs:
            return cls()
        names = list(signs[0])
        table = np.array([[own.get(name, 0.0) for name in names] for own in signs])
        mean, spread = table.mean(axis=0), table.std(axis=0)
        used = np.flatnonzero(spread > 1e-9)
        scaled = ((table - mean)[:, used] / spread[used]).clip(-_FARTHEST, _FARTHEST)
        rest = np.array(scores) - [_prior(own) for own in signs]
        products = np.einsum("si,sj->ij", scaled, scaled) + _STIFFNESS * np.eye(len(used))
        weights = np.linalg.solve(products, np.einsum("si,s->i", scaled, rest - rest.mean()))
        terms = np.column_stack([mean[used], spread[used], weights]).round(9).tolist()
        return cls(dict(zip((names[each] for each in used), terms, strict=True)), round(float(rest.mean()), 9))

    def __call__(self, signs: Signs) -> float:
        total = _prior(signs) + self.shift
        for name, (mean, spread, weight) in self.terms.items():
            total += weight * min(max((signs.get(name, 0.0) - mean) / spread, -_FARTHEST), _FARTHEST)
        return min(max(total, 0.0), 0.99)


def _prior(signs: Signs) -> float:
    return sum(weight * signs.get(name, 0.0) for name, weight in _PRIOR.items())
