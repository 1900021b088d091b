"""Phrase pair extraction. The table of phrase pair occurrences is what later training stages share."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from induce.arrays import Arrays, Ints, offsets_of, pieces
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.spans import Spans
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.piecewise import blocks, by_blocks, converted, in_blocks, prefix_sums
from induce.spill import joined, joined_each

_BLOCK_SIZE = 2**18  # words or rows processed at a time; results do not depend on it


@dataclass(frozen=True, eq=False)
class Occurrences:
    """A table with a row for each occurrence of a phrase pair in a corpus, sorted by source span.

    Phrase pairs are tight (their boundary words are aligned), so either span alone identifies a row.
    """

    sentence: Ints
    source: Spans
    target: Spans

    def __len__(self) -> int:
        return len(self.sentence)

    def to_arrays(self) -> Arrays:
        """Return the table as named arrays. Positions are delta-encoded, so that they compress well."""
        columns = {"sentence": self.sentence, "source_start": self.source.start, "target_start": self.target.start}
        arrays = {f"{name}_steps": _deltas(column) for name, column in columns.items()}
        for name, spans in (("source_length", self.source), ("target_length", self.target)):
            arrays[name] = by_blocks(lambda start, end: (end - start).astype(np.uint8), spans.start, spans.end)
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Occurrences":
        sentence, source, target = (
            prefix_sums(in_blocks(arrays[f"{name}_steps"]))[1:] for name in ("sentence", "source_start", "target_start")
        )
        return cls(
            sentence,
            Spans(source, by_blocks(np.add, source, arrays["source_length"])),
            Spans(target, by_blocks(np.add, target, arrays["target_length"])),
        )


def _deltas(column: Ints) -> Ints:
    return joined(
        np.diff(column[block], prepend=column[block.start - 1] if block.start else 0).astype(np.int32)
        for block in blocks(len(column))
    )


@dataclass(frozen=True, eq=False)
class Labelling:
    """A label for each row of a table of occurrences."""

    names: list[str]
    labels: Ints  # an index into `names` for each occurrence

    @classmethod
    def numbered(cls, labels: Ints, clusters: int) -> "Labelling":
        return cls(list(map(label_name, range(clusters))), labels)

    def to_arrays(self) -> Arrays:
        return {"names": pack_strings(self.names), "labels": converted(self.labels, np.int32)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Labelling":
        return cls(unpack_strings(arrays["names"]), arrays["labels"])


def label_name(cluster: int) -> str:
    return f"X{cluster}"


def find_occurrences(corpus: ParallelCorpus, max_length: int) -> Occurrences:
    """Extract every tight phrase pair that is consistent with the alignment, with at most `max_length` words a side."""

    def found() -> Iterator[list[Ints]]:
        yield [np.zeros(0, np.int64)] * 5
        for part, origin in corpus.stretches(pieces(corpus.source.lengths, _BLOCK_SIZE)):
            rows = _phrase_pairs(part, max_length) + origin.repeat(2)[:, None]
            yield [corpus.source.sentence_of(rows[0]), *rows]

    sentence, *bounds = joined_each(found())
    return Occurrences(sentence, Spans(*bounds[:2]), Spans(*bounds[2:]))


def _phrase_pairs(corpus: ParallelCorpus, max_length: int) -> Ints:
    """Return [4, phrase pairs], sorted by source span: the start and end of the source span, then of the target."""
    source_size, target_size = len(corpus.source.tokens), len(corpus.target.tokens)
    linked_source, linked_target = corpus.links.T
    first_link, last_link = np.full(source_size, target_size), np.full(source_size, -1)
    np.minimum.at(first_link, linked_source, linked_target)
    np.maximum.at(last_link, linked_source, linked_target)
    source_links = offsets_of(np.bincount(linked_source, minlength=source_size))
    target_links = offsets_of(np.bincount(linked_target, minlength=target_size))

    # Lengthen every source span by a word at a time. It is aligned to target words from `low` to `high`.
    start = np.flatnonzero(last_link >= 0)
    low, high = first_link[start], last_link[start]
    found = []
    for length in range(1, max_length + 1):
        fits = corpus.source.room[start] >= length
        start = start[fits]
        end = start + length
        low, high = np.minimum(low[fits], first_link[end - 1]), np.maximum(high[fits], last_link[end - 1])
        # The target span holds every alignment link of the source span, so equal counts mean no others.
        consistent = source_links[end] - source_links[start] == target_links[high + 1] - target_links[low]
        keep = consistent & (last_link[end - 1] >= 0) & (high - low < max_length)
        found.append(np.stack([start[keep], end[keep], low[keep], high[keep] + 1]))
        if not len(start):
            break
    rows = np.concatenate(found, axis=1)
    by_source: Ints = rows.take(rows[0].argsort(kind="stable"), axis=1)
    return by_source


def format_spans(corpus: ParallelCorpus, occurrences: Occurrences, labelling: Labelling) -> Iterator[str]:
    """Yield a line for each sentence pair, with `i-j-k-l:LABEL` for source words [i, j) and target words [k, l)."""
    bounds = occurrences.sentence.searchsorted(np.arange(len(corpus) + 1))
    names = np.array([f"{name} " for name in labelling.names], object)
    for piece in pieces(np.diff(bounds), _BLOCK_SIZE):
        rows = slice(bounds[piece.start], bounds[piece.stop])
        columns = []
        for text, spans in ((corpus.source, occurrences.source), (corpus.target, occurrences.target)):
            origin = text.offsets[occurrences.sentence[rows]]
            columns += [spans.start[rows] - origin, spans.end[rows] - origin]
        # Each field is one of few strings, so they are looked up and not formatted.
        numbers = range(max(column.max(initial=0) for column in columns) + 1)
        dashed, last = (np.array([f"{number}{mark}" for number in numbers], object) for mark in "-:")
        fields = [*(dashed[column] for column in columns[:3]), last[columns[3]], names[labelling.labels[rows]]]
        written = np.stack(fields, axis=1).ravel().tolist()
        for start, end in pairwise((len(fields) * (bounds[piece.start : piece.stop + 1] - rows.start)).tolist()):
            yield "".join(written[start:end])[:-1]
