"""Matching a grammar's source sides to a sentence. Matches do not depend on the weights, so they are found once."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from induce.arrays import Ints, Mask, find_sorted, ranges
from induce.decode.chart.rule_table import RuleTable
from induce.decode.chart.translation_spans import TranslationSpans
from induce.grammar.rules import NONTERMINAL, Grammar

_NO_WORD = -2  # an input word that the grammar lacks
_NO_PATTERN = _NO_NODE = -1


@dataclass(frozen=True, eq=False)
class SentenceMatches:
    """Each way in which a pattern covers a span of one sentence, sorted by width and then by start."""

    length: int  # of the sentence
    pattern: Ints  # [matches]
    spans: Ints  # uint8 [6, matches]: start and end of the match and of each nonterminal; 0, 0 for an absent one


class PatternTrie:
    """A prefix tree of a grammar's patterns, which are source sides without labels."""

    def __init__(self, grammar: Grammar, rules: RuleTable) -> None:
        self._ids = {word: number for number, word in enumerate(grammar.source_words)}
        self._rules = rules  # for the patterns of the rules that the decoder adds
        children: dict[int, int] = {}  # by (node << 32) + the next word or NONTERMINAL; the root is node 0
        ends = []
        for pattern in grammar.patterns:
            node = 0
            for symbol in pattern:
                node = children.setdefault((node << 32) + symbol, len(children) + 1)
            ends.append(node)
        self._pattern = np.full(len(children) + 1, _NO_PATTERN, np.int32)  # by node
        self._pattern[ends] = np.arange(len(ends))
        keys = np.fromiter(children, np.int64)
        order = keys.argsort()
        self._keys, self._children = keys[order], np.append(order + 1, _NO_NODE)

    def _child(self, node: Ints, symbol: Ints | int) -> Ints:
        return self._children.take(find_sorted(self._keys, (node << 32) + symbol))

    def match(self, sentence: Sequence[str], span_limit: int, allowed: TranslationSpans | None) -> SentenceMatches:
        """Return the matches in a sentence, by walking the trie from all its words at once, a symbol at a time.

        With `allowed` spans, the span limit holds only from a match's first terminal to its last.
        """
        words = np.array([*(self._ids.get(word, _NO_WORD) for word in sentence), _NO_WORD])
        node, spans = np.zeros(len(sentence), np.int64), np.zeros((6, len(sentence)), np.uint8)
        spans[:2] = np.arange(len(sentence))
        passed = np.array([self._rules.pass_through.get(word, _NO_PATTERN) for word in sentence], np.int32)
        found = [(passed, spans + np.array([[0], [1], [0], [0], [0], [0]], np.uint8))]
        while len(node):
            start, position = spans[:2].astype(np.int64)
            if allowed:
                start = np.where(spans[2] == start, np.maximum(spans[3], start), start)  # of the first terminal
            room = np.minimum(start + span_limit, len(sentence)) - position

            # Go on by the next word, and by a nonterminal of each width.
            after_word, after_child = self._child(node, words.take(position)), self._child(node, NONTERMINAL)
            by_word = ((after_word != _NO_NODE) & (room > 0)).nonzero()[0]
            if allowed:
                going = (after_child != _NO_NODE).nonzero()[0]
                row, child_end = allowed.children.take(position.take(going), axis=0).nonzero()
                by_child = going.take(row)
            else:
                by_child, child_end = ranges(position + 1, room * (after_child != _NO_NODE))
            word_spans, child_spans = spans.take(by_word, axis=1), spans.take(by_child, axis=1)
            word_spans[1] += 1
            row, column = np.where(child_spans[3], 4, 2), np.arange(len(by_child))  # the first free pair of rows
            child_spans[row, column], child_spans[row + 1, column] = position.take(by_child), child_end
            child_spans[1] = child_end

            node = np.append(after_word.take(by_word), after_child.take(by_child))
            spans = np.hstack([word_spans, child_spans])
            pattern = self._pattern.take(node)
            if allowed:
                pattern[(spans[3] > 0) & ~allowed.heads[spans[0], spans[1]]] = _NO_PATTERN
            found.append((pattern, spans))
        if allowed and self._rules.wordless_patterns:
            own = zip(self._rules.wordless_patterns, allowed.wordless_matches(), strict=True)
            found += [(np.full(spans.shape[1], pattern, np.int32), spans) for pattern, spans in own]
        fuzzy = self._rules.fuzzy_patterns
        for first, last in combinations(range(len(sentence) + 1), 2) if fuzzy else ():
            if last - first <= span_limit and (number := fuzzy.get(tuple(sentence[first:last]))) is not None:
                found.append((np.array([number], np.int32), np.array([[first], [last], [0], [0], [0], [0]], np.uint8)))

        pattern, spans = (np.hstack(column) for column in zip(*found, strict=True))
        whole = (pattern != _NO_PATTERN).nonzero()[0]
        whole = whole.take(_order(spans.take(whole, axis=1), whole >= len(sentence)))
        return SentenceMatches(len(sentence), pattern.take(whole), spans.take(whole, axis=1))


def _order(spans: Ints, is_rule: Mask) -> Ints:
    """Sort matches by width and start. Ties go to pass-through rules, then to early and wide nonterminals."""
    start, end, *children = spans
    keys = [end - start, start, is_rule]
    for child_start, child_end in (children[:2], children[2:]):
        keys += [child_end == 0, child_start, ~child_end]
    return np.lexsort(keys[::-1])
