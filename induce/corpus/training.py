"""Tokenizing and aligning the training files. An unused pair is emptied, so that every pair keeps its index."""

import logging
import math
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from induce.arrays import Ints, offsets_of, ranges
from induce.corpus.dataset import Lines, TrainingFiles
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.symmetrize import align_every_word
from induce.corpus.syntax import Syntax
from induce.corpus.text.accelerators import pair_without_accelerators
from induce.corpus.text.languages import bleu_tokenizer_for
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer, without_spaces
from induce.corpus.text.tokens import LOWER
from induce.errors import InputError
from induce.formats.alignments.pharaoh import Link, check_alignment, format_alignment, parse_alignment
from induce.formats.storage.packed import PackedLines
from induce.formats.text import split_tokens
from induce.formats.treebanks.trees import Tree, check_leaves, parse_tree
from induce.piecewise import ragged_blocks
from induce.progress import progress
from induce.spill import GrowingArray, joined

log = logging.getLogger(__name__)

_BUFFER_SIZE = 2**18  # word positions, two for each alignment link

Aligner = Callable[[Text, Text], Iterable[list[Link]]]
Origin = tuple[TrainingFiles, int] | None  # a pair's files and line index; None if it went to dev or test


@dataclass(frozen=True)
class TokenizedPairs:
    """The tokenized training pairs before alignment, with the file and line that each comes from."""

    origins: list[Origin]
    sources: Text
    targets: Text
    tokenizers: Tokenizers
    term_count: int = 0  # the number of dictionary entries, which are the last pairs


def tokenize_pairs(
    corpora: Sequence[TrainingFiles],
    languages: tuple[str, str] | None,
    limit: int | None = None,
    withheld: Collection[int] = (),
    split_words: str | None = None,
    keeps_accelerators: bool = True,
) -> TokenizedPairs:
    """Tokenize the first `limit` pairs that are not `withheld`. Without `languages`, only split at white space."""
    origins: list[Origin] = []
    kept = 0
    for origin in ((files, index) for files in corpora for index in range(len(files.source.lines))):
        if kept == limit:
            break
        origins.append(None if len(origins) in withheld else origin)
        kept += origins[-1] is not None
    source_lines = PackedLines.of(origin[0].source.lines[origin[1]] if origin else "" for origin in origins)
    target_lines = PackedLines.of(origin[0].target.lines[origin[1]] if origin else "" for origin in origins)
    if not languages:
        sources, targets = Text.of(map(split_tokens, source_lines)), Text.of(map(split_tokens, target_lines))
        return TokenizedPairs(origins, sources, targets, Tokenizers())
    if not keeps_accelerators:
        source_lines, target_lines = _without_accelerators(source_lines, target_lines)
    source, sources = WordTokenizer.fit(languages[0], source_lines, _splits(split_words, "source"))
    target, targets = WordTokenizer.fit(languages[1], target_lines, _splits(split_words, "target"))
    tokenizers = Tokenizers(bleu_tokenizer_for(languages[1]), source, target)
    return TokenizedPairs(origins, Text.of(map(without_spaces, sources)), targets, tokenizers)


def _without_accelerators(sources: PackedLines, targets: PackedLines) -> tuple[PackedLines, PackedLines]:
    pairs = enumerate(zip(sources, targets, strict=True))
    changed = {number: plain for number, pair in pairs if (plain := pair_without_accelerators(*pair)) != pair}

    def side(lines: PackedLines, own: int) -> PackedLines:
        return PackedLines.of(changed[number][own] if number in changed else line for number, line in enumerate(lines))

    return (side(sources, 0), side(targets, 1)) if changed else (sources, targets)


def _splits(key: str | None, side: str) -> bool | None:
    """Return whether `data.split_words` asks to split a side's words, or None if the corpus is to decide."""
    return None if key == "auto" else key in (side, "both")


def with_terms(pairs: TokenizedPairs, dictionaries: Sequence[TrainingFiles]) -> TokenizedPairs:
    """Append the dictionaries' entries to the pairs. An entry is not a sentence, so it gets no LOWER token."""
    origins: list[Origin] = [(files, index) for files in dictionaries for index in range(len(files.source.lines))]
    if not origins:
        return pairs

    def terms(tokens: Callable[[str], list[str]], sides: Iterable[Lines]) -> Text:
        return Text.of([token for token in tokens(line) if token != LOWER] for side in sides for line in side.lines)

    sources = pairs.sources.followed_by(terms(pairs.tokenizers.source_tokens, (files.source for files in dictionaries)))
    targets = pairs.targets.followed_by(terms(pairs.tokenizers.target_tokens, (files.target for files in dictionaries)))
    return TokenizedPairs(pairs.origins + origins, sources, targets, pairs.tokenizers, len(origins))


