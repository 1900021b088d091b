"""Fuzzy matching: finding the sentences of a text that are most similar to a query.

Similarity is 1 minus the word edit distance divided by the longer sentence's length. The share of words in common,
which an inverted index gives, is an upper bound on it. So the search is exact, yet compares few sentences.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extract

from induce.arrays import Arrays, Ints, offsets_of
from induce.corpus.text.text import Text
from induce.piecewise import narrowed

_COMPARED_FIRST = 100  # sentences; the best of these rule out most others
_ROUNDING = 1e-9


@dataclass(frozen=True, eq=False)
class SimilaritySearch:
    """A text with an inverted index for fuzzy matching. A posting is a sentence that contains a given word."""

    text: Text
    lengths: Ints  # [sentences]
    word_offsets: Ints  # [vocabulary + 1]: where the postings of each word start
    sentences: Ints  # [postings]
    counts: Ints  # [postings]: how often the sentence has the word

    @classmethod
    def of(cls, text: Text) -> "SimilaritySearch":
        size = max(1, len(text))
        keys = text.tokens.astype(np.int64) * size + np.arange(len(text)).repeat(text.lengths)
        keys, counts = np.unique(keys, return_counts=True)
        word_offsets = offsets_of(np.bincount(keys // size, minlength=len(text.vocabulary)))
        return cls(text, narrowed(text.lengths), word_offsets, narrowed(keys % size), narrowed(counts))

    def closest(self, words: Sequence[str], count: int) -> list[tuple[int, float]]:
        """Return the `count` most similar sentences as (index, similarity), best first, omitting similarities of 0."""
        query = np.array([self.text.ids.get(word, -1) for word in words], np.int64)
        shared = np.zeros(len(self.text), np.int32)
        for word, times in Counter(query[query >= 0].tolist()).items():
            postings = slice(*self.word_offsets[word : word + 2])
            shared[self.sentences[postings]] += self.counts[postings].clip(max=times)
        candidates = np.flatnonzero(shared)
        bounds = shared[candidates] / np.maximum(self.lengths[candidates], len(query))
        if len(candidates) > _COMPARED_FIRST:
            found = self._compare(query, candidates[np.argpartition(-bounds, _COMPARED_FIRST)[:_COMPARED_FIRST]], count)
            if len(found) == count:
                candidates = candidates[bounds >= found[-1][1] - _ROUNDING]
        return self._compare(query, candidates, count)

    def _compare(self, query: Ints, sentences: Ints, count: int) -> list[tuple[int, float]]:
        """Return the `count` most similar of `sentences` as (index, similarity). Ties keep their order."""
        chosen = self.text.chosen(sentences)
        letters = _letters(chosen.tokens)
        choices = [letters[start:end] for start, end in pairwise(chosen.offsets.tolist())]
        found = extract(_letters(query), choices, scorer=Levenshtein.normalized_similarity, limit=count)
        return [(int(sentences[index]), similarity) for _, similarity, index in found if similarity]

    def to_arrays(self) -> Arrays:
        return self.text.to_arrays("text") | {name: value for name, value in vars(self).items() if name != "text"}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "SimilaritySearch":
        tables = (arrays[name] for name in ("lengths", "word_offsets", "sentences", "counts"))
        return cls(Text.from_arrays(arrays, "text"), *tables)


def _letters(words: Ints) -> str:
    """Encode each word id as a character, since RapidFuzz compares strings fastest. An unknown word, -1, is NUL."""
    codes = np.where(words < 0, 0, 1 + words % 0x10FFFF).astype("<u4")
    return codes.tobytes().decode("utf-32-le", "surrogatepass")
