"""The span network's predictions as decoder features. Logarithms are to base 10, as the language model's are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from induce.arrays import Floats, Ints, Mask
from induce.decode.features.interface import Applications, BuiltInFeature, Rules
from induce.decode.features.labels import by_slot, preferences_of, smoothed
from induce.decode.features.swaps import WordSwaps
from induce.decode.features.symbols import Boundaries, RuleItems, SourceSides
from induce.scorers.source_context.span_network import KEPT, NO_ORDER, SWAPPED, SpanNetwork

_LN_10 = math.log(10)
_NEAR, _FAR = 3, 10  # distances in words


def _span_rows(applications: Applications) -> Floats:
    """Return [applications, columns]: the row of a `SpanNetwork.span_table` for each rule's span."""
    tables, span = applications.sentence_data, applications.span
    _, starts, ends, columns = tables.shape
    cell = (applications.sentence * starts + span.start) * ends + span.end
    rows: Floats = tables.reshape(-1, columns).take(cell, axis=0)
    return rows


@dataclass(frozen=True, eq=False)
class SpanScores(BuiltInFeature):
    """The log-probability and log-odds that a rule covers a translation span. Glue and deletion rules score 0."""

    starting_weights: ClassVar = {"UnitChance": 1.8, "UnitOdds": 0.2}

    network: SpanNetwork

    def prepare(self, sentence: Sequence[str]) -> Floats:
        odds = self.network.predict(sentence).span_odds
        return self.network.span_table(sentence, np.column_stack([-np.logaddexp(0, -odds), odds]) / _LN_10)

    def prepare_rules(self, rules: Rules) -> Mask:
        return ~(rules.is_glue | rules.added_with(1))

    def score(self, applications: Applications) -> Floats:
        values: Floats = _span_rows(applications).T * applications.rule_data.take(applications.rule)
        return values


@dataclass(frozen=True, eq=False)
class Deletions(BuiltInFeature):
    """A feature of the rules that delete a word: the log-probability that the word is unaligned."""

    starting_weights: ClassVar = {"DeletionChance": 3.0}

    network: SpanNetwork

    def prepare(self, sentence: Sequence[str]) -> Floats:
        predictions = self.network.predict(sentence)
        logs: Floats = predictions.order[predictions.spans.lengths == 1, NO_ORDER] / np.float32(_LN_10)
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
    """Features that sum the span network's predictions over the pairs of source words that a translation swaps.

    SwapsNear and SwapsFar add P(swapped) - P(kept), for words up to 3 and from 4 to 10 apart. SwapOdds adds the
    log-odds of the swap, times the probability that the pair has any order, over its distance.
    """

    starting_weights: ClassVar = {"SwapsNear": 1.0, "SwapsFar": 0.6, "SwapOdds": 2.4}

    network: SpanNetwork

    def pair_scores(self, sentence: Sequence[str]) -> Floats:
        predictions = self.network.predict(sentence)
        logs, distance = predictions.order.astype(np.float64), predictions.spans.lengths - 1
        probabilities = np.exp(logs)
        margin = probabilities[:, SWAPPED] - probabilities[:, KEPT]
        odds = (logs[:, SWAPPED] - logs[:, KEPT]) / _LN_10 * (1 - probabilities[:, NO_ORDER]) / distance.clip(min=1)
        values = np.column_stack([margin * (distance <= _NEAR), margin * (distance > _NEAR) * (distance <= _FAR), odds])
        scores = np.zeros((len(sentence), len(sentence), values.shape[1]))
        scores[predictions.spans.start, predictions.spans.end - 1] = values * (distance > 0)[:, None]
        return scores


@dataclass(frozen=True, eq=False)
class WordChoice(BuiltInFeature):
    """A feature that sums log P(e | f, sentence) / P(e | f) over target words e and their aligned source words f."""

    starting_weights: ClassVar = {"WordChoice": 2.6}

    network: SpanNetwork

    def prepare(self, sentence: Sequence[str]) -> Floats:
        """Return the log10 ratio of each translation of each source word, as [words, choices]."""
        return self.network.predict(sentence).choice / np.float32(_LN_10)

    def prepare_rules(self, rules: Rules) -> tuple[RuleItems, Boundaries, Ints]:
        """Return each rule's alignment links, where their source words start, and which choice each link makes."""
        sides, words = SourceSides.of(rules), self.network.vocabularies
        rule, place, symbol = sides.links()
        source = words.source.numbers(sides.patterns.vocabulary)[sides.words(rule, symbol)]
        target = words.target.numbers(rules.target_words)[rules.target_symbols[place]]
        return RuleItems.of(rule, len(rules)), sides.before(rule, symbol), self.network.choices.of(source, target)

    def score(self, applications: Applications) -> Floats:
        (links, starts, choice), tables = applications.rule_data, applications.sentence_data
        application, link = links.applied(applications)
        position = starts[link].positions(applications, application)
        word = applications.sentence.take(application) * tables.shape[1] + position
        return np.bincount(application, tables.take(word * tables.shape[2] + choice.take(link)), len(applications))


@dataclass(frozen=True, eq=False)
class ExpectedCategory(BuiltInFeature):
    """A feature for how well a rule's category matches the one predicted for its span of the input:

    SpanCategory = log10 sum_z P(z | span, sentence) P(z | rule) / P(z)
    """

    starting_weights: ClassVar = {"SpanCategory": 0.6}

    network: SpanNetwork

    def prepare(self, sentence: Sequence[str]) -> Floats:
        return self.network.span_table(sentence, np.exp(self.network.predict(sentence).category))

    def prepare_rules(self, rules: Rules) -> tuple[Ints, Floats]:
        """Return each rule's row, and P(z | rule) / P(z) as [rows, categories]. Row 0 is for rules with no category."""
        preferences = preferences_of(rules)
        return by_slot(preferences.rows, rules)[0], (smoothed(preferences) / preferences.prior).astype(np.float32)

    def score(self, applications: Applications) -> Floats:
        rows, ratios = applications.rule_data
        row = rows.take(applications.rule)
        fit = np.einsum("az,az->a", ratios.take(row, axis=0), _span_rows(applications))
        logs: Floats = np.log10(fit, out=np.zeros(len(fit)), where=(row > 0) & (fit > 0))
        return logs
