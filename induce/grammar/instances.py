"""Rule instances: a phrase occurrence with up to two smaller ones replaced by nonterminals (Chiang, 2007).

An instance holds rows of the occurrence table and no labels, so one set of instances serves every labelling.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import starmap, zip_longest
from typing import NamedTuple

import numpy as np

from induce.arrays import Arrays, Floats, Ints, Mask, index_or_absent, index_type, offsets_of, ranges, scramble
from induce.corpus.occurrences import Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.span_keys import prefix_keys
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.grammar.rules import MAX_ARITY, NONTERMINAL
from induce.grammar.skeletons import MAX_SOURCE_SYMBOLS, Shape, longer_shapes, next_words, stretch_starts, symbols_in
from induce.piecewise import bincount, blocks, in_blocks, narrowed, prefix_sums, ragged_blocks
from induce.spill import joined, joined_each, zeros

_BASE = 0xD6E8FEB86659FD93  # of a polynomial hash modulo 2^64
_LAST_BIT = 62  # of a non-negative int64


@dataclass(frozen=True, eq=False)
class Instances:
    """The rule instances of one layout of symbols, such as `word [X] word`, as rows of a `PhraseIndex`."""

    layout: tuple[int, ...]  # for each source symbol, NONTERMINAL or its row in the matches' positions
    match: Ints  # [instances], sorted: the match that gives its terminals
    parent: Ints  # [instances]: the row of the whole phrase, whose label is the left-hand side
    gaps: Ints  # [arity, instances]: the rows of the phrases that become nonterminals, in source order

    def fractional_counts(self) -> Floats:
        """Return each instance's count. A match counts 1, split evenly among the instances that it gives."""
        counts: Floats = 1 / np.bincount(self.match)[self.match]
        return counts


class TargetRuns(NamedTuple):
    """The target sides of instances: runs of corpus words from left to right, with a nonterminal between each two."""

    start: Ints  # [1 + arity, instances]
    end: Ints
    symbols: Ints  # [arity, instances]: the nonterminals, as a grammar's target symbols

    def select(self, rows: Ints) -> "TargetRuns":
        return TargetRuns(*(each.take(rows, axis=1) for each in self))


def source_order(occurrences: Occurrences) -> Ints | slice:
    """Return the rows sorted by source start and then length, or a slice (which copies nothing) if they are sorted."""
    spans = occurrences.source

    def keys(rows: slice) -> Ints:
        packed: Ints = spans.start[rows].astype(np.int64) << 8 | spans.end[rows] - spans.start[rows]
        return packed

    in_order = all((np.diff(keys(slice(block.start, block.stop + 1))) >= 0).all() for block in blocks(len(occurrences)))
    return slice(None) if in_order else keys(slice(None)).argsort()


