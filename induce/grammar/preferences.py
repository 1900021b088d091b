"""The label distributions of a preference grammar (Venugopal, Zollmann, Smith and Vogel, 2009).

A rule keeps how often it was seen with each label, so that labels can be scored and need not match. Here its left-hand
side and each of its nonterminals are counted apart, not jointly.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from induce.arrays import Arrays, Floats, Ints, group_rows, run_starts, scramble
from induce.corpus.occurrences import Labelling
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.piecewise import bincount

MAX_COLUMNS = 128  # counts are stored densely


def label_columns(labelling: Labelling) -> Ints:
    """Return each label's column in a table of counts. Beyond MAX_COLUMNS, the rarest labels share the last."""
    labels, names = labelling.labels, len(labelling.names)
    if names <= MAX_COLUMNS:
        return np.arange(names)
    ranks: Ints = np.argsort(-bincount(labels, names), kind="stable").argsort()
    return ranks.clip(max=MAX_COLUMNS - 1)


@dataclass(frozen=True, eq=False)
class Preferences:
    """Label counts for the rules of a grammar. Most rules are rare and have equal counts, so they share rows."""

    rows: Ints  # [rules, 3]: of `counts`, for the left-hand side and each nonterminal in source order; 0 if absent
    counts: Floats  # float32 [rows, columns]; row 0 is empty
    columns: Ints  # for each label
    names: list[str]  # for each column
    prior: Floats  # P(column) over the phrases of the corpus

    @classmethod
    def of_corpus(cls, labelling: Labelling) -> "Preferences":
        """Return preferences with the columns and the prior of a labelling, and no rules yet."""
        columns = label_columns(labelling)
        _, first_labels = np.unique(columns, return_index=True)
        names = [labelling.names[label] for label in first_labels]
        if len(names) < len(columns):
            names[-1] = "X"  # the column of the rarest labels
        by_label = bincount(labelling.labels, len(columns))
        seen = np.bincount(columns, by_label, len(names)) + 1  # add-one smoothing
        return cls(np.zeros((0, 3), np.int32), np.zeros((1, len(seen)), np.float32), columns, names, seen / seen.sum())

    def to_arrays(self) -> Arrays:
        return vars(self) | {"names": pack_strings(self.names)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Preferences":
        return cls(
            arrays["rows"], arrays["counts"], arrays["columns"], unpack_strings(arrays["names"]), arrays["prior"]
        )

    def with_counts(self, rule: Ints, labels: Ints, weights: Floats) -> "Preferences":
        """Count the labels of instances, given their rules, their labels as [1 + arity, instances], and weights."""
        rows = np.zeros((int(rule.max(initial=-1)) + 1, 3), np.int32)
        tables = [self.counts[:1]]
        for slot, column in enumerate(self.columns[labels] if len(rule) else []):
            # Sum the weights in each cell (rule, column).
            cell, first = group_rows([rule, column])
            cell_counts = np.bincount(cell, weights).astype(np.float32)
            cell_rule, cell_column = rule[first], column[first]
            # Rules with equal cells share a row. They are found by a sum of their cells' hashes.
            cell_hashes = scramble(cell_column << 32 | cell_counts.view(np.int32))
            rule_hashes = np.add.reduceat(cell_hashes, np.flatnonzero(run_starts(cell_rule)))
            _, row = np.unique(rule_hashes, return_inverse=True)
            table = np.zeros((row.max() + 1, len(self.prior)), np.float32)
            table[row[cell_rule], cell_column] = cell_counts
            rows[:, slot] = row + sum(map(len, tables))
            tables.append(table)
        return replace(self, rows=rows, counts=np.vstack(tables))

    @staticmethod
    def joined(parts: Sequence["Preferences"]) -> "Preferences":
        """Concatenate the preferences of several grammars."""
        rows, before = [], 0
        for part in parts:
            rows.append(part.rows + np.int32(before) * (part.rows > 0))
            before += len(part.counts)
        return replace(parts[0], rows=np.vstack(rows), counts=np.vstack([part.counts for part in parts]))
