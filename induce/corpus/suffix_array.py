"""A suffix array (Manber and Myers, 1993), in which the occurrences of any short phrase are adjacent."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from induce.arrays import Arrays, Ints, Mask, index_type, offsets_of, pieces
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.piecewise import bincount, rows_where
from induce.spill import zeros

_SORTED_TOGETHER = 2**21  # positions, unless one word has more


@dataclass(frozen=True, eq=False)
class SuffixArray:
    """A text's positions, sorted by the first few words of the suffix that runs from each to its sentence's end.

    The occurrences of a phrase form an interval of `positions`, which is called its range.
    """

    tokens: Ints
    room: Ints  # as `Text.room`
    positions: Ints
    word_offsets: Ints  # [vocabulary + 1]: where the range of each word starts

    @classmethod
    def of(cls, text: Text, depth: int) -> "SuffixArray":
        """Sort a text's suffixes by their first `depth` words, in buckets by first word to bound the working memory."""
        counts, size = bincount(text.tokens, len(text.vocabulary)), len(text.tokens)
        built = cls(text.tokens, text.room, zeros(size, index_type(size)), offsets_of(counts))
        for words in pieces(counts, _SORTED_TOGETHER):
            at = rows_where(partial(_among, words), text.tokens)
            order = np.lexsort([built._word(at, offset) for offset in reversed(range(depth))])
            built.positions[built.word_offsets[words.start] : built.word_offsets[words.stop]] = at[order]
        return built

    def ranges(self, words: Ints, room: Ints, depth: int) -> list[Spans]:
        """Return, for each length up to `depth`, the range of the phrase that starts at each position of a query text.

        `words` are the query's word ids in this vocabulary, or -1, and `room` is its `Text.room`. A range is empty if
        its phrase would cross the end of a sentence.
        """
        start = self.word_offsets[words.clip(min=0)]
        found = [Spans(start, np.where(words < 0, start, self.word_offsets[words + 1]))]
        for offset in range(1, depth):
            following = words.take(np.arange(len(words)) + offset, mode="clip")
            rows = np.flatnonzero((found[-1].lengths > 0) & (room > offset) & (following >= 0))
            bounds = np.zeros((2, len(words)), np.int64)
            bounds[:, rows] = [self._bisect(found[-1][rows], offset, following[rows] + step) for step in (0, 1)]
            found.append(Spans(*bounds))
        return found

    def _bisect(self, within: Spans, offset: int, words: Ints) -> Ints:
        """Return the first suffix in each range whose word at `offset` is not less than the given word."""
        low, high = within.start.copy(), within.end.copy()
        while len(rows := np.flatnonzero(low < high)):
            middle = (low[rows] + high[rows]) // 2
            below = self._word(self.positions[middle], offset) < words[rows]
            low[rows[below]], high[rows[~below]] = middle[below] + 1, middle[~below]
        return low

    def _word(self, positions: Ints, offset: int) -> Ints:
        """Return the word `offset` tokens after each position, or -1 past the end of its sentence."""
        return np.where(self.room[positions] > offset, self.tokens.take(positions + offset, mode="clip"), -1)

    def to_arrays(self) -> Arrays:
        """Return the arrays to store. The tokens are left out, since they are stored with the text."""
        return {"room": self.room, "positions": self.positions, "word_offsets": self.word_offsets}


def _among(words: slice, tokens: Ints) -> Mask:
    inside: Mask = (words.start <= tokens) & (tokens < words.stop)
    return inside
