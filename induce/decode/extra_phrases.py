"""Translations that come from no rule: guesses at an unknown word, what a memory offers, and a glossary's terms."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

# docs/translation.md says what each is.
OOV_WEIGHTS = {
    "Assembly": -12.0,
    "AssemblyChance": 8.0,
    "Spelling": -12.0,
    "SpellingChance": 4.0,
    "GuessOdds": 2.0,
    "GuessRarity": 2.5,
}
MEMORY = "Memory"  # the feature of an offer


class Candidate(NamedTuple):
    """Some target words, with their values of some features. One that is not named is 0."""

    words: tuple[str, ...]
    features: Mapping[str, float]
    bits: tuple[int, ...] = ()  # for each word, the source words that it is linked to. By default the first

    @property
    def links(self) -> tuple[int, ...]:
        return self.bits or (1,) * len(self.words)


OovCandidates = Callable[[str], list[Candidate]]
Offers = Mapping[tuple[str, ...], Sequence[Candidate]]  # by source phrase


class Offering(list[str]):
    """The tokens of a sentence, with what a memory offers for it. It must have a decoder to itself.

    With no offers, it asks for a search even where the system has a stored translation.
    """

    def __init__(self, tokens: Iterable[str], offers: Offers) -> None:
        super().__init__(tokens)
        self.offers = offers


def without_offers(tokens: Sequence[str]) -> list[str]:
    """The tokens of a sentence that no offer covers."""
    offered = {word for phrase in tokens.offers for word in phrase} if isinstance(tokens, Offering) else set()
    return [token for token in tokens if token not in offered]


def term_token(source: Sequence[str], target: Sequence[str]) -> str:
    """One token for some words, which passes through as their translation. No other token has a tab."""
    return f"{' '.join(source)}\t{' '.join(target)}"


def words_of_terms(tokens: Iterable[str]) -> Iterator[list[str]]:
    """The source words that each token stands for."""
    return (token.partition("\t")[0].split(" ") for token in tokens)


def copy_of(token: str, feature: str) -> Candidate:
    """What passing a token through gives. A term does not count in `feature`."""
    _, is_term, target = token.partition("\t")
    return Candidate(tuple(target.split(" ")), {}) if is_term else Candidate((token,), {feature: 1})


def guesses_at(
    words: Iterable[str], known: Collection[str], oov_candidates: OovCandidates
) -> dict[str, list[Candidate]]:
    """For each of the words that is not known."""
    return {word: oov_candidates(word) for word in dict.fromkeys(words) if word not in known}
