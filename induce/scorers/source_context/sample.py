"""What the models are fitted on."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, ranges
from induce.corpus.occurrences import Labelling, Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.signatures import SignatureVocabulary
from induce.corpus.text.spans import Spans
from induce.grammar.preferences import label_columns
from induce.scorers.rerank.reranker import sampled_pairs
from induce.scorers.source_context.vocabularies import Vocabularies


@dataclass(frozen=True, eq=False)
class Categories:
    """The source spans of phrase pairs, with the categories that rules count."""

    source: Spans
    category: Ints
    size: int


@dataclass(frozen=True, eq=False)
class Sample:
    """The training pairs that the second pass learns from, with all their links, in the models' vocabularies."""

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

    def categories(self, occurrences: Occurrences, labelling: Labelling) -> Categories:
        """The sample's part of the whole corpus's occurrences."""
        first, last = occurrences.sentence.searchsorted(np.stack([self.rows, self.rows + 1]))
        pair, row = ranges(first, last - first)
        source = Spans(occurrences.source.start[row] + self.shift[pair], occurrences.source.end[row] + self.shift[pair])
        columns = label_columns(labelling)
        return Categories(source, columns.astype(np.int16)[labelling.labels[row]], int(columns.max()) + 1)
