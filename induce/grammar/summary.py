"""A summary of a grammar for people to read: each category's commonest rules, their fillers, and how they reorder.

It counts every rule instance in a sample of the training pairs. A match counts 1, split evenly among its instances, as
in extraction. Rules that differ only in the labels of their nonterminals are counted as one, so the summary is the same
for hard and for soft labels.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from induce.arrays import Floats, Ints, best_of, distinct, group_rows, offsets_of, scramble
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.grammar.index import CorpusIndex
from induce.grammar.instances import Instances, PhraseIndex
from induce.grammar.rules import NONTERMINAL
from induce.grammar.totals import shuffled_sentences
from induce.piecewise import bincount

_LEAST_WORDS, _MOST_WORDS, _SHARE = 2_000, 50_000, 0.1  # of the source text, in the sample
_CATEGORIES = 50  # the most frequent are described
_RULES, _RULES_IN_ALL = 3, 12  # of each order: for a category, and at least for all categories together
_FILLERS, _CATEGORY_FILLERS = 3, 5  # the commonest are kept, for one nonterminal and for all those of a category
_CONTEXT = 4  # words on each side of an example


class Order(IntEnum):
    """What a rule does with the order of its nonterminals."""

    PHRASE_PAIR = 0  # it has none
    MONOTONE = 1
    MOVED = 2  # a nonterminal changes sides with an aligned word
    SWAPPED = 3  # its two nonterminals change places


@dataclass(frozen=True)
class ExampleSide:
    """One side of a rule as it stands in a training pair.

    Attributes:
        before: The words before it. They begin with "…" if the sentence has more.
        parts: Each run of its own words with 0, and the words of each nonterminal with its number, from 1.
        after: The words after it, which may likewise end with "…".
    """

    before: list[str]
    parts: list[tuple[int, list[str]]]
    after: list[str]


@dataclass(frozen=True)
class Fillers:
    """The commonest labels, with their shares, and the commonest source phrases that fill one nonterminal."""

    labels: list[tuple[str, float]]
    phrases: list[list[str]]


@dataclass(frozen=True)
class CommonRule:
    """A rule of a category, with an example.

    Attributes:
        share: Its share of its category's count.
        matches: The number of matches in the sample that give it.
        fillers: What fills each of its nonterminals.
        pair: The number of a training pair that has it, from 1.
        source: Its source side in that pair.
        target: Its target side in that pair.
    """

    share: float
    matches: int
    fillers: list[Fillers]
    pair: int
    source: ExampleSide
    target: ExampleSide


@dataclass(frozen=True)
class Category:
    """The rules that have one left-hand side.

    Attributes:
        label: The left-hand side.
        share: Its share of the count of all rules.
        fillers: The commonest labels in its rules' nonterminals, with their shares.
        order_shares: The share of its count that each `Order` has.
        rules: Its commonest rules of each `Order`.
    """

    label: str
    share: float
    fillers: list[tuple[str, float]]
    order_shares: list[float]
    rules: list[list[CommonRule]]


@dataclass(frozen=True)
class GrammarSummary:
    """The most frequent of the `category_count` categories in a sample of `pairs` of the `all_pairs` training pairs."""

    categories: list[Category]
    category_count: int
    pairs: int
    all_pairs: int


@dataclass(frozen=True, eq=False)
class _Layout:
    """The rules of one layout of terminals and nonterminals."""

    instances: Instances
    counts: Floats  # [instances]
    rule: Ints  # [instances]
    label: Ints  # [rules]: the left-hand side
    order: Ints  # [rules]

    @classmethod
    def of(cls, index: CorpusIndex, instances: Instances, positions: Ints) -> "_Layout":
        phrases, labels = index.phrases, index.labelling.labels[instances.parent]
        keys = phrases.target_keys(phrases.target_runs(instances.parent, instances.gaps))[0]
        for column in (labels, *phrases.source.tokens[positions[:, instances.match]]):
            keys = scramble(keys) + column.astype(np.uint64)
        rule, first = group_rows([(scramble(keys) >> np.uint64(2)).astype(np.int64)])
        order = _orders(phrases, instances, positions, first)
        return cls(instances, instances.fractional_counts(), rule, labels[first], order)


def summarize(index: CorpusIndex, max_span: int, seed: int) -> GrammarSummary:
    """Return the summary of the grammar of an indexed corpus."""
    # 1. Count the rules of a sample.
    source, names = index.phrases.source, index.labelling.names
    shuffled = shuffled_sentences(source, seed)
    words = np.clip(_SHARE * len(source.tokens), _LEAST_WORDS, _MOST_WORDS)
    sample = np.sort(shuffled[: source.lengths[shuffled].cumsum().searchsorted(words) + 1])
    layouts = [_Layout.of(index, *found) for found in index.phrases.instances_in(sample, max_span)]
    by_layout = [np.bincount(each.rule, each.counts) for each in layouts]
    count, first_rules = np.concatenate(by_layout), offsets_of(np.array(list(map(len, by_layout))))
    cell = np.concatenate([each.label * len(Order) + each.order for each in layouts])  # of each rule
    table = bincount(cell, len(names) * len(Order), count).reshape(len(names), len(Order))
    totals = table.sum(axis=1)

    # 2. Choose the categories, and the commonest rules of each order in each.
    shown = (-totals).argsort(kind="stable")[: min(_CATEGORIES, np.count_nonzero(totals))]
    best, _ = best_of(cell, count, max(_RULES, _RULES_IN_ALL // max(len(shown), 1)))
    rules: dict[int, list[list[CommonRule]]] = {label: [[] for _ in Order] for label in shown.tolist()}
    for rule in best[np.isin(cell[best] // len(Order), shown)].tolist():
        layout, (label, order) = first_rules.searchsorted(rule, "right") - 1, divmod(int(cell[rule]), len(Order))
        share = float(count[rule] / totals[label])
        rules[label][order].append(_described(index, layouts[layout], rule - first_rules[layout], share))

    categories = [
        Category(
            names[label],
            float(totals[label] / totals.sum()),
            _commonest(names, fillers, _CATEGORY_FILLERS),
            (table[label] / totals[label]).tolist(),
            rules[label],
        )
        for label, fillers in zip(shown.tolist(), _filler_counts(index, layouts, shown), strict=True)
    ]
    return GrammarSummary(categories, int(np.count_nonzero(totals)), len(sample), len(shuffled))


def _orders(phrases: PhraseIndex, instances: Instances, positions: Ints, rows: Ints) -> Ints:
    """Return the `Order` of some instances."""
    children = [symbol for symbol, word in enumerate(instances.layout) if word == NONTERMINAL]
    if not children:
        return np.full(len(rows), Order.PHRASE_PAIR)
    at = positions[:, instances.match[rows]]
    terminals = {symbol: at[word] for symbol, word in enumerate(instances.layout) if word != NONTERMINAL}
    runs = phrases.target_runs(instances.parent[rows], instances.gaps[:, rows])
    symbols, offsets, links = phrases.target_sides(runs, terminals)
    places = [np.flatnonzero(symbols == -1 - child) for child in range(len(children))]  # [rows] for each nonterminal
    orders = np.full(len(rows), Order.MONOTONE)
    for symbol, place in zip(children, places, strict=True):
        is_before = np.arange(len(symbols)) < place.repeat(np.diff(offsets))
        crossing = np.where(is_before, links >> symbol, links & (1 << symbol) - 1)
        orders[np.maximum.reduceat(crossing, offsets[:-1]) > 0] = Order.MOVED
    orders[places[-1] < places[0]] = Order.SWAPPED
    return orders


def _filler_counts(index: CorpusIndex, layouts: list[_Layout], shown: Ints) -> Floats:
    """Return [shown, labels]: how often each label fills a nonterminal under each of some left-hand sides."""
    labels, size = index.labelling.labels, len(index.labelling.names)
    row = np.full(size, len(shown))  # the others share a last row
    row[shown] = np.arange(len(shown))
    counts = np.zeros((len(shown) + 1, size))
    for each in layouts:
        for children in each.instances.gaps:
            np.add.at(counts.reshape(-1), row[each.label[each.rule]] * size + labels[children], each.counts)
    return counts[:-1]


def _commonest(names: list[str], counts: Floats, most: int) -> list[tuple[str, float]]:
    """Return the labels that have the highest counts, with their shares."""
    best, total = (-counts).argsort(kind="stable")[:most].tolist(), counts.sum()
    return [(names[label], float(counts[label] / total)) for label in best if counts[label]]


def _described(index: CorpusIndex, layout: _Layout, rule: int, share: float) -> CommonRule:
    """Return a rule with its fillers. Its example is the shortest pair in which they have their commonest labels."""
    phrases, rows = index.phrases, np.flatnonzero(layout.rule == rule)
    source, parents, children = phrases.source, layout.instances.parent[rows], layout.instances.gaps[:, rows]
    fillers, unusual = [], np.zeros(len(rows), np.int64)
    for own in children:
        labels = index.labelling.labels[own]
        counts = np.bincount(labels, layout.counts[rows])
        unusual += labels != counts.argmax()
        common = _commonest_phrases(source, phrases.source_spans[own], layout.counts[rows])
        fillers.append(Fillers(_commonest(index.labelling.names, counts, _FILLERS), common))
    sentence = source.sentence_of(phrases.source_spans.start[parents])
    best = np.lexsort((source.offsets[sentence + 1] - source.offsets[sentence], unusual))[0]
    example = np.append(parents[best], children[:, best])
    return CommonRule(
        share,
        len(distinct(layout.instances.match[rows])),
        fillers,
        int(sentence[best]) + 1,
        _example_side(source, sentence[best], phrases.source_spans[example]),
        _example_side(phrases.target, sentence[best], phrases.target_spans[example]),
    )


def _commonest_phrases(text: Text, spans: Spans, counts: Floats) -> list[list[str]]:
    totals: dict[tuple[str, ...], float] = {}
    for start, end, count in zip(spans.start.tolist(), spans.end.tolist(), counts.tolist(), strict=True):
        phrase = tuple(_words(text, start, end))
        totals[phrase] = totals.get(phrase, 0) + count
    return list(map(list, sorted(totals, key=totals.__getitem__, reverse=True)[:_FILLERS]))


def _example_side(text: Text, sentence: int, spans: Spans) -> ExampleSide:
    """Return one side of an example, given the span of the whole phrase and then that of each nonterminal."""
    (start, end), *children = zip(spans.start.tolist(), spans.end.tolist(), strict=True)
    parts, at = [], start
    for number, (low, high) in sorted(enumerate(children, 1), key=lambda child: child[1]):
        parts += [(0, _words(text, at, low)), (number, _words(text, low, high))]
        at = high
    parts.append((0, _words(text, at, end)))
    first, last = text.offsets[sentence : sentence + 2].tolist()
    before = ["…"] * (start - _CONTEXT > first) + _words(text, max(first, start - _CONTEXT), start)
    after = _words(text, end, min(last, end + _CONTEXT)) + ["…"] * (end + _CONTEXT < last)
    return ExampleSide(before, [part for part in parts if part[1]], after)


def _words(text: Text, start: int, end: int) -> list[str]:
    return [text.vocabulary[token] for token in text.tokens[start:end].tolist()]
