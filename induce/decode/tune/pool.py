"""The k-best lists of all rounds so far, merged."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from induce.arrays import Floats
from induce.metrics.metric import Metric

# Each sentence's translations, best first, with their features in the order of the weights.
Lists = list[tuple[list[str], Floats]]
Translate = Callable[[Mapping[str, float]], Lists]


def best_translations(lists: Lists) -> list[str]:
    """Return the first translation of each k-best list, or an empty line where it has none."""
    return [translations[0] if translations else "" for translations, _ in lists]


class Pool:
    """The distinct hypotheses of each dev sentence, with their features and a metric's statistics."""

    def __init__(self, metric: Metric) -> None:
        self._metric = metric
        # For each sentence: the statistics by translation, and by translation and the bytes of its features.
        self._statistics: list[dict[str, Floats]] = [{} for _ in range(metric.sentences)]
        self._entries: list[dict[tuple[str, bytes], Floats]] = [{} for _ in range(metric.sentences)]

    def add(self, sentence: int, translations: Sequence[str], features: Floats) -> int:
        """Merge in one sentence's k-best list, and return how many of its hypotheses are new."""
        known, entries = self._statistics[sentence], self._entries[sentence]
        unseen = [line for line in dict.fromkeys(translations) if line not in known]
        known.update(zip(unseen, self._metric.statistics(sentence, unseen), strict=True))
        before = len(entries)
        for line, row in zip(translations, features.round(6), strict=True):
            entries.setdefault((line, row.tobytes()), known[line])
        return len(entries) - before

    def lists(self) -> list[tuple[Floats, Floats]]:
        """Return the features and the statistics of each sentence that has a translation, a row for each hypothesis."""
        return [
            (
                np.frombuffer(b"".join(row for _, row in entries)).reshape(len(entries), -1),
                np.array(list(entries.values())),
            )
            for entries in self._entries
            if entries
        ]
