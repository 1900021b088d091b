"""Labellings that need no fitting."""

from dataclasses import dataclass

import numpy as np

from induce.corpus.occurrences import Labelling
from induce.corpus.syntax import NO_CATEGORY, Syntax, pos_categories, samt_categories
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text


@dataclass(frozen=True, eq=False)
class Target:
    """The target side of each occurrence."""

    text: Text
    spans: Spans
    syntax: Syntax | None


def hiero(target: Target, clusters: int, seed: int) -> Labelling:
    """One label for every phrase."""
    return Labelling([NO_CATEGORY], np.zeros(len(target.spans.start), np.int32))


def random(target: Target, clusters: int, seed: int) -> Labelling:
    return Labelling.numbered(np.random.default_rng(seed).integers(clusters, size=len(target.spans.start)), clusters)


def pos(target: Target, clusters: int, seed: int) -> Labelling:
    """The tag of a word, or the tags at a phrase's two ends."""
    assert target.syntax
    return pos_categories(target.spans, target.syntax)


def samt(target: Target, clusters: int, seed: int) -> Labelling:
    """A constituent, or a combination of two (after Zollmann and Venugopal, 2006)."""
    assert target.syntax
    return samt_categories(target.spans, target.syntax)
