"""The translations of the dev set seen so far, as features and BLEU counts."""

from collections.abc import Sequence

import numpy as np

from induce.arrays import Floats
from induce.metrics.translation import Scorer


class Pool:
    def __init__(self, scorer: Scorer, sentences: int) -> None:
        self._scorer = scorer
        # For each sentence: the counts of each string, and of each string under each of its feature vectors.
        self._statistics: list[dict[str, Floats]] = [{} for _ in range(sentences)]
        self._entries: list[dict[tuple[str, bytes], Floats]] = [{} for _ in range(sentences)]

    def add(self, sentence: int, translations: Sequence[str], features: Floats) -> int:
        """Returns how many entries are new."""
        known, entries = self._statistics[sentence], self._entries[sentence]
        unseen = [line for line in dict.fromkeys(translations) if line not in known]
        known.update(zip(unseen, self._scorer.statistics(sentence, unseen), strict=True))
        before = len(entries)
        for line, row in zip(translations, features.round(6), strict=True):
            entries.setdefault((line, row.tobytes()), known[line])
        return len(entries) - before

    def lists(self) -> list[tuple[Floats, Floats]]:
        """The features and the counts of each sentence that has a translation."""
        return [
            (
                np.frombuffer(b"".join(row for _, row in entries)).reshape(len(entries), -1),
                np.array(list(entries.values())),
            )
            for entries in self._entries
            if entries
        ]
