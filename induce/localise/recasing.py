"""Giving a line in capitals or in Title Case the case that training has, by a bigram model and Viterbi."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from induce.arrays import Arrays, find_sorted
from induce.corpus.text.casing import lower, upper
from induce.corpus.text.protected_tokens import keys_of
from induce.corpus.text.splitting import whole_words
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE, LOWER
from induce.formats.storage.archive import pack_strings, unpack_strings

_BIGRAM_SHARE = 0.7
_LONGEST_LABEL = 4  # words after the first
_AS_TYPED = 1.5  # nats, for a word of a title that keeps its capital
_LONGEST_ACRONYM, _LONGEST_MINOR_WORD = 4, 4  # letters


def fit_recaser(text: Text, is_split: bool) -> Arrays:
    """Count the cased unigrams and bigrams of a text, for `Recaser`."""
    sentences = (whole_words(tokens)[0] for tokens in text) if is_split else text
    words = Text.of([word for word in sentence if word != LOWER] for sentence in sentences)
    tokens, has_next = words.tokens.astype(np.int64), words.room[:-1] > 1
    bigrams, counts = np.unique((tokens[:-1] << 32 | tokens[1:])[has_next], return_counts=True)
    arrays: Arrays = {"words": pack_strings(words.vocabulary), "counts": np.bincount(tokens), "bigrams": bigrams}
    return arrays | {"bigram_counts": np.append(counts, 0).astype(np.int32)}


def _cased(tokens: Sequence[str]) -> list[str]:
    return [token for token in tokens if token.lower() != token.upper() and not keys_of(token)]


def is_in_capitals(tokens: Sequence[str]) -> bool:
    words = _cased(tokens)
    return all(map(str.isupper, words)) and sum(map(len, words)) > 1


def _title_words(tokens: Sequence[str]) -> list[str]:
    """Return the words that a title may capitalise: not the first, nor one that follows a hyphen or a bracket."""
    free = [token for before, token in pairwise(["", *tokens]) if not before.endswith(GLUE) or not token.islower()]
    return [word for word in _cased(free)[1:] if word[0].isalpha()]


def is_title(tokens: Sequence[str]) -> bool:
    """Return whether a line is in Title Case. Minor words may be in lower case, but most words are not."""
    words = _title_words(tokens)
    minor = [word for word in words if word.islower()]
    return 2 * len(minor) <= len(words) > 0 and all(len(word) <= _LONGEST_MINOR_WORD for word in minor)


@dataclass(frozen=True, eq=False)
class Recaser:
    """A bigram model of the source language's case, from the arrays of `fit_recaser`. With none, it knows no word."""

    arrays: Arrays
    language: str

    @cached_property
    def _forms(self) -> dict[str, list[tuple[str, int]]]:
        """For each word in capitals, its cased forms with their numbers."""
        forms: dict[str, list[tuple[str, int]]] = {}
        for number, word in enumerate(unpack_strings(self.arrays["words"]) if self.arrays else ()):
            forms.setdefault(self._key(word), []).append((word, number))
        return forms

    def _key(self, word: str) -> str:
        return upper(word, self.language)

    def knows(self, word: str) -> bool:
        return self._key(word) in self._forms

    def attests(self, tokens: Sequence[str]) -> bool:
        """Return whether the corpus has each bigram of some tokens, in any case."""
        forms = [[number for _, number in self._forms.get(self._key(token), ())] for token in tokens]
        keys = (np.array([one << 32 | two for one in first for two in second]) for first, second in pairwise(forms))
        return all(forms) and all((find_sorted(self.arrays["bigrams"], own) >= 0).any() for own in keys)

    def count(self, word: str) -> int:
        """Return how often the corpus has a word, in any case."""
        return sum(self.arrays["counts"].item(number) for _, number in self._forms.get(self._key(word), ()))

    @cached_property
    def has_usual_case(self) -> bool:
        """Whether most words of the corpus are not in capitals. If they are, as in Cherokee, no line is recased."""
        forms = [(word, number) for own in self._forms.values() for word, number in own if word.lower() != word.upper()]
        return sum(self.arrays["counts"].item(number) * (-1 if word.isupper() else 1) for word, number in forms) > 0

    def unknown_in(self, tokens: Sequence[str]) -> int:
        return sum(not self.knows(token) for token in tokens)

    def recased(self, tokens: Sequence[str]) -> list[str]:
        """Return a line in capitals or Title Case in its likeliest case. Any other line is left as it is."""
        in_capitals = is_in_capitals(tokens)
        if not ((in_capitals or is_title(tokens)) and self.has_usual_case):
            return list(tokens)
        # Where every one of many words has a capital, none tells anything. In a short label it may be a name.
        words = _title_words(tokens)
        as_typed = 0 if in_capitals or (len(words) > _LONGEST_LABEL and not any(map(str.islower, words))) else _AS_TYPED
        steps = [
            {("", -1): (0.0, ("", -1))}
        ]  # for each token and each of its forms: the best score, and the form before
        for token in tokens:
            steps.append({})
            for form in self._choices(token, in_capitals):
                bonus = as_typed * (form[0] == token)
                scores = (
                    (score + self._log_probability(before[1], form[1]) + bonus, before)
                    for before, (score, _) in steps[-2].items()
                )
                steps[-1][form] = max(scores)
        form, words = max(steps[-1], key=steps[-1].__getitem__), []
        for step in steps[:0:-1]:
            words.append(form[0])
            form = step[form][1]
        return words[::-1]

    def _choices(self, token: str, in_capitals: bool) -> list[tuple[str, int]]:
        forms = self._forms.get(self._key(token), [])
        if keys_of(token) or not (in_capitals or token.istitle() or token[1:].islower()) or token.islower():
            forms = [form for form in forms if form[0] == token]
        is_word = in_capitals and len(token) > _LONGEST_ACRONYM and not keys_of(token)
        return forms or [(lower(token, self.language) if is_word else token, -1)]

    def _log_probability(self, before: int, word: int) -> float:
        if word < 0:
            return 0.0
        counts, together = self.arrays["counts"], 0.0
        if before >= 0:
            place = find_sorted(self.arrays["bigrams"], np.array([before << 32 | word]))[0]
            together = self.arrays["bigram_counts"][place] / counts[before]
        return math.log(_BIGRAM_SHARE * together + (1 - _BIGRAM_SHARE) * counts[word] / self._total)

    @cached_property
    def _total(self) -> int:
        return int(self.arrays["counts"].sum())
