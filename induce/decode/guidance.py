"""What models of the whole input give a decoder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from induce.arrays import Floats
from induce.decode.chart.units import Chances
from induce.decode.features.interface import DecoderFeature
from induce.decode.features.swaps import WordSwaps
from induce.decode.guesses import Guessing
from induce.grammar.phrase_table import PhraseTable


@dataclass(frozen=True)
class Guidance:
    """The parts of a run's `decoder.models`. With none, search is that of classic Hiero, or of Pharaoh.

    Attributes:
        features: Scores of rule applications.
        chances: For the SCFG decoder. Of a sentence, which spans are units and which words have no link.
        deletions: With those, the feature of the rules that delete a word.
        orientations: For the stack decoder. Of a table, [2, entries, 4]: log10 P(orientation | entry) / P(orientation),
            towards the phrase before and towards the one after.
        guessing: Translations of a word that has no rule of its own.
    """

    features: Sequence[DecoderFeature] = ()
    chances: Callable[[Sequence[str]], Chances] | None = None
    deletions: DecoderFeature | None = None
    orientations: Callable[[PhraseTable], Floats] | None = None
    guessing: Guessing | None = None

    @property
    def swaps(self) -> WordSwaps | None:
        """The feature that scores the order of words, which the stack decoder applies between phrases too."""
        return next((feature for feature in self.features if isinstance(feature, WordSwaps)), None)
