"""Tokenized sentences as arrays of word ids."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, count, pairwise

import numpy as np

from induce.arrays import Arrays, Ints, Mask, offsets_of, pieces, ranges
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.piecewise import bincount, blocks, in_blocks, prefix_sums, ragged_blocks, take
from induce.spill import GrowingArray, joined

_BLOCK_SIZE = 2**18  # tokens converted between strings and ids at a time


@dataclass(frozen=True, eq=False)
class Text:
    """Tokenized sentences, as one flat array of ids into a vocabulary.

    Sentence s is `tokens[offsets[s]:offsets[s + 1]]`. A position is an index into `tokens`.
    """

    vocabulary: list[str]
    tokens: Ints
    offsets: Ints

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]]) -> "Text":
        """Build a text from lists of tokens. Words get their ids in order of first occurrence."""
        ids: dict[str, int] = defaultdict(count().__next__)
        tokens, pending, lengths = GrowingArray(), array("i"), array("q")
        for sentence in sentences:
            pending.extend(map(ids.__getitem__, sentence))
            lengths.append(len(sentence))
            if len(pending) >= _BLOCK_SIZE:
                tokens.append(np.asarray(pending, np.int32))
                pending = array("i")
        tokens.append(np.asarray(pending, np.int32))
        return cls(list(ids), tokens.finished(), offsets_of(np.asarray(lengths, np.int64)))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, sentence: int) -> list[str]:
        start, end = self.offsets[sentence], self.offsets[sentence + 1]
        return [self.vocabulary[token] for token in self.tokens[start:end].tolist()]

    def __iter__(self) -> Iterator[list[str]]:
        for piece in pieces(self.lengths, _BLOCK_SIZE):
            part = self.stretch(piece)
            words = [self.vocabulary[token] for token in part.tokens.tolist()]
            yield from (words[start:end] for start, end in pairwise(part.offsets.tolist()))

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary)}

    @property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def room(self) -> Ints:
        """The number of tokens from each position to the end of its sentence, including the token at the position."""
        parts = map(self.stretch, ragged_blocks(self.lengths))
        return joined((p.offsets[1:].repeat(p.lengths) - np.arange(len(p.tokens))).astype(np.int32) for p in parts)

    def sentence_of(self, positions: Ints) -> Ints:
        """Return the index of the sentence that contains each position."""
        return self.offsets.searchsorted(positions, side="right") - 1

    def numbered_as(self, other: "Text") -> "Text":
        """Return these sentences with the word ids of another text. A word that is not in its vocabulary is -1."""
        numbers = np.array([other.ids.get(word, -1) for word in self.vocabulary], np.int32)
        return Text(other.vocabulary, numbers[self.tokens], self.offsets)

    def slices(self, starts: Ints, lengths: Ints) -> "Text":
        """Return a text whose sentences are the spans of this one with the given starts and lengths."""
        tokens = joined(self.tokens[ranges(starts[block], lengths[block])[1]] for block in ragged_blocks(lengths))
        return Text(self.vocabulary, tokens, prefix_sums(in_blocks(lengths)))

    def chosen(self, sentences: Ints) -> "Text":
        """Return a text of the sentences with the given indices, in that order, with the same vocabulary."""
        starts = self.offsets[sentences]
        return self.slices(starts, self.offsets[sentences + 1] - starts)

    def stretch(self, sentences: slice) -> "Text":
        """Return a slice of consecutive sentences as a text, without copying the tokens."""
        offsets = self.offsets[sentences.start : sentences.stop + 1]
        return Text(self.vocabulary, self.tokens[offsets[0] : offsets[-1]], offsets - offsets[0])

    def only(self, kept: Mask) -> "Text":
        """Return a copy with the sentences outside `kept` emptied, and word ids renumbered by first occurrence."""
        lengths = self.lengths
        tokens = joined(self.stretch(part).tokens[kept[part].repeat(lengths[part])] for part in ragged_blocks(lengths))
        first = np.full(len(self.vocabulary), len(tokens))
        for block in blocks(len(tokens)):
            np.minimum.at(first, tokens[block], np.arange(block.start, block.stop))
        order = first.argsort()
        vocabulary = [self.vocabulary[word] for word in order[first[order] < len(tokens)].tolist()]
        return Text(vocabulary, take(order.argsort().astype(np.int32), tokens), offsets_of(lengths * kept))

    def followed_by(self, other: "Text") -> "Text":
        """Return these sentences followed by those of another text. This text's words keep their ids."""
        vocabulary = list(dict.fromkeys([*self.vocabulary, *other.vocabulary]))
        tokens = other.numbered_as(Text(vocabulary, self.tokens, self.offsets)).tokens
        offsets = np.append(self.offsets, other.offsets[1:] + len(self.tokens))
        return Text(vocabulary, np.append(self.tokens, tokens), offsets)

    def compacted(self) -> "Text":
        """Return the same sentences with unused words dropped from the vocabulary."""
        used = np.bincount(self.tokens, minlength=len(self.vocabulary)) > 0
        vocabulary = list(compress(self.vocabulary, used.tolist()))
        return Text(vocabulary, (used.cumsum(dtype=np.int32) - 1)[self.tokens], self.offsets)

    def counts(self) -> dict[str, int]:
        """Return the number of occurrences of each word."""
        return dict(zip(self.vocabulary, bincount(self.tokens, len(self.vocabulary)).tolist(), strict=True))

    def bigrams(self) -> tuple[Ints, Ints, Ints]:
        """Return the left word, right word and count of each bigram, sorted. Id `len(vocabulary)` is the boundary."""
        boundary = len(self.vocabulary)
        stream = np.insert(self.tokens.astype(np.int64), np.unique(self.offsets), boundary)
        keys, counts = np.unique(stream[:-1] * (boundary + 1) + stream[1:], return_counts=True)
        return keys // (boundary + 1), keys % (boundary + 1), counts

    def to_arrays(self, name: str) -> Arrays:
        return {
            f"{name}_vocabulary": pack_strings(self.vocabulary),
            f"{name}_tokens": self.tokens,
            f"{name}_offsets": self.offsets,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> "Text":
        vocabulary = unpack_strings(arrays[f"{name}_vocabulary"])
        return cls(vocabulary, arrays[f"{name}_tokens"], arrays[f"{name}_offsets"])
