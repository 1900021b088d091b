"""Hierarchical rules (Chiang, 2007) with labelled nonterminals, extracted on demand from a stored corpus.

As in Lopez (2007), translating needs no whole grammar. The source patterns of the input are looked up in the corpus,
their matches are sampled, and rules are counted from the sample.

Below, f is a source pattern, e a target side, and a count c is taken over the sampled matches of f. A feature that is
a probability is stored as its -log10, and one that is a count as log10(1 + c).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints, group_rows, run_starts
from induce.corpus.text.text import Text
from induce.grammar.index import CorpusIndex
from induce.grammar.instances import Instances
from induce.grammar.matches import Matcher, Matches
from induce.grammar.rules import MAX_ARITY, NO_LABEL, NONTERMINAL, Grammar, Pattern, concatenate
from induce.grammar.sampled import SampledInstances
from induce.grammar.skeletons import Skeletons, skeletons_of
from induce.grammar.totals import SINGLETON, Totals
from induce.progress import progress

_SHAPES = 12  # how many `skeletons_of` yields, for the progress bar

FEATURES = {
    "EgivenF": "P(e | f), labels collapsed",
    "FgivenE": "P(f | e), labels collapsed",
    "Coherence": "the share of f's matches that give any rule",
    "LexEgivenF": "the best lexical weight of e given f",
    "LexFgivenE": "the best lexical weight of f given e",
    "RuleGivenLHS": "P(labelled rule | its left-hand side)",
    "LHS": "P(left-hand side)",
    "LabelsGivenEF": "P(labelled rule | f, e)",
    "CountEF": "c(f, e)",
    "CountF": "c(f)",
    "IsSingletonFE": "1 if c(f, e) is at most 1",
    "IsSingletonF": "1 if c(f) is 1",
    "RuleCount": "1",
}


@dataclass(frozen=True, eq=False)
class _Groups:
    """Rule instances, grouped in three ways. Groups are numbered in sorted order."""

    pattern: Ints  # [instances]: by the source pattern f
    pair: Ints  # [instances]: by (f, e), the rule without its labels
    rule: Ints  # [instances]: by the labelled rule
    first_of_pattern: Ints  # [patterns]: the first instance of each
    first_of_rule: Ints  # [rules]

    @classmethod
    def of(cls, skeleton: Ints, target_keys: Ints, labels: Ints) -> "_Groups":
        """Group instances of one layout, where a skeleton identifies a pattern. Equal skeletons must be adjacent."""
        new_pattern = run_starts(skeleton)
        pattern = new_pattern.cumsum() - 1
        _, target = np.unique(target_keys, return_inverse=True)
        pair, first_of_pair = group_rows([pattern, target])
        rule, first_of_rule = group_rows([pattern, *labels, target]) if labels.any() else (pair, first_of_pair)
        return cls(pattern, pair, rule, np.flatnonzero(new_pattern), first_of_rule)

    def least_of_pair(self, costs: Floats) -> Floats:
        """Return for each rule the least of the instances' `costs`, over all that have its (f, e)."""
        least = np.full(self.pair.max(initial=-1) + 1, np.inf)
        np.minimum.at(least, self.pair, costs)
        return least.take(self.pair.take(self.first_of_rule))


