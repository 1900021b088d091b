"""Precision, recall, and the word and sentence error rates, each against the closest reference by edit distance.

The statistics are the matched words, the edits, 1 if there is any edit, and the numbers of the translation's words, of
the reference's words and of sentences.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Levenshtein

from induce.arrays import Floats
from induce.metrics.metric import CorpusScore

RATES = {"precision": (0, 3), "recall": (0, 4), "wer": (1, 4), "ser": (2, 5)}  # the two statistics that each divides


@dataclass(frozen=True, eq=False)
class WordRate(CorpusScore):
    """One of `RATES` on a test set, given the words of each sentence's references and the tokenizer that split them."""

    name: str
    references: list[list[list[str]]]
    words: Callable[[str], list[str]]

    def statistics(self, sentence: int, hypotheses: Sequence[str]) -> Floats:
        rows = []
        for words in map(self.words, hypotheses):
            edits, closest = min((Levenshtein.distance(words, other), other) for other in self.references[sentence])
            rows.append([(Counter(words) & Counter(closest)).total(), edits, edits > 0, len(words), len(closest), 1])
        return np.array(rows, np.float64)

    def exact(self, statistics: Floats) -> Floats:
        counted, total = RATES[self.name]
        rates: Floats = 100 * statistics[..., counted] / np.maximum(statistics[..., total], 1)
        return rates
