"""A corpus ready for an experiment, and the checks that its lines must pass to become one."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from induce.corpus.codec import Codec
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.syntax import Syntax
from induce.errors import InputError
from induce.formats.links import Link, check_links, parse_links
from induce.formats.text import require_same_length, split_tokens
from induce.formats.trees import Tree, check_leaves, parse_tree
from induce.progress import progress

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Lines:
    """The lines of a file, and its path for messages."""

    path: Path
    lines: list[str]

    def require_length_of(self, other: "Lines") -> None:
        require_same_length(self.path, self.lines, other.path, other.lines)


@dataclass(frozen=True)
class TrainingFiles:
    source: Lines
    target: Lines
    links: Lines
    links_swapped: bool  # the file gives the target position first
    trees: Lines | None


@dataclass(frozen=True)
class HeldOut:
    """A dev or test set, as its files have it."""

    sources: list[str]
    references: list[list[str]]  # for each sentence, its references; a blank one counts as none


@dataclass(frozen=True)
class Dataset:
    train: ParallelCorpus
    syntax: Syntax | None
    dev: HeldOut | None
    test: HeldOut | None
    codec: Codec
    aligned_links: list[str] | None = None  # a Pharaoh line for each training pair, if we aligned them


def held_out(source: Lines, references: list[Lines]) -> HeldOut:
    for reference in references:
        source.require_length_of(reference)
    return HeldOut(source.lines, [list(row) for row in zip(*(r.lines for r in references), strict=True)])


def training_corpus(
    files: TrainingFiles, limit: int | None, max_length: int
) -> tuple[ParallelCorpus, Syntax | None]:
    """Check and index the first `limit` pairs. Pairs that cannot be used are emptied, and counted."""
    for other in filter(None, (files.target, files.links, files.trees)):
        files.source.require_length_of(other)
    sources, targets, links = [], [], []
    skipped: Counter[str] = Counter()
    for index in progress(range(len(files.source.lines))[:limit], "Reading", "pairs"):
        source, target = split_tokens(files.source.lines[index]), split_tokens(files.target.lines[index])
        pair_links = _links(files, index, len(source), len(target)) if source and target else []
        if not (source and target):
            reason = "with an empty side"
        elif max(len(source), len(target)) > max_length:
            reason = f"over data.max_length={max_length} words"
        else:
            reason = "" if pair_links else "with no links"
        if reason:
            skipped[reason] += 1
            source, target, pair_links = [], [], []
        sources.append(source)
        targets.append(target)
        links.append(pair_links)
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in skipped.items())
    if skipped.total() == len(sources):
        raise InputError(f"{files.source.path} gives no training pair that can be used: {reasons}")
    corpus = ParallelCorpus.of(sources, targets, links)
    syntax = Syntax.of(corpus.target, _trees(files.trees, targets)) if files.trees else None
    if skipped:
        log.warning(
            "Skipped %s of %s training pairs: %s", f"{skipped.total():,}", f"{len(sources):,}", reasons
        )
    return corpus, syntax


def _links(files: TrainingFiles, index: int, source_length: int, target_length: int) -> list[Link]:
    try:
        links = parse_links(files.links.lines[index])
        if files.links_swapped:
            links = sorted((source, target) for target, source in links)
        check_links(links, source_length, target_length)
    except InputError as error:
        raise InputError.at(files.links.path, index + 1, error) from None
    return links


def _trees(file: Lines, sentences: list[list[str]]) -> Iterator[Tree | None]:
    for index, tokens in enumerate(progress(sentences, "Reading", "trees")):
        try:
            tree = parse_tree(file.lines[index]) if tokens else None
            if tree:
                check_leaves(tree, tokens)
        except InputError as error:
            raise InputError.at(file.path, index + 1, error) from None
        yield tree
