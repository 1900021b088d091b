"""The plots of a comparison."""

import statistics

import numpy as np

from induce.formats.storage.archive import read_arrays
from induce.report.comparison import HEADINGS, Comparison
from induce.report.plots import Intervals, Plot, Point
from induce.report.results import Result
from induce.report.row_names import by_settings, differing
from induce.run import files

_BLEU, _SIZE = "test/bleu", "data.limit"
_ENTROPIES = {  # by the name of a plot's file, its metric and its axis
    "entropy_bleu": ("cluster/conditional_entropy", "H(S|Z), bits"),
    "phrase_entropy_bleu": ("cluster/phrase_entropy", "phrase entropy, bits"),
}


def plots_of(comparison: Comparison) -> dict[str, Plot | Intervals]:
    """Return a comparison's plots by file name: the main score with its intervals, and the trends in BLEU."""
    if not (metric := comparison.main_metric):
        return {}
    bootstrap, rows = comparison.bootstraps.get(metric.removeprefix("test/")), []
    for row, (name, group) in enumerate(zip(comparison.names, comparison.groups, strict=True)):
        if values := comparison.values(row, metric):
            mean, spread = statistics.mean(values), statistics.stdev(values) if len(values) > 1 else 0
            ends = (
                bootstrap.interval([run.hypotheses or [] for run in group])
                if bootstrap
                else (mean - spread, mean + spread)
            )
            rows.append((name, mean, *ends))
    bars = "95% intervals over resamples of the test set" if bootstrap else "standard deviations over seeds"
    return {"scores": Intervals(HEADINGS.get(metric, metric), bars, rows), **trends(comparison.groups)}


def trends(groups: list[list[Result]]) -> dict[str, Plot]:
    """Return plots of BLEU against each entropy and against the size of the corpus, by file name.

    A group holds the runs that differ only in their seeds. It gives a point: their mean, with the deviation in BLEU.
    """
    scored = [group for group in groups if all(_BLEU in run.metrics and run.seed is not None for run in group)]
    plots = {}
    for name, (metric, axis) in _ENTROPIES.items():
        if labelled := [group for group in scored if all(metric in run.metrics for run in group)]:
            plots[name] = plot = Plot(axis, "test BLEU", {})
            for group, legend in zip(labelled, by_settings(labelled), strict=True):
                plot.series[legend] = [_point([run.metrics[metric] for run in group], group)]
    if _SIZE in differing(scored):
        plots["size_bleu"] = plot = Plot("training pairs", "test BLEU", {})
        for group, legend in zip(scored, by_settings(scored, without=[_SIZE]), strict=True):
            points = plot.series.setdefault(legend, [])
            points.append(_point(list(map(_training_pairs, group)), group))
    return plots


def _point(x_values: list[float], group: list[Result]) -> Point:
    scores = [run.metrics[_BLEU] for run in group]
    deviation = statistics.stdev(scores) if len(scores) > 1 else 0
    return Point(statistics.mean(x_values), statistics.mean(scores), deviation)


def _training_pairs(run: Result) -> float:
    """Return the number of sentence pairs that a run trained on. A skipped pair is stored with no words."""
    offsets = read_arrays(run.path / files.CORPUS, "source_offsets")["source_offsets"]
    return float(np.count_nonzero(np.diff(offsets)))
