"""Baseline and control labellings of phrase occurrences."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints
from induce.corpus.occurrences import Labelling
from induce.corpus.syntax import NO_CATEGORY, Syntax, pos_categories, samt_categories
from induce.corpus.text.spans import Phrases, Spans
from induce.corpus.text.text import Text
from induce.graph.view import View
from induce.piecewise import bincount, take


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


def random_phrases(phrases: Phrases, real: Ints, clusters: int, seed: int) -> Labelling:
    """Give each phrase type one random label, so that each label is about as frequent as among the `real` labels.

    The types are laid end to end in random order, each as long as its count, and that line is cut into the labels'
    shares. Independent draws would miss those shares by far, since a few types have many of the occurrences.
    """
    view = View.of(phrases.text, phrases.spans, 0)
    order = np.random.default_rng(seed).permutation(len(view.phrases))
    counts, labels = bincount(view.phrase, len(order))[order], np.empty(len(order), np.int32)
    labels[order] = bincount(real, clusters).cumsum().searchsorted(counts.cumsum() - counts / 2)
    return Labelling.numbered(take(labels, view.phrase), clusters)


def pos(target: Target, clusters: int, seed: int) -> Labelling:
    """Label a single word by its part-of-speech tag, and a longer phrase by the tags of its first and last word."""
    assert target.syntax
    return pos_categories(target.spans, target.syntax)


def samt(target: Target, clusters: int, seed: int) -> Labelling:
    """Label each occurrence by a constituent, or a combination of two (SAMT; Zollmann and Venugopal, 2006)."""
    assert target.syntax
    return samt_categories(target.spans, target.syntax)
