"""The plots of a comparison."""

import math
import statistics

import numpy as np

from induce.formats.storage.archive import read_arrays
from induce.report.comparison import Comparison, heading
from induce.report.plots import Intervals, Plot, Point
from induce.report.results import Result, set_and_score
from induce.report.row_names import by_settings, differing
from induce.run import files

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
    bars = "95% confidence intervals, over sentences and seeds" if has_intervals else "standard deviations over seeds"
    plots: dict[str, Plot | Intervals] = {"scores": Intervals(heading(metric), bars, rows)}
    shown = {set_and_score(name)[0] for name in comparison.metrics}
    part = next((part for part in ("test", "dev") if part in shown), None)
    return plots | trends(comparison.groups, part) if part else plots


def trends(groups: list[list[Result]], part: str = "test") -> dict[str, Plot]:
    """Return plots of BLEU on the set `part` against each entropy and against the size of the corpus, by file name.

    A group holds the runs that differ only in their seeds. It gives a point: their mean, with the deviation in BLEU.
    """

    def has(group: list[Result], metric: str) -> bool:
        return all(math.isfinite(run.metrics.get(metric, math.nan)) for run in group)

    def point(x_values: list[float], group: list[Result]) -> Point:
        scores = [run.metrics[f"{part}/bleu"] for run in group]
        return Point(statistics.mean(x_values), statistics.mean(scores), _deviation(scores))

    scored = [group for group in groups if has(group, f"{part}/bleu") and group[0].seed is not None]
    plots = {}
    for name, (metric, axis) in _ENTROPIES.items():
        if labelled := [group for group in scored if has(group, metric)]:
            plots[name] = plot = Plot(axis, f"{part} BLEU", {})
            for group, legend in zip(labelled, by_settings(labelled), strict=True):
                plot.series[legend] = [point([run.metrics[metric] for run in group], group)]
    if _SIZE in differing(scored):
        plots["size_bleu"] = plot = Plot("training pairs", f"{part} BLEU", {})
        for group, legend in zip(scored, by_settings(scored, without=[_SIZE]), strict=True):
            points = plot.series.setdefault(legend, [])
            points.append(point(list(map(_training_pairs, group)), group))
    return plots


def _deviation(scores: list[float]) -> float:
    return statistics.stdev(scores) if len(scores) > 1 else 0


def _training_pairs(run: Result) -> float:
    """Return the number of sentence pairs that a run trained on. A skipped pair is stored with no words."""
    offsets = read_arrays(run.path / files.CORPUS, "source_offsets")["source_offsets"]
    return float(np.count_nonzero(np.diff(offsets)))
