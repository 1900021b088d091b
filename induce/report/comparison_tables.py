"""The tables of a comparison: all its figures for CSV, and the scores alone for a paper."""

import math
import statistics
from collections.abc import Mapping

import induce
from induce.formats.paper_tables import PaperTable
from induce.formats.tables import Rows
from induce.metrics.significance import SEED, TEST_NAME, TRIALS, Difference
from induce.metrics.translation import signature_of
from induce.report.comparison import SIGNIFICANT, Comparison, format_p, heading
from induce.report.results import set_and_score
from induce.report.row_names import differing, folders_of, format_setting, names_of

Columns = dict[str, list[str]]  # the cells under each heading

_MARKS = {0.01: "‡", SIGNIFICANT: "†"}  # by the p-value that a difference is below
_FIRST_P_COLUMNS = ("test/chrf", "test/chrf++", "test/bleu")


def as_rows(columns: Columns) -> Rows:
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def csv_columns(comparison: Comparison, names: list[str]) -> Columns:
    """Return the settings that differ, the runs, the scores, and every p-value and interval.

    `names` are those that the user gave the rows, if any.
    """
    groups, differences = comparison.groups, comparison.differences
    columns = settings_columns(comparison) | {"name": names or names_of(groups)} | run_columns(comparison)
    for metric in comparison.metrics:
        columns[heading(metric)] = [_summary(comparison.values(row, metric)) for row in range(len(groups))]
    for metric in (*_FIRST_P_COLUMNS, *differences):
        columns |= p_column(comparison, metric)
    for metric, tests in comparison.tests.items():
        title, intervals, found = heading(metric), tests.intervals(), differences.get(metric, {})
        figures = {
            "low": {row: low for row, (low, _) in intervals.items()},
            "high": {row: high for row, (_, high) in intervals.items()},
            "difference": {row: each.value for row, each in found.items()},
            "difference low": {row: each.low for row, each in found.items()},
            "difference high": {row: each.high for row, each in found.items()},
        }
        for name, by_row in figures.items():
            if by_row:
                columns[f"{title} {name}"] = _cells(comparison, {row: f"{each:z.3f}" for row, each in by_row.items()})
    if tested := {row: TEST_NAME for found in differences.values() for row in found}:
        columns["significance test"] = _cells(comparison, tested)
    return columns


def paper_table(comparison: Comparison) -> PaperTable:
    """Return the names and scores, with the main score's differences from the baseline, notes and a signature."""
    names = list(comparison.names)
    if comparison.differences and comparison.baseline is not None:
        names[comparison.baseline] += " (baseline)"
    columns = {"System": names}
    for metric in comparison.metrics:
        columns |= score_column(comparison, metric)
        if metric == comparison.main_metric:
            columns |= difference_column(comparison, metric) | p_column(comparison, metric, names_bleu=True)
    return PaperTable(as_rows(columns), notes(comparison), signature(comparison))


def settings_columns(comparison: Comparison) -> Columns:
    groups = comparison.groups
    return {heading(key): [format_setting(own[0].settings.get(key, "")) for own in groups] for key in differing(groups)}


def run_columns(comparison: Comparison) -> Columns:
    groups = comparison.groups
    folders = folders_of([run for group in groups for run in group])
    return {
        "folders": [", ".join(folders[run] for run in group) for group in groups],
        "runs": [str(len(group)) for group in groups],
    }


def score_column(comparison: Comparison, metric: str) -> Columns:
    """Return a metric's means and deviations, all to the same decimals, with the marks of significance."""
    is_small = not any(set_and_score(metric)) and all(abs(mean) < 10 for mean in comparison.means(metric).values())
    cells, most = [], max(map(len, comparison.groups))
    for row in range(len(comparison.groups)):
        values, found = comparison.values(row, metric), comparison.differences.get(metric, {}).get(row)
        mark = next((mark for level, mark in _MARKS.items() if found and found.p < level), "")
        count = f" ({len(values)} runs)" if 1 < len(values) < most else ""
        cells.append(_summary(values, 3 if is_small else 2) + mark + count)
    return {heading(metric): cells}


