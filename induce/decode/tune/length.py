"""Setting the word penalty by decoding, since k-best lists say little about length.

The k best translations of a long sentence differ in a few words. So they call for a far larger change of the weights
than the decoder needs, and a tuner that trusts them swings between output that is too short and too long. Here the
secant method finds the word penalty at which the decoder gives a sample of the dev set the length that is wanted.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from induce.arrays import Floats
from induce.decode.features.built_in import WORD_PENALTY
from induce.decode.tune.pool import Translate, best_translations
from induce.metrics.metric import Metric

_FEWEST_LINES, _MOST_LINES = 16, 64  # of the sample
_NOISE = 0.16  # about how much the logarithm of one line's length varies between similar weights
_MOST_DECODES = 4
_FIRST_SLOPE, _LEAST_SLOPE = 0.05, 0.005  # the fall of the log length for each unit of the weight
_LONGEST_STEP = 8.0


def sample_size(sentences: int) -> int:
    """Return how many of the dev set's first sentences are decoded to measure length."""
    return min(max(sentences // 4, _FEWEST_LINES), _MOST_LINES, sentences)


@dataclass(frozen=True)
class LengthSample:
    """The dev set's first sentences, by whose translations the word penalty is set."""

    translate: Translate
    metric: Metric

    def with_length(self, weights: Mapping[str, float], ratio: float) -> dict[str, float]:
        """Return the weights with a word penalty that gives the sample this length, relative to its references."""

        def changed(penalty: float) -> dict[str, float]:
            return {**weights, WORD_PENALTY: round(penalty, 6)}

        def ratio_at(penalty: float) -> float:
            best = best_translations(self.translate(changed(penalty)))
            return self.metric.length_ratio(self.metric.by_sentence(best).sum(axis=0))

        standard_error = _NOISE / math.sqrt(sample_size(self.metric.sentences))
        return changed(word_penalty_for(ratio_at, ratio, weights[WORD_PENALTY], standard_error))

    def bias(self, statistics: Floats) -> float:
        """Return the sample's length ratio over the whole dev set's, given the statistics of each sentence."""
        whole = self.metric.length_ratio(statistics.sum(axis=0))
        return self.metric.length_ratio(statistics[: sample_size(len(statistics))].sum(axis=0)) / (whole or 1)


def word_penalty_for(length_at: Callable[[float], float], wanted: float, guess: float, tolerance: float) -> float:
    """Return the weight of the word penalty that gives the wanted length, or the guess if the weight has no effect.

    `length_at` decodes the sample with a weight. The higher the weight is, the shorter the output. `tolerance` is an
    error in the logarithm of the length.
    """
    excess: dict[float, float] = {}  # the logarithm of the length over the wanted one, by weight
    weight, slope = guess, _FIRST_SLOPE
    for _ in range(_MOST_DECODES):
        if not (length := length_at(weight)) or not wanted:
            return guess
        excess[weight] = math.log(length / wanted)
        if abs(excess[weight]) <= tolerance:
            return weight
        if (between := _interpolated(excess)) is not None:
            weight = between
            continue
        if len(excess) > 1:
            last = list(excess)[-2]
            slope = (excess[last] - excess[weight]) / (weight - last)
            if slope < _LEAST_SLOPE:  # the rules allow little more
                return last
        weight += max(-_LONGEST_STEP, min(excess[weight] / slope, _LONGEST_STEP))
    return list(excess)[-1] if between is None else between


def _interpolated(excess: dict[float, float]) -> float | None:
    """Return the root of the line through the nearest weights on either side of the wanted length, if there are two."""
    too_long = [weight for weight in excess if excess[weight] > 0]
    too_short = [weight for weight in excess if excess[weight] < 0]
    if not (too_long and too_short):
        return None
    low, high = max(too_long), min(too_short)
    return low + (high - low) * excess[low] / (excess[low] - excess[high])
