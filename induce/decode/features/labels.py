"""Labels as features: how well a child's label fits the nonterminal that it fills.

Under `backoff` and `soft` the parser ignores labels, and so builds Hiero's forest. A hypothesis's state stands for the
label, or the distribution over labels, of its top rule's left-hand side.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, group_keys, scramble
from induce.cluster.labeller import Labeller
from induce.corpus.text.markers import Markers
from induce.decode.features.interface import Applications, BuiltInFeature, Rules
from induce.grammar.preferences import Preferences

_PRIOR_COUNT = 1  # the weight of the prior that smooths a rule's label counts
_STEPS = 10  # a child's probabilities are rounded to tenths, so that more hypotheses recombine


@dataclass(frozen=True, eq=False)
class LabelUse:
    """The settings for how the SCFG decoder uses labels.

    Attributes:
        mode: Whether a child must have its nonterminal's label (`hard`), or may differ at a cost (`backoff`, `soft`).
        hierarchy: For `backoff`, [levels, labels]: each label's group in ever coarser clusterings.
        input_labeller: A model of the source language, for the features SpanFit and GapFit.
        prune: With that model, a rule covers several words only if it was seen with their label.
        markers: The source language's marker words, for the features that count marker chunks.
    """

    mode: str = "hard"
    hierarchy: Ints | None = None
    input_labeller: Labeller | None = None
    prune: bool = False
    markers: Markers | None = None


class BackoffLabels(BuiltInFeature):
    """Counts of the nonterminals whose child has another label, by the level at which the two labels first merge.

    BackoffGeneric counts the labels that never merge. The state is the left-hand side's label, counted from 1.
    """

    def __init__(self, hierarchy: Ints) -> None:
        self._levels = len(hierarchy)
        groups = np.vstack([np.arange(hierarchy.shape[1]), hierarchy])  # at level 0 each label is its own group
        self._groups = np.pad(groups + 1, ((0, 0), (1, 0)))  # [1 + levels, 1 + labels]; no label shares group 0

    @property
    def starting_weights(self) -> dict[str, float]:
        return {f"Backoff{level}": -0.5 * level for level in range(1, self._levels + 1)} | {"BackoffGeneric": -1.5}

    def prepare_rules(self, rules: Rules) -> Ints:
        """Return [3, rules]: labels from 1, with 0 for an absent nonterminal and for glue and pass-through rules."""
        assert rules.grammar is not None
        return by_slot(rules.grammar.labels + 1, rules)

    def state(self, applications: Applications) -> Ints:
        labels: Ints = applications.rule_data[0].take(applications.rule)
        return labels

    def score(self, applications: Applications) -> Floats:
        slot_labels = applications.rule_data[1:].take(applications.rule, axis=1)  # [2, applications]
        apart = self._groups.take(slot_labels, axis=1) != self._groups.take(applications.child_states, axis=1)
        level = apart.sum(axis=0) * (slot_labels > 0)  # [2, applications]: 0 for equal labels, and for no nonterminal
        counted_levels = np.arange(1, self._levels + 2)[:, None, None]
        counts: Floats = (level == counted_levels).sum(axis=1, dtype=np.float64)
        return counts


class _Distributions(NamedTuple):
    """The label distributions of a grammar's rules. Number 0 of each kind is empty."""

    state: Ints  # [rules]: the number of the left-hand side's distribution
    of_state: Floats  # [states, labels]: P(z | child), rounded
    slot_row: Ints  # [2, rules]: the number of each nonterminal's distribution
    of_slot_row: Floats  # [rows, labels]: P(z | X), smoothed
    scales: Floats  # [2, labels]: 1 / P(z), and 1


class SoftLabels(BuiltInFeature):
    """Labels as preferences, after Venugopal, Zollmann, Smith and Vogel (2009), "Preference grammars".

    Each left-hand side and each nonterminal has a distribution over its labels z. Summed over nonterminals X,

        LabelFit   = log10 sum_z P(z | child) P(z | X) / P(z)
        LabelClash = 1 - sum_z P(z | child) P(z | X)

    Unlike in the paper, a child's distribution is that of its top rule alone. Glue and pass-through rules score 0,
    as parents and as children.
    """

    starting_weights: ClassVar = {"LabelFit": 1.0, "LabelClash": 0.0}

    def prepare_rules(self, rules: Rules) -> _Distributions:
        preferences = preferences_of(rules)
        rows, counts = by_slot(preferences.rows, rules), preferences.counts

        # Round each distribution. Where nothing would be left of one, its likeliest label is rounded up.
        steps = np.floor(_STEPS * counts / counts.sum(axis=1, keepdims=True).clip(1e-30) + 0.5)  # [rows, labels]
        steps[np.arange(1, len(steps)), counts[1:].argmax(axis=1)] += steps[1:].sum(axis=1) == 0

        # Number the distinct ones. The empty row hashes to 0, and so becomes state 0.
        hashes = steps.astype(np.uint64) @ (scramble(np.arange(counts.shape[1])) >> np.uint64(12))
        state_of_row, first_row = group_keys(hashes)
        rounded = steps[first_row] / steps[first_row].sum(axis=1, keepdims=True).clip(1)

        scales = np.stack([1 / preferences.prior, np.ones(len(preferences.prior))]).astype(np.float32)
        return _Distributions(state_of_row[rows[0]], rounded, rows[1:], smoothed(preferences), scales)

    def state(self, applications: Applications) -> Ints:
        tables: _Distributions = applications.rule_data
        return tables.state.take(applications.rule)

    def score(self, applications: Applications) -> Floats:
        tables: _Distributions = applications.rule_data
        slot_rows, child_states = tables.slot_row.take(applications.rule, axis=1), applications.child_states
        slot, application = np.logical_and(slot_rows, child_states).nonzero()  # where both have a distribution
        of_slot = tables.of_slot_row.take(slot_rows[slot, application], axis=0)  # [nonterminals, labels]
        of_child = tables.of_state.take(child_states[slot, application], axis=0)
        # Not a matrix product, whose rounding would depend on the other applications.
        fit, agreement = np.einsum("gz,fz->fg", of_slot * of_child, tables.scales)
        per_slot = np.log10(fit), 1 - agreement
        return np.stack([np.bincount(application, values, len(applications)) for values in per_slot])


def by_slot(table: Ints, rules: Rules) -> Ints:
    """Transpose [grammar's rules, 3] (left-hand side, then nonterminals) to [3, rules], with zeros for added rules."""
    return np.pad(table, ((0, len(rules) - len(table)), (0, 0))).T.copy()


def preferences_of(rules: Rules) -> Preferences:
    assert rules.grammar is not None and rules.grammar.preferences
    return rules.grammar.preferences


def smoothed(preferences: Preferences) -> Floats:
    """Return [rows, labels]: each row of counts as a distribution, smoothed towards the prior."""
    counts = preferences.counts + (_PRIOR_COUNT * preferences.prior).astype(np.float32)
    shares: Floats = counts / counts.sum(axis=1, keepdims=True)
    return shares
