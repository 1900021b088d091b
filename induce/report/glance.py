"""A run's clusters and first translations, as lines for a terminal."""

import csv
from collections.abc import Iterator
from itertools import islice

from induce.formats.text import read_lines
from induce.runs import folder
from induce.runs.folder import RunFolder


def glance(run: RunFolder, examples: int) -> Iterator[str]:
    if (run / folder.CLUSTERS).exists():
        yield "Labels, with their shares of the phrases and their most typical ones:"
        for row in csv.DictReader(read_lines(run / folder.CLUSTERS), delimiter="\t"):
            phrases = " | ".join(row["phrases"].strip().split(" ||| ")[:examples])
            yield f"{row['label']:>6} {float(row['mass']):6.1%}  {phrases}"
    if run.is_done("test"):
        test = run.read_json(folder.TEST_SET)
        rows = zip(test["sources"], read_lines(run / folder.HYPOTHESES), test["references"], strict=False)
        for source, translation, references in islice(rows, examples):
            yield from ("", f"source:      {source}", f"translation: {translation}", f"reference:   {references[0]}")
