"""The public phrase-context graph, built from a user's text, treebank, sentence pairs or tensor."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import torch

from induce.api.arguments import lines_of, tokens_of
from induce.arrays import Ints, best_of, group_rows
from induce.corpus.align import align
from induce.corpus.dataset import Lines, TrainingFiles
from induce.corpus.occurrences import find_occurrences
from induce.corpus.text.spans import Phrases, all_spans, whole_sentences
from induce.corpus.text.text import Text
from induce.corpus.training import tokenize_pairs, training_corpus
from induce.corpus.treebank import read_trees
from induce.errors import InputError
from induce.graph.concordance import context_names, phrase_names
from induce.graph.graph import SIDES, Graph, build_graph, merge_occurrences
from induce.graph.sample import Sample
from induce.graph.view import PADDING, View
from induce.run.config.checks import require_choice, require_range
from induce.run.config.clustering import MAX_PHRASE_LENGTH
from induce.run.config.data import DataConfig


class PhraseGraph:
    """A bipartite graph of phrases and contexts, whose edges count how often the two occur together.

    Make one with `from_text`, `from_treebank`, `from_parallel` or `from_coo`, and give it to `PhraseClusterer.fit`.
    """

    def __init__(self, _graph: Graph, _edge: Ints, _sample: Sample | None = None, _text: Text | None = None) -> None:
        # `_edge` is the edge of each occurrence of `_sample`, or of each entry of a user's tensor.
        self._graph, self._edge, self._sample, self._text = _graph, _edge, _sample, _text
        self._given: tuple[torch.Tensor, list[str], list[str]] | None = None

    @classmethod
    def from_text(cls, sentences: Iterable[str], *, max_phrase_length: int = 3, window: int = 1) -> "PhraseGraph":
        """Build the graph of a monolingual text, in which every span of words is a phrase.

        Args:
            sentences: The sentences. Each is split at spaces.
            max_phrase_length: The most words in a phrase.
            window: The words of context on each side, 1 or 2.
        """
        return cls._of_text(Text.of(tokens_of("sentences", sentences)), max_phrase_length, window)

    @classmethod
    def from_treebank(
        cls, path: str | PathLike[str], *, max_phrase_length: int = 3, window: int = 1, encoding: str = "utf-8"
    ) -> "PhraseGraph":
        """Build the graph of a treebank's sentences, as `from_text` would. The file has bracketed trees or CoNLL-U."""
        trees = read_trees(Path(path).expanduser(), encoding)
        return cls._of_text(Text.of(tree.leaves for tree in trees), max_phrase_length, window)

    @classmethod
    def _of_text(cls, text: Text, max_phrase_length: int, window: int) -> "PhraseGraph":
        _check_sizes(max_phrase_length, window)
        if not len(text.tokens):
            raise InputError("the sentences hold no words")
        spans = all_spans(text, max_phrase_length)
        return cls(*merge_occurrences([View.of(text, spans, window)]), Sample((Phrases(text, spans, window),)))

    @classmethod
    def from_parallel(
        cls,
        sources: Iterable[str],
        targets: Iterable[str],
        links: Iterable[str] | None = None,
        *,
        side: str = "target",
        max_phrase_length: int = 10,
        window: int = 1,
        text: Iterable[str] | None = None,
    ) -> "PhraseGraph":
        """Build the graph of `induce.train`, whose phrases come from the phrase pairs consistent with the alignment.

        Args:
            sources: The source sentences. Each is split at spaces.
            targets: Their translations.
            links: Each pair's word alignment, as in "0-0 1-2". By default the pairs are aligned automatically.
            side: Whose phrases and contexts are clustered: "target", "source" or "both".
            max_phrase_length: The most words on each side of a phrase pair.
            window: The words of context on each side, 1 or 2.
            text: More sentences in the language of `side`. Models are fitted on them too, but they add no edges.
        """
        _check_sizes(max_phrase_length, window)
        require_choice("side", side, SIDES)
        if text is not None and side == "both":
            raise InputError("text adds to one language's sentences, so it cannot go with side='both'")
        more = None if text is None else Text.of(tokens_of("text", text))
        files = TrainingFiles(
            Lines(Path("sources"), lines_of("sources", sources)),
            Lines(Path("targets"), lines_of("targets", targets)),
            None if links is None else Lines(Path("links"), lines_of("links", links)),
        )
        if not files.source.lines:
            raise InputError("there are no sentence pairs")
        corpus, *_ = training_corpus(
            tokenize_pairs([files], None),
            DataConfig.max_length,
            partial(align, aligner=DataConfig.aligner, seed=1, workers=2),
        )
        found = find_occurrences(corpus, max_phrase_length)
        return cls(*build_graph(corpus, found, side, window), Sample.of_corpus(corpus, found, side, window), more)

    @classmethod
    def from_coo(
        cls,
        counts: torch.Tensor,
        phrases: Sequence[str] | None = None,
        contexts: Sequence[tuple[str, str]] | None = None,
    ) -> "PhraseGraph":
        """Build a graph from a sparse tensor of co-occurrence counts.

        Args:
            counts: A sparse COO tensor, phrases by contexts.
            phrases: The text of each row. The default is its number.
            contexts: The words on the left and on the right, for each column. The default is one symbol on the left.
        """
        counts = _checked(counts)
        names = lines_of("phrases", map(str, range(counts.shape[0])) if phrases is None else phrases)
        pairs = [(str(number), PADDING[1]) for number in range(counts.shape[1])] if contexts is None else contexts
        if (len(names), len(pairs)) != counts.shape:
            raise InputError(
                f"{len(names)} phrases and {len(pairs)} contexts do not fit the shape {tuple(counts.shape)}"
            )
        row, column = counts.indices().numpy()
        view = _view(Text.of(tokens_of("phrases", names)), pairs).select(row, column)
        graph = cls(*merge_occurrences([view], counts.values().numpy()))
        graph._given = counts, names, [f"{left} <PHRASE> {right}" for left, right in pairs]
        return graph

    @property
    def counts(self) -> torch.Tensor:
        """The counts, as a coalesced sparse COO tensor of phrases by contexts. Its entries, in order, are the edges."""
        return self._given[0] if self._given else self._graph.counts

    @property
    def phrases(self) -> list[str]:
        """The text of each phrase, in the order of the rows of `counts`."""
        return self._given[1] if self._given else phrase_names(self._graph, np.arange(self.counts.shape[0]))

    @property
    def contexts(self) -> list[str]:
        """The text of each context, as `left <PHRASE> right`, in the order of the columns of `counts`."""
        return self._given[2] if self._given else context_names(self._graph, np.arange(self.counts.shape[1]))

    def _occurrences(self) -> tuple[Sample, Ints]:
        """Return the sample that a model is fitted on, and the edge of each of its occurrences."""
        if self._sample:
            return self._sample, self._edge
        return Sample.of_graph(self._graph), np.arange(len(self._graph.count))

    def _edge_labels(self, labels: Ints) -> Ints:
        """Return a label for each entry of `counts`: the most frequent among the `labels` of its occurrences."""
        if self._given:
            return labels[self._edge]
        pair, first = group_rows([self._edge, labels])
        return labels[first[best_of(self._edge[first], np.bincount(pair), 1)[0]]]


