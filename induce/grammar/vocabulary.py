"""The few words of a corpus that some rules use, so that a decoder's size does not depend on the corpus's."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, distinct


@dataclass(frozen=True, eq=False)
class UsedWords:
    """Some words of a vocabulary, numbered again in the same order."""

    words: list[str]
    numbers: Ints  # sorted: of each word in the whole vocabulary

    @classmethod
    def of(cls, vocabulary: list[str], *symbols: Ints) -> "UsedWords":
        """The words among some symbols. A negative symbol is no word."""
        numbers = distinct(*symbols)
        numbers = numbers[numbers >= 0]
        return cls([vocabulary[number] for number in numbers.tolist()], numbers)

    def renumbered(self, symbols: Ints) -> Ints:
        """Symbols of the whole vocabulary in the new numbers. Negative ones stay."""
        return np.where(symbols < 0, symbols, self.numbers.searchsorted(symbols)).astype(np.int32)

    def original(self, tokens: Ints) -> Ints:
        """The reverse. A token that is -1, or beyond `words`, gives -1."""
        numbers: Ints = np.append(self.numbers, -1)[np.minimum(tokens, len(self.numbers))]
        return numbers
