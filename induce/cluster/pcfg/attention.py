"""A pretrained encoder's span evidence: little attention passes between a constituent and the rest of its sentence.

    link(a, b) = (attention(a, b) + attention(b, a))^2,  normalised over b,  for words a and b
    cut(span)  = the sum of the links between its words and the others, in both directions
    score      = -weight * (log cut - the mean log cut of the sentence's spans of as many words)

These scores are added when parsing. A grammar that is trained on them loses most of their gain.
The settings were chosen on the dev half of GUM, with multilingual BERT and RoBERTa.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from induce.arrays import Arrays, Floats, offsets_of
from induce.cluster.pcfg.punctuation import marks_of
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.graph.encoder.attention import word_attention
from induce.graph.encoder.states import Encoder

LAYERS = (7, 8, 9, 10)
WEIGHT = 4.0
_LEAST_CUT = 0.01


@dataclass(frozen=True, eq=False)
class AttentionScores:
    """The encoder whose attention scores the spans of a sentence."""

    name: str  # on the Hugging Face hub, or the absolute path of a folder
    probe: Floats  # the mean state of a fixed sentence, by which the encoder is recognised

    @classmethod
    def of(cls, name: str, device: str) -> Self:
        encoder = Encoder.load(name, device, LAYERS)
        return cls(encoder.name, encoder.probe())

    def scores(self, text: Text, device: str) -> Floats:
        """Return a score for each span, in the order of `all_spans`. One with punctuation at an end has 0."""
        is_word = ~marks_of(text)
        first_of_start = offsets_of(text.room)
        scores = np.zeros(first_of_start[-1])
        for sentence, attention in word_attention(_encoder_of(self, device), text):
            first, last = text.offsets[sentence : sentence + 2]
            words = np.flatnonzero(is_word[first:last])
            start, end = np.triu_indices(len(words) + 1, 1)
            logs, width = np.log(cuts(attention[np.ix_(words, words)]).clip(min=_LEAST_CUT)), end - start - 1
            logs -= (np.bincount(width, logs) / np.bincount(width))[width]
            scores[first_of_start[first + words[start]] + words[end - 1] - words[start]] = -WEIGHT * logs
        return scores

    def to_arrays(self) -> Arrays:
        return {"name": pack_strings([self.name]), "probe": self.probe}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(unpack_strings(arrays["name"])[0], arrays["probe"])


def cuts(attention: Floats) -> Floats:
    """Return the cut of each span of a sentence, by start and then by end, given its words' attention."""
    links = (attention + attention.T) ** 2  # squaring favours a word's strongest links
    np.fill_diagonal(links, 0)
    links /= links.sum(axis=1, keepdims=True).clip(min=1e-12)
    sums = np.pad((links + links.T).cumsum(axis=0).cumsum(axis=1), (1, 0))
    start, end = np.triu_indices(len(sums), 1)
    within = sums[end, end] - 2 * sums[start, end] + sums[start, start]
    found: Floats = sums[end, -1] - sums[start, -1] - within
    return found


@lru_cache(maxsize=1)  # parsing asks once for each batch of lines
def _encoder_of(fitted: AttentionScores, device: str) -> Encoder:
    return Encoder.load(fitted.name, device, LAYERS).unchanged(fitted.probe)
