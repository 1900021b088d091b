"""A fitted model labels a treebank's own sentences, and is scored on them. Needs NumPy alone."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints
from induce.cluster.labeller import Labeller
from induce.corpus.text.respelling import respelled
from induce.corpus.text.spans import Phrases, Spans
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizer
from induce.corpus.treebank import Treebank
from induce.metrics.gold import treebank_scores

_BATCH_SPANS = 50_000


@dataclass(frozen=True, eq=False)
class GoldScorer:
    """A labeller, with what it takes to spell a treebank as its training text was spelled."""

    labeller: Labeller
    vocabulary: Mapping[str, int]  # the count of each training word
    tokenizer: Tokenizer | None = None

    def scores(self, treebank: Treebank, max_length: int) -> dict[str, float]:
        """Over every span of up to `max_length` of the treebank's words."""
        return treebank_scores(treebank, max_length, self._label)

    def _label(self, words: Text, spans: Spans) -> Ints:
        text, starts = respelled(words, self.vocabulary, self.tokenizer)
        phrases = Phrases(text, Spans(starts[spans.start], starts[spans.end]))
        sentence = words.sentence_of(spans.start)
        batch = sentence.searchsorted(sentence) // _BATCH_SPANS  # a sentence goes with its first span
        labels = np.empty(len(sentence), np.int64)
        for rows in np.split(np.arange(len(batch)), np.flatnonzero(np.diff(batch)) + 1):
            part = phrases.of_sentences(np.unique(sentence[rows]), rows)
            labels[rows] = self.labeller.label(part.text, part.spans)[0]
        return labels
