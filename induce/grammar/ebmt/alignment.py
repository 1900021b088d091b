"""Chunk alignment: which marker chunks of a sentence pair translate each other.

Marker-based EBMT (Gough and Way, 2004) needs such pairs. The score below is our own.

The affinity of two words is their lexical association in the whole corpus, or their similarity if they are cognates. A
candidate pairs two groups, each of up to three adjacent chunks. Each word scores its best affinity inside the
candidate, less the amount by which its best in the sentence is higher. The candidate's score is the mean of that, plus
a bonus for equal marker tags, less the distance between the positions. Candidates with a positive score are taken
greedily, best first, and each chunk is taken once.
"""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cpdist

from induce.arrays import Floats, Ints, Mask, offsets_of
from induce.corpus.alignment_counts import AlignmentCounts
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.markers import MarkedText, marker_form
from induce.corpus.text.spans import Spans
from induce.grammar.phrase_pairs import PhrasePairs
from induce.progress import progress

_MAX_GROUP = 3  # chunks on a side of a candidate
_MARKER_WEIGHT = 0.3  # in the mean, where other words have 1
_SAME_TAG_BONUS, _DISTANCE_COST, _EXTRA_CHUNK_COST = 0.2, 0.3, 0.05
_DISCOUNT = 0.8  # subtracted from a count of alignment links, so that a single link says little
_COGNATE_SIMILARITY = 0.55  # the least spelling similarity of cognates
_BLOCK = 4_000_000  # the most array elements in a batch


class Affinity:
    """A score from 0 to 1 for how likely a source word and a target word are to translate each other."""

    def __init__(self, corpus: ParallelCorpus) -> None:
        self._links = AlignmentCounts.of(corpus)
        self._spellings = [
            np.array(list(map(_cognate_form, text.vocabulary)), object) for text in (corpus.source, corpus.target)
        ]
        self._initials = [np.array([ord(word[:1] or " ") for word in words]) for words in self._spellings]
        self._long = [np.array([len(word) > 3 for word in words]) for words in self._spellings]

    def __call__(self, source: Ints, target: Ints) -> Floats:
        """Return the affinity of each pair of words, given as two flat arrays of word ids."""
        # Association: the links between the two, over the geometric mean of all the links of each.
        links = self._links
        totals = (links.of_source[source] * links.of_target[target]).clip(min=1)
        affinity: Floats = (links(source, target) - _DISCOUNT).clip(min=0) / np.sqrt(totals)

        # Cognates: words with the same first letter and a similar spelling. Short ones must be equal.
        alike = np.flatnonzero(self._initials[0][source] == self._initials[1][target])
        source, target = source[alike], target[alike]
        similarity = cpdist(self._spellings[0][source], self._spellings[1][target], scorer=Indel.normalized_similarity)
        threshold = np.where(self._long[0][source] & self._long[1][target], _COGNATE_SIMILARITY, 1)
        affinity[alike] = np.maximum(affinity[alike], similarity * (similarity >= threshold))
        return affinity


def _cognate_form(word: str) -> str:
    """Return a word without its accents, and without an elided marker in front."""
    letters = unicodedata.normalize("NFD", marker_form(word))
    letters = letters.partition("'")[2] or letters
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@dataclass(frozen=True, eq=False)
class _Side:
    """One language's words and groups of chunks in a batch of sentences, padded to the longest."""

    words: Ints  # [sentences, words]
    weights: Floats  # 0 for punctuation and padding
    groups: Spans  # [sentences, groups] of adjacent chunks; empty where there is no such group
    members: Mask  # [sentences, groups, words]
    tags: Ints  # [sentences, groups]: of each group's marker
    places: Floats  # [sentences, groups]: the middle of each group, from 0 to 1
    extra: Ints  # [groups]: chunks beyond the first

    @classmethod
    def of(cls, marked: MarkedText, sentences: Ints) -> "_Side":
        text, chunks = marked.text, marked.chunks

        # The words.
        start, end = text.offsets[sentences, None], text.offsets[sentences + 1, None]
        positions = start + np.arange((end - start).max())
        inside = positions < end
        positions = np.minimum(positions, end - 1)
        weights = inside * (marked.is_content[positions] + _MARKER_WEIGHT * marked.is_marker[positions])

        # A sentence has the chunks [low, high). A group is its chunk `number` and `extra` more.
        low, high = chunks.start.searchsorted(start), chunks.start.searchsorted(end)
        number, extra = np.divmod(np.arange(_MAX_GROUP * (high - low).max()), _MAX_GROUP)
        first, last = np.minimum(low + number, high - 1), np.minimum(low + number + extra, high - 1)
        covered = offsets_of(chunks.lengths)
        adjacent = covered[last + 1] - covered[first] == chunks.end[last] - chunks.start[first]
        whole = Spans(chunks.start[first], chunks.end[last])
        exists = adjacent & (low + number + extra < high)
        groups = Spans(whole.start, np.where(exists, whole.end, whole.start))
        members = (positions[:, None] >= groups.start[..., None]) & (positions[:, None] < groups.end[..., None])
        places = ((whole.start + whole.end) / 2 - start) / (end - start)
        tags = marked.tags[marked.marker_positions(whole)]
        return cls(text.tokens[positions], weights, groups, members & inside[:, None], tags, places, extra)

    def gains(self, affinity: Floats, other: "_Side") -> Floats:
        """Return [sentences, own groups, other groups]: the summed scores of this side's words in each candidate.

        `affinity` is [sentences, own words, other words].
        """
        # [sentences, own words, other groups]
        best_inside = (affinity[:, :, None, :] * other.members[:, None]).max(axis=3)
        best_anywhere = affinity.max(axis=2, keepdims=True)
        by_word = self.weights[..., None] * (2 * best_inside - best_anywhere)
        gains: Floats = np.einsum("sgw,swh->sgh", self.members.astype(np.float64), by_word)
        return gains

    def overlapping(self, group: Ints) -> Mask:
        """Return [sentences, groups]: which groups share a word with the given group of their sentence."""
        rows = np.arange(len(group))
        start, end = self.groups.start[rows, group, None], self.groups.end[rows, group, None]
        overlap: Mask = (self.groups.start < end) & (self.groups.end > start)
        return overlap


