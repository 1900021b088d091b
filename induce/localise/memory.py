"""Translation memories at translation time.

An exact match is given back as it is. A fuzzy match gives the decoder the phrase pairs that it shares with the input,
so that only what differs is translated anew. The user's own entries also give their rare words to any sentence.
"""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from induce.corpus.text.accelerators import pair_without_accelerators
from induce.corpus.text.tokenizers import Tokenizers
from induce.corpus.text.tokens import LOWER
from induce.corpus.translation_memory import Entry, TranslationMemory
from induce.decode.extra_phrases import MEMORY, Candidate, FuzzyPhrases
from induce.errors import InputError, excerpt, printable
from induce.formats.catalogues.filling import Message
from induce.formats.placeholders import placeholder_error
from induce.localise.corpus_statistics import CorpusStatistics

log = logging.getLogger(__name__)

_CLOSEST, _MOST_USES, _LONGEST_PHRASE, _LONGEST_ENTRY = 2, 3, 15, 100  # entries; entries with a word; words
_PHRASE_COST, _NEW_WORD = 1.3, 5.0  # log10; the second is about what the language model holds against an unknown word
_PLURAL_FORM = "\x04"  # in a context, before the number of a plural form


class ExactMatch(NamedTuple):
    """The memory's translation of a text."""

    target: str
    share: float  # of the equally good entries, those that have this target
    is_correction: bool  # whether the user gave it, and not the run
    other_context: str  # the context that it is for, if that is not the message's


class FuzzyMatch(NamedTuple):
    """An entry that is like a text."""

    entry: Entry
    similarity: float  # from 0 to 1
    is_correction: bool  # whether the user gave it, and not the run


class _Bonus(NamedTuple):
    """The log10 bonus for a fuzzy match's word: `base + slope * similarity ** 2`, from the `least` similarity on."""

    base: float
    slope: float
    least: float


_OF_USER, _OF_RUN = _Bonus(-0.4, 3.0, 0.3), _Bonus(-0.6, 2.5, 0.6)  # the first is from feeding back a dev set


def indexed(entries: Iterable[Entry], tokenizers: Tokenizers) -> TranslationMemory:
    """Return a memory of the entries that have both sides, whose fuzzy matches ignore case."""
    whole = [entry for entry in entries if entry.has_both_sides]
    return TranslationMemory.of(whole, (_caseless(tokenizers.source_tokens(entry.source)) for entry in whole))


def check_correction(entry: Entry) -> None:
    """Refuse a correction with an empty side, or whose placeholders are not its source's."""
    if not entry.has_both_sides:
        raise InputError("a correction needs both a source and its translation")
    if error := placeholder_error(entry.source, entry.target):
        raise InputError(f"the correction {error}. Give it the placeholders and tags of its source")


def _caseless(tokens: Iterable[str]) -> list[str]:
    return [token.lower() for token in tokens if token != LOWER]


