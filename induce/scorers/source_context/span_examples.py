"""The training targets of the span network, read off the word alignment."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints, best_of, distinct, pieces
from induce.corpus.occurrences import find_occurrences
from induce.scorers.sample import Categories, Sample
from induce.scorers.source_context.span_network import KEPT, NO_ORDER, REACH, SWAPPED, Choices

NO_CATEGORY = -1
_CHOICES, _LEAST_LINKS = 16, 2
_SEARCHED_TOGETHER = 2**16  # words


@dataclass(frozen=True, eq=False)
class SpanExamples:
    """The span network's training targets, by source position. One more row stands for padding."""

    span_bits: Ints  # bit d says that the span from here to d words on is that of a tight phrase pair
    place: Floats  # the mean target position that the word is aligned to, or -1
    categories: Ints  # [positions, distance to the last word], with a last column of NO_CATEGORY
    chosen: Ints  # [positions, choices]: the word's alignment links to each choice
    choices: Choices

    @classmethod
    def of(cls, sample: Sample, labelled: Categories | None) -> "SpanExamples":
        corpus = sample.corpus
        size, (source, target) = len(corpus.source.tokens) + 1, corpus.links.T
        span_bits = np.zeros(size, np.int64)
        for part, origin in corpus.stretches(pieces(corpus.source.lengths, _SEARCHED_TOGETHER)):
            spans = find_occurrences(part, REACH).source
            np.add.at(span_bits, origin[0] + spans.start, np.int64(1) << (spans.lengths - 1))

        links = np.bincount(source, minlength=size)
        place = np.where(links, np.bincount(source, target, size) / links.clip(min=1), -1)

        widest = int(labelled.source.lengths.max(initial=0)) if labelled else 0
        categories = np.full((size, widest + 1), NO_CATEGORY, np.int16)
        if labelled:
            categories[labelled.source.start, labelled.source.lengths - 1] = labelled.category

        # As in the decoder, a target word goes with the last source word that it is aligned to.
        last_link = sample.pairs().link
        position, translations = last_link[last_link >= 0], corpus.target.tokens[last_link >= 0]
        words = corpus.source.tokens[position]
        choices = _commonest(words, translations, len(corpus.source.vocabulary))
        chosen = np.zeros((size, _CHOICES), np.uint8)
        np.add.at(chosen, (position, choices.of(words, translations)), 1)
        return cls(span_bits, place, categories, chosen, choices)

    def is_translation_span(self, start: Ints, distance: Ints) -> Ints:
        found: Ints = self.span_bits[start] >> distance & 1
        return found

    def order(self, start: Ints, distance: Ints) -> Ints:
        first, last = self.place[start], self.place[start + distance]
        has_none = (first < 0) | (last < 0) | (first == last) & (distance > 0)
        return np.where(has_none, NO_ORDER, np.where(first <= last, KEPT, SWAPPED))

    def category(self, start: Ints, distance: Ints) -> Ints:
        found: Ints = self.categories[start, distance.clip(max=self.categories.shape[1] - 1)]
        return found.astype(np.int64)


def _commonest(words: Ints, translations: Ints, vocabulary_size: int) -> Choices:
    """Find each source word's most frequent translations, given the two words of each alignment link."""
    pairs, counts = np.unique(words.astype(np.int64) << 32 | translations, return_counts=True)
    word, translation = pairs >> 32, pairs & (2**32 - 1)
    best, rank = best_of(word, counts, _CHOICES - 1)
    choice = np.zeros(len(pairs), np.int8)
    choice[best] = (rank + 1) * (counts[best] >= _LEAST_LINKS)
    kept = np.flatnonzero(choice)

    outputs = np.zeros((vocabulary_size + 1, _CHOICES), np.int32)
    outputs[word[kept], choice[kept]] = distinct(translation[kept]).searchsorted(translation[kept]) + 1
    totals = np.zeros(outputs.shape)
    np.add.at(totals, (word, choice), counts)
    totals[:, 0] += 0.5  # any word may have a translation that was not seen
    priors = np.log((totals / totals.sum(axis=1, keepdims=True)).clip(min=1e-9))
    return Choices(outputs, priors.astype(np.float32), pairs[kept], choice[kept])
