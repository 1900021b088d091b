"""Reading and writing clusters.tsv, which has each label's share of the occurrences, typical phrases and contexts."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from induce.formats.tables import tsv_line
from induce.formats.text import read_lines

_SEPARATOR = " ||| "
_LONGEST = 2**30  # the limit on a line's length, since a single word can have a megabyte


@dataclass(frozen=True)
class Cluster:
    """A row of clusters.tsv. `mass` is the label's share of all occurrences."""

    label: str
    mass: float
    phrases: list[str]
    contexts: list[str]


def format_clusters(clusters: list[Cluster]) -> Iterator[str]:
    """Yield the lines of clusters.tsv."""
    yield "label\tmass\tphrases\tcontexts"
    for cluster in clusters:
        examples = (_SEPARATOR.join(texts) for texts in (cluster.phrases, cluster.contexts))
        yield tsv_line([cluster.label, f"{cluster.mass:.6f}", *examples])


def read_clusters(path: Path) -> Iterator[Cluster]:
    """Yield the rows of a clusters.tsv file."""
    usual = csv.field_size_limit(_LONGEST)
    try:
        rows = list(csv.DictReader(read_lines(path, limit=_LONGEST), delimiter="\t"))
    finally:
        csv.field_size_limit(usual)  # the limit is global, and would apply to the next job's corpus
    for row in rows:
        # `tsv_line` puts a space before a cell that looks like a formula.
        label, phrases, contexts = (row[name].removeprefix(" ") for name in ("label", "phrases", "contexts"))
        examples = (list(filter(None, cell.split(_SEPARATOR))) for cell in (phrases, contexts))
        yield Cluster(label, float(row["mass"]), *examples)
