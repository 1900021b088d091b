"""The confidence of a translation, and its unknown words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from induce.decode.extra_phrases import without_offers
from induce.decode.search import NBest
from induce.localise.confidence import Confidence, Signs, signs_of
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.features import unit_of

_MOST_LOST = 0.4  # of the confidence, for dropping a word that matters. chrF, which it is fitted to, hardly minds that


@dataclass(frozen=True)
class Judge:
    statistics: CorpusStatistics
    confidence: Confidence

    def unknown_words(self, source: Sequence[str]) -> tuple[str, ...]:
        """Those that the memory offers a translation of are known."""
        return tuple(self.statistics.unknown_words(without_offers(source)))

    def signs(self, source: Sequence[str], found: NBest, names: Sequence[str], weights: Mapping[str, float]) -> Signs:
        return signs_of(source, found, names, len(self.unknown_words(source)), unit_of(weights))

    def __call__(
        self, source: Sequence[str], found: NBest, names: Sequence[str], weights: Mapping[str, float]
    ) -> float:
        cost = float(self.statistics.witnesses.costs(source, found.first(1)).max(initial=0))
        signs = self.signs(source, found, names, weights)
        # A dev set has no line of unknown words alone, so the fit cannot know how bad one is.
        return self.confidence(signs) * (1 - _MOST_LOST * min(cost, 1) ** 2) * (1 - signs["unknown"] ** 2)
