"""The subset of a vocabulary that some rules use, so that a decoder's size does not depend on the corpus's."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, distinct


@dataclass(frozen=True, eq=False)
class UsedWords:
    """A subset of a vocabulary, renumbered in the same order."""

    words: list[str]
    numbers: Ints  # sorted: of each word in the whole vocabulary

    @classmethod
    def of(cls, vocabulary: list[str], *symbols: Ints) -> "UsedWords":
        """Collect the words that occur in some arrays of symbols. Negative symbols are not words."""
        numbers = distinct(*symbols)
        numbers = numbers[numbers >= 0]
        return cls([vocabulary[number] for number in numbers.tolist()], numbers)

    def renumbered(self, symbols: Ints) -> Ints:
        """Convert ids of the whole vocabulary to ids of the subset. Negative symbols stay as they are."""
        return np.where(symbols < 0, symbols, self.numbers.searchsorted(symbols)).astype(np.int32)

    def original(self, tokens: Ints) -> Ints:
        """Convert ids of the subset to ids of the whole vocabulary. An id of -1, or beyond `words`, gives -1."""
        numbers: Ints = np.append(self.numbers, -1)[np.minimum(tokens, len(self.numbers))]
        return numbers
