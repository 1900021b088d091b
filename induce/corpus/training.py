"""From training files to an aligned corpus. A pair that is not used is emptied, and keeps its place."""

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
from induce.corpus.symmetrize import with_every_word
from induce.corpus.syntax import Syntax
from induce.corpus.text.accelerators import pair_without_accelerators
from induce.corpus.text.languages import bleu_tokenizer_for
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer, without_spaces
from induce.corpus.text.tokens import LOWER
from induce.errors import InputError
from induce.formats.alignments.pharaoh import Link, check_links, format_links, parse_links
from induce.formats.storage.packed import PackedLines
from induce.formats.text import split_tokens
from induce.formats.treebanks.trees import Tree, check_leaves, parse_tree
from induce.piecewise import ragged_blocks
from induce.progress import progress
from induce.spill import GrowingArray, joined

log = logging.getLogger(__name__)

_LISTED_TOGETHER = 2**18  # positions of links

Aligner = Callable[[Text, Text], Iterable[list[Link]]]
Place = tuple[TrainingFiles, int] | None  # where a pair is written; None if it went to dev or test


@dataclass(frozen=True)
class Tokenised:
    places: list[Place]
    sources: Text
    targets: Text
    tokenizers: Tokenizers
    term_count: int = 0  # so many of the last pairs are a dictionary's


def tokenise(
    corpora: Sequence[TrainingFiles],
    languages: tuple[str, str] | None,
    limit: int | None = None,
    withheld: Collection[int] = (),
    split_words: str | None = None,
    keeps_accelerators: bool = True,
) -> Tokenised:
    """The first `limit` pairs that are not withheld. Without `languages`, only spaces split the text."""
    places: list[Place] = []
    kept = 0
    for place in ((files, index) for files in corpora for index in range(len(files.source.lines))):
        if kept == limit:
            break
        places.append(None if len(places) in withheld else place)
        kept += places[-1] is not None
    source_lines = PackedLines.of(place[0].source.lines[place[1]] if place else "" for place in places)
    target_lines = PackedLines.of(place[0].target.lines[place[1]] if place else "" for place in places)
    if not languages:
        sources, targets = Text.of(map(split_tokens, source_lines)), Text.of(map(split_tokens, target_lines))
        return Tokenised(places, sources, targets, Tokenizers())
    if not keeps_accelerators:
        source_lines, target_lines = _without_accelerators(source_lines, target_lines)
    source, sources = WordTokenizer.fit(languages[0], source_lines, _splits(split_words, "source"))
    target, targets = WordTokenizer.fit(languages[1], target_lines, _splits(split_words, "target"))
    tokenizers = Tokenizers(bleu_tokenizer_for(languages[1]), source, target)
    return Tokenised(places, Text.of(map(without_spaces, sources)), targets, tokenizers)


def _without_accelerators(sources: PackedLines, targets: PackedLines) -> tuple[PackedLines, PackedLines]:
    pairs = enumerate(zip(sources, targets, strict=True))
    changed = {number: plain for number, pair in pairs if (plain := pair_without_accelerators(*pair)) != pair}

    def side(lines: PackedLines, own: int) -> PackedLines:
        return PackedLines.of(changed[number][own] if number in changed else line for number, line in enumerate(lines))

    return (side(sources, 0), side(targets, 1)) if changed else (sources, targets)


def _splits(key: str | None, side: str) -> bool | None:
    """What `data.split_words` says of a side. None leaves it to the text."""
    return None if key == "auto" else key in (side, "both")


def with_terms(pairs: Tokenised, dictionaries: Sequence[TrainingFiles]) -> Tokenised:
    """The dictionaries' entries follow the pairs. An entry starts no sentence, so it has no mark of its case."""
    places: list[Place] = [(files, index) for files in dictionaries for index in range(len(files.source.lines))]
    if not places:
        return pairs

    def terms(tokens: Callable[[str], list[str]], sides: Iterable[Lines]) -> Text:
        return Text.of([token for token in tokens(line) if token != LOWER] for side in sides for line in side.lines)

    sources = pairs.sources.followed_by(terms(pairs.tokenizers.source_tokens, (files.source for files in dictionaries)))
    targets = pairs.targets.followed_by(terms(pairs.tokenizers.target_tokens, (files.target for files in dictionaries)))
    return Tokenised(pairs.places + places, sources, targets, pairs.tokenizers, len(places))


