"""The HTML page of a comparison."""

import base64
import os
import statistics
from pathlib import Path
from urllib.parse import quote

from induce.report.changes import Changes, is_control
from induce.report.comparison import HEADINGS, Comparison
from induce.report.plots import Intervals, Plot
from induce.report.rendering import render
from induce.report.results import Result
from induce.report.row_names import folders_of
from induce.run import files


def comparison_page(comparison: Comparison, plots: dict[str, Plot | Intervals], home: Path) -> str:
    """Render a comparison and its plots as HTML. Hyperlinks are relative to `home`, the page's folder."""
    headings, *rows = comparison.table()
    own = {"name", *(HEADINGS.get(name, name) for name in comparison.metrics)}
    # The scores that were tested come first, each with its p, and the settings last.
    first = ["name", "BLEU", "p", "chrF", "p of chrF", "chrF++", "p of chrF++"]
    order = sorted(
        range(len(headings)),
        key=lambda at: first.index(headings[at]) if headings[at] in first else len(first) + (headings[at] not in own),
    )
    folders = folders_of([run for group in comparison.groups for run in group])
    return render(
        "comparison.html",
        verdict=comparison.verdict(),
        headings=[headings[at] for at in order],
        scores=[headings[at] in {*own, *first} for at in order],
        rows=[[row[at] for at in order] for row in rows],
        links=[[(folders[run], _link(run, home)) for run in group] for group in comparison.groups],
        baseline=comparison.baseline,
        plots={plot.description: base64.b64encode(plot.render("svg")).decode() for plot in plots.values()},
        **_changes(comparison),
    )


def _link(run: Result, home: Path) -> str:
    """Return the URL of a run's report relative to `home`, or "" if the run has no report."""
    report = run.path.resolve() / files.REPORT
    return "./" + quote(Path(os.path.relpath(report, home.resolve())).as_posix()) if report.exists() else ""


def _changes(comparison: Comparison) -> dict[str, object]:
    """Return the template's values for the lines that two runs translate differently.

    The two are the best row that has a Hiero control and that control, or else the best other row and the baseline.
    """
    groups, names = comparison.groups, comparison.names
    tested = [row for row, group in enumerate(groups) if group[0].hypotheses]
    tested.sort(key=lambda row: -statistics.mean(run.metrics["test/bleu"] for run in groups[row]))
    controlled = [(other, row) for row in tested for other in tested if is_control(groups[other][0], groups[row][0])]
    others = [(comparison.baseline, row) for row in tested if comparison.baseline not in (None, row)]
    for before, after in (*controlled, *others):
        assert before is not None
        run = groups[after][0]
        partner = next((each for each in groups[before] if each.seed == run.seed), groups[before][0])
        return {
            "changes": Changes.between(partner, run),
            "compared": (names[before], names[after]),
            "is_control": bool(controlled),
        }
    return {"changes": None}
