"""Synthetic sentence pairs: one aligned phrase pair takes the place of another of its category, on both sides at once.

The phrase that is put in is drawn first, in favour of rare words, and without regard to its label. So two labellings
put in the same phrases, and differ only in where they put them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from induce.arrays import Arrays, Floats, Ints, offsets_of, ranges
from induce.corpus.occurrences import Labelling, Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text

_LONGEST = 4  # words on each side of a phrase that is replaced or put in
_RARITY = 0.5  # a phrase is drawn in proportion to the count of its rarest source word, to minus this power


class Substitutions(NamedTuple):
    """For each synthetic pair, two rows of the table of occurrences."""

    replaced: Ints
    inserted: Ints


@dataclass(frozen=True, eq=False)
class Synthesiser:
    """Makes synthetic pairs from a corpus, its phrase occurrences, and a label for each of those."""

    corpus: ParallelCorpus
    occurrences: Occurrences
    labelling: Labelling

    @cached_property
    def _rows(self) -> Ints:
        """The occurrences that are short enough, and are not a whole sentence."""
        table = self.occurrences
        is_short = np.maximum(table.source.lengths, table.target.lengths) <= _LONGEST
        return np.flatnonzero(is_short & (table.source.lengths < self.corpus.source.lengths[table.sentence]))

    @cached_property
    def _cumulative_weights(self) -> Floats:
        text, spans = self.corpus.source, self.occurrences.source[self._rows]
        phrases = text.slices(spans.start, spans.lengths)
        rarest = np.minimum.reduceat(np.bincount(text.tokens)[phrases.tokens], phrases.offsets[:-1])
        weights: Floats = (rarest**-_RARITY).cumsum()
        return weights

    @cached_property
    def _by_label(self) -> tuple[Ints, Ints]:
        """The usable rows in the order of their labels, and where each label's start."""
        labels = self.labelling.labels[self._rows]
        return self._rows[labels.argsort(kind="stable")], offsets_of(np.bincount(labels))

    def draw(self, count: int, generator: np.random.Generator) -> Substitutions:
        """Draw so many substitutions, or none if the corpus has no phrase that can be replaced."""
        if not len(self._rows):
            return Substitutions(self._rows, self._rows)
        weights, (rows, starts) = self._cumulative_weights, self._by_label
        inserted = self._rows[weights.searchsorted(generator.random(count) * weights[-1])]
        label = self.labelling.labels[inserted]
        place = (generator.random(count) * np.diff(starts)[label]).astype(np.int64)
        return Substitutions(rows[starts[label] + place], inserted)

    def pairs(self, drawn: Substitutions) -> ParallelCorpus:
        """Return the synthetic pairs of some substitutions, with the word alignments of their parts."""
        corpus, table = self.corpus, self.occurrences
        sentence = table.sentence[drawn.replaced]
        sides = [
            _parts(text, sentence, spans[drawn.replaced], spans[drawn.inserted])
            for text, spans in ((corpus.source, table.source), (corpus.target, table.target))
        ]
        source, target = (
            _joined(text, parts) for text, parts in zip((corpus.source, corpus.target), sides, strict=True)
        )

        # A link moves with its source part. Its target word is in the inserted phrase, or before or after that.
        first, end = (self._links[:, 0].searchsorted(edge) for edge in (sides[0].start, sides[0].end))
        part, link = ranges(first, end - first)
        own, other = self._links[link].T
        before = part - part % 3
        other_part = np.where(part % 3 == 1, part, before + 2 * (other >= sides[1].end[before]))
        shifts = [offsets_of(parts.lengths)[:-1] - parts.start for parts in sides]
        return ParallelCorpus(source, target, np.stack([own + shifts[0][part], other + shifts[1][other_part]], axis=1))

    def samples(self, count: int, seed: int) -> list[dict[str, Any]]:
        """Return some synthetic pairs to show. A side is the words before, the old phrase, the new, and the rest."""
        drawn, table = self.draw(count, np.random.default_rng(seed)), self.occurrences
        shown: list[dict[str, Any]] = [
            {"label": self.labelling.names[z]} for z in self.labelling.labels[drawn.inserted]
        ]
        for side in ("source", "target"):
            text, spans = getattr(self.corpus, side), getattr(table, side)
            old = spans[drawn.replaced]
            parts = _parts(text, table.sentence[drawn.replaced], old, spans[drawn.inserted])
            words, replaced = text.slices(parts.start, parts.lengths), text.slices(old.start, old.lengths)
            for row, sample in enumerate(shown):
                sample[side] = [words[3 * row], replaced[row], words[3 * row + 1], words[3 * row + 2]]
        return shown

    def to_arrays(self) -> Arrays:
        """Return all that the synthetic pairs depend on besides the corpus."""
        return self.occurrences.to_arrays() | self.labelling.to_arrays()

    @cached_property
    def _links(self) -> Ints:
        links: Ints = self.corpus.links[self.corpus.links[:, 0].argsort(kind="stable")]
        return links


def _parts(text: Text, sentence: Ints, replaced: Spans, inserted: Spans) -> Spans:
    """Return three spans for each new sentence: the words before the replaced phrase, the new one, and those after."""
    starts = np.stack([text.offsets[sentence], inserted.start, replaced.end], axis=1)
    ends = np.stack([replaced.start, inserted.end, text.offsets[sentence + 1]], axis=1)
    return Spans(starts.ravel(), ends.ravel())


def _joined(text: Text, parts: Spans) -> Text:
    by_part = text.slices(parts.start, parts.lengths)
    return Text(text.vocabulary, by_part.tokens, by_part.offsets[::3])
