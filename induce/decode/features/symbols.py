"""Where the source symbols of a rule lie in the input, once the rule is applied.

A boundary of a symbol is a fixed number of words after an anchor: the start of the rule's span, or the end of a gap.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from induce.arrays import Floats, Ints, offsets_of, ranges
from induce.corpus.text.text import Text
from induce.decode.features.interface import Applications, Rules
from induce.grammar.rules import GAP


@dataclass(frozen=True, eq=False)
class Boundaries:
    """Places between the source symbols of rules."""

    anchor: Ints  # 0 for the start of the span, and 1 or 2 for the end of that gap
    offset: Ints

    def __getitem__(self, rows: Ints) -> "Boundaries":
        return Boundaries(self.anchor.take(rows, axis=-1), self.offset.take(rows, axis=-1))

    def positions(self, applications: Applications, application: Ints) -> Ints:
        """Within the sentence, given the application that each boundary is of."""
        anchors = np.vstack([applications.span.start, applications.gaps.end])
        positions: Ints = anchors.take(self.anchor * np.int64(len(applications)) + application) + self.offset
        return positions


@dataclass(frozen=True, eq=False)
class SourceSides:
    """The source sides of a decoder's rules. Those of glue, pass-through and deleting rules are left empty."""

    rules: Rules
    patterns: Text  # with GAP for a gap
    pattern: Ints  # [rules]

    @classmethod
    def of(cls, rules: Rules) -> "SourceSides":
        if rules.table is not None:
            return cls(rules, rules.table.source, np.arange(len(rules)))
        assert rules.grammar is not None
        patterns = [*rules.grammar.patterns, (), (GAP, GAP)]
        symbols, lengths = np.fromiter(chain.from_iterable(patterns), np.int32), np.fromiter(map(len, patterns), int)
        pattern = np.append(rules.grammar.pattern, len(patterns) - 2 + rules.added_with(2)[len(rules.grammar) :])
        return cls(rules, Text(rules.grammar.source_words, symbols, offsets_of(lengths)), pattern)

    @cached_property
    def rule_of_target(self) -> Ints:
        """The rule of each of `Rules.target_symbols`."""
        return np.arange(len(self.rules), dtype=np.int32).repeat(np.diff(self.rules.target_offsets))

    @cached_property
    def gaps(self) -> Ints:
        """[2, patterns]: which symbol each gap is, or the pattern's length if it has no such gap."""
        patterns = self.patterns
        place = np.flatnonzero(patterns.tokens == GAP)
        pattern = patterns.sentence_of(place)
        gaps = np.tile(patterns.lengths, (2, 1))
        gaps[np.arange(len(place)) - pattern.searchsorted(pattern), pattern] = place - patterns.offsets[pattern]
        return gaps

    def before(self, rule: Ints, symbol: Ints) -> Boundaries:
        """The boundary before a symbol of each rule."""
        first, second = self.gaps[:, self.pattern[rule]]
        anchor = (symbol > first).astype(np.int8) + (symbol > second)
        return Boundaries(anchor, (symbol - np.choose(anchor, [0, first + 1, second + 1])).astype(np.int8))

    def links(self) -> tuple[Ints, Ints, Ints]:
        """For each linked target word: its rule, its place in `target_symbols`, and the last symbol linked to it."""
        rule, links = self.rule_of_target, self.rules.target_links
        last = np.frexp(links)[1] - 1  # the exponent is the bit length
        is_word = self.rules.target_symbols >= 0
        place = np.flatnonzero(is_word & (last >= 0) & (last < self.patterns.lengths[self.pattern][rule]))
        return rule[place], place, last[place]

    def words(self, rule: Ints, symbol: Ints) -> Ints:
        """A word of each rule, as an index into the patterns' vocabulary."""
        words: Ints = self.patterns.tokens.take(self.patterns.offsets.take(self.pattern.take(rule)) + symbol)
        return words


@dataclass(frozen=True, eq=False)
class RuleItems:
    """Some items of each rule, such as its words or its links, end to end."""

    first: Ints  # [rules]
    count: Ints

    @classmethod
    def of(cls, rule: Ints, rules: int) -> "RuleItems":
        """From the rule of each item, in rising order."""
        count = np.bincount(rule, minlength=rules)
        return cls(offsets_of(count)[:-1].astype(np.int32), count.astype(np.int16))

    def applied(self, applications: Applications) -> tuple[Ints, Ints]:
        """The items of all applications: the application of each, and the item."""
        return ranges(self.first.take(applications.rule), self.count.take(applications.rule).astype(np.int64))


def totals(applications: Applications, application: Ints, values: Floats) -> Floats:
    """[rows, applications]: the sums of [rows, items]."""
    return np.stack([np.bincount(application, row, len(applications)) for row in values])
