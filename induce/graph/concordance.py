"""Reading and writing a graph as a cdec concordance, which has a line for each phrase with its contexts and counts."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from induce.arrays import Ints
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.cdec.concordance import FIELD, LINE_LIMIT, PHRASE_MARK, SPLIT, parse_entry
from induce.formats.cdec.escape import escape, unescape
from induce.formats.text import read_records
from induce.graph.graph import Graph, merge_occurrences
from induce.graph.view import PADDING, View
from induce.piecewise import bincount, ragged_blocks
from induce.progress import progress


class _ViewReader:
    """A builder that collects one language's phrases and contexts from a concordance."""

    def __init__(self) -> None:
        self.phrases: dict[tuple[str, ...], int] = defaultdict(count().__next__)
        self.words: dict[str, int] = defaultdict(count(2).__next__, {PADDING[0]: 0, PADDING[1]: 1})
        self.phrase, self.context = array("q"), array("i")

    def view(self) -> View:
        phrases = Text.of([unescape(word) for word in phrase] for phrase in self.phrases)
        vocabulary = [unescape(word) for word in self.words][len(PADDING) :]
        context = np.array(self.context).reshape(len(self.phrase), -1)
        return View(phrases, np.array(self.phrase), vocabulary, context)


def read_graph(path: Path, encoding: str = "utf-8") -> Graph:
    """Read a concordance file as a graph. The counts of a repeated edge add up."""
    readers, counts = [_ViewReader(), _ViewReader()], array("d")
    shape: list[int] = []
    lines = read_records(path, encoding, "data.encoding", LINE_LIMIT)
    for number, line in enumerate(progress(lines, "Reading", "phrases"), 1):
        if not line.strip():
            continue
        try:
            entry = parse_entry(line)
        except InputError as error:
            raise InputError.at(path, number, error) from None
        for context in entry.contexts:
            sizes = list(map(len, context))
            shape = shape or sizes
            if sizes != shape:
                raise InputError.at(path, number, "every context must have as many words as the first one")
            for reader, phrase, words in zip(readers, entry.phrase, context, strict=False):
                reader.phrase.append(reader.phrases[tuple(phrase)])
                reader.context.extend(map(reader.words.__getitem__, words))
        counts.extend(entry.counts)
    if not shape:
        raise InputError(f"{path} is empty")
    return merge_occurrences([reader.view() for reader in readers[: len(shape)]], np.array(counts))[0]


def phrase_names(graph: Graph, phrases: Ints) -> list[str]:
    """Return the text of the given phrases, as a concordance writes them."""
    sides = []
    for view in graph.views:
        chosen = view.phrases.chosen(view.phrase[phrases])
        sides.append(map(" ".join, Text(list(map(escape, chosen.vocabulary)), chosen.tokens, chosen.offsets)))
    return [f" {SPLIT} ".join(parts) for parts in zip(*sides, strict=True)]


def context_names(graph: Graph, contexts: Ints) -> list[str]:
    """Return the text of the given contexts, as a concordance writes them: `left <PHRASE> right`."""
    sides = []
    for view in graph.views:
        names = np.array([*view.context_names(), PHRASE_MARK], object)
        rows = np.insert(view.context[contexts], view.context.shape[1] // 2, -1, axis=1)
        sides.append(map(" ".join, names[rows].tolist()))
    return [f" {SPLIT} ".join(parts) for parts in zip(*sides, strict=True)]


def format_graph(graph: Graph, labels: list[str] | None = None) -> Iterator[str]:
    """Yield the lines of a graph's concordance. Given a label for each edge, `Z=label` follows its count."""
    for piece in ragged_blocks(bincount(graph.phrase, graph.counts.shape[0])):
        own = slice(*graph.phrase.searchsorted([piece.start, piece.stop]))
        used, context = np.unique(graph.context[own], return_inverse=True)
        contexts = context_names(graph, used)
        edges = [
            f"{contexts[each]} {FIELD} C={repr(weight).removesuffix('.0')}"
            for each, weight in zip(context.tolist(), graph.count[own].tolist(), strict=True)
        ]
        if labels is not None:
            edges = [f"{edge} Z={label}" for edge, label in zip(edges, labels[own], strict=True)]
        phrases = np.arange(piece.start, piece.stop)
        bounds = [*graph.phrase[own].searchsorted(phrases).tolist(), len(edges)]
        for phrase, (first, last) in zip(phrase_names(graph, phrases), pairwise(bounds), strict=True):
            yield f"{phrase}\t" + f" {FIELD} ".join(edges[first:last])
