"""chrF and chrF++ (Popović, 2015 and 2017) from sufficient statistics.

    chrF = 5 P R / (4 P + R)

P and R are the mean precision and recall of the 1- to 6-grams of characters, ignoring spaces. chrF++ adds the 1- and
2-grams of words to those means. The statistics are the matches of each order, then the translation's n-grams, then
the reference's, and last the reference's words.
"""

import string
from collections.abc import Sequence
from functools import cache

import numpy as np

from induce.arrays import Floats
from induce.metrics.metric import Metric
from induce.metrics.ngrams import ReferenceNgrams

_ORDER, _BETA2 = 6, 4  # the longest character n-gram, and beta squared
_SMOOTHING = 0.1  # added to each n-gram count in `smoothed` and `log_gain`


class Chrf(Metric):
    """chrF on one test set, or chrF++ if `word_order` is 2. A hypothesis is scored against its best reference."""

    def __init__(self, references: list[list[str]], word_order: int = 0) -> None:
        self.title, self.sentences = "chrF" + "+" * word_order, len(references)
        self._references = references
        self._levels = [(_characters, _ORDER), (_words, word_order)][: 1 + bool(word_order)]
        self._ngrams = cache(lambda line: [ReferenceNgrams([split(line)], order) for split, order in self._levels])

    def statistics(self, sentence: int, hypotheses: Sequence[str]) -> Floats:
        found = np.stack([self._against(reference, hypotheses) for reference in self._references[sentence]])
        best: Floats = found[self.exact(found).argmax(axis=0), np.arange(len(hypotheses))]
        return best

    def _against(self, reference: str, hypotheses: Sequence[str]) -> Floats:
        lines, kinds = [reference, *hypotheses], zip(self._ngrams(reference), self._levels, strict=True)
        matches, totals = np.concatenate([ngrams.counts(list(map(split, lines))) for ngrams, (split, _) in kinds], 2)
        of_reference = np.tile(np.append(totals[0], len(_words(reference))), (len(hypotheses), 1))
        return np.hstack([matches[1:], totals[1:] * (totals[0] > 0), of_reference]).astype(np.float64)

    def exact(self, statistics: Floats) -> Floats:
        """Return the chrF of each row of statistics, averaging over the orders for which both sides have n-grams."""
        matches, totals, references = _parts(statistics)
        orders = ((totals > 0) & (references > 0)).sum(axis=-1).clip(min=1)
        return _f_score(*((matches / side.clip(min=1)).sum(axis=-1) / orders for side in (totals, references)))

    def smoothed(self, statistics: Floats) -> Floats:
        matches, totals, references = _parts(statistics + _SMOOTHING)
        return _f_score((matches / totals).mean(axis=-1), (matches / references).mean(axis=-1))

    def log_gain(self, statistics: Floats) -> tuple[float, Floats]:
        matches, totals, references = _parts(statistics + _SMOOTHING)
        precision, recall = (matches / totals).mean(), (matches / references).mean()
        by_precision = (1 / precision - _BETA2 / (_BETA2 * precision + recall)) / len(matches) / totals
        by_recall = (1 / recall - 1 / (_BETA2 * precision + recall)) / len(matches) / references
        gradient = [by_precision + by_recall, -by_precision * matches / totals, -by_recall * matches / references, [0]]
        return float(np.log(_f_score(precision, recall) / 100)), np.concatenate(gradient)

    def length_ratio(self, statistics: Floats) -> float:
        _, totals, references = _parts(statistics)
        return float(totals[0] / max(references[0], 1))


def _parts(statistics: Floats) -> list[Floats]:
    return np.split(statistics[..., :-1], 3, axis=-1)


def _f_score(precision: Floats, recall: Floats) -> Floats:
    scores: Floats = 100 * (1 + _BETA2) * precision * recall / np.maximum(_BETA2 * precision + recall, 1e-300)
    return scores


def _characters(line: str) -> Sequence[str]:
    return "".join(line.split())


def _words(line: str) -> Sequence[str]:
    """Split a line into words as chrF++ does: one punctuation mark comes off a word's end, or else off its start."""
    words = []
    for word in line.split():
        cut = -1 if word[-1] in string.punctuation else int(word[0] in string.punctuation)
        words += [word[:cut], word[cut:]]
    return list(filter(None, words))
