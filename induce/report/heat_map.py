"""The heat map of induced labels against a parser's syntactic categories."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints
from induce.corpus.occurrences import Labelling
from induce.corpus.syntax import Syntax, samt_categories
from induce.corpus.text.spans import Spans
from induce.metrics.labels import contingency

OTHERS, NO_CONSTITUENT = "other categories", "no constituent"

_LABELS, _CATEGORIES, _SAMT = 50, 30, 3  # the most frequent are shown


@dataclass(frozen=True)
class HeatMap:
    """A table of P(category | label) over all of a label's occurrences in parsed sentences. Each row sums to 1."""

    labels: list[str]
    categories: list[str]  # the last two are OTHERS and NO_CONSTITUENT
    shares: list[list[float]]  # [labels, categories]
    totals: list[int]  # [labels]: the number of those occurrences
    samt: list[list[tuple[str, float]]]  # each label's commonest SAMT categories, with their shares

    @classmethod
    def of(cls, spans: Spans, labelling: Labelling, syntax: Syntax) -> "HeatMap":
        """Count the spans by label and category. Labels are sorted by their main category, which gives a diagonal."""
        parsed = np.flatnonzero(syntax.tags[spans.start] >= 0)
        spans, labels = spans[parsed], labelling.labels[parsed]
        table = contingency(syntax.category_of(spans) + 1, labels)  # column 0 is for no constituent
        rows, columns = _largest(table.sum(axis=1), _LABELS), _largest(table[:, 1:].sum(axis=0), _CATEGORIES)
        rows = rows[table[rows][:, 1 + columns].argmax(axis=1).argsort(kind="stable")]
        totals, shown = table[rows].sum(axis=1), table[rows][:, 1 + columns]
        counts = np.column_stack([shown, totals - shown.sum(axis=1) - table[rows, 0], table[rows, 0]])

        samt = samt_categories(spans, syntax)
        commonest = [
            [(samt.names[each], round(own.item(each) / own.sum().item(), 4)) for each in _largest(own, _SAMT)]
            for own in contingency(samt.labels, labels)[rows]
        ]
        names = [*(syntax.names[column] for column in columns), OTHERS, NO_CONSTITUENT]
        shares = (counts / totals[:, None]).round(4).tolist()
        return cls([labelling.names[row] for row in rows], names, shares, totals.tolist(), commonest)


def _largest(counts: Ints, most: int) -> Ints:
    """Return the indices of the `most` largest counts that are not 0, largest first."""
    return (-counts).argsort(kind="stable")[: min(most, np.count_nonzero(counts))]
