"""The occurrences that a model is fitted on, in their sentences."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from induce.arrays import Floats, Ints, Mask, offsets_of
from induce.corpus.occurrences import Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.spans import Phrases, Spans, all_spans
from induce.corpus.text.text import Text
from induce.graph.graph import SIDES, Graph, merge_occurrences
from induce.graph.view import PADDING, View
from induce.piecewise import bincount, by_blocks


@dataclass(frozen=True, eq=False)
class Sample:
    """Phrase occurrences in their sentences, in one language or two. A fitted model labels the last language."""

    sides: tuple[Phrases, ...]
    counts: Floats | None = None  # of each occurrence, if it stands for several
    whole_sentences: bool = True  # if not, each sentence is only the window around one occurrence

    @classmethod
    def of_corpus(cls, corpus: ParallelCorpus, occurrences: Occurrences, side: str, window: int) -> "Sample":
        return cls(tuple(Phrases(getattr(corpus, name), getattr(occurrences, name), window) for name in SIDES[side]))

    @classmethod
    def of_graph(cls, graph: Graph) -> "Sample":
        """Build a sample in which each edge is a sentence: its phrase between the words of its context."""
        return cls(tuple(_edges_as_phrases(graph, view) for view in graph.views), graph.count, whole_sentences=False)

    @property
    def phrases(self) -> Phrases:
        """The occurrences in the language that a fitted model labels."""
        return self.sides[-1]

    def __len__(self) -> int:
        return len(self.phrases.spans.start)

    def graph(self, view_of: Callable[[Phrases], View]) -> tuple[Graph, Ints]:
        """Return the graph of the views that `view_of` gives for each language, and the edge of each occurrence."""
        return merge_occurrences([view_of(side) for side in self.sides], self.counts)

    def of_sentences(self, chosen: Mask) -> "Sample":
        """Return the sample restricted to the chosen sentences."""
        rows = chosen[self.phrases.text.sentence_of(self.phrases.spans.start)]
        sides = tuple(side.of_sentences(np.flatnonzero(chosen), rows) for side in self.sides)
        return Sample(sides, None if self.counts is None else self.counts[rows], self.whole_sentences)

    def like(self, text: Text, seed: int) -> "Sample":
        """Draw occurrences from a monolingual text of the labelled language, which has no alignment to select them.

        Spans of each length are drawn at the rate at which they are occurrences in this sample. Taking all spans would
        swamp the sample with long ones, which are seldom consistent with an alignment.
        """
        own = self.phrases
        lengths = by_blocks(lambda start, end: (end - start).astype(np.int32), own.spans.start, own.spans.end)
        occurrences = bincount(lengths, int(lengths.max(initial=-1)) + 1)
        by_room = bincount(own.text.room, max(len(occurrences), int(own.text.lengths.max(initial=0)) + 1))
        spans_here = by_room[::-1].cumsum()[::-1]  # by their length
        rates = occurrences / spans_here[: len(occurrences)]
        spans = all_spans(text, len(occurrences) - 1)
        drawn = np.random.default_rng(seed).random(len(spans.start)) < rates[spans.lengths]
        return Sample((Phrases(text, spans[drawn], own.window),))

    def followed_by(self, other: "Sample") -> "Sample":
        """Return this sample's occurrences and then another's, in the labelled language alone."""
        first, second = self.phrases, other.phrases
        moved = Spans(second.spans.start + len(first.text.tokens), second.spans.end + len(first.text.tokens))
        spans = Spans(np.append(first.spans.start, moved.start), np.append(first.spans.end, moved.end))
        joined = replace(self, sides=(Phrases(first.text.followed_by(second.text), spans, first.window),))
        if self.counts is None and other.counts is None:
            return joined
        counts = [np.ones(len(each)) if each.counts is None else each.counts for each in (self, other)]
        return replace(joined, counts=np.concatenate(counts))


def _edges_as_phrases(graph: Graph, view: View) -> Phrases:
    window, phrase = view.context.shape[1] // 2, view.phrase[graph.phrase]
    context = view.context[graph.context] - len(PADDING)  # negative beyond a sentence's ends
    lengths = view.phrases.lengths[phrase]

    # All the words that are needed, and each edge's three slices of them: left, phrase and right.
    present = context >= 0
    words = view.phrases.followed_by(Text(view.context_vocabulary, context[present], offsets_of(present.sum(axis=1))))
    left, right = present[:, :window].sum(axis=1), present[:, window:].sum(axis=1)
    around = words.offsets[len(view.phrases) : -1]
    starts = np.stack([around, view.phrases.offsets[phrase], around + left], axis=1)
    stretches = words.slices(starts.ravel(), np.stack([left, lengths, right], axis=1).ravel())

    text = Text(stretches.vocabulary, stretches.tokens, stretches.offsets[::3]).compacted()
    return Phrases(text, Spans(stretches.offsets[1::3], stretches.offsets[2::3]), window)
