"""The whole grammar of a corpus, in parts of bounded size.

A pattern's rules depend on its own matches alone. So the corpus's skeletons are listed once each, in batches, and each
batch is extracted as if some input had asked for it.
"""

from collections.abc import Iterator

import numpy as np

from induce.arrays import Ints, group_rows, offsets_of, pieces
from induce.grammar.extract import Extractor
from induce.grammar.rules import Grammar
from induce.grammar.skeletons import Shape, Skeletons
from induce.progress import progress

_MATCHES_AT_ONCE = 2**16  # unless one skeleton has more


def whole_grammar(extractor: Extractor) -> Iterator[Grammar]:
    """Yield every rule that the extractor could give for any input. No two parts have a pattern in common."""
    suffixes = extractor.index.suffixes
    offsets = suffixes.word_offsets
    for words in progress(list(pieces(np.diff(offsets), _MATCHES_AT_ONCE)), "Extracting rules", "blocks of words"):
        positions = suffixes.positions[offsets[words.start] : offsets[words.stop]].astype(np.int64)
        batches = _skeletons_from(extractor, (1,), positions[None])
        yield from filter(len, extractor.parts(map(extractor.instances_of, batches)))


def _skeletons_from(extractor: Extractor, shape: Shape, positions: Ints) -> Iterator[Skeletons]:
    """Yield some skeletons in batches, with all the longer ones that begin with them.

    `positions` is [terminals, matches], and has every match of those skeletons whose nonterminals are phrases.
    """
    index = extractor.index
    tokens = index.suffixes.tokens
    skeleton, first = group_rows(tokens[positions])
    order, matches = skeleton.argsort(), np.bincount(skeleton)
    offsets = offsets_of(matches)
    for batch in pieces(matches, _MATCHES_AT_ONCE):
        frequent = first[batch][matches[batch] >= extractor.min_count]
        if len(frequent):
            yield Skeletons.of_words(shape, tokens[positions[:, frequent]].astype(np.int64), index.suffixes)
        own = positions[:, order[offsets[batch.start] : offsets[batch.stop]]]
        for longer, extended in index.phrases.longer_matches(shape, own, extractor.matcher.max_span):
            yield from _skeletons_from(extractor, longer, extended)
