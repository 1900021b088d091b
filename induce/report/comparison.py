"""Runs side by side, with those that differ only in their seeds in one row."""

import json
import os
import statistics
from collections.abc import Sequence

from induce.metrics.metric import Metric
from induce.metrics.significance import Bootstrap
from induce.report.results import Result

HEADINGS = {
    "cluster/log_likelihood": "log-likelihood",
    "cluster/conditional_entropy": "H(S|Z)",
    "cluster/phrase_entropy": "phrase entropy",
    "cluster/held_out_likelihood": "held-out likelihood",
    "cluster/clusters": "clusters chosen",
    "cluster/many_to_one": "many-to-one",
    "cluster/v_measure": "V-measure",
    "cluster/seconds_per_iteration": "s an iteration",
    "gold/conditional_entropy": "gold H(S|Z)",
    "gold/phrase_entropy": "gold phrase entropy",
    "gold/many_to_one": "gold many-to-one",
    "gold/v_measure": "gold V-measure",
    "dev/bleu": "dev BLEU",
    "dev/chrf": "dev chrF",
    "test/first_pass_bleu": "first-pass BLEU",
    "test/bleu": "BLEU",
    "test/chrf": "chrF",
    "test/chrf++": "chrF++",
    "test/precision": "precision",
    "test/recall": "recall",
    "test/wer": "WER",
    "test/ser": "SER",
    "time/test": "decoding s",
    "model.name": "model",
}
P_HEADINGS = {"chrf": "p of chrF", "chrf++": "p of chrF++", "bleu": "p"}  # by metric


def grouped(results: Sequence[Result]) -> list[list[Result]]:
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(json.dumps(result.settings, sort_keys=True), []).append(result)
    return list(groups.values())


def differing(groups: list[list[Result]]) -> list[str]:
    """A key that only one model has differs only if that model's runs give it several values."""
    values: dict[str, set[str]] = {}
    for group in groups:
        for key, value in group[0].settings.items():
            values.setdefault(key, set()).add(json.dumps(value))
    return [key for key, seen in values.items() if len(seen) > 1 or key in ("model.name", "file")]


def names_of(results: list[Result]) -> dict[Result, str]:
    """Each run's path from the deepest folder that holds them all, and each file's own name."""
    paths = {run: run.path.resolve() for run in results}
    home = os.path.commonpath([path.parent for path in paths.values() if path.is_dir()])
    return {run: path.relative_to(home).as_posix() if path.is_dir() else path.name for run, path in paths.items()}


def p_values(groups: list[list[Result]], baseline: list[Result], metric: Metric) -> dict[Result, float]:
    """Each run is paired with the baseline's run of the same seed, or else with its first."""
    partners, bootstrap = {run.seed: run for run in baseline}, Bootstrap(metric)
    return {
        run: bootstrap.p_value(partners.get(run.seed, baseline[0]).hypotheses or [], run.hypotheses)
        for group in groups
        for run in group
        if group is not baseline and run.hypotheses
    }


def table(groups: list[list[Result]], metrics: list[str], chances: dict[str, dict[Result, float]]) -> list[list[str]]:
    """The headings, and then the rows. A row's p is the largest of its runs'. `chances` go by their headings."""
    chances = {heading: column for heading, column in chances.items() if column}
    keys, names = differing(groups), names_of([run for group in groups for run in group])
    metrics = [name for name in metrics if any(name in run.metrics for group in groups for run in group)]
    rows = [[HEADINGS.get(name, name) for name in (*keys, "name", "runs", *metrics)] + list(chances)]
    for group in groups:
        row = [format_setting(group[0].settings.get(key, "")) for key in keys]
        row += [", ".join(names[run] for run in group), str(len(group))]
        row += [_summary([run.metrics[name] for run in group if name in run.metrics]) for name in metrics]
        own = [[column[run] for run in group if run in column] for column in chances.values()]
        rows.append(row + [f"{max(values):.3f}" if values else "" for values in own])
    return rows


def format_setting(value: object) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(format_setting, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def _summary(values: list[float]) -> str:
    """The mean, and the standard deviation of several."""
    if not values or isinstance(values[0], str):
        return str(values[0]) if values else ""
    mean = statistics.mean(values)
    digits = 0 if all(isinstance(value, int) for value in values) else 3 if abs(mean) < 10 else 2
    return f"{mean:.{digits}f}" + (f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else "")
