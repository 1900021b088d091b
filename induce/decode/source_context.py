"""What a decoder takes from the source-context models, which read the whole input sentence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from induce.arrays import Floats, Ints, Mask
from induce.corpus.text.text import Text
from induce.decode.chart.translation_spans import SpanProbabilities
from induce.decode.extra_phrases import OovCandidates
from induce.decode.features.interface import DecoderFeature
from induce.grammar.phrase_table import PhraseTable


class Guard(Protocol):
    """A filter on rules and deletions, which keeps numbers, placeholders and other protected tokens in the output."""

    @property
    def features(self) -> Sequence[DecoderFeature]:
        """Its features, for the faults that depend on the whole sentence."""

    def protected(self, words: Sequence[str]) -> list[bool]:
        """Return whether each word of a sentence is a protected token, which must not be deleted."""

    def faithful(self, sources: Text, source_of: Ints, targets: Text) -> Mask:
        """Return whether each rule carries over its protected tokens, and so may be used.

        Rule r has the sides `sources[source_of[r]]` and `targets[r]`. Nonterminals are negative.
        """


@dataclass(frozen=True)
class SourceContext:
    """The source-context models of `decoder.models`. With none, search is that of classic Hiero, or of Pharaoh.

    Attributes:
        features: Scores of rule applications.
        span_probabilities: For the SCFG decoder. Predicts a sentence's translation spans and unaligned words.
        deletions: With `span_probabilities`, the feature of the rules that delete a word.
        orientations: For the stack decoder. Gives log10 P(orientation | entry) / P(orientation) for a phrase table as
            [2, entries, 4], towards the phrase before and towards the one after.
        oov_candidates: Proposes translations of a word that has no rule of its own.
        guard: Filters out the rules that would lose a protected token.
    """

    features: Sequence[DecoderFeature] = ()
    span_probabilities: Callable[[Sequence[str]], SpanProbabilities] | None = None
    deletions: DecoderFeature | None = None
    orientations: Callable[[PhraseTable], Floats] | None = None
    oov_candidates: OovCandidates | None = None
    guard: Guard | None = None