class Memory:
    """A run's own memories, with the user's entries. Those outrank the run's, and a later one an earlier one."""

    def __init__(self, own: Sequence[TranslationMemory], given: Sequence[Entry], statistics: CorpusStatistics) -> None:
        self._own, self._statistics, self._tokenizers = own, statistics, statistics.tokenizers
        self._aligned = lru_cache(maxsize=4096)(self._align)
        self._given_entries, self._given = list(given), indexed(given, self._tokenizers)
        self.reset(given)

    def reset(self, entries: Sequence[Entry]) -> None:
        """Make these the user's only entries. The first ones keep their index, unless one of them has changed."""
        if list(entries[: len(self._given_entries)]) != self._given_entries:
            self._given_entries, self._given = list(entries), indexed(entries, self._tokenizers)
        self._corrections = list(entries[len(self._given_entries) :])
        self._correction_tokens = [_caseless(self._tokenizers.source_tokens(each.source)) for each in self._corrections]
        self._indexed_corrections = TranslationMemory.of([], [])

    def add(self, entry: Entry) -> None:
        """Add a correction, which counts from the next translation."""
        check_correction(entry)
        self._corrections.append(entry)
        self._correction_tokens.append(_caseless(self._tokenizers.source_tokens(entry.source)))

    def _users(self) -> list[TranslationMemory]:
        if len(self._indexed_corrections) < len(self._corrections):
            self._indexed_corrections = TranslationMemory.of(self._corrections, self._correction_tokens)
        return [memory for memory in (self._given, self._indexed_corrections) if len(memory)]

    def exact_match(self, message: Message) -> ExactMatch | None:
        """Return the best translation of a message that has its placeholders.

        A user's entry for another context does not outrank the run's for this one.
        """
        users, own = (self._usable(tier, message) for tier in (self._users(), self._own))
        context = message.context or ""
        if any(entry.context == context for entry in own):
            users = [entry for entry in users if entry.context in ("", context)]
        corrections = _in_context(users, context)[-1:]
        if not (found := corrections or _in_context(own, context)):
            return None
        [(target, count)] = Counter(entry.target for entry in found).most_common(1)
        contexts = {entry.context.partition(_PLURAL_FORM)[0] for entry in found}
        is_other = message.context is not None and contexts.isdisjoint(("", context.partition(_PLURAL_FORM)[0]))
        return ExactMatch(target, count / len(found), bool(corrections), min(contexts) if is_other else "")

    def _usable(self, memories: Sequence[TranslationMemory], message: Message) -> list[Entry]:
        """Return the entries for a message's text, without those whose placeholders are wrong, which are logged."""
        usable = []
        for entry in (entry for memory in memories for entry in memory.exact_matches(message.text)):
            if not (error := placeholder_error(message.text, entry.target, message.may_omit_count)):
                usable.append(entry)
            elif _PLURAL_FORM not in entry.context:
                log.warning(
                    "The memory's translation of %s is not used: it %s", excerpt(entry.source), printable(error)
                )
        return usable

    def fuzzy_phrases(self, tokens: Sequence[str]) -> tuple[FuzzyPhrases, float]:
        """Return the phrase pairs that a sentence shares with its fuzzy matches, and the similarity of the closest."""
        best, phrases = 0.0, dict[tuple[str, ...], dict[tuple[str, ...], Candidate]]()
        for entry, similarity, is_correction in self.fuzzy_matches(tokens):
            best, bonus = max(best, similarity), _OF_USER if is_correction else _OF_RUN
            for phrase, candidate in self._shared_phrases(tokens, entry, bonus.base + bonus.slope * similarity**2):
                known = phrases.setdefault(phrase, {}).setdefault(candidate.words, candidate)
                if candidate.features[MEMORY] > known.features[MEMORY]:
                    phrases[phrase][candidate.words] = candidate
        return {phrase: list(own.values()) for phrase, own in phrases.items()}, best

    def fuzzy_matches(self, tokens: Sequence[str]) -> Iterator[FuzzyMatch]:
        """Yield the entries closest to a sentence, and with similarity 0 the user's latest for each rare word."""
        if not 0 < len(words := _caseless(tokens)) <= _LONGEST_ENTRY:
            return
        for memory in self._own:
            closest = memory.search.closest(words, 1)
            yield from (FuzzyMatch(memory[row], each, False) for row, each in closest if each >= _OF_RUN.least)
        for memory in self._users():
            rows = {row: each for row, each in memory.search.closest(words, _CLOSEST) if each >= _OF_USER.least}
            for word in filter(str.isalpha, words):
                uses = memory.rows_with(word)
                if len(uses) and (len(uses) <= _MOST_USES or not self._statistics.aligner.knows(0, word)):
                    rows.setdefault(int(uses[-1]), 0.0)
            for row, similarity in rows.items():
                same_source = (each for other in self._users() for each in other.exact_matches(memory[row].source))
                latest = [each for each in same_source if each.context == memory[row].context][-1]
                yield FuzzyMatch(latest, similarity, True)

    def _align(self, entry: Entry) -> tuple[list[str], list[str], list[set[int]]]:
        plain = pair_without_accelerators(entry.source, entry.target)
        sides = self._tokenizers.source_tokens(plain[0]), self._tokenizers.target_tokens(plain[1])
        source, target = ([token for token in side if token != LOWER] for side in sides)
        is_usable = all(0 < len(side) <= 2 * _LONGEST_ENTRY for side in (source, target))
        return (source, target, self._statistics.aligner.links(source, target)) if is_usable else ([], [], [])

    def _shared_phrases(
        self, tokens: Sequence[str], entry: Entry, bonus: float
    ) -> Iterator[tuple[tuple[str, ...], Candidate]]:
        """Yield the entry's phrase pairs whose source is in the input. `bonus` is for each source word."""
        source, target, links = self._aligned(entry)
        matcher = SequenceMatcher(None, _caseless(source), [token.lower() for token in tokens], autojunk=False)
        for first, place, size in matcher.get_matching_blocks():
            for start in range(first, first + size):
                for end in range(start + 1, min(first + size, start + _LONGEST_PHRASE) + 1):
                    inside = [at for at, own in enumerate(links) if any(start <= word < end for word in own)]
                    own = links[inside[0] : inside[-1] + 1] if inside else []
                    if not own or not all(start <= word < end for each in own for word in each):
                        continue
                    phrase = tuple(tokens[place + start - first : place + end - first])
                    words = tuple(target[inside[0] : inside[-1] + 1])
                    if self._statistics.guard.allows(phrase, words):
                        new = sum(not self._statistics.aligner.knows(1, word) for word in words)
                        value = bonus * len(phrase) + _NEW_WORD * new - _PHRASE_COST
                        bits = tuple(sum(1 << (word - start) for word in each) for each in own)
                        yield phrase, Candidate(words, {MEMORY: value}, bits)


def _in_context(entries: Sequence[Entry], context: str) -> list[Entry]:
    """Return the entries of the same context, or else those of none, or else all. Another plural form is no match."""
    form = context.partition(_PLURAL_FORM)[2]

    def fits(entry: Entry) -> bool:
        _, is_plural, own = entry.context.partition(_PLURAL_FORM)
        return not form or (own == form if is_plural else form in ("0", "1"))

    usable = list(filter(fits, entries))
    same, general = ([entry for entry in usable if entry.context == wanted] for wanted in (context, ""))
    return same or general or usable
