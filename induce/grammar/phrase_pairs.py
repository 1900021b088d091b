"""Phrase extraction (Koehn, Och and Marcu, 2003). Phrase pairs are kept as spans of the corpus."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, Mask, distinct, ranges
from induce.corpus.occurrences import find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.spans import Spans


@dataclass(frozen=True, eq=False)
class PhrasePairs:
    """Occurrences of phrase pairs in a parallel corpus. `+` concatenates them."""

    bounds: Ints  # [4, pairs]: the start and end of the source span, and of the target span

    @classmethod
    def of(cls, source: Spans, target: Spans) -> "PhrasePairs":
        return cls(np.stack([source.start, source.end, target.start, target.end]).astype(np.int32))

    @classmethod
    def of_words(cls, source: Ints, target: Ints) -> "PhrasePairs":
        """Make pairs of single words from their source and target positions."""
        return cls.of(Spans(source, source + 1), Spans(target, target + 1))

    @property
    def source(self) -> Spans:
        return Spans(*self.bounds[:2])

    @property
    def target(self) -> Spans:
        return Spans(*self.bounds[2:])

    def __len__(self) -> int:
        return int(self.bounds.shape[1])

    def __getitem__(self, rows: Ints | Mask) -> "PhrasePairs":
        return PhrasePairs(self.bounds[:, rows])

    def __add__(self, other: "PhrasePairs") -> "PhrasePairs":
        return PhrasePairs(np.hstack([self.bounds, other.bounds]))


def consistent_pairs(corpus: ParallelCorpus, max_length: int) -> PhrasePairs:
    """Return the phrase pairs that are consistent with the word alignment, with any unaligned words at their edges."""
    tight = find_occurrences(corpus, max_length)
    bounds = PhrasePairs.of(tight.source, tight.target).bounds
    for side, text in enumerate((corpus.source, corpus.target)):
        start, end = 2 * side, 2 * side + 1  # rows of `bounds`
        # A span can grow up to the nearest aligned word, or the end of its sentence.
        aligned = corpus.links[:, side]
        left_limits, right_limits = distinct(aligned + 1, text.offsets), distinct(aligned, text.offsets)
        for edge, step in ((start, -1), (end, 1)):
            place = bounds[edge]
            if edge == start:
                limit = left_limits[left_limits.searchsorted(place, "right") - 1]
            else:
                limit = right_limits[right_limits.searchsorted(place)]
            room = np.minimum(abs(limit - place), max_length - (bounds[end] - bounds[start]))
            # Repeat each pair for each number of words that this edge can add.
            rows, added = ranges(0, 1 + room)
            bounds = bounds.take(rows, axis=1)
            bounds[edge] += step * added
    return PhrasePairs(bounds)
