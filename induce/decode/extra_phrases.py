"""Phrase pairs that come from no grammar or table: OOV candidates, fuzzy-match phrases and a glossary's terms."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from induce.decode.features.built_in import PASS_THROUGH

# The features of an OOV candidate, with their starting weights. docs/translation.md says what each is.
OOV_WEIGHTS = {
    "Assembly": -12.0,
    "AssemblyChance": 8.0,
    "Spelling": -12.0,
    "SpellingChance": 4.0,
    "GuessOdds": 2.0,
    "GuessRarity": 2.5,
}
MEMORY = "Memory"  # the feature of a fuzzy-match phrase


class Candidate(NamedTuple):
    """The target side of an extra phrase pair, with its feature values. A feature that is not named is 0."""

    words: tuple[str, ...]
    features: Mapping[str, float]
    bits: tuple[int, ...] = ()  # for each word, the source words that it is aligned to. By default the first

    @property
    def links(self) -> tuple[int, ...]:
        return self.bits or (1,) * len(self.words)


OovCandidates = Callable[[str], list[Candidate]]
Terms = Mapping[str, tuple[str, ...]]  # for the placeholder of each glossary term, its target words
FuzzyPhrases = Mapping[tuple[str, ...], Sequence[Candidate]]  # by source phrase


@dataclass(frozen=True)
class ExtraPhrases:
    """The phrase pairs that come with a decoder's input.

    Attributes:
        terms: For the placeholder of each glossary term, the target words that it must become.
        fuzzy: Phrase pairs from fuzzy matches in a translation memory, which compete with the rules.
    """

    terms: Terms = field(default_factory=dict)
    fuzzy: FuzzyPhrases = field(default_factory=dict)

    def pass_through(self, words: Iterable[str]) -> dict[str, list[Candidate]]:
        """Return the pass-through translation of each word, which is itself, and that of each term's placeholder."""
        copies = {word: [Candidate((word,), {PASS_THROUGH: 1})] for word in words}
        return copies | {placeholder: [Candidate(target, {})] for placeholder, target in self.terms.items()}


NO_EXTRA_PHRASES = ExtraPhrases()
