"""A feature of phrase categories that looks at the input."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints
from induce.decode.features.interface import Applications, BuiltInFeature, Rules
from induce.decode.features.labels import by_slot, preferences_of, smoothed
from induce.scorers.source_context.span_features import span_table, under_rules
from induce.scorers.source_context.span_network import SpanNetwork


@dataclass(frozen=True, eq=False)
class ExpectedCategory(BuiltInFeature):
    """How well a rule's category is the one that its span of the input tends to become:

    SpanCategory = log10 sum_z P(z | span, sentence) P(z | rule) / P(z)
    """

    network: SpanNetwork

    @property
    def starting_weights(self) -> dict[str, float]:
        return {"SpanCategory": 0.6}

    def prepare(self, sentence: Sequence[str]) -> Floats:
        return span_table(self.network, sentence, np.exp(self.network.read(sentence).category))

    def prepare_rules(self, rules: Rules) -> tuple[Ints, Floats]:
        """Each rule's row, and as [rows, categories] the ratios. Row 0 is that of rules with no category."""
        preferences = preferences_of(rules)
        return by_slot(preferences.rows, rules)[0], (smoothed(preferences) / preferences.prior).astype(np.float32)

    def score(self, applications: Applications) -> Floats:
        rows, ratios = applications.rule_data
        row = rows.take(applications.rule)
        fit = np.einsum("az,az->a", ratios.take(row, axis=0), under_rules(applications))
        logs: Floats = np.log10(fit, out=np.zeros(len(fit)), where=(row > 0) & (fit > 0))
        return logs
