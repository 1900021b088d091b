"""Counts of aligned word pairs, from which lexical translation probabilities are estimated."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, find_sorted
from induce.corpus.parallel import ParallelCorpus


@dataclass(frozen=True, eq=False)
class AlignmentCounts:
    """The counts c(f, e) of how often source word f is aligned to target word e. Call it with arrays of word ids."""

    keys: Ints  # sorted: f times the number of target words, plus e
    counts: Ints  # for each key, and then 0 for the pairs that are never aligned
    of_source: Ints  # [vocabulary]: the number of alignment links of each word
    of_target: Ints

    @classmethod
    def of(cls, corpus: ParallelCorpus) -> "AlignmentCounts":
        source, target = corpus.source.tokens[corpus.links[:, 0]], corpus.target.tokens[corpus.links[:, 1]]
        keys, counts = np.unique(source * np.int64(len(corpus.target.vocabulary)) + target, return_counts=True)
        of_source = np.bincount(source, minlength=len(corpus.source.vocabulary))
        return cls(keys, np.append(counts, 0), of_source, np.bincount(target, minlength=len(corpus.target.vocabulary)))

    def __len__(self) -> int:
        return len(self.keys)

    def __call__(self, source: Ints, target: Ints) -> Ints:
        return self.counts[find_sorted(self.keys, source * np.int64(len(self.of_target)) + target)]
