"""The four knowledge sources of marker-based EBMT (Gough and Way, 2004): sentences, chunks, templates and words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from induce.arrays import Floats, Ints, Mask, offsets_of
from induce.corpus.alignment_counts import AlignmentCounts
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.markers import NO_TAG, MarkedText
from induce.corpus.text.spans import Spans, whole_sentences
from induce.grammar.phrase_pairs import PhrasePairs


@dataclass(frozen=True, eq=False)
class Examples:
    """A corpus with its aligned marker chunks, from which EBMT's templates and word lexicon are derived."""

    corpus: ParallelCorpus
    source: MarkedText
    target: MarkedText
    chunks: PhrasePairs
    confidence: Floats  # the score of each pair of chunks

    @property
    def sentences(self) -> PhrasePairs:
        source, target = self.corpus.source, self.corpus.target
        return PhrasePairs.of(whole_sentences(source), whole_sentences(target))[source.lengths > 0]

    @cached_property
    def words(self) -> PhrasePairs:
        """The word-level lexicon, as pairs of single words in the corpus."""
        chunks = self.chunks

        # The markers of aligned chunks translate each other, if their tags are equal.
        markers = np.array([self.source.marker_positions(chunks.source), self.target.marker_positions(chunks.target)])
        both_marked = self.same_tags(chunks) & self.source.is_marker[markers[0]] & self.target.is_marker[markers[1]]
        # So do their content words, if each chunk has just one.
        content = np.array(
            [_only_content_word(self.source, chunks.source), _only_content_word(self.target, chunks.target)]
        )
        from_chunks = np.hstack([markers[:, both_marked], content[:, (content >= 0).all(axis=0)]])  # [2, pairs]

        # A word that is still without a translation takes those that it is aligned to more than once.
        links = self.corpus.links.T
        source, target = self.corpus.source.tokens, self.corpus.target.tokens
        recurring = AlignmentCounts.of(self.corpus)(source[links[0]], target[links[1]]) > 1
        untranslated = ~np.isin(source[links[0]], source[from_chunks[0]])
        return PhrasePairs.of_words(*np.hstack([from_chunks, links[:, recurring & untranslated]]))

    def same_tags(self, pairs: PhrasePairs) -> Mask:
        """Return whether both sides of each pair have a marker of the same tag, at the edge where chunks do."""
        source_tags = self.source.tags[self.source.marker_positions(pairs.source)]
        target_tags = self.target.tags[self.target.marker_positions(pairs.target)]
        same: Mask = (source_tags == target_tags) & (source_tags != NO_TAG)
        return same

    def templates(self, pairs: PhrasePairs) -> dict[str, PhrasePairs]:
        """Return generalised templates, such as `<DET> effect : <DET> effet`, by their tag.

        A template comes from a pair whose sides open with markers of one tag, and is stored as the words after them.
        """
        if self.source.markers.closing or self.target.markers.closing:
            return {}
        source, target = pairs.source, pairs.target
        opened = self.source.is_marker[source.start] & self.target.is_marker[target.start]
        pairs = pairs[opened & (source.lengths > 1) & (target.lengths > 1)]
        pairs = pairs[self.same_tags(pairs)]
        tags = self.source.tags[pairs.source.start]
        rests = PhrasePairs(pairs.bounds + np.array([[1], [0], [1], [0]]))  # both spans start a word later
        return {tag: rests[tags == tag] for tag in sorted(set(tags))}


def _only_content_word(marked: MarkedText, spans: Spans) -> Ints:
    """Return the position of each span's non-marker word, or -1 where it has several."""
    before = offsets_of(marked.is_content)
    position = np.flatnonzero(marked.is_content)[before[spans.start]]
    return np.where(before[spans.end] - before[spans.start] == 1, position, -1)
