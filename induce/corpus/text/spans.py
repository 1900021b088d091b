"""Spans of words in a text."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, Mask, ranges
from induce.corpus.text.text import Text


@dataclass(frozen=True, eq=False)
class Spans:
    """Spans [start, end) of a `Text`, as two arrays of token positions."""

    start: Ints
    end: Ints

    @property
    def lengths(self) -> Ints:
        lengths: Ints = self.end - self.start
        return lengths

    def __getitem__(self, rows: Ints | Mask) -> "Spans":
        return Spans(self.start[rows], self.end[rows])


def all_spans(text: Text, max_length: int) -> Spans:
    """Return every span of up to `max_length` words within a sentence, sorted by start and then by end."""
    start, length = ranges(1, text.room.clip(max=max_length).astype(np.int64))
    return Spans(start, start + length)


def whole_sentences(text: Text) -> Spans:
    return Spans(text.offsets[:-1], text.offsets[1:])


@dataclass(frozen=True, eq=False)
class Phrases:
    """Phrase occurrences in one language: a text, spans of it, and the number of context words on each side."""

    text: Text
    spans: Spans
    window: int = 1

    def of_sentences(self, sentences: Ints, rows: Ints | Mask) -> "Phrases":
        """Return the occurrences `rows` in a text of only `sentences`, which must be sorted and contain them all."""
        text = self.text.chosen(sentences).compacted()
        spans = self.spans[rows]
        old = self.text.sentence_of(spans.start)
        shift = text.offsets[sentences.searchsorted(old)] - self.text.offsets[old]
        return Phrases(text, Spans(spans.start + shift, spans.end + shift), self.window)
