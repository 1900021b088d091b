"""Translating a word by its pieces: other forms of it, its stem, and the parts of a compound.

A piece is any stretch of the word. It is translated as the known words that contain it are, and a word counts for less
with each character that it has besides:

    P(e | piece) = sum_v w(v) P(e | v) / (sum_v w(v) + doubt(piece))        w(v) = DECAY ^ (|v| - |piece|)

So a known form, or the same stem with another affix, decides. `doubt` falls with the piece's length, since a short
piece may be in a word by chance. A guess is a string of pieces, which may leave characters out: those are affixes and
joints.
"""

import heapq
import math
from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from induce.arrays import Ints
from induce.scorers.oov.glosses import Glosses

_SHORTEST, _MOST_PIECES = 3, 3
_DECAY, _LEAST_WEIGHT = 0.4, 0.03
_DOUBT, _DOUBT_DECAY = 3.0, 0.45  # of the shortest piece; and for each further character
_MOST_WORDS, _MOST_CHOICES = 40, 4  # that a piece is compared with; and of its translations
_CHARACTER, _PIECE = 0.15, 0.2  # what leaving out a character, and each piece, cost in log10


class Assembly(NamedTuple):
    """A translation of a word from those of its pieces."""

    words: tuple[str, ...] = ()
    chance: float = 0.0  # log10
    pieces: int = 0
    left_out: int = 0  # characters

    @property
    def score(self) -> float:
        return self.chance - _PIECE * self.pieces - _CHARACTER * self.left_out


def sorted_suffixes(words: list[str]) -> Ints:
    """[suffixes, 2]: the word and the start of each that could hold a piece, in the order of their spellings."""
    places = [(number, start) for number, word in enumerate(words) for start in range(len(word) - _SHORTEST + 1)]
    places.sort(key=lambda place: words[place[0]][place[1] :])
    return np.array(places, np.int32).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Pieces:
    """The glosses, with an index of their words' `sorted_suffixes`."""

    glosses: Glosses
    suffixes: Ints

    def assemblies(self, word: str, count: int) -> list[Assembly]:
        """The best distinct translations of a word, by beam search from left to right."""
        word = word.lower()
        beams: list[list[Assembly]] = [[Assembly()], *([] for _ in word)]  # by the characters that they have read
        for start in range(len(word)):
            beam = _best(beams[start], count + 1)
            beams[start + 1] += [each._replace(left_out=each.left_out + 1) for each in beam]
            for end in range(start + _SHORTEST, len(word) + 1):
                if not (choices := self._translations(word[start:end])):
                    break
                beams[end] += [
                    Assembly(each.words + words, each.chance + chance, each.pieces + 1, each.left_out)
                    for each in beam
                    if each.pieces < _MOST_PIECES
                    for words, chance in choices
                ]
        return _best([each for each in beams[-1] if each.words and 2 * each.left_out <= len(word)], count)

    def _translations(self, piece: str) -> list[tuple[tuple[str, ...], float]]:
        """The best, with log10 P(e | piece)."""
        mass: dict[tuple[str, ...], float] = defaultdict(float)
        total = _DOUBT * _DOUBT_DECAY ** (len(piece) - _SHORTEST)
        for word in self._words_with(piece):
            seen, besides = self.glosses.totals.item(word), len(self.glosses.words[word]) - len(piece)
            weight = max(_DECAY**besides, _LEAST_WEIGHT) * seen / (seen + 1)
            total += weight
            for gloss, count in self.glosses.of_word(word):
                if _DECAY**besides > _LEAST_WEIGHT:
                    mass[gloss] += weight * count / seen
                else:  # so long a word has other parts, and any word of its gloss may be this one's
                    for part in gloss:
                        mass[part,] += weight * count / seen / len(gloss)
        best = heapq.nlargest(_MOST_CHOICES, mass, key=mass.__getitem__)
        return [(gloss, math.log10(mass[gloss] / total)) for gloss in best]

    def _words_with(self, piece: str) -> list[int]:
        """The shortest words that contain it."""
        words, places = self.glosses.words, range(len(self.suffixes))

        def suffix(place: int) -> str:
            word, start = map(int, self.suffixes[place])
            return words[word][start:]

        first = bisect_left(places, piece, key=suffix)
        found = np.unique(self.suffixes[first : bisect_left(places, piece + "\U0010ffff", first, key=suffix), 0])
        shortest: list[int] = found[self._lengths[found].argsort(kind="stable")[:_MOST_WORDS]].tolist()
        return shortest

    @cached_property
    def _lengths(self) -> Ints:
        return np.array(list(map(len, self.glosses.words)), np.int64)


def _best(assemblies: list[Assembly], count: int) -> list[Assembly]:
    by_words: dict[tuple[str, ...], Assembly] = {}
    for each in sorted(assemblies, key=lambda each: -each.score):
        by_words.setdefault(each.words, each)
    return list(by_words.values())[:count]
