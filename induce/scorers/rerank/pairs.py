"""What the second pass sees: sentences, their translations, and the links between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from induce.arrays import Floats, Ints, offsets_of, ranges
from induce.corpus.text.text import Text


@dataclass(frozen=True, eq=False)
class SentencePairs:
    """Source sentences, each with any number of translations.

    Both texts are in the vocabularies of training, so a token's number is the same when fitting and when scoring.
    A rare or unknown word stands for its signature: its shape and ending.
    """

    source: Text
    target: Text
    sentence: Ints  # for each translation, its sentence of `source`
    link: Ints  # for each target token, the position of the last source word that it is linked to, or -1

    @cached_property
    def translation(self) -> Ints:
        """For each target token, the number of its translation."""
        return np.arange(len(self.target)).repeat(self.target.lengths)

    def total(self, translation: Ints, values: Floats) -> Floats:
        """For each translation, the sum of the values that have its number."""
        return np.bincount(translation, values, len(self.target))

    def reordering(self) -> tuple[Ints, Ints, Ints]:
        """For each source word under each translation: the translation, its position, and its last link or -1."""
        starts, lengths = self.source.offsets[self.sentence], self.source.lengths[self.sentence]
        translation, position = ranges(starts, lengths)
        linked, place = np.flatnonzero(self.link >= 0), np.full(len(position), -1)
        shift = offsets_of(lengths)[:-1] - starts  # from a source position to its row under each translation
        np.maximum.at(place, self.link[linked] + shift[self.translation[linked]], linked)
        return translation, position, place


def neighbours(text: Text, values: Ints, step: int, outside: int) -> Ints:
    """For each position, the value `step` places on in its sentence."""
    before = text.lengths.repeat(text.lengths) - text.room
    return np.where((before + step >= 0) & (step < text.room), np.roll(values, -step), outside)