def p_column(comparison: Comparison, metric: str, names_bleu: bool = False) -> Columns:
    """Return a metric's p-values, if it has any. Unless `names_bleu`, those of test BLEU are headed just `p`."""
    title = "p" if metric == "test/bleu" and not names_bleu else f"p of {heading(metric)}"
    cells = {row: format_p(found.p) for row, found in comparison.differences.get(metric, {}).items()}
    return {title: _cells(comparison, cells)} if cells else {}


def difference_column(comparison: Comparison, metric: str) -> Columns:
    """Return a metric's differences from the baseline with their intervals, if it has any."""
    cells = {row: _signed(found) for row, found in comparison.differences.get(metric, {}).items()}
    return {f"Δ {heading(metric)} (95% CI)": _cells(comparison, cells)} if cells else {}


def notes(comparison: Comparison, marks: bool = True) -> list[str]:
    """Return the sentences that explain a table's deviations, its gaps, and its `marks` or else its p-values."""
    sentences, most = [], max(map(len, comparison.groups))
    if most > 1:
        has_repeats = any(len({run.seed for run in group}) < len(group) for group in comparison.groups)
        runs = "runs, not all with different seeds" if has_repeats else "seeds"
        single = " A score with no ± is of one run." if min(map(len, comparison.groups)) == 1 else ""
        sentences.append(f"Mean ± standard deviation over {most} {runs}.{single}")
    if comparison.differences and comparison.baseline is not None:
        seeds = "of the means over runs, allowing for the variance between seeds" if most > 1 else "of single runs"
        legend = "† marks p < 0.05 and ‡ p < 0.01" if marks else "Each p is"
        sentences.append(f"{legend} against {comparison.names[comparison.baseline]}, by {TEST_NAME} {seeds}.")
        untested = [
            heading(metric) if metric not in comparison.differences else f"{heading(metric)} of {comparison.names[row]}"
            for metric in comparison.metrics
            for row in comparison.means(metric)
            if row != comparison.baseline and row not in comparison.differences.get(metric, {})
        ]
        sentences += [f"Not tested: {', '.join(dict.fromkeys(untested))}."] if untested else []
    for reason in dict.fromkeys(comparison.obstacles.values()):
        titles = " or ".join(heading(metric) for metric, own in comparison.obstacles.items() if own == reason)
        sentences.append(f"The rows are not comparable in {titles}: {reason}.")
    return sentences


def signature(comparison: Comparison) -> str:
    """Return a line that says how the scores in the table were computed and tested."""
    parts = []
    for metric in comparison.metrics:
        part, score = set_and_score(metric)
        for run in (run for group in comparison.groups for run in group if metric in run.metrics):
            if stored := run.metrics.get(f"{part}/signature"):
                parts.append(signature_of(score, stored))
            elif metric.startswith("gold/") and "data.gold" in run.checksums:
                parts.append(f"gold|treebank:{run.checksums['data.gold'][:8]}")
    if comparison.differences:
        parts.append(f"significance|test:ar|sides:2|trials:{TRIALS}|seed:{SEED}")
    return " ".join([*dict.fromkeys(parts), f"induce|version:{induce.__version__}"])


def _cells(comparison: Comparison, by_row: Mapping[int, str]) -> list[str]:
    return [by_row.get(row, "") for row in range(len(comparison.groups))]


def _signed(found: Difference) -> str:
    return f"{found.value:+z.2f} ({found.low:+z.2f} to {found.high:+z.2f})".replace("-", "\N{MINUS SIGN}")


def _summary(values: list[float], digits: int | None = None) -> str:
    """Format the mean of the values, with their standard deviation if there are several."""
    if not values or isinstance(values[0], str):
        return str(values[0]) if values else ""
    if any(map(math.isnan, values)):
        return "NaN"
    mean = statistics.mean(values)
    digits = 0 if all(isinstance(value, int) for value in values) else digits or (3 if abs(mean) < 10 else 2)
    return f"{mean:.{digits}f}" + (f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else "")
