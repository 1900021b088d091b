"""Where the source sides of a grammar match a sentence. Weights play no part, so once is enough."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from induce.arrays import Ints, Mask, find_sorted, ranges
from induce.decode.chart.translation_spans import Units
from induce.grammar.rules import GAP, Grammar

_NO_WORD = -2  # an input word that the grammar lacks
_NO_PATTERN = _NO_NODE = -1


@dataclass(frozen=True, eq=False)
class SentenceMatches:
    """Each way in which a pattern covers a span of one sentence, sorted by width and then by start."""

    length: int  # of the sentence
    pattern: Ints  # [matches]
    spans: Ints  # uint8 [6, matches]: start and end of the match and of each gap; 0, 0 for a gap it lacks


class PatternTrie:
    """A prefix tree of a grammar's patterns, which are source sides without labels."""

    def __init__(
        self,
        grammar: Grammar,
        pass_through: Mapping[str, int],
        wordless: Sequence[int] = (),
        offered: Mapping[tuple[str, ...], int] | None = None,
    ) -> None:
        self._offered = offered or {}  # the pattern of each phrase that a memory has offers for
        self._ids = {word: number for number, word in enumerate(grammar.source_words)}
        self._pass_through = pass_through  # the pattern of each word's pass-through rule
        self._wordless = wordless  # the patterns of the rules of units.py, if there are any
        children: dict[int, int] = {}  # by (node << 32) + the next word or GAP; the root is node 0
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

    def match(self, sentence: Sequence[str], span_limit: int, units: Units | None = None) -> SentenceMatches:
        """Walk the trie from all words at once, a symbol at a time. A gap covers one word or more.

        With `units`, the span limit holds only from a match's first word to its last. Gaps at its ends may be wider.
        """
        words = np.array([*(self._ids.get(word, _NO_WORD) for word in sentence), _NO_WORD])
        node, spans = np.zeros(len(sentence), np.int64), np.zeros((6, len(sentence)), np.uint8)
        spans[:2] = np.arange(len(sentence))
        passed = np.array([self._pass_through.get(word, _NO_PATTERN) for word in sentence], np.int32)
        found = [(passed, spans + np.array([[0], [1], [0], [0], [0], [0]], np.uint8))]
        while len(node):
            start, position = spans[:2].astype(np.int64)
            if units:
                start = np.where(spans[2] == start, np.maximum(spans[3], start), start)  # after a gap that opens it
            room = np.minimum(start + span_limit, len(sentence)) - position

            # Go on by the next word, and by a gap of each width.
            after_word, after_gap = self._child(node, words.take(position)), self._child(node, GAP)
            by_word = ((after_word != _NO_NODE) & (room > 0)).nonzero()[0]
            if units:
                going = (after_gap != _NO_NODE).nonzero()[0]
                row, gap_end = units.gaps.take(position.take(going), axis=0).nonzero()
                by_gap = going.take(row)
            else:
                by_gap, gap_end = ranges(position + 1, room * (after_gap != _NO_NODE))
            word_spans, gap_spans = spans.take(by_word, axis=1), spans.take(by_gap, axis=1)
            word_spans[1] += 1
            row, column = np.where(gap_spans[3], 4, 2), np.arange(len(by_gap))  # of the second gap, or of the first
            gap_spans[row, column], gap_spans[row + 1, column] = position.take(by_gap), gap_end
            gap_spans[1] = gap_end

            node = np.append(after_word.take(by_word), after_gap.take(by_gap))
            spans = np.hstack([word_spans, gap_spans])
            pattern = self._pattern.take(node)
            if units:
                pattern[(spans[3] > 0) & ~units.heads[spans[0], spans[1]]] = _NO_PATTERN
            found.append((pattern, spans))
        if units and self._wordless:
            own = zip(self._wordless, units.wordless_matches(), strict=True)
            found += [(np.full(spans.shape[1], pattern, np.int32), spans) for pattern, spans in own]
        for first, last in combinations(range(len(sentence) + 1), 2) if self._offered else ():
            if last - first <= span_limit and (offer := self._offered.get(tuple(sentence[first:last]))) is not None:
                found.append((np.array([offer], np.int32), np.array([[first], [last], [0], [0], [0], [0]], np.uint8)))

        pattern, spans = (np.hstack(column) for column in zip(*found, strict=True))
        whole = (pattern != _NO_PATTERN).nonzero()[0]
        whole = whole.take(_order(spans.take(whole, axis=1), whole >= len(sentence)))
        return SentenceMatches(len(sentence), pattern.take(whole), spans.take(whole, axis=1))


def _order(spans: Ints, is_rule: Mask) -> Ints:
    """Sort by width and by start. The rest settles ties in search: passing through, then early and wide gaps first."""
    start, end, *gaps = spans
    keys = [end - start, start, is_rule]
    for gap_start, gap_end in (gaps[:2], gaps[2:]):
        keys += [gap_end == 0, gap_start, ~gap_end]
    return np.lexsort(keys[::-1])
