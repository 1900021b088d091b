"""A lexicalised reordering model that backs off to categories.

A phrase pair's orientation is read off the phrase pairs beside it, as Tillmann (2004) does. Its counts are smoothed
towards those of all pairs with its category and its target word at that edge, and those towards the category's alone.
A phrase's category here is the pair of word classes at its two ends, after Zollmann and Vogel (2011).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from induce.arrays import Arrays, Floats, Ints, Mask, distinct, find_sorted, scramble
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.span_keys import SpanKeys
from induce.corpus.text.spans import Spans, whole_sentences
from induce.corpus.text.text import Text
from induce.decode.stack.reordering import JUMP_BACK, JUMP_FORWARD, MONOTONE, ORIENTATIONS, SWAP
from induce.grammar.phrase_pairs import PhrasePairs, consistent_pairs
from induce.grammar.phrase_table import PhraseTable
from induce.scorers.sample import Vocabularies

CLASSES = 50
_MAX_LENGTH = 5  # of the pairs that are counted
_PRIOR_COUNT = 3.0


def fit_orientations(corpus: ParallelCorpus, classes: Ints) -> Arrays:
    """Count the orientations of a corpus's phrase pairs, and return the arrays of an `OrientationModel`."""
    pairs, arrays = consistent_pairs(corpus, _MAX_LENGTH), {"classes": classes}
    phrases, size = (corpus.source, pairs.source, corpus.target, pairs.target), len(ORIENTATIONS)
    for side, orientation in enumerate(orientations_of(corpus, pairs)):
        arrays[f"prior.{side}"] = (np.bincount(orientation, minlength=size) + 1) / (len(pairs) + size)
        for level, keys in enumerate(_conditions(*phrases, classes, side)):
            known, row = np.unique(keys, return_inverse=True)
            counts = np.bincount(row * size + orientation, minlength=len(known) * size).reshape(len(known), -1)
            # Most pairs are long and occur once. They say little that their categories do not.
            kept = distinct(row[(pairs.source.lengths <= 2) | (counts.sum(axis=1) > 1)[row]])
            arrays[f"keys.{side}.{level}"] = known[kept]
            arrays[f"counts.{side}.{level}"] = counts[kept].astype(np.float32)
    return arrays


def orientations_of(corpus: ParallelCorpus, pairs: PhrasePairs) -> tuple[Ints, Ints]:
    """Return each pair's orientation to the phrase before it in the target, and the next phrase's to it."""
    source, target = pairs.source, pairs.target
    sentence = corpus.source.sentence_of(source.start)

    def touches(own: tuple[Ints, Ints], others: tuple[Ints, Ints]) -> Mask:
        """Return whether each corner of `own`, a source and a target position, is among those of `others`."""
        keys, known = (across.astype(np.int64) << 32 | along for across, along in (own, others))
        return find_sorted(distinct(known), keys) >= 0

    # The links in target order, between two that lie outside the corpus.
    links = corpus.links[corpus.links[:, 1].argsort(kind="stable")]
    linked_source = np.concatenate([[-1], links[:, 0], [len(corpus.source.tokens)]])

    is_first = target.start == corpus.target.offsets[sentence]
    starts_source = source.start == corpus.source.offsets[sentence]
    monotone = np.where(is_first, starts_source, touches((source.start, target.start), (source.end, target.end)))
    swap = ~is_first & touches((source.end, target.start), (source.start, target.end))
    forward = linked_source[links[:, 1].searchsorted(target.start)] < source.start
    before = np.select([monotone, swap, forward], [MONOTONE, SWAP, JUMP_FORWARD], JUMP_BACK)

    is_last = target.end == corpus.target.offsets[sentence + 1]
    ends_source = source.end == corpus.source.offsets[sentence + 1]
    monotone = np.where(is_last, ends_source, touches((source.end, target.end), (source.start, target.start)))
    swap = ~is_last & touches((source.start, target.end), (source.end, target.start))
    forward = linked_source[links[:, 1].searchsorted(target.end) + 1] >= source.end
    return before, np.select([monotone, swap, forward], [MONOTONE, SWAP, JUMP_FORWARD], JUMP_BACK)


def _conditions(
    source: Text, of_source: Spans, target: Text, of_target: Spans, classes: Ints, side: int
) -> Iterator[Ints]:
    """Yield each pair's key at each level, coarsest first. `side` is 0 towards the phrase before, and 1 after."""
    first, last = classes[source.tokens[of_source.start]], classes[source.tokens[of_source.end - 1]]
    category = (first.astype(np.int64) * CLASSES + last) * 2 + (of_source.lengths > 1)
    yield category
    edge = np.append(target.tokens, 0)[of_target.end - 1 if side else of_target.start]
    yield category << 32 | np.where(of_target.lengths, edge + 1, 0)
    yield scramble(SpanKeys(source)(of_source)) + SpanKeys(target)(of_target)


@dataclass(frozen=True, eq=False)
class OrientationModel:
    """A lexicalised reordering model: counts of orientations at three levels of backoff."""

    vocabularies: Vocabularies
    arrays: Arrays

    def __call__(self, table: PhraseTable) -> Floats:
        """Return [2, entries, 4]: log10 P(orientation | entry) / P(orientation), to the previous and next phrase."""
        source, target = self.vocabularies.source.spell(table.source), self.vocabularies.target.spell(table.target)
        phrases, logs = (source, whole_sentences(source), target, whole_sentences(target)), []
        for side in range(2):
            probabilities = prior = self.arrays[f"prior.{side}"]
            for level, keys in enumerate(_conditions(*phrases, self.arrays["classes"], side)):
                row = find_sorted(self.arrays[f"keys.{side}.{level}"], keys)
                counts = np.zeros((len(table), len(ORIENTATIONS)))
                counts[row >= 0] = self.arrays[f"counts.{side}.{level}"][row[row >= 0]]
                probabilities = (counts + _PRIOR_COUNT * probabilities) / (
                    counts.sum(axis=1, keepdims=True) + _PRIOR_COUNT
                )
            logs.append(np.log10(probabilities / prior))
        return np.stack(logs, dtype=np.float32)
