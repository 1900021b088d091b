"""Baseline labellings of phrase occurrences, which need no fitting."""

from dataclasses import dataclass

import numpy as np

from induce.corpus.occurrences import Labelling
from induce.corpus.syntax import NO_CATEGORY, Syntax, pos_categories, samt_categories
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text


@dataclass(frozen=True, eq=False)
class Target:
    """The target side of the phrase occurrences: the text, each occurrence's span, and the parses if there are any."""

    text: Text
    spans: Spans
    syntax: Syntax | None


def hiero(target: Target, clusters: int, seed: int) -> Labelling:
    """Give every occurrence the same label, as Hiero does."""
    return Labelling([NO_CATEGORY], np.zeros(len(target.spans.start), np.int32))


def random(target: Target, clusters: int, seed: int) -> Labelling:
    """Give each occurrence one of `clusters` labels, uniformly at random."""
    return Labelling.numbered(np.random.default_rng(seed).integers(clusters, size=len(target.spans.start)), clusters)


def pos(target: Target, clusters: int, seed: int) -> Labelling:
    """Label a single word by its part-of-speech tag, and a longer phrase by the tags of its first and last word."""
    assert target.syntax
    return pos_categories(target.spans, target.syntax)


def samt(target: Target, clusters: int, seed: int) -> Labelling:
    """Label each occurrence by a constituent, or a combination of two (SAMT; Zollmann and Venugopal, 2006)."""
    assert target.syntax
    return samt_categories(target.spans, target.syntax)
