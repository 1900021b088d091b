"""Translations of a word that has no rule of its own. They compete with passing it through."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import NamedTuple

# docs/translation.md says what each is.
GUESS_WEIGHTS = {
    "Assembly": -12.0,
    "AssemblyChance": 8.0,
    "Spelling": -12.0,
    "SpellingChance": 4.0,
    "GuessOdds": 2.0,
    "GuessRarity": 2.5,
}


class Guess(NamedTuple):
    """Some target words, with their values of the features in GUESS_WEIGHTS. One that is not named is 0."""

    words: tuple[str, ...]
    features: Mapping[str, float]


Guessing = Callable[[str], list[Guess]]


def guesses_at(words: Iterable[str], known: Collection[str], guessing: Guessing) -> dict[str, list[Guess]]:
    """For each of the words that is not known."""
    return {word: guessing(word) for word in dict.fromkeys(words) if word not in known}
