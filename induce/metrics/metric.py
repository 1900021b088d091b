"""What tuning and the bootstrap need of a score: statistics that add up over sentences, and functions of their sum."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from induce.arrays import Floats


class Metric(ABC):
    """One score on one test set. The last of its statistics is the number of reference words."""

    title: str
    sentences: int

    @abstractmethod
    def statistics(self, sentence: int, hypotheses: Sequence[str]) -> Floats:
        """[hypotheses, statistics], for translations of one sentence."""

    @abstractmethod
    def exact(self, statistics: Floats) -> Floats:
        """The score of each row, as sacrebleu reports it."""

    @abstractmethod
    def smoothed(self, statistics: Floats) -> Floats:
        """The score along the last axis, in a form that still has a slope where nothing matches."""

    @abstractmethod
    def log_gain(self, statistics: Floats) -> tuple[float, Floats]:
        """The logarithm of what minimum risk training maximises, as a share; and its gradient."""

    @abstractmethod
    def length_ratio(self, statistics: Floats) -> float:
        """Of the translations to the references."""
