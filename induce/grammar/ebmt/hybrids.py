"""Phrase tables from SMT's data, EBMT's, or both (Groves and Way, 2005)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints, Mask
from induce.corpus.text.markers import NO_TAG, MarkedText
from induce.corpus.text.text import Text
from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.ebmt.examples import Examples
from induce.grammar.phrase_pairs import PhrasePairs
from induce.grammar.phrase_table import PhraseTable, Query


def merge_origins(
    ebmt_pairs: PhrasePairs, confidence: Floats | float, phrases: PhrasePairs
) -> tuple[PhrasePairs, dict[str, Floats]]:
    """Return EBMT's and SMT's phrase pairs together, with features for their origin. A pair in both counts twice."""
    from_ebmt = np.arange(len(ebmt_pairs) + len(phrases)) < len(ebmt_pairs)
    scores = np.zeros(len(from_ebmt), np.float32)
    scores[from_ebmt] = confidence
    return ebmt_pairs + phrases, {"FromEBMT": from_ebmt, "FromSMT": ~from_ebmt, "ChunkScore": scores}


def hybrid_pairs(index: IndexedCorpus, examples: Examples, phrases: PhrasePairs) -> CountedPairs:
    """Index the phrase pairs of hybrid example-based SMT: both EBMT's examples and SMT's `phrases`."""
    ebmt_pairs = examples.chunks + examples.words + examples.sentences
    confidence = np.pad(examples.confidence, (0, len(ebmt_pairs) - len(examples.chunks)))  # only chunks have one
    pairs, features = merge_origins(ebmt_pairs, confidence, phrases)
    return CountedPairs.of(index, pairs, "phrase", **features)


def _edge_tags(marked: MarkedText, phrases: Text) -> tuple[Ints, Mask]:
    """Return the tag of each phrase at the edge where chunks have their marker, and whether it cuts a chunk.

    A phrase cuts a chunk if it has a marker at its other edge, which separates that marker from its content word.
    """
    first = marked.word_tags[phrases.tokens[phrases.offsets[:-1]]]
    last = marked.word_tags[phrases.tokens[phrases.offsets[1:] - 1]]
    return (last, first != NO_TAG) if marked.markers.closing else (first, last != NO_TAG)


@dataclass(frozen=True, eq=False)
class PhraseModel:
    """The translation model of phrase-based SMT, estimated from any set of phrase pairs of a corpus."""

    counted: CountedPairs
    tagged: Examples | None = None  # if given, marker tags and the contexts of examples are features

    def sizes(self) -> dict[str, int]:
        return {"entries": len(self.counted.entries)}

    def table(self, sentences: Sequence[Sequence[str]]) -> PhraseTable:
        """Return the entries that match some span of the sentences."""
        corpus = self.counted.index.corpus
        table = self.counted.table(Query.of(sentences, corpus.source).keys, contexts=self.tagged is not None)
        if self.tagged:
            source_tag, source_cuts = _edge_tags(self.tagged.source, table.source)
            target_tag, target_cuts = _edge_tags(self.tagged.target, table.target)
            table = table.with_features(
                SameTag=(source_tag == target_tag) & (source_tag != NO_TAG),
                OtherTag=source_tag != target_tag,
                SourceCutsChunk=source_cuts,
                TargetCutsChunk=target_cuts,
            )
        return table.for_input(sentences, corpus.source, corpus.target)
