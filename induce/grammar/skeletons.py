"""The skeletons of the rules that some sentences could use.

A skeleton is a source pattern without the gaps at its ends, so `[X] ne [X] pas` has the skeleton `ne [X] pas`. It is
one, two or three stretches of words, with a gap of at least one word between them. Its shape is the lengths of the
stretches, here (1, 1). All skeletons of one shape are handled together, as arrays.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, offsets_of
from induce.corpus.suffix_array import SuffixArray
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.grammar.rules import MAX_GAPS

MAX_SOURCE_SYMBOLS = 5  # terminals and gaps together

Shape = tuple[int, ...]  # the number of words in each stretch


@dataclass(frozen=True, eq=False)
class Skeletons:
    """Distinct skeletons of one shape, sorted by their words."""

    shape: Shape
    words: Ints  # [terminals, skeletons]
    ranges: Spans  # of [stretches, skeletons]: where the corpus's suffix array has each stretch


def symbols_in(shape: Shape) -> int:
    """The number of words and inner gaps."""
    return sum(shape) + len(shape) - 1


def stretch_starts(shape: Shape) -> list[int]:
    """The terminal at which each stretch starts."""
    starts: list[int] = offsets_of(np.array(shape))[:-1].tolist()
    return starts


def longer_shapes(shape: Shape) -> Iterator[tuple[Shape, bool]]:
    """The shapes with one more word, and whether a gap comes before that word."""
    if symbols_in(shape) + 1 <= MAX_SOURCE_SYMBOLS:
        yield (*shape[:-1], shape[-1] + 1), False
    if symbols_in(shape) + 2 <= MAX_SOURCE_SYMBOLS and len(shape) <= MAX_GAPS:
        yield (*shape, 1), True


def next_words(room: Ints, positions: Ints, gapped: bool, max_span: int) -> Iterator[tuple[Ints, Ints]]:
    """For each distance that the next word can lie at: the matches that have room for it, and its position.

    `room` is the text's, and `positions` is [terminals, matches].
    """
    last = positions[-1]
    reach = np.minimum(room[last] - 1, max_span - 1 - (last - positions[0]))
    rows = np.arange(len(last))
    farthest = max(2, int(reach.max(initial=0))) if gapped else 1  # never none, so callers have arrays to join
    for distance in range(2 if gapped else 1, farthest + 1):
        rows = rows[reach[rows] >= distance]
        yield rows, last[rows] + distance


def previous_words(room: Ints, positions: Ints, gapped: bool, max_span: int) -> Iterator[tuple[Ints, Ints]]:
    """As `next_words`, for the word before the first."""
    first = positions[0]
    reach = np.minimum(first, max_span - 1 - (positions[-1] - first))
    rows = np.arange(len(first))
    farthest = max(2, int(reach.max(initial=0))) if gapped else 1
    for distance in range(2 if gapped else 1, farthest + 1):
        rows = rows[reach[rows] >= distance]
        rows = rows[room[first[rows] - distance] > distance]  # in the same sentence
        yield rows, first[rows] - distance


def skeletons_of(query: Text, corpus: SuffixArray, max_span: int) -> Iterator[Skeletons]:
    """Those within `max_span` words of `query` whose every stretch occurs in the corpus, shape by shape.

    `query` is in the corpus's vocabulary, with -1 for a word that it lacks.
    """
    words, size = query.tokens.astype(np.int64), len(corpus.word_offsets)
    by_length = corpus.ranges(words, query.room, MAX_SOURCE_SYMBOLS)

    def grow(shape: Shape, keys: Ints, positions: Ints) -> Iterator[Skeletons]:
        """`positions` is [terminals, matches in the query], and matches of one skeleton have equal `keys`."""
        occurs = by_length[shape[-1] - 1].lengths[positions[-shape[-1]]] > 0
        positions = positions[:, occurs]
        _, first, skeleton = np.unique(keys[occurs], return_index=True, return_inverse=True)
        stretches = zip(shape, positions[:, first][stretch_starts(shape)], strict=True)
        ranges = [by_length[length - 1][starts] for length, starts in stretches]
        stacked = Spans(np.stack([each.start for each in ranges]), np.stack([each.end for each in ranges]))
        yield Skeletons(shape, words[positions[:, first]], stacked)
        for longer, gapped in longer_shapes(shape):
            rows, at = map(np.concatenate, zip(*next_words(query.room, positions, gapped, max_span), strict=True))
            yield from grow(longer, skeleton[rows] * size + words[at], np.vstack([positions[:, rows], at]))

    yield from grow((1,), words, np.arange(len(words))[None])
