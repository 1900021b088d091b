"""The rules of a synchronous context-free grammar (SCFG), as columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from induce.arrays import Floats, Ints, offsets_of, ranges
from induce.corpus.text.text import Text
from induce.grammar.preferences import Preferences
from induce.grammar.vocabulary import UsedWords

MAX_ARITY = 2
NONTERMINAL = -1  # in a pattern. On a target side, -1 is the source's first nonterminal and -2 its second.
NO_LABEL = -1

Pattern = tuple[int, ...]  # a source side without labels: words and NONTERMINALs


@dataclass(frozen=True, eq=False)
class Grammar:
    """SCFG rules `[LHS] -> source, target` with up to two nonterminals on the right, and their features.

    Rules are sorted by pattern, and within a pattern those with equal labels are together.
    """

    source_words: list[str]
    target_words: list[str]
    label_names: list[str]
    feature_names: list[str]
    patterns: list[Pattern]
    pattern: Ints  # for each rule, an index into `patterns`
    labels: Ints  # [rules, 3]: the left-hand side, then each nonterminal in source order, or NO_LABEL
    target_symbols: Ints  # the target side of rule r is target_symbols[target_offsets[r]:target_offsets[r + 1]]
    target_offsets: Ints
    target_links: Ints  # unsigned, for each target symbol: bit s says that it is aligned to source symbol s
    features: Floats  # float32 [rules, features]
    preferences: Preferences | None = None

    def __len__(self) -> int:
        return len(self.pattern)

    def select(self, rules: Ints) -> "Grammar":
        """Return a grammar of the given rules, in the given order."""
        starts = self.target_offsets[rules]
        lengths = self.target_offsets[rules + 1] - starts
        places = ranges(starts, lengths)[1]
        return replace(
            self,
            pattern=self.pattern[rules],
            labels=self.labels[rules],
            target_symbols=self.target_symbols[places],
            target_offsets=offsets_of(lengths),
            target_links=self.target_links[places],
            features=self.features[rules],
            preferences=self.preferences and replace(self.preferences, rows=self.preferences.rows[rules]),
        )

    def source_sides(self, *more: Pattern) -> Text:
        """Return the patterns as a text with a sentence for each, followed by any `more`."""
        patterns = [*self.patterns, *more]
        symbols = np.fromiter(chain.from_iterable(patterns), np.int32)
        return Text(self.source_words, symbols, offsets_of(np.fromiter(map(len, patterns), np.int64)))

    def compacted(self) -> "Grammar":
        """Return the same rules, with vocabularies of only the words that they use."""
        source = UsedWords.of(self.source_words, np.fromiter(chain.from_iterable(self.patterns), np.int32))
        target = UsedWords.of(self.target_words, self.target_symbols)
        number = {old: new for new, old in enumerate(source.numbers.tolist())} | {NONTERMINAL: NONTERMINAL}
        return replace(
            self,
            source_words=source.words,
            target_words=target.words,
            patterns=[tuple(map(number.__getitem__, pattern)) for pattern in self.patterns],
            target_symbols=target.renumbered(self.target_symbols),
        )


def concatenate(parts: Sequence[Grammar]) -> Grammar:
    """Join grammars that have the same words, labels and features, and no pattern in common."""
    first = parts[0]
    pattern_starts = offsets_of(np.array([len(part.patterns) for part in parts]))
    return replace(
        first,
        patterns=[pattern for part in parts for pattern in part.patterns],
        pattern=np.concatenate([part.pattern + start for part, start in zip(parts, pattern_starts, strict=False)]),
        labels=np.concatenate([part.labels for part in parts]),
        target_symbols=np.concatenate([part.target_symbols for part in parts]),
        target_offsets=offsets_of(np.concatenate([np.diff(part.target_offsets) for part in parts])),
        target_links=np.concatenate([part.target_links for part in parts]),
        features=np.concatenate([part.features for part in parts]),
        preferences=first.preferences and Preferences.joined([part.preferences for part in parts if part.preferences]),
    )
