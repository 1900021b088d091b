"""The plots of a comparison."""

import math
import statistics

from induce.report.comparability import obstacle
from induce.report.comparison import Comparison, heading
from induce.report.plots import DEVIATIONS, Intervals, Plot, Point, Series
from induce.report.results import set_and_score, training_size
from induce.report.row_names import by_settings, differing

_SIZE = "data.limit"
_ENTROPIES = {  # by the name of a plot's file, its metric and its axis
    "entropy_bleu": ("cluster/conditional_entropy", "H(S|Z), bits"),
    "phrase_entropy_bleu": ("cluster/phrase_entropy", "phrase entropy, bits"),
}


def plots_of(comparison: Comparison) -> dict[str, Plot | Intervals]:
    """Return a comparison's plots by file name: the main score with its intervals, and the trends in BLEU."""
    if not (metric := comparison.main_metric):
        return {}
    intervals, rows = comparison.tests[metric].intervals() if metric in comparison.tests else {}, []
    means = comparison.means(metric)
    has_intervals = intervals.keys() == means.keys()
    for row, mean in means.items():
        spread = _deviation(comparison.values(row, metric))
        rows.append(
            (comparison.names[row], mean, *(intervals[row] if has_intervals else (mean - spread, mean + spread)))
        )
    has_seeds = any(len({run.seed for run in comparison.groups[row]}) > 1 for row in means)
    bars = "95% confidence intervals, over sentences" + " and seeds" * has_seeds if has_intervals else DEVIATIONS
    plots: dict[str, Plot | Intervals] = {"scores": Intervals(heading(metric), bars, rows)}
    shown = {set_and_score(name)[0] for name in comparison.metrics}
    part = next((part for part in ("test", "dev") if part in shown), None)
    return plots | trends(comparison, part) if part else plots


def trends(comparison: Comparison, part: str = "test") -> dict[str, Plot]:
    """Return plots of BLEU on the set `part` against each entropy and against the size of the corpus, by file name.

    Each row of the comparison gives a point: the mean of its runs, with their deviation in BLEU.
    """
    groups, names, bleu = comparison.groups, comparison.names, f"{part}/bleu"

    def has(row: int, metric: str) -> bool:
        return all(math.isfinite(run.metrics.get(metric, math.nan)) for run in groups[row])

    def point(row: int, x_values: list[float]) -> Point:
        scores = comparison.values(row, bleu)
        return Point(statistics.mean(x_values), statistics.mean(scores), _deviation(scores))

    def caveat(rows: list[int], *metrics: str) -> str:
        reasons = {heading(metric): obstacle(metric, [groups[row] for row in rows]) for metric in metrics}
        return " ".join(f"The points are not comparable in {title}: {why}." for title, why in reasons.items() if why)

    scored = [row for row, group in enumerate(groups) if has(row, bleu) and group[0].seed is not None]
    plots = {}
    for name, (metric, axis) in _ENTROPIES.items():
        if labelled := [row for row in scored if has(row, metric)]:
            series = [Series(names[row], [point(row, comparison.values(row, metric))]) for row in labelled]
            plots[name] = Plot(axis, f"{part} BLEU", series, caveat(labelled, metric, bleu))
    if _SIZE in differing(scored_groups := [groups[row] for row in scored]):
        lines: dict[str, list[tuple[Point, str]]] = {}
        for row, settings in zip(scored, by_settings(scored_groups, without=[_SIZE]), strict=True):
            sizes = [training_size(run.path, run.metrics) or math.nan for run in groups[row]]
            lines.setdefault(settings, []).append((point(row, sizes), names[row]))
        ordered = list(map(sorted, lines.values()))
        legends = _line_names([[name for _, name in line] for line in ordered])
        series = [Series(name, [each for each, _ in line]) for name, line in zip(legends, ordered, strict=True)]
        plots["size_bleu"] = Plot("training pairs", f"{part} BLEU", series, caveat(scored, bleu))
    return plots


def _line_names(lines: list[list[str]]) -> list[str]:
    """Name each line by what its rows' names share, as "em" for "em, 40 sentences" and "em, all sentences".

    If that does not tell a line from the others, it is named by all its rows, from left to right.
    """
    shared = [
        ", ".join(part for part in names[0].split(", ") if all(part in name.split(", ") for name in names))
        for names in lines
    ]
    return [
        own if own and shared.count(own) == 1 else " → ".join(names) for own, names in zip(shared, lines, strict=True)
    ]


def _deviation(scores: list[float]) -> float:
    return statistics.stdev(scores) if len(scores) > 1 else 0
