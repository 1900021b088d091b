"""Pairwise reordering (Tromble and Eisner, 2009) inside the search.

Each pair of source words has scores, which a translation collects if it puts the two in the opposite order. The one
rule that separates a pair decides its order, so the sum splits over rules. A rule's unaligned words are in no pair.
"""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from induce.arrays import Floats, Ints, group_rows
from induce.decode.features.interface import Applications, BuiltInFeature, Rules
from induce.decode.features.symbols import Boundaries, RuleItems, SourceSides


class WordSwaps(BuiltInFeature):
    """A feature that sums a model's `pair_scores` over the pairs of source words that a rule swaps."""

    @abstractmethod
    def pair_scores(self, sentence: Sequence[str]) -> Floats:
        """Return swap scores as [first word, second word, names], with 0 unless the first precedes the second."""

    def prepare(self, sentence: Sequence[str]) -> Floats:
        """Return [a, b, names]: the sum of the pair scores over first words before a and second words before b."""
        sums: Floats = np.pad(self.pair_scores(sentence), ((1, 0), (1, 0), (0, 0))).cumsum(axis=0).cumsum(axis=1)
        return sums

    def prepare_rules(self, rules: Rules) -> tuple[RuleItems, Boundaries]:
        """Return each rule's swapped pairs of symbols, and as [4, pairs] the start and end of both symbols of each."""
        sides = SourceSides.of(rules)
        places = target_places(rules, sides)
        # Rules whose nonterminals and links lie alike share their pairs.
        shape, first_rule = group_rows([*sides.nonterminals[:, sides.pattern], *places])
        own = places[:, first_rule].T  # [shapes, symbols]
        shape_of_pair, first, second = np.triu((own[:, :, None] > own[:, None]) & (own[:, None] > 0)).nonzero()
        pairs = RuleItems.of(shape_of_pair, len(first_rule))
        bounds = sides.before(first_rule[shape_of_pair], np.stack([first, first + 1, second, second + 1]))
        return RuleItems(pairs.first[shape], pairs.count[shape]), bounds

    def score(self, applications: Applications) -> Floats:
        pairs, bounds = applications.rule_data
        application, pair = pairs.applied(applications)
        positions = bounds[pair].positions(applications, application)
        sums = block_sums(applications.sentence_data, applications.sentence.take(application), *positions)
        return np.stack([np.bincount(application, column, len(applications)) for column in sums.T])


def block_sums(tables: Floats, sentence: Ints, *bounds: Ints) -> Floats:
    """Return [blocks, names]: sums of pair scores, given `WordSwaps.prepare`'s tables and the bounds of two spans."""
    _, rows, columns, names = tables.shape
    flat, (low, high), (left, right) = tables.reshape(-1, names), bounds[:2], bounds[2:]
    low, high = ((sentence * rows + row) * columns for row in (low, high))
    sums: Floats = flat.take(high + right, axis=0) - flat.take(low + right, axis=0)
    sums -= flat.take(high + left, axis=0) - flat.take(low + left, axis=0)
    return sums


def target_places(rules: Rules, sides: SourceSides) -> Ints:
    """Return [source symbols, rules]: each symbol's target position from 1; for a word, its last aligned one or 0."""
    rule, lengths = sides.rule_of_target, sides.patterns.lengths[sides.pattern]
    place = (np.arange(len(rule)) - rules.target_offsets[rule] + 1).astype(np.int16)
    places = np.zeros((int(lengths.max(initial=1)), len(rules)), np.int16)
    has_source = (lengths > 0)[rule]
    links = rules.target_links * has_source
    for symbol, row in enumerate(places[: 8 * links.itemsize]):
        linked = np.flatnonzero(links >> symbol & 1)
        np.maximum.at(row, rule[linked], place[linked])
    child = np.flatnonzero((rules.target_symbols < 0) & has_source)
    places[sides.nonterminals[-1 - rules.target_symbols[child], sides.pattern[rule[child]]], rule[child]] = place[child]
    return places