def _check_sizes(max_phrase_length: int, window: int) -> None:
    require_range("max_phrase_length", max_phrase_length, 1, MAX_PHRASE_LENGTH)
    require_choice("window", window, (1, 2))


def _checked(counts: torch.Tensor) -> torch.Tensor:
    """Validate a user's counts, and return them coalesced, in float64 on the CPU, and without explicit zeros."""
    if not (isinstance(counts, torch.Tensor) and counts.is_sparse and counts.sparse_dim() == counts.dim() == 2):
        raise InputError("counts must be a sparse COO tensor of phrases by contexts. A dense one has .to_sparse()")
    # torch does not check a tensor's indices when it is made, and coalescing would hide a bad one.
    # `_indices` and `_values` are what torch.sparse documents for a tensor that is not coalesced.
    indices, values = counts._indices().cpu(), counts._values().detach().cpu().double()
    if ((indices < 0) | (indices >= torch.tensor(counts.shape)[:, None])).any():
        raise InputError(f"counts has an index out of range for its shape {tuple(counts.shape)}")
    if not (values.isfinite().all() and (values >= 0).all() and values.any()):
        raise InputError("counts must be finite and not negative, and one at least must be positive")
    kept = values > 0
    return torch.sparse_coo_tensor(indices[:, kept], values[kept], counts.shape, check_invariants=True).coalesce()


def _view(phrases: Text, contexts: Sequence[tuple[str, str]]) -> View:
    if not phrases.lengths.all():
        raise InputError("a phrase has no words")
    if any(isinstance(pair, str) or len(pair) != 2 for pair in contexts):
        raise InputError("each context must be a pair of strings, such as ('the', 'sleeps')")
    sides = Text.of([PADDING, *tokens_of("contexts", (side for pair in contexts for side in pair))])
    window = int(sides.lengths[1])
    if not window or (sides.lengths[1:] != window).any():
        raise InputError("every context must have the same number of words on each side. Pad with <s> and </s>")
    named = View.of(phrases, whole_sentences(phrases), window)
    words = sides.tokens[len(PADDING) :].reshape(len(contexts), -1)
    return replace(named, context_vocabulary=sides.vocabulary[len(PADDING) :], context=words)
