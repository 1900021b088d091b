"""The corpus index that rule extraction reads, as flat arrays that can be mapped from disk."""

from dataclasses import dataclass

from induce.arrays import Arrays, Floats, Ints
from induce.corpus.occurrences import Labelling, Occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.suffix_array import SuffixArray
from induce.errors import InputError
from induce.formats.storage.archive import prefixed, under
from induce.grammar.instances import PhraseIndex, TargetRuns, source_order
from induce.grammar.lexical import running_costs
from induce.grammar.preferences import Preferences
from induce.grammar.skeletons import MAX_SOURCE_SYMBOLS
from induce.piecewise import narrowed


@dataclass(frozen=True, eq=False)
class CorpusIndex:
    """A word-aligned corpus with labelled phrase occurrences. There is a label for each row of `phrases`."""

    phrases: PhraseIndex
    suffixes: SuffixArray  # of the source
    target_costs: Floats  # `running_costs`
    source_costs: Floats
    labelling: Labelling
    preferences: Preferences  # of that labelling, with no rules yet

    @classmethod
    def of(cls, corpus: ParallelCorpus, occurrences: Occurrences, labelling: Labelling) -> "CorpusIndex":
        """Index a corpus. Rules, totals and instances do not depend on the order of the rows of `occurrences`."""
        if len(labelling.labels) != len(occurrences):
            raise InputError(
                f"there are {len(labelling.labels):,} labels for {len(occurrences):,} phrase occurrences, "
                "so they are not of this corpus. Restore the run's files, or train again"
            )
        ordered = Labelling(labelling.names, narrowed(labelling.labels[source_order(occurrences)]))
        target_costs, source_costs = running_costs(corpus)
        phrases, suffixes = PhraseIndex.of(corpus, occurrences), SuffixArray.of(corpus.source, MAX_SOURCE_SYMBOLS)
        return cls(phrases, suffixes, target_costs, source_costs, ordered, Preferences.of_corpus(labelling))

    def target_cost(self, runs: TargetRuns) -> Floats:
        """Return -log10 of the lexical weight of each target side, given its source."""
        costs: Floats = (self.target_costs.take(runs.end) - self.target_costs.take(runs.start)).sum(axis=0)
        return costs

    def source_cost(self, positions: Ints) -> Floats:
        """Return -log10 of the lexical weight of each match's terminals, whose `positions` are [terminals, matches]."""
        costs: Floats = (self.source_costs.take(positions + 1) - self.source_costs.take(positions)).sum(axis=0)
        return costs

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"target_costs": self.target_costs, "source_costs": self.source_costs}
        for name in ("phrases", "suffixes", "labelling", "preferences"):
            arrays |= prefixed(name, getattr(self, name).to_arrays())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "CorpusIndex":
        phrases = PhraseIndex.from_arrays(under("phrases", arrays))
        return cls(
            phrases,
            SuffixArray(phrases.source.tokens, **under("suffixes", arrays)),
            arrays["target_costs"],
            arrays["source_costs"],
            Labelling.from_arrays(under("labelling", arrays)),
            Preferences.from_arrays(under("preferences", arrays)),
        )
