"""Features of the input's spans: how well a rule fits their labels, and whether it respects the marker chunks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, Mask
from induce.cluster.labeller import Labeller
from induce.corpus.text.markers import CROSSING, WHOLE_CHUNKS, MarkedText, Markers
from induce.corpus.text.spans import Spans, all_spans
from induce.corpus.text.text import Text
from induce.decode.features.interface import Applications, BuiltInFeature, Rules
from induce.decode.features.labels import by_slot, preferences_of, smoothed


class _LabelRatios(NamedTuple):
    row: Ints  # [3, rules]: for the left-hand side and each nonterminal
    column: Ints  # [labels]
    logs: Floats  # [rows, columns]: log10 P(z | row) / P(z); row 0, of missing nonterminals and built-in rules, is 0


@dataclass(frozen=True, eq=False)
class InputLabels(BuiltInFeature):
    """Features for how well a rule fits the label z that a source-side model gives to its span.

    SpanFit is log10 P(z | rule) / P(z). GapFit is the same for the span of each nonterminal, summed.
    """

    starting_weights: ClassVar = {"SpanFit": 0.5, "GapFit": 0.3}

    labeller: Labeller
    span_limit: int

    def prepare(self, sentence: Sequence[str]) -> Ints:
        """Return the label of each span of the sentence, as [start, end]."""
        return _span_table(sentence, self.span_limit, lambda text, spans: self.labeller.label(text, spans)[0])

    def prepare_rules(self, rules: Rules) -> _LabelRatios:
        preferences = preferences_of(rules)
        logs = np.log10(smoothed(preferences) / preferences.prior).astype(np.float32)
        logs[0] = 0
        return _LabelRatios(by_slot(preferences.rows, rules), preferences.columns, logs)

    def score(self, applications: Applications) -> Floats:
        ratios: _LabelRatios = applications.rule_data
        rows, columns = ratios.row.take(applications.rule, axis=1), ratios.column.take(_looked_up(applications))
        logs = ratios.logs.take(rows * np.int64(ratios.logs.shape[1]) + columns).astype(np.float64)  # [3, applications]
        return np.stack([logs[0], logs[1] + logs[2]])


def labels_seen(rules: Rules, group_offsets: Ints) -> Mask:
    """Return [groups, labels]: whether a group's rules had the label as its left-hand side. Added rules have all."""
    preferences = preferences_of(rules)
    seen_by_row = (preferences.counts > 0) | ~preferences.counts.any(axis=1, keepdims=True)
    seen_by_rule = seen_by_row[by_slot(preferences.rows, rules)[0]]
    seen: Mask = np.logical_or.reduceat(seen_by_rule, group_offsets[:-1])[:, preferences.columns]
    return seen


@dataclass(frozen=True, eq=False)
class MarkerChunks(BuiltInFeature):
    """Counts of the rules and nonterminals that cover whole marker chunks, and of those that cross a boundary.

    These are the soft constraints of Marton and Resnik (2008), with chunks in place of a parser's constituents.
    """

    starting_weights: ClassVar = {
        "RuleOnChunks": 0.0,
        "RuleCrossesChunks": -0.2,
        "GapOnChunks": 0.0,
        "GapCrossesChunks": 0.0,
    }

    markers: Markers
    span_limit: int

    def prepare(self, sentence: Sequence[str]) -> Ints:
        """Return [start, end]: whether each span covers whole chunks, crosses a chunk boundary, or neither."""
        return _span_table(sentence, self.span_limit, lambda text, spans: MarkedText(text, self.markers).fit(spans))

    def prepare_rules(self, rules: Rules) -> Mask:
        """Return [3, rules]: whether a rule's span and each nonterminal count. Those of added rules do not."""
        assert rules.grammar is not None
        return by_slot(rules.grammar.labels >= 0, rules)

    def score(self, applications: Applications) -> Ints:
        fit, counted = _looked_up(applications), applications.rule_data.take(applications.rule, axis=1)
        whole, crossing = (((fit == kind) & counted).view(np.int8) for kind in (WHOLE_CHUNKS, CROSSING))
        return np.stack([whole[0], crossing[0], whole[1] + whole[2], crossing[1] + crossing[2]])


def _span_table(sentence: Sequence[str], span_limit: int, value_of: Callable[[Text, Spans], Ints]) -> Ints:
    """Return [start, end]: a value for each span of up to `span_limit` words, and 0 for the others."""
    text = Text.of([sentence])
    spans = all_spans(text, span_limit)
    table = np.zeros((len(sentence), len(sentence) + 1), np.int16)
    table[spans.start, spans.end] = value_of(text, spans)
    return table


def _looked_up(applications: Applications) -> Ints:
    """Return [3, applications]: the span tables' values for each rule's span and for those of its nonterminals."""
    tables = applications.sentence_data  # [sentences, start, end]
    _, starts, ends = tables.shape
    # Taking from the flat array is faster than indexing its three axes.
    table_start = applications.sentence * (starts * ends)
    values = np.empty((3, len(applications)), tables.dtype)
    for rows, spans in ((0, applications.span), (slice(1, 3), applications.gaps)):
        values[rows] = tables.take(table_start + spans.start * ends + spans.end)
    return values
