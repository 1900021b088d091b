"""What models of the whole input give a decoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from induce.arrays import Floats, Ints, Mask
from induce.corpus.text.text import Text
from induce.decode.chart.translation_spans import SpanProbabilities
from induce.decode.extra_phrases import OovCandidates
from induce.decode.features.interface import DecoderFeature
from induce.decode.features.swaps import WordSwaps
from induce.grammar.phrase_table import PhraseTable


class Guard(Protocol):
    """What keeps numbers, placeholders and their like whole."""

    def protected(self, words: Sequence[str]) -> list[bool]:
        """Which words of a sentence may not be deleted."""

    def faithful(self, sources: Text, source_of: Ints, targets: Text) -> Mask:
        """Which rules may be used. Each has a target side, and one of the source sides. A gap is negative."""


@dataclass(frozen=True)
class SourceContext:
    """The parts of a run's `decoder.models`. With none, search is that of classic Hiero, or of Pharaoh.

    Attributes:
        features: Scores of rule applications.
        chances: For the SCFG decoder. Of a sentence, which spans are units and which words have no link.
        deletions: With those, the feature of the rules that delete a word.
        orientations: For the stack decoder. Of a table, [2, entries, 4]: log10 P(orientation | entry) / P(orientation),
            towards the phrase before and towards the one after.
        oov_candidates: Translations of a word that has no rule of its own.
        guard: Says which rules to leave out.
    """

    features: Sequence[DecoderFeature] = ()
    chances: Callable[[Sequence[str]], SpanProbabilities] | None = None
    deletions: DecoderFeature | None = None
    orientations: Callable[[PhraseTable], Floats] | None = None
    oov_candidates: OovCandidates | None = None
    guard: Guard | None = None

    @property
    def swaps(self) -> WordSwaps | None:
        """The feature that scores the order of words, which the stack decoder applies between phrases too."""
        return next((feature for feature in self.features if isinstance(feature, WordSwaps)), None)
