"""Phrases and their contexts as one language shows them. Needs NumPy alone."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, group_rows
from induce.corpus.phrases import Spans
from induce.corpus.text import Text
from induce.formats.escape import escape

# A context word is one of these two, or 2 + its index in the vocabulary.
SENTENCE_START, SENTENCE_END = 0, 1
PADDING = ("<s>", "</s>")


@dataclass(frozen=True, eq=False)
class View:
    """One language's side of some phrases and contexts."""

    phrases: Text  # the distinct phrases of this language
    phrase: Ints  # for each phrase, its index in `phrases`
    context_vocabulary: list[str]
    context: Ints  # [contexts, 2 * window]: the words on the left, then those on the right

    @classmethod
    def of(cls, phrase_text: Text, context_text: Text, spans: Spans, window: int) -> "View":
        """A phrase and a context for each span. The two texts differ only in their units."""
        starts, lengths = spans.start, spans.lengths
        phrase, first = group_rows(
            np.where(place < lengths, phrase_text.tokens.take(starts + place, mode="clip") + 1, 0)
            for place in range(lengths.max(initial=1))
        )
        phrases = phrase_text.slices(starts[first], lengths[first])
        return cls(phrases, phrase, context_text.vocabulary, context_words(context_text, spans, window))

    def select(self, phrases: Ints, contexts: Ints) -> "View":
        return View(self.phrases, self.phrase[phrases], self.context_vocabulary, self.context[contexts])

    def context_names(self) -> list[str]:
        """The text of each context word, escaped where it could be taken for padding."""
        return [*PADDING, *map(escape, self.context_vocabulary)]


def context_words(text: Text, spans: Spans, window: int) -> Ints:
    """The `window` words before and after each span: [spans, 2 * window]."""
    sentence = text.offsets.searchsorted(spans.start, side="right")
    first, limit = text.offsets[sentence - 1], text.offsets[sentence]
    words = np.empty((len(sentence), 2 * window), np.int32)
    for step in range(window):
        left, right = spans.start - window + step, spans.end + step
        words[:, step] = np.where(left >= first, text.tokens.take(left, mode="clip") + 2, SENTENCE_START)
        words[:, window + step] = np.where(right < limit, text.tokens.take(right, mode="clip") + 2, SENTENCE_END)
    return words
