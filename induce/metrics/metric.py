"""The interface of a translation metric for tuning and the bootstrap: additive statistics, and scores of their sum."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from induce.arrays import Floats


class Metric(ABC):
    """A translation metric on one test set. The last of its sufficient statistics is the number of reference words."""

    title: str
    sentences: int

    @abstractmethod
    def statistics(self, sentence: int, hypotheses: Sequence[str]) -> Floats:
        """Return the sufficient statistics of some translations of one sentence, as [hypotheses, statistics]."""

    @abstractmethod
    def exact(self, statistics: Floats) -> Floats:
        """Return the score of each row of statistics, as sacrebleu reports it."""

    @abstractmethod
    def smoothed(self, statistics: Floats) -> Floats:
        """Return a smoothed score of the statistics on the last axis, which stays positive where nothing matches."""

    @abstractmethod
    def log_gain(self, statistics: Floats) -> tuple[float, Floats]:
        """Return the log of the gain (from 0 to 1) that minimum risk training maximises, and its gradient."""

    @abstractmethod
    def length_ratio(self, statistics: Floats) -> float:
        """Return the length of the translations divided by that of the references."""