def training_corpus(
    pairs: TokenizedPairs, max_length: int, aligner: Aligner, aligner_limit: float = math.inf
) -> tuple[ParallelCorpus, Syntax | None, PackedLines | None]:
    """Check, align and index the pairs.

    Return the corpus, its target trees if any, and each pair's alignment in Pharaoh format if the aligner was run.
    """
    source_lengths, target_lengths = pairs.sources.lengths, pairs.targets.lengths
    has_sides = (source_lengths > 0) & (target_lengths > 0)
    usable = has_sides & (np.maximum(source_lengths, target_lengths) <= max_length)
    given = np.array([bool(origin and origin[0].links) for origin in pairs.origins], bool)
    has_trees = any(origin and origin[0].trees for origin in pairs.origins)

    # Read the alignments that were given.
    links = _AlignmentBuilder(len(usable))
    for pair in progress(np.flatnonzero(given & has_sides).tolist(), "Reading", "pairs"):
        origin = pairs.origins[pair]
        assert origin
        found = _read_alignment(*origin, source_lengths.item(pair), target_lengths.item(pair))
        links.add(pair, found if usable[pair] else [])

    # Align the rest. Trees are checked first, so that an error in them shows before the slow step.
    if aligning := (usable & ~given).any():
        sources, targets = pairs.sources.only(usable), pairs.targets.only(usable)
        for _ in _trees(pairs.origins, targets) if has_trees else ():
            pass
        for pair, found in enumerate(aligner(sources, targets)):
            if pair >= len(usable) - pairs.term_count and usable[pair]:
                links.add(pair, align_every_word(found, source_lengths.item(pair), target_lengths.item(pair)))
            elif not given[pair]:
                links.add(pair, found)
        del sources, targets

    # Keep the pairs that have an alignment link.
    sizes, within = links.by_pair()
    too_long = usable & ~given & (np.maximum(source_lengths, target_lengths) > aligner_limit)
    skipped = {
        "with an empty side": ~has_sides & np.array(list(map(bool, pairs.origins)), bool),
        f"over data.max_length={max_length} words": has_sides & ~usable,
        f"over the aligner's limit of {aligner_limit:,} words": too_long & (sizes == 0),
        "with an empty alignment": usable & ~too_long & (sizes == 0),
    }
    _report(pairs.origins, +Counter({reason: int(mask.sum()) for reason, mask in skipped.items()}))
    corpus = ParallelCorpus.linked(pairs.sources.only(sizes > 0), pairs.targets.only(sizes > 0), sizes, within)
    syntax = Syntax.of(corpus.target, _trees(pairs.origins, corpus.target)) if has_trees else None
    if not aligning:
        return corpus, syntax, None
    lines = (format_alignment(within[start:end].tolist()) for start, end in pairwise(offsets_of(sizes)))
    return corpus, syntax, PackedLines.of(lines)


class _AlignmentBuilder:
    """A collector of the word alignments of sentence pairs, which may arrive in any order, into flat arrays."""

    def __init__(self, pairs: int) -> None:
        self._starts, self._sizes = np.zeros((2, pairs), np.int64)
        self._links, self._buffer, self._count = GrowingArray(), array("i"), 0

    def add(self, pair: int, links: list[Link]) -> None:
        self._starts[pair], self._sizes[pair] = self._count, len(links)
        self._count += len(links)
        self._buffer.extend(chain.from_iterable(links))
        if len(self._buffer) >= _BUFFER_SIZE:
            self._flush()

    def _flush(self) -> None:
        self._links.append(np.asarray(self._buffer).reshape(-1, 2))
        self._buffer = array("i")

    def by_pair(self) -> tuple[Ints, Ints]:
        """Return each pair's number of alignment links, and all links as [links, 2] in the order of the pairs."""
        self._flush()
        links, starts, sizes = self._links.finished(), self._starts, self._sizes
        return sizes, joined(links[ranges(starts[pairs], sizes[pairs])[1]] for pairs in ragged_blocks(sizes))


def skipped_pairs(pairs: TokenizedPairs, corpus: ParallelCorpus) -> ParallelCorpus:
    """Return the non-empty pairs that training skipped as too long or unaligned, for the translation memory."""
    kept = (pairs.sources.lengths > 0) & (pairs.targets.lengths > 0) & (corpus.source.lengths == 0)
    return ParallelCorpus(pairs.sources.only(kept), pairs.targets.only(kept), np.zeros((0, 2), np.int64))


def _report(origins: list[Origin], skipped: Counter[str]) -> None:
    paths = Counter(str(origin[0].source.path) for origin in origins if origin)
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in skipped.items())
    if skipped.total() == paths.total():
        raise InputError(f"{', '.join(paths)} gives no training pair that can be used: {reasons}")
    if skipped:
        log.warning("Skipped %s of %s training pairs: %s", f"{skipped.total():,}", f"{paths.total():,}", reasons)


def _read_alignment(files: TrainingFiles, index: int, source_length: int, target_length: int) -> list[Link]:
    assert files.links
    try:
        links = parse_alignment(files.links.lines[index])
        if files.links_swapped:
            links = sorted((source, target) for target, source in links)
        check_alignment(links, source_length, target_length)
    except InputError as error:
        raise InputError.at(files.links.path, index + 1, error) from None
    return links


def _trees(origins: list[Origin], sentences: Text) -> Iterator[Tree | None]:
    for origin, tokens in zip(progress(origins, "Reading", "trees"), sentences, strict=True):
        if not (origin and tokens and (file := origin[0].trees)):
            yield None
            continue
        try:
            tree = parse_tree(file.lines[origin[1]])
            if tree:
                check_leaves(tree, tokens)
        except InputError as error:
            raise InputError.at(file.path, origin[1] + 1, error) from None
        yield tree