def training_corpus(
    pairs: Tokenised, max_length: int, aligner: Aligner, aligner_limit: float = math.inf
) -> tuple[ParallelCorpus, Syntax | None, PackedLines | None]:
    """Check, align and index the pairs. Also returns every pair's links if the aligner made any of them."""
    source_lengths, target_lengths = pairs.sources.lengths, pairs.targets.lengths
    has_sides = (source_lengths > 0) & (target_lengths > 0)
    usable = has_sides & (np.maximum(source_lengths, target_lengths) <= max_length)
    given = np.array([bool(place and place[0].links) for place in pairs.places], bool)
    has_trees = any(place and place[0].trees for place in pairs.places)

    # Read the links that were given.
    links = _LinkList(len(usable))
    for pair in progress(np.flatnonzero(given & has_sides).tolist(), "Reading", "pairs"):
        place = pairs.places[pair]
        assert place
        found = _links(*place, source_lengths.item(pair), target_lengths.item(pair))
        links.add(pair, found if usable[pair] else [])

    # Align the rest. Trees are checked first, so that a fault in them shows at once.
    if aligning := (usable & ~given).any():
        sources, targets = pairs.sources.only(usable), pairs.targets.only(usable)
        for _ in _trees(pairs.places, targets) if has_trees else ():
            pass
        for pair, found in enumerate(aligner(sources, targets)):
            if pair >= len(usable) - pairs.term_count and usable[pair]:
                links.add(pair, with_every_word(found, source_lengths.item(pair), target_lengths.item(pair)))
            elif not given[pair]:
                links.add(pair, found)
        del sources, targets

    # Keep the pairs that have links.
    sizes, within = links.by_pair()
    too_long = usable & ~given & (np.maximum(source_lengths, target_lengths) > aligner_limit)
    skipped = {
        "with an empty side": ~has_sides & np.array(list(map(bool, pairs.places)), bool),
        f"over data.max_length={max_length} words": has_sides & ~usable,
        f"over the aligner's limit of {aligner_limit:,} words": too_long & (sizes == 0),
        "with no links": usable & ~too_long & (sizes == 0),
    }
    _report(pairs.places, +Counter({reason: int(mask.sum()) for reason, mask in skipped.items()}))
    corpus = ParallelCorpus.linked(pairs.sources.only(sizes > 0), pairs.targets.only(sizes > 0), sizes, within)
    syntax = Syntax.of(corpus.target, _trees(pairs.places, corpus.target)) if has_trees else None
    if not aligning:
        return corpus, syntax, None
    lines = (format_links(within[start:end].tolist()) for start, end in pairwise(offsets_of(sizes)))
    return corpus, syntax, PackedLines.of(lines)


class _LinkList:
    """The links of sentence pairs, which come in any order of the pairs, as flat arrays."""

    def __init__(self, pairs: int) -> None:
        self._starts, self._sizes = np.zeros((2, pairs), np.int64)
        self._links, self._latest, self._count = GrowingArray(), array("i"), 0

    def add(self, pair: int, links: list[Link]) -> None:
        self._starts[pair], self._sizes[pair] = self._count, len(links)
        self._count += len(links)
        self._latest.extend(chain.from_iterable(links))
        if len(self._latest) >= _LISTED_TOGETHER:
            self._put_away()

    def _put_away(self) -> None:
        self._links.append(np.asarray(self._latest).reshape(-1, 2))
        self._latest = array("i")

    def by_pair(self) -> tuple[Ints, Ints]:
        """How many links each pair has; and all of them in the pairs' order, as [links, 2]."""
        self._put_away()
        links, starts, sizes = self._links.finished(), self._starts, self._sizes
        return sizes, joined(links[ranges(starts[pairs], sizes[pairs])[1]] for pairs in ragged_blocks(sizes))


def skipped_pairs(pairs: Tokenised, corpus: ParallelCorpus) -> ParallelCorpus:
    """Those with both sides that are too long to align, or have no links. A translation memory still holds them."""
    kept = (pairs.sources.lengths > 0) & (pairs.targets.lengths > 0) & (corpus.source.lengths == 0)
    return ParallelCorpus(pairs.sources.only(kept), pairs.targets.only(kept), np.zeros((0, 2), np.int64))


def _report(places: list[Place], skipped: Counter[str]) -> None:
    paths = Counter(str(place[0].source.path) for place in places if place)
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in skipped.items())
    if skipped.total() == paths.total():
        raise InputError(f"{', '.join(paths)} gives no training pair that can be used: {reasons}")
    if skipped:
        log.warning("Skipped %s of %s training pairs: %s", f"{skipped.total():,}", f"{paths.total():,}", reasons)


def _links(files: TrainingFiles, index: int, source_length: int, target_length: int) -> list[Link]:
    assert files.links
    try:
        links = parse_links(files.links.lines[index])
        if files.links_swapped:
            links = sorted((source, target) for target, source in links)
        check_links(links, source_length, target_length)
    except InputError as error:
        raise InputError.at(files.links.path, index + 1, error) from None
    return links


def _trees(places: list[Place], sentences: Text) -> Iterator[Tree | None]:
    for place, tokens in zip(progress(places, "Reading", "trees"), sentences, strict=True):
        if not (place and tokens and (file := place[0].trees)):
            yield None
            continue
        try:
            tree = parse_tree(file.lines[place[1]])
            if tree:
                check_leaves(tree, tokens)
        except InputError as error:
            raise InputError.at(file.path, place[1] + 1, error) from None
        yield tree
