"""The confidence of a translation, and its unknown words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from induce.decode.guesses import Offering
from induce.decode.search import NBest
from induce.safeguards.choosing import unit_of
from induce.systems.habits import Habits
from induce.tune.confidence import Confidence, Signs, signs_of

# chrF hardly minds a dropped word, so a translation that has lost one of such a cost keeps only this share.
_GRAVE_COST, _KEPT_SHARE = 1.3, 0.6


@dataclass(frozen=True)
class Judge:
    habits: Habits
    confidence: Confidence

    def unknown_words(self, source: Sequence[str]) -> tuple[str, ...]:
        """Those that the memory offers a translation of are known."""
        offered = {word for phrase in source.offers for word in phrase} if isinstance(source, Offering) else set()
        return tuple(word for word in self.habits.unknown_words(list(source)) if word not in offered)

    def signs(self, source: Sequence[str], found: NBest, names: Sequence[str], weights: Mapping[str, float]) -> Signs:
        return signs_of(source, found, names, len(self.unknown_words(source)), unit_of(weights))

    def __call__(
        self, source: Sequence[str], found: NBest, names: Sequence[str], weights: Mapping[str, float]
    ) -> float:
        is_grave = self.habits.witnesses.costs(source, found.translations[:1]).max(initial=0) >= _GRAVE_COST
        return self.confidence(self.signs(source, found, names, weights)) * (_KEPT_SHARE if is_grave else 1)
