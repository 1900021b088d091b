"""Evaluating a fitted labeller against a treebank's gold categories. Does not import torch."""

from collections.abc import Mapping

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


def gold_scores(
    labeller: Labeller, vocabulary: Mapping[str, int], tokenizer: Tokenizer | None, treebank: Treebank, max_length: int
) -> dict[str, float]:
    """Label every span of up to `max_length` treebank words, and return the scores against the gold categories.

    `tokenizer` and `vocabulary`, the count of each training word, convert the treebank's words to training tokens.
    """

    def label(words: Text, spans: Spans) -> Ints:
        text, starts = respelled(words, vocabulary, tokenizer)
        phrases = Phrases(text, Spans(starts[spans.start], starts[spans.end]))
        sentence = words.sentence_of(spans.start)
        batch = sentence.searchsorted(sentence) // _BATCH_SPANS  # all spans of a sentence share a batch
        labels = np.empty(len(sentence), np.int64)
        for rows in np.split(np.arange(len(batch)), np.flatnonzero(np.diff(batch)) + 1):
            part = phrases.of_sentences(np.unique(sentence[rows]), rows)
            labels[rows] = labeller.label(part.text, part.spans)[0]
        return labels

    return treebank_scores(treebank, max_length, label)
