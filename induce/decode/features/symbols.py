"""Where the source symbols of a rule lie in the input, once the rule is applied.

A symbol's boundary is a fixed number of words after an anchor: the start of the rule's span, or a nonterminal's end.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from induce.arrays import Ints, offsets_of, ranges
from induce.corpus.text.text import Text
from induce.decode.features.interface import Applications, Rules
from induce.grammar.rules import NONTERMINAL


@dataclass(frozen=True, eq=False)
class Boundaries:
    """Boundaries between the source symbols of rules, each as an anchor and an offset from it."""

    anchor: Ints  # 0 for the start of the span, and 1 or 2 for the end of that nonterminal
    offset: Ints

    def __getitem__(self, rows: Ints) -> "Boundaries":
        return Boundaries(self.anchor.take(rows, axis=-1), self.offset.take(rows, axis=-1))

    def positions(self, applications: Applications, application: Ints) -> Ints:
        """Return each boundary's position in its sentence, given the application that it belongs to."""
        anchors = np.vstack([applications.span.start, applications.gaps.end])
        positions: Ints = anchors.take(self.anchor * np.int64(len(applications)) + application) + self.offset
        return positions


@dataclass(frozen=True, eq=False)
class SourceSides:
    """The source sides of a decoder's rules. Glue, pass-through and deletion rules have empty ones."""

    rules: Rules
    patterns: Text  # with NONTERMINAL for a nonterminal
    pattern: Ints  # [rules]

    @classmethod
    def of(cls, rules: Rules) -> "SourceSides":
        if rules.table is not None:
            return cls(rules, rules.table.source, np.arange(len(rules)))
        assert rules.grammar is not None
        patterns = rules.grammar.source_sides((), (NONTERMINAL, NONTERMINAL))
        pattern = np.append(rules.grammar.pattern, len(patterns) - 2 + rules.added_with(2)[len(rules.grammar) :])
        return cls(rules, patterns, pattern)

    @cached_property
    def rule_of_target(self) -> Ints:
        """The rule of each of `Rules.target_symbols`."""
        return np.arange(len(self.rules), dtype=np.int32).repeat(np.diff(self.rules.target_offsets))

    @cached_property
    def nonterminals(self) -> Ints:
        """The index of each nonterminal in its pattern, as [2, patterns], or the pattern's length if it is absent."""
        patterns = self.patterns
        place = np.flatnonzero(patterns.tokens == NONTERMINAL)
        pattern = patterns.sentence_of(place)
        places = np.tile(patterns.lengths, (2, 1))
        places[np.arange(len(place)) - pattern.searchsorted(pattern), pattern] = place - patterns.offsets[pattern]
        return places

    def before(self, rule: Ints, symbol: Ints) -> Boundaries:
        """Return the boundary before the given source symbol of each rule."""
        first, second = self.nonterminals.take(self.pattern.take(rule), axis=1)
        anchor = (symbol > first).astype(np.int8) + (symbol > second)
        return Boundaries(anchor, (symbol - np.choose(anchor, [0, first + 1, second + 1])).astype(np.int8))

    def links(self) -> tuple[Ints, Ints, Ints]:
        """Return each aligned target word's rule, its index in `target_symbols`, and its last aligned source symbol."""
        rule, links = self.rule_of_target, self.rules.target_links
        last = np.frexp(links)[1] - 1  # the exponent is the bit length
        is_word = self.rules.target_symbols >= 0
        place = np.flatnonzero(is_word & (last >= 0) & (last < self.patterns.lengths[self.pattern][rule]))
        return rule[place], place, last[place]

    def words(self, rule: Ints, symbol: Ints) -> Ints:
        """Return the given terminal of each rule, as an index into the patterns' vocabulary."""
        words: Ints = self.patterns.tokens.take(self.patterns.offsets.take(self.pattern.take(rule)) + symbol)
        return words


@dataclass(frozen=True, eq=False)
class RuleItems:
    """The ranges that rules have in a flat array of items, such as their words or their alignment links."""

    first: Ints  # [rules]
    count: Ints

    @classmethod
    def of(cls, rule: Ints, rules: int) -> "RuleItems":
        """Build the ranges from the rule of each item, which must be sorted."""
        count = np.bincount(rule, minlength=rules)
        return cls(offsets_of(count)[:-1].astype(np.int32), count.astype(np.int16))

    def applied(self, applications: Applications) -> tuple[Ints, Ints]:
        """List the items of the applied rules. Return the application and the index of each."""
        return ranges(self.first.take(applications.rule), self.count.take(applications.rule).astype(np.int64))
