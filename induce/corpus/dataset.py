"""The data of an experiment: raw lines as read from files, and the tokenized and aligned `Dataset`."""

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


@dataclass(frozen=True)
class TrainingFiles:
    """The raw lines of one parallel corpus, with its word alignment and target trees if it has any."""

    source: Lines
    target: Lines
    links: Lines | None = None
    links_swapped: bool = False  # the file gives the target position first
    trees: Lines | None = None
    tokenized: bool = False  # the text comes with an alignment or trees, whether or not they are used
    contexts: Mapping[int, str] = field(default_factory=dict)  # `contexts` and `layouts` are as in `Bitext`
    layouts: Mapping[int, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for other in filter(None, (self.target, self.links, self.trees)):
            require_same_length(self.source.path, self.source.lines, other.path, other.lines)

    def reversed(self) -> "TrainingFiles":
        """Return the corpus with source and target swapped. The trees are dropped, since only the target's are used."""
        return TrainingFiles(
            self.target, self.source, self.links, not self.links_swapped, None, self.tokenized, self.contexts
        )


@dataclass(frozen=True)
class HeldOut:
    """A dev or test set, as raw lines."""

    sources: list[str]
    references: list[list[str]]  # for each sentence, its references; a blank one counts as none

    def reversed(self) -> "HeldOut":
        return HeldOut([next(filter(str.strip, row), "") for row in self.references], [[line] for line in self.sources])


@dataclass(frozen=True)
class Dataset:
    """An aligned training corpus with its target trees and tokenizers, and the dev and test sets."""

    train: ParallelCorpus
    syntax: Syntax | None
    dev: HeldOut | None
    test: HeldOut | None
    tokenizers: Tokenizers
    aligned_links: PackedLines | None  # a Pharaoh line for each training pair, if the aligner was run
    skipped: ParallelCorpus  # the pairs that are emptied in `train`, unaligned and under the same indices
    term_count: int = 0  # the number of dictionary entries, which are the last pairs of `train`

    @cached_property
    def sentences(self) -> ParallelCorpus:
        """The training pairs without the dictionary's entries."""
        pairs = slice(0, len(self.train) - self.term_count)
        return next(self.train.stretches([pairs]))[0] if self.term_count else self.train

    @property
    def terms(self) -> Text:
        """The target side of the dictionary's entries."""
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
