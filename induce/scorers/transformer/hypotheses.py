"""A Transformer's translations of one sentence, and their form as a k-best list."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats
from induce.corpus.text.text import Text
from induce.decode.extra_phrases import Terms
from induce.decode.search import NBest, Sources
from induce.decode.source_context import Guard
from induce.formats.cdec.derivations import escape_brackets, format_node


class Hypothesis(NamedTuple):
    words: list[str]
    log_probability: float  # to base 10
    sources: Sources


def faithful(
    sentence: Sequence[str], found: Sequence[Hypothesis], guard: Guard | None, terms: Terms
) -> list[Hypothesis]:
    """Return the translations that a guard allows as rules for the whole sentence. It does not see glossary terms."""
    if not (guard and found):
        return list(found)
    is_term = [word in terms for word in sentence]
    source = Text.of([[word for word in sentence if word not in terms]])
    targets = Text.of(
        [word for word, links in zip(each.words, each.sources, strict=True) if not any(is_term[at] for at in links)]
        for each in found
    )
    return list(compress(found, guard.faithful(source, np.zeros(len(found), np.int64), targets)))


def as_nbest(found: Sequence[Hypothesis], start: int, length: int, features: Floats) -> NBest:
    """Return translations of the source words from `start` as a list with no scores. A derivation is one node."""
    sources = [tuple(tuple(start + at for at in links) for links in each.sources) for each in found]
    trees = [format_node("transformer", start, start + length, map(escape_brackets, each.words)) for each in found]
    return NBest([each.words for each in found], features, np.zeros(len(found)), sources, trees)
