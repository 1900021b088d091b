"""The input of a reranking model: sentences, their translations, and the word alignments between them."""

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
    link: Ints  # for each target token, the position of the last source word that it is aligned to, or -1

    @cached_property
    def translation(self) -> Ints:
        """The index of the translation that each target token belongs to."""
        return np.arange(len(self.target)).repeat(self.target.lengths)

    def total(self, translation: Ints, values: Floats) -> Floats:
        """Return the sum of `values` for each translation, given the translation that each value belongs to."""
        return np.bincount(translation, values, len(self.target))

    def reordering(self) -> tuple[Ints, Ints, Ints]:
        """Return each translation's source words: the translation, the position, and the last aligned token or -1."""
        starts, lengths = self.source.offsets[self.sentence], self.source.lengths[self.sentence]
        translation, position = ranges(starts, lengths)
        linked, place = np.flatnonzero(self.link >= 0), np.full(len(position), -1)
        shift = offsets_of(lengths)[:-1] - starts  # from a source position to its row under each translation
        np.maximum.at(place, self.link[linked] + shift[self.translation[linked]], linked)
        return translation, position, place


def neighbours(text: Text, values: Ints, step: int, outside: int) -> Ints:
    """Return, for each position, the value `step` words further on in its sentence, or `outside` beyond its ends."""
    before = text.lengths.repeat(text.lengths) - text.room
    return np.where((before + step >= 0) & (step < text.room), np.roll(values, -step), outside)
