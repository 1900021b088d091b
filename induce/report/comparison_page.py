"""The HTML page of a comparison."""

import base64
import os
from pathlib import Path
from urllib.parse import quote

from induce.report import comparison_tables as tables
from induce.report.changes import Changes, is_control
from induce.report.comparison import Comparison
from induce.report.plots import Intervals, Plot
from induce.report.rendering import render
from induce.report.results import Result, set_and_score
from induce.report.row_names import folders_of
from induce.run import files


def comparison_page(comparison: Comparison, plots: dict[str, Plot | Intervals], home: Path) -> str:
    """Render a comparison and its plots as HTML. Hyperlinks are relative to `home`, the page's folder."""
    scores: tables.Columns = {}
    for metric in sorted(comparison.metrics, key=lambda name: name != comparison.main_metric):
        scores |= tables.score_column(comparison, metric) | tables.p_column(comparison, metric)
        scores |= tables.difference_column(comparison, metric)
    columns = {"name": comparison.names} | scores | tables.settings_columns(comparison) | tables.run_columns(comparison)
    headings, *rows = tables.as_rows(columns)
    folders = folders_of([run for group in comparison.groups for run in group])
    return render(
        "comparison.html",
        verdict=comparison.verdict(),
        headings=headings,
        scores=[each in scores for each in headings],
        rows=rows,
        notes=tables.notes(comparison),
        signature=tables.signature(comparison),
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
    The lines are from the set of the score that ranks the rows, so a page of dev scores shows none of the test set.
    """
    groups, names, metric = comparison.groups, comparison.names, comparison.main_metric or ""
    if metric not in comparison.tests:
        return {"changes": None}
    part = set_and_score(metric)[0]
    tested = [row for row in comparison.ranked(metric) if row in comparison.tests[metric].seeds]
    firsts = {row: next(run for run in groups[row] if run.lines(metric)) for row in tested}
    controlled = [(other, row) for row in tested for other in tested if is_control(firsts[other], firsts[row], part)]
    others = [(other, row) for row in tested for other in tested if row != other == comparison.baseline]
    for before, after in (*controlled, *others):
        run = firsts[after]
        partner = next((own for own in groups[before] if own.seed == run.seed and own.lines(metric)), firsts[before])
        return {
            "changes": Changes.between(partner, run, part),
            "compared": (names[before], names[after]),
            "is_control": bool(controlled),
        }
    return {"changes": None}
