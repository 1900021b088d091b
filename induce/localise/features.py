"""Features of a whole translation that guard its meaning and its markup. None is tuned.

BLEU hardly minds a lost "not", so tuning would give them too little weight.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from induce.arrays import Floats
from induce.corpus.text.protected_tokens import keys_in, keys_of
from induce.corpus.text.tokens import detokenize, tokenize
from induce.corpus.text.typography import QUOTES
from induce.decode.search import NBest
from induce.formats.placeholders import ORDERED
from induce.localise.checks import polarity_errors
from induce.localise.expected_translations import ExpectedTranslations
from induce.localise.guard import PARTED_NUMBER, STRAY_NEGATION, RuleGuard
from induce.localise.polarity import polarity_form, polarity_forms
from induce.localise.segments import Segment
from induce.localise.tags import intruders, source_bounds


@dataclass(frozen=True)
class SafeguardFeatures:
    """Counts dropped words, faults, words that intrude between a pair of tags, and changes of polarity.

    Attributes:
        is_raw: Whether the source tokens are of raw text.
    """

    expected: ExpectedTranslations
    guard: RuleGuard
    is_raw: bool
    # No other feature can make up for the wrong polarity.
    weights: ClassVar[Mapping[str, float]] = {
        "DroppedWords": -1.4,
        "Faults": -5.0,
        "SplitTags": -2.0,
        "WrongPolarity": -1000.0,
    }
    guard_weights: ClassVar[Mapping[str, float]] = {STRAY_NEGATION: -5.0, PARTED_NUMBER: -5.0}
    depth: ClassVar[int] = 20

    def values(self, segment: Segment, nbest: NBest) -> Floats:
        dropped = self.expected.costs(segment, nbest).astype(bool).sum(axis=1)
        bounds = source_bounds(segment, self.is_raw) if segment.tags else []
        split = [intruders(links, bounds, segment.tags) for links in nbest.sources]
        faults = np.add(self._faults(segment.tokens, nbest.translations), self._parted_numbers(segment, nbest))
        faults += self._dropped_negatives(segment, nbest)
        wrong = list(map(bool, polarity_errors(segment, nbest.translations, self.guard)))
        return np.column_stack([dropped, faults, split, wrong])

    def _dropped_negatives(self, segment: Segment, nbest: NBest) -> list[int]:
        """Count the words with a negative sense that each translation leaves out."""
        source, negations = list(map(polarity_form, segment.tokens)), self.guard.polarity.source
        if negations.negative_words.keys().isdisjoint(source):
            return [0] * len(nbest.scores)
        return [len(negations.dropped(source, words)) for words in polarity_forms(nbest.translations)]

    def _parted_numbers(self, segment: Segment, nbest: NBest) -> list[int]:
        """Count the numbers that come after the noun that they count, where the corpus keeps them before it."""
        places = self.guard.conventions.counts_in(segment.tokens)
        if not places:
            return [0] * len(nbest.scores)
        firsts = [
            {at: column for column, own in reversed(list(enumerate(links))) for at in own} for links in nbest.sources
        ]
        return [sum(first.get(at + 1, math.inf) < first.get(at, -1) for at in places) for first in firsts]

    def _faults(self, source: Sequence[str], translations: list[list[str]]) -> list[int]:
        """Count placeholders out of order, lone quotation marks, numbers run together, and unattested joins."""
        keys = keys_in(source)
        in_order, is_even = list(filter(ORDERED.fullmatch, keys)), _quotes(source) % 2 == 0
        joints = _joints(source) if len(keys) > 1 else 0
        joins = self.guard.conventions.barred_joins
        faults = [int(is_even and _quotes(words) % 2) + joins(words) for words in translations]
        for row, words in enumerate(translations if len(keys) > 1 else ()):
            faults[row] += list(filter(ORDERED.fullmatch, keys_in(words))) != in_order
            faults[row] += _joints(words) > joints
        return faults


def _quotes(tokens: Sequence[str]) -> int:
    return sum(map("".join(tokens).count, QUOTES))


def _joints(tokens: Sequence[str]) -> int:
    """Count how often two numbers would read as one."""
    return sum(len(keys_of(token)) for token in tokens) - len(keys_in(tokenize(detokenize(tokens))))
