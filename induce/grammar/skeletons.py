"""The skeletons of the rules that some sentences could use.

A skeleton is a source pattern without the nonterminals at its ends, so `[X] ne [X] pas` has the skeleton `ne [X] pas`.
It has one to three contiguous stretches of terminals, with a nonterminal between each two. Its shape is the lengths of
the stretches, here (1, 1). All skeletons of one shape are handled together, as arrays.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, group_keys, offsets_of, ranges
from induce.corpus.suffix_array import SuffixArray
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.grammar.rules import MAX_ARITY

MAX_SOURCE_SYMBOLS = 5  # terminals and nonterminals together

Shape = tuple[int, ...]  # the number of words in each stretch


@dataclass(frozen=True, eq=False)
class Skeletons:
    """Distinct skeletons of one shape, sorted by their words."""

    shape: Shape
    words: Ints  # [terminals, skeletons]
    ranges: Spans  # of [stretches, skeletons]: where the corpus's suffix array has each stretch

    @classmethod
    def of_words(cls, shape: Shape, words: Ints, corpus: SuffixArray) -> "Skeletons":
        """Look up skeletons of one shape in a corpus, given their words as [terminals, skeletons]."""
        found = []
        for stretch in np.split(words, stretch_starts(shape)[1:]):
            length, size = stretch.shape
            room = np.tile([length] + [1] * (length - 1), size)  # only the phrase from the first word is wanted
            found.append(corpus.ranges(stretch.T.ravel(), room, length)[-1][np.arange(size) * length])
        return cls(shape, words, _stacked(found))


def _stacked(rows: list[Spans]) -> Spans:
    return Spans(np.stack([each.start for each in rows]), np.stack([each.end for each in rows]))


def symbols_in(shape: Shape) -> int:
    """Return the number of terminals and inner nonterminals in a skeleton of this shape."""
    return sum(shape) + len(shape) - 1


def stretch_starts(shape: Shape) -> list[int]:
    """Return the index of the terminal at which each contiguous stretch of a shape starts."""
    starts: list[int] = offsets_of(np.array(shape))[:-1].tolist()
    return starts


def longer_shapes(shape: Shape) -> Iterator[tuple[Shape, bool]]:
    """Yield each shape with one more terminal, and whether a nonterminal comes before that terminal."""
    if symbols_in(shape) + 1 <= MAX_SOURCE_SYMBOLS:
        yield (*shape[:-1], shape[-1] + 1), False
    if symbols_in(shape) + 2 <= MAX_SOURCE_SYMBOLS and len(shape) <= MAX_ARITY:
        yield (*shape, 1), True


def next_words(room: Ints, positions: Ints, gapped: bool, max_span: int) -> tuple[Ints, Ints]:
    """Return each place that the next terminal of some matches can have: the match, and the terminal's position.

    `room` is `Text.room`, and `positions` is [terminals, matches]. If `gapped`, a nonterminal lies in between.
    """
    last = positions[-1]
    reach = np.minimum(room[last] - 1, max_span - 1 - (last - positions[0]))
    return ranges(last + 2, np.maximum(reach - 1, 0)) if gapped else ranges(last + 1, reach.clip(0, 1))


def skeletons_of(query: Text, corpus: SuffixArray, max_span: int) -> Iterator[Skeletons]:
    """Yield, by shape, the skeletons of `query` within `max_span` words whose every stretch is in the corpus.

    `query` is in the corpus's vocabulary, with -1 for a word that it lacks.
    """
    words, size = query.tokens.astype(np.int64), len(corpus.word_offsets)
    by_length = corpus.ranges(words, query.room, MAX_SOURCE_SYMBOLS)

    def grow(shape: Shape, keys: Ints, positions: Ints) -> Iterator[Skeletons]:
        """Extend skeletons depth first. `positions` is [terminals, matches]; one skeleton's have equal `keys`."""
        occurs = by_length[shape[-1] - 1].lengths[positions[-shape[-1]]] > 0
        positions = positions[:, occurs]
        skeleton, first = group_keys(keys[occurs])
        stretches = zip(shape, positions[:, first][stretch_starts(shape)], strict=True)
        found = [by_length[length - 1][starts] for length, starts in stretches]
        yield Skeletons(shape, words[positions[:, first]], _stacked(found))
        for longer, gapped in longer_shapes(shape):
            rows, at = next_words(query.room, positions, gapped, max_span)
            yield from grow(longer, skeleton[rows] * size + words[at], np.vstack([positions[:, rows], at]))

    yield from grow((1,), words, np.arange(len(words))[None])
