"""The sample of the training corpus that the source-context models and the reranking models are fitted on."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Arrays, Ints, ranges
from induce.corpus.occurrences import Labelling, Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.signatures import SignatureVocabulary
from induce.corpus.text.spans import Spans
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.grammar.preferences import label_columns
from induce.scorers.rerank.pairs import SentencePairs

MOST_WORDS = 2_000_000  # on each side; a larger corpus is sampled


def sampled_pairs(corpus: ParallelCorpus, seed: int) -> Ints:
    """Return the sorted indices of random sentence pairs that have up to `MOST_WORDS` words in all."""
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(corpus.source.lengths))
    words = np.maximum(corpus.source.lengths, corpus.target.lengths)[rows].cumsum()
    return np.sort(rows[words <= MOST_WORDS])


@dataclass(frozen=True, eq=False)
class Vocabularies:
    """The source and target vocabularies of the sample, in which rare words are replaced by their signatures."""

    source: SignatureVocabulary
    target: SignatureVocabulary

    def to_arrays(self) -> Arrays:
        return {"source": pack_strings(self.source.names), "target": pack_strings(self.target.names)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Vocabularies":
        return cls(*(SignatureVocabulary(unpack_strings(arrays[side])) for side in ("source", "target")))


@dataclass(frozen=True, eq=False)
class Categories:
    """The source spans of the sample's phrase pairs, with their categories numbered by `label_columns`."""

    source: Spans
    category: Ints
    size: int


@dataclass(frozen=True, eq=False)
class Sample:
    """A sample of the training pairs, with their word alignment, in vocabularies with signatures for rare words."""

    vocabularies: Vocabularies
    corpus: ParallelCorpus
    rows: Ints  # of the whole corpus
    shift: Ints  # [pairs]: from a source position in the whole corpus to its position here

    @classmethod
    def of(cls, corpus: ParallelCorpus, seed: int) -> "Sample":
        part = corpus.select(rows := sampled_pairs(corpus, seed))
        words = Vocabularies(SignatureVocabulary.of(part.source), SignatureVocabulary.of(part.target))
        spelled = ParallelCorpus(words.source.spell(part.source), words.target.spell(part.target), part.links)
        return cls(words, spelled, rows, part.source.offsets[:-1] - corpus.source.offsets[rows])

    def pairs(self) -> SentencePairs:
        """Return the sentence pairs with one alignment link for each target word: that to its last source word."""
        link = np.full(len(self.corpus.target.tokens), -1)
        np.maximum.at(link, self.corpus.links[:, 1], self.corpus.links[:, 0])
        return SentencePairs(self.corpus.source, self.corpus.target, np.arange(len(self.rows)), link)

    def categories(self, occurrences: Occurrences, labelling: Labelling) -> Categories:
        """Return the labelled phrase occurrences of the whole corpus that fall in the sample."""
        first, last = occurrences.sentence.searchsorted(np.stack([self.rows, self.rows + 1]))
        pair, row = ranges(first, last - first)
        source = Spans(occurrences.source.start[row] + self.shift[pair], occurrences.source.end[row] + self.shift[pair])
        columns = label_columns(labelling)
        return Categories(source, columns.astype(np.int16)[labelling.labels[row]], int(columns.max()) + 1)
