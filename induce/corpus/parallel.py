"""Word-aligned sentence pairs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from induce.arrays import Arrays, Ints, offsets_of, ranges
from induce.corpus.text.text import Text
from induce.formats.alignments.pharaoh import Link
from induce.piecewise import bincount, by_blocks, ragged_blocks
from induce.spill import joined


@dataclass(frozen=True, eq=False)
class ParallelCorpus:
    """A tokenized parallel corpus with its word alignment. A skipped pair keeps its index, and has no words."""

    source: Text
    target: Text
    links: Ints  # [alignment links, 2]: a position in `source` and one in `target`, ordered by sentence pair

    @classmethod
    def of(
        cls,
        sources: Iterable[Sequence[str]],
        targets: Iterable[Sequence[str]],
        links: Sequence[Sequence[Link]],
    ) -> "ParallelCorpus":
        """Build a corpus from each sentence's tokens and each pair's alignment links, counted within the sentences."""
        within = np.fromiter(chain.from_iterable(chain.from_iterable(links)), np.int64).reshape(-1, 2)
        return cls.linked(Text.of(sources), Text.of(targets), np.array(list(map(len, links)), np.int64), within)

    @classmethod
    def linked(cls, source: Text, target: Text, sizes: Ints, within: Ints) -> "ParallelCorpus":
        """Build a corpus from two texts and their alignment.

        `sizes` has each pair's number of links. `within` has all links as [links, 2], counted within their sentences.
        """
        origins, bounds = np.stack([source.offsets[:-1], target.offsets[:-1]], axis=1), offsets_of(sizes)
        links = joined(
            origins[pairs].repeat(sizes[pairs], axis=0) + within[bounds[pairs.start] : bounds[pairs.stop]]
            for pairs in ragged_blocks(sizes)
        )
        return cls(source, target, links)

    def link_offsets(self) -> Ints:
        """Return the row of `links` at which each pair's alignment starts, followed by the end of the last."""
        return offsets_of(bincount(by_blocks(self.source.sentence_of, self.links[:, 0]), len(self)))

    def stretches(self, pieces: Iterable[slice]) -> Iterator[tuple["ParallelCorpus", Ints]]:
        """Yield each slice of pairs as a corpus, with the source and target position at which it starts in this one."""
        source, target, bounds = self.source, self.target, self.link_offsets()
        for pairs in pieces:
            origin = np.array([source.offsets[pairs.start], target.offsets[pairs.start]])
            links = self.links[bounds[pairs.start] : bounds[pairs.stop]] - origin
            yield ParallelCorpus(source.stretch(pairs), target.stretch(pairs), links), origin

    def select(self, pairs: Ints) -> "ParallelCorpus":
        """Return the given sentence pairs as a corpus with the same vocabularies."""
        whole, bounds = (self.source, self.target), self.link_offsets()
        source, target = (text.chosen(pairs) for text in whole)
        shifts = np.stack(
            [source.offsets[:-1] - whole[0].offsets[pairs], target.offsets[:-1] - whole[1].offsets[pairs]]
        )
        pair, link = ranges(bounds[pairs], bounds[pairs + 1] - bounds[pairs])
        return ParallelCorpus(source, target, self.links[link] + shifts.T[pair])

    def followed_by(self, other: "ParallelCorpus") -> "ParallelCorpus":
        """Return these pairs followed by those of another corpus. This corpus's words keep their ids."""
        links = np.vstack([self.links, other.links + np.array([len(self.source.tokens), len(self.target.tokens)])])
        return ParallelCorpus(self.source.followed_by(other.source), self.target.followed_by(other.target), links)

    def __len__(self) -> int:
        return len(self.source)

    def to_arrays(self) -> Arrays:
        return self.source.to_arrays("source") | self.target.to_arrays("target") | {"links": self.links}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "ParallelCorpus":
        return cls(Text.from_arrays(arrays, "source"), Text.from_arrays(arrays, "target"), arrays["links"])
