"""The span network's predictions as decoder features. Logarithms are to base 10, as the language model's are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints, Mask
from induce.decode.chart.translation_spans import SpanProbabilities
from induce.decode.features.interface import Applications, BuiltInFeature, Rules
from induce.decode.features.swaps import WordSwaps
from induce.decode.features.symbols import Boundaries, RuleItems, SourceSides
from induce.scorers.source_context.span_network import KEPT, NO_ORDER, SWAPPED, SpanNetwork

_LN_10 = math.log(10)
_NEAR, _FAR = 3, 10  # distances in words


def span_table(network: SpanNetwork, sentence: Sequence[str], values: Floats) -> Floats:
    """[start, end, ...], from a row for each span that the network reads. Wider spans have 0."""
    spans = network.read(sentence).spans
    table = np.zeros((len(sentence) + 1, len(sentence) + 1, *values.shape[1:]), np.float32)
    table[spans.start, spans.end] = values
    return table


def under_rules(applications: Applications) -> Floats:
    """[applications, columns]: the row of a `span_table` for each rule's span."""
    tables, span = applications.sentence_data, applications.span
    _, starts, ends, columns = tables.shape
    cell = (applications.sentence * starts + span.start) * ends + span.end
    rows: Floats = tables.reshape(-1, columns).take(cell, axis=0)
    return rows


def chances(network: SpanNetwork, sentence: Sequence[str]) -> SpanProbabilities:
    """A rare word counts as linked, so that no name or number is deleted."""
    reading = network.read(sentence)
    unlinked = np.exp(reading.order[reading.spans.lengths == 1, NO_ORDER]) * ~reading.is_rare
    return SpanProbabilities(span_table(network, sentence, np.exp(-np.logaddexp(0, -reading.unit_odds))), unlinked)


@dataclass(frozen=True, eq=False)
class UnitScores(BuiltInFeature):
    """The log-probability and the log-odds that a rule's span is a unit. Glue and deletions have neither."""

    network: SpanNetwork

    @property
    def starting_weights(self) -> dict[str, float]:
        return {"UnitChance": 1.8, "UnitOdds": 0.2}

    def prepare(self, sentence: Sequence[str]) -> Floats:
        odds = self.network.read(sentence).unit_odds
        return span_table(self.network, sentence, np.column_stack([-np.logaddexp(0, -odds), odds]) / _LN_10)

    def prepare_rules(self, rules: Rules) -> Mask:
        return ~(rules.is_glue | rules.added_with(1))

    def score(self, applications: Applications) -> Floats:
        values: Floats = under_rules(applications).T * applications.rule_data.take(applications.rule)
        return values


@dataclass(frozen=True, eq=False)
class Deletions(BuiltInFeature):
    """For a rule that only deletes a word, the log-probability that the word has no link."""

    network: SpanNetwork

    @property
    def starting_weights(self) -> dict[str, float]:
        return {"DeletionChance": 3.0}

    def prepare(self, sentence: Sequence[str]) -> Floats:
        reading = self.network.read(sentence)
        logs: Floats = reading.order[reading.spans.lengths == 1, NO_ORDER] / np.float32(_LN_10)
        return logs

    def prepare_rules(self, rules: Rules) -> Mask:
        return rules.added_with(1)

    def score(self, applications: Applications) -> Floats:
        span, values = applications.span, np.zeros(len(applications))
        own = applications.rule_data.take(applications.rule).nonzero()[0]
        word = np.where(applications.gaps.start[0, own] > span.start[own], span.start[own], span.end[own] - 1)
        values[own] = applications.sentence_data[applications.sentence[own], word]
        return values


@dataclass(frozen=True, eq=False)
class PredictedSwaps(WordSwaps):
    """For each swapped pair, SwapsNear and SwapsFar add P(swapped) - P(kept), up to 3 and from 4 to 10 words apart.

    SwapOdds adds the log-odds of the swap, times the chance that the pair has any order, over its distance.
    """

    network: SpanNetwork

    @property
    def starting_weights(self) -> dict[str, float]:
        return {"SwapsNear": 1.0, "SwapsFar": 0.6, "SwapOdds": 2.4}

    def pair_scores(self, sentence: Sequence[str]) -> Floats:
        reading = self.network.read(sentence)
        logs, distance = reading.order.astype(np.float64), reading.spans.lengths - 1
        chances = np.exp(logs)
        margin = chances[:, SWAPPED] - chances[:, KEPT]
        odds = (logs[:, SWAPPED] - logs[:, KEPT]) / _LN_10 * (1 - chances[:, NO_ORDER]) / distance.clip(min=1)
        values = np.column_stack([margin * (distance <= _NEAR), margin * (distance > _NEAR) * (distance <= _FAR), odds])
        scores = np.zeros((len(sentence), len(sentence), values.shape[1]))
        scores[reading.spans.start, reading.spans.end - 1] = values * (distance > 0)[:, None]
        return scores


@dataclass(frozen=True, eq=False)
class WordChoice(BuiltInFeature):
    """For each linked target word, log P(word | source word, sentence) / P(word | source word)."""

    network: SpanNetwork

    @property
    def starting_weights(self) -> dict[str, float]:
        return {"WordChoice": 2.6}

    def prepare(self, sentence: Sequence[str]) -> Floats:
        """[words, choices]"""
        return self.network.read(sentence).choice / np.float32(_LN_10)

    def prepare_rules(self, rules: Rules) -> tuple[RuleItems, Boundaries, Ints]:
        """Each rule's links, with where their source words are, and which choice each link makes."""
        sides, words = SourceSides.of(rules), self.network.vocabularies
        rule, place, symbol = sides.links()
        source = words.source.numbers(sides.patterns.vocabulary)[sides.words(rule, symbol)]
        target = words.target.numbers(rules.target_words)[rules.target_symbols[place]]
        return RuleItems.of(rule, len(rules)), sides.before(rule, symbol), self.network.choices.of(source, target)

    def score(self, applications: Applications) -> Floats:
        (links, starts, choice), tables = applications.rule_data, applications.sentence_data
        application, link = links.applied(applications)
        word = applications.sentence.take(application) * tables.shape[1] + starts[link].positions(
            applications, application
        )
        return np.bincount(application, tables.take(word * tables.shape[2] + choice.take(link)), len(applications))