@dataclass(frozen=True, eq=False)
class PhraseIndex:
    """An index that finds phrase occurrences by their source spans, and reads rules off them.

    The rows are those of the table of occurrences, in `source_order`.
    """

    source: Text
    target: Text
    source_spans: Spans
    target_spans: Spans

    # By source position p.
    starting: Ints  # the rows that start at p run from starting[p] to starting[p + 1]
    ending: Ints  # those that end at p are that range of `by_end`
    by_end: Ints
    length_bits: Ints  # bit n says that a phrase of n words starts at p. Rows are in that order, so bits count rows
    aligned: Mask

    # By target position.
    first_link: Ints
    link_bits: Ints  # bit n says that the word is aligned to the source word n places after its first aligned one
    prefix_hashes: Ints  # as `SpanKeys` has them, but with the base that stored totals were hashed with
    inverse_powers: Ints

    @classmethod
    def of(cls, corpus: ParallelCorpus, occurrences: Occurrences) -> "PhraseIndex":
        order = source_order(occurrences)
        source, target = (
            Spans(narrowed(side.start[order]), narrowed(side.end[order]))
            for side in (occurrences.source, occurrences.target)
        )
        prefix_hashes, inverse_powers = prefix_keys(corpus.target.tokens, _BASE)
        return cls(
            corpus.source,
            corpus.target,
            source,
            target,
            **_span_tables(source, corpus.source),
            **_link_tables(corpus),
            prefix_hashes=prefix_hashes,
            inverse_powers=inverse_powers,
        )

    def to_arrays(self) -> Arrays:
        arrays = self.source.to_arrays("source") | self.target.to_arrays("target")
        for side, spans in (("source", self.source_spans), ("target", self.target_spans)):
            arrays |= {f"{side}_start": spans.start, f"{side}_end": spans.end}
        return arrays | {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PhraseIndex":
        source, target = (Text.from_arrays(arrays, side) for side in ("source", "target"))
        spans = [Spans(arrays[f"{side}_start"], arrays[f"{side}_end"]) for side in ("source", "target")]
        tables = {field.name: arrays[field.name] for field in fields(cls) if field.name in arrays}
        return cls(source, target, spans[0], spans[1], **tables)

    def row_of(self, start: Ints, end: Ints) -> Ints:
        """Return the row of each source span, or -1 where the span is not a phrase."""
        lengths = self.length_bits.take(start)
        bit = np.int64(1) << np.minimum(end - start, _LAST_BIT)
        shorter = np.bitwise_count(lengths & (bit - 1))
        return index_or_absent(self.starting.take(start) + shorter, (lengths & bit) > 0)

    def longer_matches(self, shape: Shape, positions: Ints, max_span: int) -> Iterator[tuple[Shape, Ints]]:
        """Yield, by shape, the matches that add one terminal to some others. Only a phrase can be a nonterminal."""
        for longer, gapped in longer_shapes(shape):
            rows, at = next_words(self.source.room, positions, gapped, max_span)
            kept = self.row_of(positions[-1, rows] + 1, at) >= 0 if gapped else slice(None)
            yield longer, np.vstack([positions.take(rows[kept], axis=1), at[kept]])

    def instances_in(self, sentences: Ints, max_span: int) -> Iterator[tuple[Instances, Ints]]:
        """Yield every rule instance of some sentences, by layout, with the positions of the matches."""

        def grow(shape: Shape, positions: Ints) -> Iterator[tuple[Instances, Ints]]:
            yield from ((instances, positions) for instances in self.instances(shape, positions))
            for longer, extended in self.longer_matches(shape, positions, max_span):
                yield from grow(longer, extended)

        starts = self.source.offsets[sentences]
        return grow((1,), ranges(starts, self.source.offsets[sentences + 1] - starts)[1][None])

    def instances(self, shape: Shape, positions: Ints) -> Iterator[Instances]:
        """Yield the rule instances at some matches, for each way of adding nonterminals at the skeleton's ends.

        `positions` is [terminals, matches].
        """
        source = self.source_spans

        # Each inner nonterminal must be a phrase, and some terminal must be aligned.
        after_child = stretch_starts(shape)[1:]  # the terminals that follow an inner nonterminal
        inner = np.array([self.row_of(positions[word - 1] + 1, positions[word]) for word in after_child], np.int64)
        inner = inner.reshape(len(after_child), positions.shape[1])  # [inner nonterminals, matches]
        usable = np.flatnonzero((inner >= 0).all(axis=0) & self.aligned[positions].any(axis=0))
        layout: tuple[int, ...] = ()
        for word in range(len(positions)):
            layout += (NONTERMINAL, word) if word in after_child else (word,)

        spare_children = min(MAX_SOURCE_SYMBOLS - symbols_in(shape), MAX_ARITY - len(after_child))
        for before, after in ((0, 0), (1, 0), (0, 1), (1, 1)):
            if before + after > spare_children:
                continue
            match, gaps = usable, inner.take(usable, axis=1)
            start, end = positions[0, usable], positions[-1, usable] + 1
            if before:  # any phrase that ends where the skeleton starts
                kept, places = ranges(self.ending[start], self.ending[start + 1] - self.ending[start])
                rows = self.by_end[places]
                match, gaps = match[kept], np.vstack([rows, gaps.take(kept, axis=1)])
                start, end = source.start[rows], end[kept]
            if after:  # any phrase that starts where the skeleton ends
                # Its length is at most what the longest phrase from `start` leaves.
                room = np.frexp(self.length_bits.take(start) >> end - start)[1]  # the exponent is the bit length
                fitting = np.bitwise_count(self.length_bits.take(end) & (np.int64(1) << room) - 1)
                kept, rows = ranges(self.starting.take(end), fitting)
                match, gaps = match[kept], np.vstack([gaps.take(kept, axis=1), rows])
                start, end = start[kept], source.end[rows]
            # The whole must be a phrase too.
            parent = self.row_of(start, end)
            kept = np.flatnonzero(parent >= 0)
            symbols = (NONTERMINAL,) * before + layout + (NONTERMINAL,) * after
            yield Instances(symbols, match[kept], parent[kept], gaps.take(kept, axis=1))

    def target_runs(self, parent: Ints, gaps: Ints) -> TargetRuns:
        """Return the target sides of instances, given the rows of their whole phrases and of their nonterminals."""
        target = self.target_spans
        starts, ends = target.start.take(gaps), target.end.take(gaps)
        symbols = np.broadcast_to(-1 - np.arange(len(gaps))[:, None], gaps.shape)
        if len(gaps) == 2:
            swapped = starts[1] < starts[0]
            starts, ends, symbols = (np.where(swapped, each[::-1], each) for each in (starts, ends, symbols))
        return TargetRuns(
            np.vstack([target.start.take(parent), ends], dtype=np.int64),
            np.vstack([starts, target.end.take(parent)], dtype=np.int64),
            symbols,
        )

    def target_keys(self, runs: TargetRuns) -> tuple[Ints, Ints]:
        """Return two 64-bit hashes of each target side: with nonterminals numbered, and unnumbered for P(f | e)."""
        words = self.prefix_hashes.take(runs.end) - self.prefix_hashes.take(runs.start)
        words *= self.inverse_powers.take(runs.start)
        keys = np.zeros(1, np.uint64)
        for own in words:
            keys = scramble(keys) + own
        # Of two nonterminals, the last gives the order of both.
        return keys + runs.symbols[-1].astype(np.uint64) if len(runs.symbols) else keys, keys

    def target_sides(self, runs: TargetRuns, terminals: dict[int, Ints]) -> tuple[Ints, Ints, Ints]:
        """Return the `target_symbols`, `target_offsets` and `target_links` of a grammar with these target sides.

        `terminals` maps each source symbol that is a word to its position in the corpus, as [rules].
        """
        offsets = offsets_of((runs.end - runs.start).sum(axis=0) + len(runs.symbols))
        symbols, links = np.empty(offsets[-1], np.int32), np.zeros(offsets[-1], np.uint8)
        cursor = offsets[:-1]  # [rules]: where the next symbol goes
        for start, end, child_symbol in zip_longest(*runs):
            # Copy a run of words.
            rule, position = ranges(start, end - start)
            places = position + (cursor - start)[rule]
            symbols[places] = self.target.tokens[position]
            # Turn their links to corpus positions into links to source symbols.
            bits, first_link = self.link_bits[position], self.first_link[position]
            links[places] = sum((bits >> (at[rule] - first_link) & 1) << symbol for symbol, at in terminals.items())
            cursor = cursor + end - start + 1
            if child_symbol is not None:
                symbols[cursor - 1] = child_symbol
        return symbols, offsets, links


def _span_tables(spans: Spans, text: Text) -> Arrays:
    """Return the tables of a `PhraseIndex` that find rows by their positions in the source text."""
    size, dtype = len(text.tokens), index_type(len(spans.start))
    starting, ending = (prefix_sums(in_blocks(bincount(at, size + 1)), dtype) for at in (spans.start, spans.end))
    length_bits = zeros(size + 1, np.int64)
    for rows in blocks(len(spans.start)):
        np.add.at(length_bits, spans.start[rows], np.int64(1) << spans.end[rows] - spans.start[rows])

    # No span leaves its sentence, so the rows of some sentences can be sorted on their own.
    bounds = starting[text.offsets]
    stretches = (slice(bounds[part.start], bounds[part.stop]) for part in ragged_blocks(np.diff(bounds)))
    by_end = joined((spans.end[rows].argsort(kind="stable") + rows.start).astype(dtype) for rows in stretches)
    return {"starting": starting, "ending": ending, "by_end": by_end, "length_bits": narrowed(length_bits)}


def _link_tables(corpus: ParallelCorpus) -> Arrays:
    source_size = len(corpus.source.tokens)

    def tables(part: ParallelCorpus, origin: Ints) -> tuple[Mask, Ints, Ints]:
        linked_source, linked_target = part.links[:, 0] + origin[0], part.links[:, 1]
        size = len(part.target.tokens)
        first_link, link_bits = np.full(size, source_size), np.zeros(size, np.int64)
        np.minimum.at(first_link, linked_target, linked_source)
        np.bitwise_or.at(link_bits, linked_target, 1 << (linked_source - first_link[linked_target]).clip(max=_LAST_BIT))
        aligned = np.bincount(part.links[:, 0], minlength=len(part.source.tokens)) > 0
        return aligned, first_link.astype(index_type(source_size)), link_bits

    columns = joined_each(starmap(tables, corpus.stretches(ragged_blocks(corpus.source.lengths))))
    return dict(zip(("aligned", "first_link", "link_bits"), columns, strict=True))
