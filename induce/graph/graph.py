"""The bipartite graph of phrases and contexts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from induce.arrays import Arrays, Floats, Ints
from induce.corpus.occurrences import Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.storage.archive import numbered, prefixed
from induce.graph.class_mapping import WORDS, ClassMapping
from induce.graph.view import View
from induce.piecewise import bincount, converted, grouped, in_blocks
from induce.spill import joined

SIDES = {"target": ("target",), "source": ("source",), "both": ("source", "target")}


@dataclass(frozen=True, eq=False)
class Graph:
    """A bipartite graph of phrases and contexts. Its edges are the entries of `counts`, by phrase and then context."""

    counts: torch.Tensor  # coalesced sparse COO, float64, [phrases, contexts]
    views: tuple[View, ...]  # the words of each phrase and context, in one language or in two

    @classmethod
    def of(cls, indices: Ints, count: Floats, views: tuple[View, ...]) -> "Graph":
        """Build a graph from sorted (phrase, context) indices, [2, edges], and the count of each edge."""
        values, shape = torch.from_numpy(converted(count, np.float64)), (len(views[0].phrase), len(views[0].context))
        # Torch's check would take several times the memory of the indices.
        counts = torch.sparse_coo_tensor(
            torch.from_numpy(indices), values, shape, is_coalesced=True, check_invariants=False
        )
        return cls(counts, views)

    def to_arrays(self) -> Arrays:
        arrays = {"indices": self.counts.indices().numpy(), "count": self.count}
        for number, view in enumerate(self.views):
            arrays |= prefixed(str(number), view.to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Graph":
        return cls.of(arrays["indices"], arrays["count"], tuple(map(View.from_arrays, numbered(arrays))))

    @property
    def phrase(self) -> Ints:
        """The phrase of each edge, as [edges]."""
        return self.counts.indices()[0].numpy()

    @property
    def context(self) -> Ints:
        """The context of each edge, as [edges]."""
        return self.counts.indices()[1].numpy()

    @property
    def count(self) -> Floats:
        """The count of each edge, as [edges]."""
        return self.counts.values().numpy()


def merge_occurrences(views: Sequence[View], weights: Floats | None = None) -> tuple[Graph, Ints]:
    """Sum occurrences into edges, given views with a row for each. Return the graph, and each occurrence's edge."""
    size = len(views[0].phrase)
    phrase, phrase_rows = grouped(size, lambda rows: (view.phrase[rows] for view in views))
    context, context_rows = grouped(size, lambda rows: (each for view in views for each in view.context[rows].T))
    selected = tuple(view.select(phrase_rows, context_rows) for view in views)
    edge, first = grouped(size, lambda rows: (node[rows] for node in (phrase, context)))
    indices = joined(node[rows].astype(np.int64) for node in (phrase, context) for rows in in_blocks(first))
    return Graph.of(indices.reshape(2, -1), bincount(edge, len(first), weights), selected), edge


def build_graph(
    corpus: ParallelCorpus,
    occurrences: Occurrences,
    side: str = "target",
    window: int = 1,
    mapping_of: Callable[[Text], ClassMapping] = lambda _: WORDS,
) -> tuple[Graph, Ints]:
    """Return the graph of a corpus's phrase occurrences, and the edge of each occurrence."""
    if not len(occurrences):
        raise InputError("the word alignments allow no phrase pair. Check them, or raise graph.max_phrase_length")
    sides = [(getattr(corpus, name), getattr(occurrences, name)) for name in SIDES[side]]
    return merge_occurrences([View.of(text, spans, window, mapping_of(text)) for text, spans in sides])
