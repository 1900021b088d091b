"""The denominators of P(f | e) and P(rule | left-hand side).

They are sums over the whole grammar, which training never builds, so they are estimated from a sample of sentences.
"""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Arrays, Floats, Ints, find_sorted, run_starts, scramble
from induce.corpus.text.text import Text
from induce.grammar.instances import PhraseIndex
from induce.piecewise import bincount
from induce.progress import progress
from induce.spill import zeros

MAX_INSTANCES = 10_000_000  # a corpus with fewer gets exact totals
SINGLETON = 1.001  # a sum of fractional counts below this is at most 1, but for rounding
_BLOCK_SENTENCES = 1000


@dataclass(frozen=True, eq=False)
class Totals:
    """Counts of rule instances, scaled up to the whole corpus."""

    target_keys: Ints  # sorted hashes of the target sides seen more than once
    target_counts: Floats
    label_counts: Floats  # by the label of the left-hand side

    def count_of_target(self, keys: Ints) -> Floats:
        """Return c(e) for unnumbered `PhraseIndex.target_keys`, or 0 where the sample had e at most once."""
        rows, counts = find_sorted(self.target_keys, keys), np.zeros(len(keys), np.float32)
        counts[rows >= 0] = self.target_counts[rows[rows >= 0]]
        return counts

    def to_arrays(self) -> Arrays:
        return dict(vars(self))

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Totals":
        return cls(arrays["target_keys"], arrays["target_counts"], arrays["label_counts"])


@dataclass(frozen=True, eq=False)
class UnlabelledTotals:
    """Counts of rule instances from which the `Totals` of any labelling follow."""

    target_keys: Ints
    target_counts: Floats
    row_counts: Floats  # in the sample, by the occurrence that is the left-hand side
    scale: Floats  # from the sample to the corpus

    def totals(self, labels: Ints) -> Totals:
        """Return the totals under a labelling, which has a label for each row of the `PhraseIndex`."""
        by_label = bincount(labels, int(labels.max(initial=-1)) + 1, self.row_counts)
        return Totals(self.target_keys, self.target_counts, self.scale * by_label)


def tally_instances(index: PhraseIndex, max_span: int, seed: int) -> UnlabelledTotals:
    """Count every rule instance of sentences drawn at random, until there are MAX_INSTANCES."""
    source = index.source
    sentences = shuffled_sentences(source, seed)

    # List the instances, a block of sentences at a time.
    keys, counts = [], []
    row_counts, words_seen = zeros(len(index.source_spans.start)), 0
    for start in progress(range(0, len(sentences), _BLOCK_SENTENCES), "Counting rules", "blocks"):
        block = np.sort(sentences[start : start + _BLOCK_SENTENCES])
        for instances, _ in index.instances_in(block, max_span):
            fractional = instances.fractional_counts()
            keys.append(index.target_keys(index.target_runs(instances.parent, instances.gaps))[1])
            counts.append(fractional.astype(np.float32))
            np.add.at(row_counts, instances.parent, fractional)
        words_seen += int(source.lengths[block].sum())
        if sum(map(len, keys)) >= MAX_INSTANCES:
            break

    # Sum by target side, drop the singletons, and scale up to the corpus.
    all_keys = np.concatenate(keys)
    order = all_keys.argsort()
    starts = np.flatnonzero(run_starts(all_keys[order]))
    sums = np.add.reduceat(np.concatenate(counts)[order], starts, dtype=np.float64)
    repeated = sums > SINGLETON
    scale = len(source.tokens) / words_seen
    target_counts = (scale * sums[repeated]).astype(np.float32)
    return UnlabelledTotals(all_keys[order[starts[repeated]]], target_counts, row_counts, np.array(scale))


def shuffled_sentences(text: Text, seed: int) -> Ints:
    """Return the numbers of a text's non-empty sentences, in a random order."""
    non_empty = np.flatnonzero(text.lengths)
    draw = scramble(scramble(np.full(1, seed)) + text.offsets[non_empty].astype(np.uint64))
    return non_empty[draw.argsort()]
