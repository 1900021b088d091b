"""The interface of a translation metric for significance tests and tuning: statistics, and scores of their sum."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from induce.arrays import Floats


class CorpusScore(ABC):
    """A score on one test set that is a function of the sum of its sentences' sufficient statistics."""

    @abstractmethod
    def statistics(self, sentence: int, hypotheses: Sequence[str]) -> Floats:
        """Return the sufficient statistics of some translations of one sentence, as [hypotheses, statistics]."""

    @abstractmethod
    def exact(self, statistics: Floats) -> Floats:
        """Return the score of the statistics on the last axis, as a run reports it."""

    def by_sentence(self, translations: Sequence[str]) -> Floats:
        """Return the statistics of one translation of each sentence, as [sentences, statistics]."""
        return np.concatenate([self.statistics(sentence, [line]) for sentence, line in enumerate(translations)])


class Metric(CorpusScore):
    """A score that weights can be tuned for. The last of its sufficient statistics is the number of reference words."""

    title: str
    sentences: int

    @abstractmethod
    def smoothed(self, statistics: Floats) -> Floats:
        """Return a smoothed score of the statistics on the last axis, which stays positive where nothing matches."""

    @abstractmethod
    def log_gain(self, statistics: Floats) -> tuple[float, Floats]:
        """Return the log of the gain (from 0 to 1) that minimum risk training maximises, and its gradient."""

    @abstractmethod
    def length_ratio(self, statistics: Floats) -> float:
        """Return the length of the translations divided by that of the references."""
