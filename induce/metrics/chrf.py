"""chrF and chrF++ (Popović, 2015 and 2017) from their statistics.

    chrF = 5 P R / (4 P + R)

P and R are the mean precision and recall of the 1- to 6-grams of characters, spaces apart. chrF++ takes the 1- and
2-grams of words into those means. The statistics are the matches of each order, then the translation's n-grams, then
the reference's, and last the reference's words.
"""

import string
from collections.abc import Sequence
from functools import cache

import numpy as np

from induce.arrays import Floats
from induce.metrics.metric import Metric
from induce.metrics.ngrams import ReferenceNgrams

_ORDER, _RECALL = 6, 4  # the second is beta squared
_ADDED = 0.1  # to each count, in the smoothed forms


class Chrf(Metric):
    """From each sentence's references. A translation is counted against the one that suits it best."""

    def __init__(self, references: list[list[str]], word_order: int = 0) -> None:
        self.title, self.sentences = "chrF" + "+" * word_order, len(references)
        self._references, self._units = (
            references,
            [(_characters, _ORDER), (_words, word_order)][: 1 + bool(word_order)],
        )
        self._ngrams = cache(lambda line: [ReferenceNgrams([units(line)], order) for units, order in self._units])

    def statistics(self, sentence: int, hypotheses: Sequence[str]) -> Floats:
        found = np.stack([self._against(reference, hypotheses) for reference in self._references[sentence]])
        best: Floats = found[self.exact(found).argmax(axis=0), np.arange(len(hypotheses))]
        return best

    def _against(self, reference: str, hypotheses: Sequence[str]) -> Floats:
        lines, kinds = [reference, *hypotheses], zip(self._ngrams(reference), self._units, strict=True)
        matches, totals = np.concatenate([ngrams.counts(list(map(units, lines))) for ngrams, (units, _) in kinds], 2)
        of_reference = np.tile(np.append(totals[0], len(_words(reference))), (len(hypotheses), 1))
        return np.hstack([matches[1:], totals[1:] * (totals[0] > 0), of_reference]).astype(np.float64)

    def exact(self, statistics: Floats) -> Floats:
        """An order counts if both sides have n-grams of it."""
        matches, totals, references = _parts(statistics)
        orders = ((totals > 0) & (references > 0)).sum(axis=-1).clip(min=1)
        return _f_score(*((matches / side.clip(min=1)).sum(axis=-1) / orders for side in (totals, references)))

    def smoothed(self, statistics: Floats) -> Floats:
        matches, totals, references = _parts(statistics + _ADDED)
        return _f_score((matches / totals).mean(axis=-1), (matches / references).mean(axis=-1))

    def log_gain(self, statistics: Floats) -> tuple[float, Floats]:
        matches, totals, references = _parts(statistics + _ADDED)
        precision, recall = (matches / totals).mean(), (matches / references).mean()
        by_precision = (1 / precision - _RECALL / (_RECALL * precision + recall)) / len(matches) / totals
        by_recall = (1 / recall - 1 / (_RECALL * precision + recall)) / len(matches) / references
        slopes = [by_precision + by_recall, -by_precision * matches / totals, -by_recall * matches / references, [0]]
        return float(np.log(_f_score(precision, recall) / 100)), np.concatenate(slopes)

    def length_ratio(self, statistics: Floats) -> float:
        _, totals, references = _parts(statistics)
        return float(totals[0] / max(references[0], 1))


def _parts(statistics: Floats) -> list[Floats]:
    return np.split(statistics[..., :-1], 3, axis=-1)


def _f_score(precision: Floats, recall: Floats) -> Floats:
    scores: Floats = 100 * (1 + _RECALL) * precision * recall / np.maximum(_RECALL * precision + recall, 1e-300)
    return scores


def _characters(line: str) -> Sequence[str]:
    return "".join(line.split())


def _words(line: str) -> Sequence[str]:
    """As chrF++ has them: one mark of punctuation comes off a word's end, or else off its start."""
    words = []
    for word in line.split():
        cut = -1 if word[-1] in string.punctuation else int(word[0] in string.punctuation)
        words += [word[:cut], word[cut:]]
    return list(filter(None, words))
