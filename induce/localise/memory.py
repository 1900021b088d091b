"""A translation memory at translation time.

An exact match is given back as it is. A near match offers the decoder the phrases that it shares with the input, so
that only what differs is translated anew. The user's own pairs also offer their rare words to any sentence.
"""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from induce.corpus.text.accelerators import pair_without_accelerators
from induce.corpus.text.tokenizers import Tokenizers
from induce.corpus.text.tokens import LOWER
from induce.corpus.translation_memory import Entry, ExactMatch, TranslationMemory, best_match, comparable
from induce.decode.extra_phrases import MEMORY, Candidate, Offers
from induce.errors import InputError
from induce.localise.number_conversions import NumberConversions
from induce.localise.pair_aligner import PairAligner

NEAR = 0.7  # the similarity from which a translation counts as a repaired match

_CLOSEST, _MOST_USES, _LONGEST_PHRASE, _LONGEST_ENTRY = 2, 3, 15, 100  # entries; entries with a word; words
_PHRASE_COST, _NEW_WORD = 1.3, 5.0  # log10; the second is about what the language model holds against an unknown word


class Trust(NamedTuple):
    """What a shared word is worth, in log10: `base + slope * similarity ** 2`, from the `least` similarity on."""

    base: float
    slope: float
    least: float


USERS, RUNS = Trust(-0.4, 3.0, 0.3), Trust(-0.6, 2.5, 0.6)  # the first is from feeding back a dev set


class Recalled(NamedTuple):
    offers: Offers
    similarity: float  # of the closest entry


class Memory:
    """The user's pairs outrank the run's own, and among the user's, later ones outrank earlier ones."""

    def __init__(
        self,
        own: Sequence[TranslationMemory],
        given: Sequence[Entry],
        tokenizers: Tokenizers,
        learnt: Callable[[], tuple[PairAligner, NumberConversions]],
    ) -> None:
        self._own, self._tokenizers, self._learnt = own, tokenizers, learnt
        self._given = TranslationMemory.of([entry for entry in given if entry.is_whole], tokenizers)
        self._added, self._added_tokens = list[Entry](), list[list[str]]()
        self._indexed = TranslationMemory.of([], tokenizers)
        self._aligned = lru_cache(maxsize=4096)(self._align)

    @property
    def _aligner(self) -> PairAligner:
        return self._learnt()[0]

    def add(self, entry: Entry) -> None:
        if not entry.is_whole:
            raise InputError("a correction needs both a source and its translation")
        self._added.append(entry)
        self._added_tokens.append(comparable(self._tokenizers.source_tokens(entry.source)))

    def _users(self) -> list[TranslationMemory]:
        if len(self._indexed) < len(self._added):
            self._indexed = TranslationMemory.of(self._added, self._tokenizers, self._added_tokens)
        return [entries for entries in (self._given, self._indexed) if len(entries)]

    def exact(self, text: str, context: str) -> ExactMatch | None:
        """A user's entry for another context does not outrank the run's for this one."""
        users, own = (
            [entry for entries in tier for entry in entries.with_source(text)] for tier in (self._users(), self._own)
        )
        if any(entry.context == context for entry in own):
            users = [entry for entry in users if entry.context in ("", context)]
        return best_match(users, context, latest=True) or best_match(own, context, latest=False)

    def recalled(self, tokens: Sequence[str]) -> Recalled:
        """What the entries offer a sentence."""
        if not (self._own or self._users()):
            return Recalled({}, 0.0)
        words, best, offers = comparable(tokens), 0.0, dict[tuple[str, ...], dict[tuple[str, ...], Candidate]]()
        for entry, similarity, trust in self._relevant(words) if 0 < len(words) <= _LONGEST_ENTRY else ():
            best = max(best, similarity)
            for phrase, guess in self._phrases(tokens, entry, trust.base + trust.slope * similarity**2):
                known = offers.setdefault(phrase, {})
                if guess.words not in known or guess.features[MEMORY] > known[guess.words].features[MEMORY]:
                    known[guess.words] = guess
        return Recalled({phrase: list(own.values()) for phrase, own in offers.items()}, best)

    def _relevant(self, words: list[str]) -> Iterator[tuple[Entry, float, Trust]]:
        for entries in self._own:
            closest = entries.search.closest(words, 1)
            yield from ((entries[row], similarity, RUNS) for row, similarity in closest if similarity >= RUNS.least)
        for entries in self._users():
            rows = {
                row: similarity
                for row, similarity in entries.search.closest(words, _CLOSEST)
                if similarity >= USERS.least
            }
            for word in filter(str.isalpha, words):
                uses = entries.with_word(word)
                if len(uses) and (len(uses) <= _MOST_USES or not self._aligner.knows(0, word)):
                    rows.setdefault(int(uses[-1]), 0.0)
            for row, similarity in rows.items():
                entry = entries[row]
                latest = [
                    each
                    for other in self._users()
                    for each in other.with_source(entry.source)
                    if each.context == entry.context
                ]
                yield latest[-1], similarity, USERS

    def _align(self, entry: Entry) -> tuple[list[str], list[str], list[set[int]]]:
        plain = pair_without_accelerators(entry.source, entry.target)
        sides = self._tokenizers.source_tokens(plain[0]), self._tokenizers.target_tokens(plain[1])
        source, target = ([token for token in side if token != LOWER] for side in sides)
        is_usable = all(0 < len(side) <= 2 * _LONGEST_ENTRY for side in (source, target))
        return (source, target, self._aligner.links(source, target)) if is_usable else ([], [], [])

    def _phrases(
        self, tokens: Sequence[str], entry: Entry, worth: float
    ) -> Iterator[tuple[tuple[str, ...], Candidate]]:
        """The entry's phrase pairs whose source is in the input."""
        source, target, links = self._aligned(entry)
        matcher = SequenceMatcher(None, comparable(source), [token.lower() for token in tokens], autojunk=False)
        for first, place, size in matcher.get_matching_blocks():
            for start in range(first, first + size):
                for end in range(start + 1, min(first + size, start + _LONGEST_PHRASE) + 1):
                    inside = [at for at, own in enumerate(links) if any(start <= word < end for word in own)]
                    own = links[inside[0] : inside[-1] + 1] if inside else []
                    if not own or not all(start <= word < end for each in own for word in each):
                        continue
                    phrase = tuple(tokens[place + start - first : place + end - first])
                    words = tuple(target[inside[0] : inside[-1] + 1])
                    if self._learnt()[1].allows(phrase, words):
                        new = sum(not self._aligner.knows(1, word) for word in words)
                        value = worth * len(phrase) + _NEW_WORD * new - _PHRASE_COST
                        bits = tuple(sum(1 << (word - start) for word in each) for each in own)
                        yield phrase, Candidate(words, {MEMORY: value}, bits)
