"""Translating an unknown word by its pieces: another form of it, or the parts of a compound.

The word is cut into stems, each with an ending, and every character is in one of those. A stem is translated as the
known words that start with it are, and a word counts for less with each character of its own ending:

    P(e | stem) = sum_v w(v) P(e | v) / (sum_v w(v) + prior(stem))        w(v) = DECAY ^ (|v| - |stem|)

`prior` falls with the stem's length, since a short one may start a word by accident. An ending, of the unknown word or
of a known one, must be *inflectional*: the corpus must show that words keep their translation with it. No prefix is
ever left out, so "uninstall" is not translated as "install".
"""

import heapq
import math
from bisect import bisect_left
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from induce.corpus.text.negation import negation_seeds
from induce.scorers.oov.glosses import Glosses

_SHORTEST, _MOST_PIECES, _LONGEST_ENDING = 3, 3, 7  # characters of a stem; stems; characters
_DECAY, _LEAST_WEIGHT = 0.4, 0.03
_PRIOR, _PRIOR_DECAY = 3.0, 0.45  # of the shortest stem; and for each further character
_MOST_WORDS, _MOST_CHOICES = 40, 4  # that a stem is compared with; and of its translations
_CHARACTER, _PIECE = 0.15, 0.2  # what each character of an ending, and each stem, cost in log10
_ALIKE = 4  # the first characters that two forms of a word, or of its translation, share
_SHORT_ENDING = 2  # characters
_EXAMPLES, _AGREEING = 2, 0.3  # the words that show an ending to be inflectional; and their share of those with it


class Assembly(NamedTuple):
    """A translation of a word from those of its pieces."""

    words: tuple[str, ...] = ()
    log_probability: float = 0.0  # to base 10
    pieces: int = 0
    in_endings: int = 0  # characters

    @property
    def score(self) -> float:
        return self.log_probability - _PIECE * self.pieces - _CHARACTER * self.in_endings


@dataclass(frozen=True, eq=False)
class Pieces:
    """Assembles translations from the glosses of a corpus."""

    glosses: Glosses

    def assemblies(self, word: str, count: int) -> list[Assembly]:
        """Return the best distinct translations of a word, by beam search from left to right."""
        word = word.lower()
        found = self._assemblies(word, count)
        for stem in (word.removeprefix(prefix) for prefix in negative_affixes()[0] if word.startswith(prefix)):
            # A known form of "uninstall" may have been aligned to the translation of "install".
            bare = {each.lower()[:_ALIKE] for own in self._assemblies(stem, count) for each in own.words}
            found = (
                [
                    own
                    for own in found
                    if own.pieces == 1 and not bare.issuperset(each.lower()[:_ALIKE] for each in own.words)
                ]
                if bare
                else found
            )
        return found

    def _assemblies(self, word: str, count: int) -> list[Assembly]:
        beams: list[list[Assembly]] = [[Assembly()], *([] for _ in word)]  # by the characters that they have read
        for start in range(len(word)):
            beam = [each for each in _best(beams[start], count + 1) if each.pieces < _MOST_PIECES]
            for end in range(start + _SHORTEST, len(word) + 1) if beam else ():
                choices = self._translations(word[start:end])
                for size in range(min(_LONGEST_ENDING, len(word) - end) + 1) if choices else ():
                    if self._is_ending(word[end : end + size]):
                        beams[end + size] += [
                            Assembly(
                                each.words + words, each.log_probability + own, each.pieces + 1, each.in_endings + size
                            )
                            for each in beam
                            for words, own in choices
                        ]
        return _best([each for each in beams[-1] if 2 * each.in_endings <= len(word)], count)

    def _translations(self, stem: str) -> list[tuple[tuple[str, ...], float]]:
        """Return the best translations of a stem, each with log10 P(e | stem)."""
        mass: dict[tuple[str, ...], float] = defaultdict(float)
        total, first = _PRIOR * _PRIOR_DECAY ** (len(stem) - _SHORTEST), bisect_left(self._sorted, (stem,))
        forms = self._sorted[first : bisect_left(self._sorted, (stem + "\U0010ffff",), first)]
        for form, number in sorted(forms, key=lambda each: len(each[0]))[:_MOST_WORDS]:
            seen = self.glosses.totals.item(number)
            weight = max(_DECAY ** (len(form) - len(stem)), _LEAST_WEIGHT) * seen / (seen + 1)
            total += weight
            for gloss, count in self.glosses.of_word(number) if self._is_form_of(form, stem) else ():
                mass[gloss] += weight * count / seen
        best = heapq.nlargest(_MOST_CHOICES, mass, key=mass.__getitem__)
        return [(gloss, math.log10(mass[gloss] / total)) for gloss in best]

    def _is_form_of(self, form: str, stem: str) -> bool:
        return form == stem or (stem not in negative_affixes()[0] and self._is_ending(form[len(stem) :]))

    def _is_ending(self, ending: str) -> bool:
        """Return whether some letters are inflectional. One or two are, unless the corpus shows otherwise."""
        if any(ending == suffix or (len(suffix) > 2 and suffix in ending) for suffix in negative_affixes()[1]):
            return False
        agreeing, seen = self._evidence.get(ending, (0, 0))
        if len(ending) <= _SHORT_ENDING:
            return agreeing + _EXAMPLES >= _AGREEING * seen
        return agreeing >= max(_EXAMPLES, _AGREEING * seen)

    @cached_property
    def _sorted(self) -> list[tuple[str, int]]:
        return sorted((word, number) for number, word in enumerate(self.glosses.words))

    @cached_property
    def _evidence(self) -> dict[str, tuple[int, int]]:
        """For each ending: the words with it that share a gloss with their stem's shortest other form, and all."""
        senses = [
            {each.lower()[:_ALIKE] for each in self.glosses.glosses[row] if len(each) > 2 or not each.isascii()}
            for row in self.glosses.offsets[:-1].tolist()
        ]
        forms = defaultdict[str, list[tuple[str, int]]](list)  # by stem: each ending with its word, shortest first
        for word, number in sorted(self._sorted, key=lambda each: len(each[0])):
            for end in range(max(_ALIKE, len(word) - _LONGEST_ENDING), len(word) + 1):
                forms[word[:end]].append((word[end:], number))
        seen, agreeing = Counter[str](), Counter[str]()
        for own in (own for own in forms.values() if len(own) > 1):
            for ending, number in own:
                if (other := next((each for rest, each in own if rest[:1] != ending[:1]), None)) is not None:
                    seen[ending] += 1
                    agreeing[ending] += not senses[number].isdisjoint(senses[other])
        # A word of its own, as in "toolbox", is no ending.
        words = {
            word
            for word, total in zip(self.glosses.words, self.glosses.totals, strict=True)
            if len(word) > 2 and total >= _EXAMPLES
        }
        return {ending: (agreeing[ending], count) for ending, count in seen.items() if ending and ending not in words}


@cache
def negative_affixes() -> tuple[set[str], set[str]]:
    """Return the negative prefixes and suffixes of all the seeded languages."""
    seeds = negation_seeds().values()
    return {each for own in seeds for each in own.prefixes if len(each) > 1}, {
        each for own in seeds for each in own.suffixes
    }


def _best(assemblies: list[Assembly], count: int) -> list[Assembly]:
    by_words: dict[tuple[str, ...], Assembly] = {}
    for each in sorted(assemblies, key=lambda each: -each.score):
        by_words.setdefault(each.words, each)
    return list(by_words.values())[:count]
