"""BLEU from sufficient statistics: the matched 1- to 4-grams, all 1- to 4-grams, and the effective reference length."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from induce.arrays import Floats
from induce.metrics.metric import Metric
from induce.metrics.ngrams import ReferenceNgrams

ORDER = 4
_SMOOTHING = 0.1  # added to each n-gram count in `smoothed` and `log_gain`
_BREVITY_WEIGHT = 2
_SHARPNESS = 200  # of the brevity penalty's corner, which is rounded over about 1 / 200 of the length


class Bleu(Metric):
    """BLEU on one test set, given the words of each sentence's references and the tokenizer that split them."""

    title = "BLEU"

    def __init__(self, references: list[list[list[str]]], words: Callable[[str], list[str]]) -> None:
        self.sentences, self._words = len(references), words
        self._ngrams = cache(lambda sentence: ReferenceNgrams(references[sentence], ORDER))

    def statistics(self, sentence: int, hypotheses: Sequence[str]) -> Floats:
        ngrams = self._ngrams(sentence)
        matches, totals = ngrams.counts(list(map(self._words, hypotheses)))
        closest = ngrams.lengths[abs(ngrams.lengths - totals[:, :1]).argmin(axis=1)]  # the shorter one of a tie
        return np.column_stack([matches, totals, closest]).astype(np.float64)

    def exact(self, statistics: Floats) -> Floats:
        """Return sacrebleu's BLEU, in which the kth order with no match is credited with 1 / 2^k of one."""
        matches, totals, reference = statistics[..., :ORDER], statistics[..., ORDER:-1], statistics[..., -1]
        is_scored = matches.any(axis=-1) & totals.all(axis=-1)
        totals = np.where(totals > 0, totals, 1)
        credited = np.where(matches > 0, matches, 0.5 ** (matches == 0).cumsum(axis=-1))
        log_bleu = np.log(credited / totals).mean(axis=-1) + np.minimum(0, 1 - reference / totals[..., 0])
        bleu: Floats = 100 * np.exp(log_bleu) * is_scored
        return bleu

    def smoothed(self, statistics: Floats) -> Floats:
        matches, totals, reference = statistics[..., :ORDER], statistics[..., ORDER:-1], statistics[..., -1]
        log_precision = np.log((matches + _SMOOTHING) / (totals + _SMOOTHING)).sum(axis=-1) / ORDER
        log_brevity_penalty = np.minimum(0, 1 - reference / np.maximum(totals[..., 0], _SMOOTHING))
        bleu: Floats = 100 * np.exp(log_precision + log_brevity_penalty)
        return bleu

    def log_gain(self, statistics: Floats) -> tuple[float, Floats]:
        """Return smoothed log BLEU with a doubled brevity penalty, and its gradient with respect to the statistics.

        On short sentences BLEU itself rises when doubtful words are left out, and the output would then be several
        percent shorter than the references.
        """
        matches, totals, reference = statistics[:ORDER] + _SMOOTHING, statistics[ORDER:-1] + _SMOOTHING, statistics[-1]
        shortfall = _SHARPNESS * (reference / totals[0] - 1)
        penalty = np.logaddexp(0, shortfall)
        active = _BREVITY_WEIGHT * np.exp(shortfall - penalty)  # it is 0 where the output is too long
        gradient = np.concatenate([1 / (ORDER * matches), -1 / (ORDER * totals), [-active / totals[0]]])
        gradient[ORDER] += active * reference / totals[0] ** 2
        return float(np.log(matches / totals).mean() - _BREVITY_WEIGHT * penalty / _SHARPNESS), gradient

    def length_ratio(self, statistics: Floats) -> float:
        return float(statistics[ORDER] / max(statistics[-1], 1))
