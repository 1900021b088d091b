"""Writing a source word in the target's spelling, as the corpus writes its own names and cognates.

    score(e) = sum_i log10 P(chunk_i | f_i and its neighbours) + LM_WEIGHT * log10 P(e) + LETTER * |e|

The first term is from the mined pairs, smoothed by Witten and Bell's method. P(e) is a model of the characters of the
target's words, of so high an order that it favours those very words.
"""

import json
import math
from collections import Counter, defaultdict
from functools import cached_property

import numpy as np

from induce.arrays import Arrays
from induce.decode.lm.model import END, START
from induce.decode.lm.scorer import NgramScorer
from induce.formats.storage.archive import pack_strings, prefixed, under, unpack_strings
from induce.scorers.oov.characters import character_model, numbered
from induce.scorers.oov.glosses import Glosses, is_spelled
from induce.scorers.oov.mining import LONGEST_WORD, mine

_MOST_PAIRS, _LEAST_MINED = 4000, 30
_ORDER, _MOST_WORDS = 6, 50_000  # of the character model
_LM_WEIGHT, _LETTER, _KNOWN = 0.7, 0.45, 1.0  # the last is for a word that the target has
_SAME_SCRIPT = -2.5  # there a copy is at least readable, and most words are no cognates
_BEAM, _MOST_CHUNKS = 60, 10


def fit_transliterator(glosses: Glosses, target_counts: dict[str, int]) -> Arrays:
    """Return the arrays of `Transliterator`, or none if the corpus has too few pairs that are spelled alike."""
    mined = mine(_candidates(glosses))
    if len(mined) < _LEAST_MINED:
        return {}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for word, chunks in mined:
        for place, chunk in enumerate(chunks):
            for context in _contexts(word, place):
                counts[context][chunk] += 1
    spellings: dict[str, str] = {}  # the commonest, by its lower case
    for word in sorted(filter(is_spelled, target_counts), key=lambda word: -target_counts[word])[:_MOST_WORDS]:
        spellings.setdefault(word.lower(), word)
    arrays = {"counts": pack_strings([json.dumps(counts)]), "spellings": pack_strings(list(spellings.values()))}
    return arrays | prefixed("letters", character_model(list(spellings), _ORDER))


def _candidates(glosses: Glosses) -> list[tuple[str, str]]:
    """Return the words whose commonest gloss is one word, and no copy. The best attested come first."""
    pairs = []
    for number in (-glosses.totals).argsort(kind="stable").tolist():
        word, gloss = glosses.words[number], " ".join(glosses.of_word(number)[0][0]).lower()
        if is_spelled(gloss) and word != gloss and min(len(word), len(gloss)) > 2:
            pairs += [(word, gloss)] * (max(len(word), len(gloss)) <= LONGEST_WORD)
    return pairs[:: len(pairs) // _MOST_PAIRS + 1]


def _contexts(word: str, place: int) -> list[str]:
    """Return a character alone, with the next, and with both its neighbours. A space is an end of the word."""
    around = f" {word} "[place : place + 3]
    return [around[1], around[1:], around]


class Transliterator:
    """Spells source words in the target language, from the arrays of `fit_transliterator`."""

    def __init__(self, arrays: Arrays) -> None:
        self._arrays, self._letters = arrays, NgramScorer(under("letters", arrays))

    @cached_property
    def _counts(self) -> dict[str, dict[str, int]]:
        return dict(json.loads(unpack_strings(self._arrays["counts"])[0]))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {word.lower(): word for word in unpack_strings(self._arrays["spellings"])}

    @cached_property
    def _scored_chunks(self) -> dict[str, tuple[float, int]]:
        """The letter model's score and state for each target chunk."""
        chunks = sorted({chunk for counts in self._counts.values() for chunk in counts})
        return dict(
            zip(chunks, zip(*self._letters.phrases(*numbered(self._letters, chunks)), strict=True), strict=True)
        )

    def spellings(self, word: str, count: int) -> list[tuple[str, float]]:
        """Return a word's best spellings with their scores, or none if the mined pairs lack one of its characters."""
        lower = word.lower()
        if len(lower) > LONGEST_WORD or not self._counts.keys() >= set(lower):
            return []
        strings, scores = [""], np.zeros(1)
        _, states = self._letters.words(np.array([START]))
        for place in range(len(lower)):
            chunks, probabilities = zip(*self._chunks(lower, place), strict=True)
            own, added = map(np.array, zip(*map(self._scored_chunks.__getitem__, chunks), strict=True))
            own = np.array(probabilities) + _LM_WEIGHT * own + _LETTER * np.array(list(map(len, chunks)))
            gains, states = self._letters.join(states.repeat(len(chunks)), np.tile(added, len(strings)))
            scores = (scores[:, None] + own).ravel() + _LM_WEIGHT * gains
            beam: dict[str, int] = {}
            for row in (-scores).argsort(kind="stable")[:_BEAM].tolist():
                beam.setdefault(strings[row // len(chunks)] + chunks[row % len(chunks)], row)
            strings, scores, states = list(beam), scores[list(beam.values())], states[list(beam.values())]
        own, end = self._letters.words(np.full(len(strings), END))
        scores += _LM_WEIGHT * (own + self._letters.join(states, end)[0])
        scores += _KNOWN * np.array([string in self._spellings for string in strings])
        scores += _SAME_SCRIPT * (2 * sum(letter in self._letters.ids for letter in lower) > len(lower))
        best = [row for row in (-scores).argsort(kind="stable").tolist() if is_spelled(strings[row])][:count]
        return [(self._cased(strings[row], word), scores.item(row)) for row in best]

    def _chunks(self, word: str, place: int) -> list[tuple[str, float]]:
        """Return the likeliest target chunks for one character, with their log10 probabilities."""
        probabilities: dict[str, float] = {}
        for counts in filter(None, map(self._counts.get, _contexts(word, place))):
            spare = 2 * len(counts) if probabilities else 0
            total = sum(counts.values()) + spare
            probabilities = {
                each: (counts.get(each, 0) + spare * probabilities.get(each, 0)) / total
                for each in probabilities or counts
            }
        return [
            (chunk, math.log10(probability)) for chunk, probability in Counter(probabilities).most_common(_MOST_CHUNKS)
        ]

    def _cased(self, string: str, source: str) -> str:
        return self._spellings.get(string) or (string.capitalize() if source[0].isupper() else string)
