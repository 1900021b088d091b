"""The phrase pairs that a translation is made of, by its derivation or by its word alignment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from induce.corpus.text.splitting import whole_words
from induce.decode.search import Sources
from induce.formats.cdec.derivations import Node, parse_nodes


@dataclass
class PhrasePair:
    """The positions of some source tokens and of their translation. Either may have gaps, and the target be empty."""

    source: set[int] = field(default_factory=set)
    target: set[int] = field(default_factory=set)


def phrase_pairs(source: Sequence[str], target: Sequence[str], links: Sources, tree: str) -> list[PhrasePair]:
    """Return a translation's phrase pairs in the source's order: each rule's or entry's own words.

    A derivation of one node says nothing of its parts, so its word alignment gives them, if it has one.
    """
    nodes = parse_nodes(tree)
    is_flat = len(nodes) < 2 and not any(
        isinstance(part, Node) for node in nodes for part in getattr(node, "parts", ())
    )
    aligned = list(map(set, links)) if is_flat and any(links) else _own_words(nodes, set())
    pairs = [PhrasePair({place}) for place in range(len(source))]
    joins = [PhrasePair(own, {place}) for place, own in enumerate(_with_neighbours(aligned))]
    joins += [PhrasePair(source=word) for word in _words(source)] + [PhrasePair(target=word) for word in _words(target)]
    for join in joins:
        touched = [pair for pair in pairs if pair.source & join.source or pair.target & join.target]
        pairs = [pair for pair in pairs if pair not in touched]
        sources, targets = [pair.source for pair in touched], [pair.target for pair in touched]
        pairs.append(PhrasePair(join.source.union(*sources), join.target.union(*targets)))
    return sorted(pairs, key=lambda pair: min(pair.source, default=len(source)))


def _own_words(parts: Sequence[Node | str], own: set[int]) -> list[set[int]]:
    """Return, for each target token under some parts, the source positions that its node has and no child of it."""
    aligned = []
    for part in parts:
        if isinstance(part, str):
            aligned.append(own)
            continue
        children = (range(child.start, child.end) for child in part.parts if isinstance(child, Node))
        aligned += _own_words(part.parts, set(range(part.start, part.end)).difference(*children))
    return aligned


def _with_neighbours(aligned: list[set[int]]) -> list[set[int]]:
    """Align each unaligned target token as the next aligned one is, as suits an article, or else as the last."""
    following, result = next(filter(None, reversed(aligned)), set()), []
    for own in reversed(aligned):
        following = own or following
        result.append(following)
    return result[::-1]


def _words(tokens: Sequence[str]) -> list[set[int]]:
    """Return the positions of each word that is split into several tokens."""
    starts = whole_words(tokens)[1]
    return [set(range(start, end)) for start, end in pairwise(starts) if end - start > 1]
