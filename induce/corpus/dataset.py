"""A corpus as its files have it, and ready for an experiment."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from induce.arrays import Arrays
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.syntax import Syntax
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizers
from induce.formats.storage.archive import pack_strings, prefixed, under, unpack_strings
from induce.formats.storage.packed import PackedLines
from induce.formats.text import require_same_length


@dataclass(frozen=True)
class Lines:
    """The lines of a file, and its path for messages."""

    path: Path
    lines: Sequence[str]

    def require_length_of(self, other: "Lines") -> None:
        require_same_length(self.path, self.lines, other.path, other.lines)


@dataclass(frozen=True)
class TrainingFiles:
    source: Lines
    target: Lines
    links: Lines | None = None
    links_swapped: bool = False  # the file gives the target position first
    trees: Lines | None = None
    tokenized: bool = False  # the text comes with links or trees, whether or not they are used
    contexts: Mapping[int, str] = field(default_factory=dict)  # these two as in `Bitext`
    layouts: Mapping[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for other in filter(None, (self.target, self.links, self.trees)):
            self.source.require_length_of(other)

    def reversed(self) -> "TrainingFiles":
        """The trees are then of the source, and of no use."""
        return TrainingFiles(
            self.target, self.source, self.links, not self.links_swapped, None, self.tokenized, self.contexts
        )


@dataclass(frozen=True)
class HeldOut:
    """A dev or test set, as its files have it."""

    sources: list[str]
    references: list[list[str]]  # for each sentence, its references; a blank one counts as none

    def reversed(self) -> "HeldOut":
        return HeldOut([next(filter(str.strip, row), "") for row in self.references], [[line] for line in self.sources])


@dataclass(frozen=True)
class Dataset:
    train: ParallelCorpus
    syntax: Syntax | None
    dev: HeldOut | None
    test: HeldOut | None
    tokenizers: Tokenizers
    aligned_links: PackedLines | None  # a Pharaoh line for each training pair, if we aligned them
    skipped: ParallelCorpus  # the pairs that `train` has emptied, without links, in their places
    term_count: int = 0  # so many of the last pairs of `train` are the dictionary's

    @cached_property
    def sentences(self) -> ParallelCorpus:
        """The pairs of `train` that are no entries of the dictionary."""
        return (
            next(self.train.stretches([slice(0, len(self.train) - self.term_count)]))[0]
            if self.term_count
            else self.train
        )

    @property
    def terms(self) -> Text:
        """The target side of the others."""
        return self.train.target.stretch(slice(len(self.train) - self.term_count, len(self.train)))

    def training_arrays(self) -> Arrays:
        arrays = self.train.to_arrays() | {"codec": pack_strings([json.dumps(self.tokenizers.to_json())])}
        arrays |= prefixed("aligned_links", self.aligned_links.to_arrays()) if self.aligned_links else {}
        arrays |= prefixed("skipped", self.skipped.to_arrays()) | {"term_count": np.array(self.term_count)}
        return arrays | (prefixed("syntax", self.syntax.to_arrays()) if self.syntax else {})

    @classmethod
    def from_arrays(cls, arrays: Arrays, dev: HeldOut | None, test: HeldOut | None) -> "Dataset":
        syntax = Syntax.from_arrays(stored) if (stored := under("syntax", arrays)) else None
        links = PackedLines(**stored) if (stored := under("aligned_links", arrays)) else None
        tokenizers = Tokenizers.from_json(json.loads(unpack_strings(arrays["codec"])[0]))
        train, skipped = map(ParallelCorpus.from_arrays, (arrays, under("skipped", arrays)))
        return cls(train, syntax, dev, test, tokenizers, links, skipped, int(arrays["term_count"]))


def held_out(source: Lines, references: list[Lines]) -> HeldOut:
    for reference in references:
        source.require_length_of(reference)
    return HeldOut(list(source.lines), [list(row) for row in zip(*(r.lines for r in references), strict=True)])