@dataclass(frozen=True, eq=False)
class Extractor:
    """A rule extractor that builds the grammar of any input sentences from an indexed corpus."""

    index: CorpusIndex
    totals: Totals  # by the rules' nonterminals
    matcher: Matcher
    labelled: bool = True  # whether the nonterminals are the index's labels, or X alone
    counts_labels: bool = False  # whether rules keep counts of the index's labels, as their `preferences`
    min_count: int = 1  # the least number of matches in the corpus that give a rule. It changes no feature

    def extract(self, sentences: Text, span_limit: int) -> Grammar:
        """Return the rules whose terminals occur in `sentences` within `span_limit` words."""
        return self.rules(self.sample_instances(sentences, span_limit))

    def sample_instances(self, sentences: Text, span_limit: int) -> Iterator[SampledInstances]:
        """Sample the matches of the sentences' patterns, and yield their rule instances. Labels play no part."""
        query = sentences.numbered_as(self.index.phrases.source)
        by_shape = skeletons_of(query, self.index.suffixes, span_limit)
        yield from map(self.instances_of, progress(by_shape, "Extracting rules", "shapes", _SHAPES))

    def instances_of(self, skeletons: Skeletons) -> SampledInstances:
        """Sample the matches of some skeletons, and return their rule instances."""
        drawn, in_corpus = self.matcher.sample(skeletons)
        return SampledInstances(drawn, in_corpus, list(self.index.phrases.instances(skeletons.shape, drawn.positions)))

    def rules(self, found: Iterable[SampledInstances]) -> Grammar:
        """Label the instances from `sample_instances`, and count them into a grammar."""
        return concatenate(list(self.parts(found))).compacted()

    def parts(self, found: Iterable[SampledInstances]) -> Iterator[Grammar]:
        """Yield the grammar that `rules` returns in parts, one for each layout of terminals and nonterminals."""
        for sampled in found:
            source_costs = self.index.source_cost(sampled.drawn.positions)
            yield from (self._rules(instances, sampled, source_costs) for instances in sampled.instances)

    def _rules(self, instances: Instances, sampled: SampledInstances, source_costs: Floats) -> Grammar:
        """Count the instances of one layout into scored rules. `source_costs` has the lexical cost of each match."""
        # Label the instances, and group them.
        rows = np.vstack([instances.parent, instances.gaps])  # [1 + arity, instances]
        own_labels = self.index.labelling.labels.take(rows)
        labels = own_labels * self.labelled
        phrases = self.index.phrases
        runs = phrases.target_runs(instances.parent, instances.gaps)
        target_keys, unnumbered_keys = phrases.target_keys(runs)
        groups = _Groups.of(sampled.drawn.skeleton[instances.match], target_keys, labels)
        first = groups.first_of_rule

        # Score the rules.
        counts = instances.fractional_counts()
        values = self._count_features(instances, sampled, groups, counts, unnumbered_keys[first])
        values["LexEgivenF"] = groups.least_of_pair(self.index.target_cost(runs))
        values["LexFgivenE"] = groups.least_of_pair(source_costs.take(instances.match))
        features = np.stack([values[name] for name in FEATURES], axis=1).round(4).astype(np.float32)
        preferences = None
        if self.counts_labels:
            preferences = self.index.preferences.with_counts(groups.rule, own_labels, counts)

        # Read each rule off its first instance.
        rule_labels = np.full((len(first), 1 + MAX_ARITY), NO_LABEL, np.int32)
        rule_labels[:, : len(labels)] = labels[:, first].T
        terminals = {
            symbol: sampled.drawn.positions[word, instances.match[first]]
            for symbol, word in enumerate(instances.layout)
            if word != NONTERMINAL
        }
        symbols, offsets, links = phrases.target_sides(runs.select(first), terminals)
        grammar = Grammar(
            source_words=phrases.source.vocabulary,
            target_words=phrases.target.vocabulary,
            label_names=self.index.labelling.names if self.labelled else ["X"],
            feature_names=list(FEATURES),
            patterns=self._patterns(instances, sampled.drawn, groups),
            pattern=groups.pattern[first],
            labels=rule_labels,
            target_symbols=symbols,
            target_offsets=offsets,
            target_links=links,
            features=features,
            preferences=preferences,
        )
        if self.min_count > 1:
            return grammar.select(np.flatnonzero(_corpus_counts(instances, sampled, groups) >= self.min_count))
        return grammar

    def _patterns(self, instances: Instances, drawn: Matches, groups: _Groups) -> list[Pattern]:
        """Return the distinct source patterns of the instances."""
        matches = instances.match[groups.first_of_pattern]
        words = self.index.phrases.source.tokens[drawn.positions[:, matches]]  # [terminals, patterns]
        # NONTERMINAL is -1, so in a layout it selects the last row.
        symbols = np.vstack([words, np.full(len(matches), NONTERMINAL)])[list(instances.layout)]
        return list(map(tuple, symbols.T.tolist()))

    def _count_features(
        self, instances: Instances, sampled: SampledInstances, groups: _Groups, counts: Floats, target_keys: Ints
    ) -> dict[str, Floats]:
        """Return the FEATURES that come from the instances' `counts`, as [rules]. `target_keys` are unnumbered."""
        first = groups.first_of_rule
        pair = groups.pair[first]

        # Counts in the sample.
        count_f = np.bincount(groups.pattern, counts)[groups.pattern[first]]
        count_ef = np.bincount(groups.pair, counts)[pair]
        count_rule = np.bincount(groups.rule, counts)
        skeleton = sampled.drawn.skeleton[instances.match[first]]
        matches = np.bincount(sampled.drawn.skeleton)[skeleton]

        # Counts in the corpus. They are estimates, so a total is raised to its part where it falls short.
        scale = sampled.in_corpus[skeleton] / matches
        count_e = self.totals.count_of_target(target_keys)
        lhs = self.index.labelling.labels[instances.parent[first]] * self.labelled
        count_lhs = self.totals.label_counts[lhs].clip(min=scale * count_rule)

        return {
            "EgivenF": np.log10(count_f / count_ef),
            "FgivenE": np.log10((count_e / (scale * count_ef)).clip(min=1)),
            "Coherence": np.log10(matches / count_f),
            "RuleGivenLHS": np.log10(count_lhs / (scale * count_rule)),
            "LHS": np.log10(self.totals.label_counts.sum() / count_lhs),
            "LabelsGivenEF": np.log10(count_ef / count_rule),
            "CountEF": np.log10(1 + count_ef),
            "CountF": np.log10(1 + count_f),
            "IsSingletonFE": count_ef < SINGLETON,
            "IsSingletonF": count_f < SINGLETON,
            "RuleCount": np.ones(len(first)),
        }


def _corpus_counts(instances: Instances, sampled: SampledInstances, groups: _Groups) -> Floats:
    """Return the number of matches that give each rule, scaled up from the sample to the corpus."""
    _, first_of_match = group_rows([groups.rule, instances.match])
    in_sample = np.bincount(groups.rule[first_of_match])
    skeleton = sampled.drawn.skeleton[instances.match[groups.first_of_rule]]
    counts: Floats = in_sample * sampled.in_corpus[skeleton] / np.bincount(sampled.drawn.skeleton)[skeleton]
    return counts
