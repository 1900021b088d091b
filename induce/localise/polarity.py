"""Whether a translation, or a rule, loses a negation of its source or adds one.

A *negator* is a word such as "not". It is *rendered* by a negator of the other language, or by a word that the corpus
aligns with negators, such as "impossible" for "cannot". A word's *opposite* is the translation that is right only
together with a negation, as "valide" is for "invalid". Adding a negation is losing one in the other direction, so one
table for each direction serves for both. polarity_training.py learns them.
"""

import json
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

from induce.arrays import Arrays
from induce.corpus.text.splitting import whole_words
from induce.corpus.text.tokens import GLUE
from induce.formats.storage.archive import unpack_strings
from induce.localise.pair_aligner import plain_word

_CLAUSE_ENDS = frozenset(",;:.")
STEM = 5  # letters that the forms of a word share


class Translations(NamedTuple):
    """What a word with a negative sense, such as "invalid", is aligned to.

    Attributes:
        opposites: The words that are right only with a negation: "valide".
        negative: The words that have the sense by themselves: "incorrect".
    """

    opposites: frozenset[str] = frozenset()
    negative: frozenset[str] = frozenset()


def polarity_form(token: str) -> str:
    """Return a token as its `plain_word`. A piece of a split word keeps its mark, so an ending is no negator."""
    return token.casefold() if token.strip(GLUE).isalpha() else plain_word(token)


def polarity_forms(sentences: Sequence[Sequence[str]]) -> list[list[str]]:
    """Return the `polarity_form` of each token of some sentences, computing it once for each distinct token."""
    forms = {token: polarity_form(token) for token in set().union(*sentences)}
    return [[forms[token] for token in tokens] for tokens in sentences]


@dataclass(frozen=True)
class Negations:
    """How the negations of one language show in the other. Words are as `polarity_form` gives them.

    Attributes:
        negators: The words that must be rendered.
        idioms: Pairs of words, joined by a space, in which a negator need not be: "no doubt".
        renderings: The words of the other language that render a negator: "pas", "sans", "impossible".
        negative_words: The translations of each word with a negative sense, such as "invalid" or "fail".
        particles: Words such as French "ne", which come with a negator, or make one with any of the `partners`.
        licences: The words of the other language that a particle may go with, such as "only" for "ne ... que".
    """

    negators: frozenset[str] = frozenset()
    idioms: Collection[str] = ()
    renderings: frozenset[str] = frozenset()
    negative_words: Mapping[str, Translations] = field(default_factory=dict)
    particles: frozenset[str] = frozenset()
    partners: frozenset[str] = frozenset()
    licences: frozenset[str] = frozenset()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Negations":
        negative = {word: Translations(*map(frozenset, own)) for word, own in stored.pop("opposites").items()}
        return cls(negative_words=negative, **{name: frozenset(words) for name, words in stored.items()})

    def negating(self, words: Sequence[str]) -> list[bool]:
        """Return which words of a sentence are negators outside an idiom."""
        if self.negators.isdisjoint(words):
            return [False] * len(words)
        return [
            word in self.negators and f"{before} {word}" not in self.idioms and f"{word} {after}" not in self.idioms
            for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False)
        ]

    def as_read(self, words: list[str]) -> list[str]:
        """Return the words, with the whole word in place of a negator that a piece is glued to: "eille" is no "ei"."""
        if self.negators.isdisjoint(words):
            return words
        whole, starts = whole_words(words)
        read = list(words)
        for word, (start, end) in zip(whole, pairwise(starts), strict=True):
            read[start:end] = [word if each in self.negators and each.isalpha() else each for each in words[start:end]]
        return read

    def dropped(self, words: Sequence[str], others: Sequence[str]) -> list[int]:
        """Return the positions of the words with a negative sense that leave no trace among the other side's."""
        places = [at for at, word in enumerate(words) if self.negative_words.get(word, Translations()).negative]
        if not places or not self.renderings.isdisjoint(others):
            return []
        stems = {word[:STEM] for word in others}
        traces = ((at, chain([words[at]], *self.negative_words[words[at]])) for at in places)
        return [at for at, own in traces if stems.isdisjoint(word[:STEM] for word in own)]

    def has_compound_negator(self, words: Sequence[str]) -> bool:
        """Return whether some words have a particle with a partner, as in "ne ... plus"."""
        return not (self.particles.isdisjoint(words) or self.partners.isdisjoint(words))


@dataclass(frozen=True)
class Polarity:
    """The negations of a corpus's source language and of its target language."""

    source: Negations
    target: Negations

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Polarity":
        if not arrays:
            return cls(Negations(), Negations())
        return cls(*(Negations.from_json(json.loads(side)) for side in unpack_strings(arrays["tables"])))

    def error(self, source: Sequence[str], target: Sequence[str]) -> str:
        """Return how the polarity of a rule's or a sentence's words changes, or "" if it does not."""
        if word := _unrendered(source, target, self.source, self.target):
            return f'loses the negation of "{word}"'
        if word := _unrendered(target, source, self.target, self.source):
            return f'adds a negation with "{word}"'
        return ""

    def sentence_error(self, source: Sequence[str], target: Sequence[str]) -> str:
        """Return the `error` of a whole sentence. Each negation needs a rendering, and each particle a negator."""
        own, error = self.target, self.error(source, target)
        if not error and len(negations := _negations(source, target, self.source)) > 1:
            kept = sum(word in self.source.renderings or word in own.partners for word in target)
            error = f'loses the negation of "{negations[-1]}"' if kept < len(negations) else ""
        if error or own.particles.isdisjoint(target) or not (own.licences - own.renderings).isdisjoint(source):
            return error
        for _, clause in groupby(target, _CLAUSE_ENDS.__contains__):
            words = list(clause)
            particles = [word for word in words if word in own.particles]
            negators = sum(word in own.negators or word in own.partners for word in words)
            if len(particles) > negators * self.licenses_particles(source):
                return f'adds a negation with "{particles[0]}"'
        return ""

    def licenses_particles(self, source: Sequence[str]) -> bool:
        """Return whether a source has a negation, or another word that a particle may go with."""
        return not self.target.licences.isdisjoint(source) or self.source.has_compound_negator(source)


def _unrendered(words: Sequence[str], others: Sequence[str], own: Negations, other: Negations) -> str:
    """Return a word whose negation the other side lacks, or "" if there is none."""
    is_suspect = any(word in own.negators or word in own.negative_words for word in words)
    if not is_suspect or not own.renderings.isdisjoint(others) or other.has_compound_negator(others):
        return ""
    return next(iter(_negations(words, others, own)), "")


def _negations(words: Sequence[str], others: Sequence[str], own: Negations) -> list[str]:
    """Return the words that need a negation on the other side: negators, and words that it has the opposite of."""
    found = []
    for word, negates in zip(words, own.negating(words), strict=True):
        known = own.negative_words.get(word)
        if negates or (known and not known.opposites.isdisjoint(others) and known.negative.isdisjoint(others)):
            found.append(word)
    return found
