"""A plain-text summary of a run's clusters and first translations."""

from collections.abc import Iterator
from itertools import islice

from induce.formats.text import read_lines
from induce.report.clusters import read_clusters
from induce.run import files
from induce.run.folder import RunFolder


def summary_lines(run: RunFolder, examples: int) -> Iterator[str]:
    """Yield the lines of a run's summary, with `examples` phrases for each label and as many translations."""
    if (run / files.CLUSTERS).exists():
        yield "Labels, with their shares of the phrases and their most typical ones:"
        for cluster in read_clusters(run / files.CLUSTERS):
            yield f"{cluster.label:>6} {cluster.mass:6.1%}  {' | '.join(cluster.phrases[:examples])}"
    if run.is_done("test"):
        yield from first_translations(run, examples)


def first_translations(run: RunFolder, examples: int) -> Iterator[str]:
    """Yield lines that show the first test sentences, each with its translation and its first reference."""
    test = run.read_json(files.TEST_SET)
    rows = zip(test["sources"], read_lines(run / files.HYPOTHESES), test["references"], strict=False)
    for source, translation, references in islice(rows, examples):
        yield from ("", f"source:      {source}", f"translation: {translation}", f"reference:   {references[0]}")