def align_chunks(corpus: ParallelCorpus, source: MarkedText, target: MarkedText) -> tuple[PhrasePairs, Floats]:
    """Return the aligned chunks of a corpus in source order, and the score of each pair."""
    affinity = Affinity(corpus)
    parts = [(np.zeros((4, 0), np.int32), np.zeros(0))]  # bounds and scores
    for sentences in progress(list(_blocks(source, target)), "Aligning chunks", "blocks"):
        sides = _Side.of(source, sentences), _Side.of(target, sentences)
        parts += _greedy_matching(_scores(*sides, affinity), *sides)
    bounds, scores = (np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True))
    order = bounds[0].argsort()
    return PhrasePairs(bounds)[order], scores[order].astype(np.float32)


def _blocks(source: MarkedText, target: MarkedText) -> Iterator[Ints]:
    """Yield batches of sentence pairs of equal length, leaving out pairs that lack a chunk on either side."""
    chunks = np.array([np.diff(side.chunks.start.searchsorted(side.text.offsets)) for side in (source, target)])
    longest, usable = np.maximum(source.text.lengths, target.text.lengths), chunks.all(axis=0)
    for length in np.unique(longest[usable]).tolist():
        sentences = np.flatnonzero(usable & (longest == length))
        size = len(sentences) * length**2 * _MAX_GROUP * int(chunks[:, sentences].max())
        yield from np.array_split(sentences, min(size // _BLOCK + 1, len(sentences)))


def _scores(source: _Side, target: _Side, affinity: Affinity) -> Floats:
    """Return [sentences, source groups, target groups]: the score of each candidate, or 0 where there is none."""
    sentence, i, j = (source.weights[:, :, None] * target.weights[:, None]).nonzero()
    matrix = np.zeros((*source.words.shape, target.words.shape[1]), np.float32)  # [sentences, words, words]
    matrix[sentence, i, j] = affinity(source.words[sentence, i], target.words[sentence, j])

    gains = source.gains(matrix, target) + target.gains(matrix.transpose(0, 2, 1), source).transpose(0, 2, 1)
    sizes = [(side.members * side.weights[:, None]).sum(axis=2) for side in (source, target)]  # in weighted words
    source_sizes, target_sizes = sizes[0][:, :, None], sizes[1][:, None]
    scores = gains / (source_sizes + target_sizes).clip(min=1)
    scores += _SAME_TAG_BONUS * (source.tags[:, :, None] == target.tags[:, None])
    scores -= _DISTANCE_COST * abs(source.places[:, :, None] - target.places[:, None])
    scores -= _EXTRA_CHUNK_COST * (source.extra[:, None] + target.extra)
    return np.where(source_sizes * target_sizes, scores.round(6), 0)


def _greedy_matching(scores: Floats, source: _Side, target: _Side) -> Iterator[tuple[Ints, Floats]]:
    """In each round, take the best candidate of each sentence, and remove the candidates that overlap it.

    Yields the `PhrasePairs.bounds` and the scores of each round. `scores` is overwritten.
    """
    rows = np.arange(len(scores))
    while True:
        source_group, target_group = np.divmod(scores.reshape(len(rows), -1).argmax(axis=1), scores.shape[2])
        best = scores[rows, source_group, target_group]
        if best.max() <= 0:
            return
        source_spans, target_spans = (
            Spans(side.groups.start[rows, group], side.groups.end[rows, group])
            for side, group in ((source, source_group), (target, target_group))
        )
        yield PhrasePairs.of(source_spans, target_spans).bounds[:, best > 0], best[best > 0]
        scores[source.overlapping(source_group)[:, :, None] | target.overlapping(target_group)[:, None]] = 0
