"""The comparison of several runs, in which runs that differ only in their seeds share a row."""

import json
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from induce.metrics.significance import Bootstrap
from induce.report.results import Result
from induce.report.row_names import differing, folders_of, format_setting, names_of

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
_SIGNIFICANT = 0.05


def grouped(results: Sequence[Result]) -> list[list[Result]]:
    """Group the results that have the same settings, and so differ only in their seeds."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(json.dumps(result.settings, sort_keys=True), []).append(result)
    return list(groups.values())


def lower_is_better(metric: str) -> bool:
    return metric.endswith(("entropy", "/wer", "/ser", "seconds_per_iteration")) or metric.startswith("time/")


@dataclass(frozen=True, eq=False)
class Comparison:
    """A table of scores with a row for each group of runs, and significance tests against a baseline row."""

    groups: list[list[Result]]
    metrics: list[str]  # those that any run has
    baseline: int | None  # the index of its row
    bootstraps: dict[str, Bootstrap]  # for each score that is tested, by its key in P_HEADINGS

    @cached_property
    def names(self) -> list[str]:
        return names_of(self.groups)

    def values(self, row: int, metric: str) -> list[float]:
        return [run.metrics[metric] for run in self.groups[row] if metric in run.metrics]

    def p_value(self, row: int, score: str) -> float | None:
        """Return the largest paired-bootstrap p-value of a row's runs against the baseline, or None if there is none.

        Each run is paired with the baseline's run of the same seed, or else with the baseline's first run.
        """
        if self.baseline is None or self.baseline == row:
            return None
        partners = self.groups[self.baseline]
        by_seed = {run.seed: run.hypotheses or [] for run in partners}
        pairs = ((by_seed.get(run.seed, partners[0].hypotheses or []), run.hypotheses) for run in self.groups[row])
        return max((self.bootstraps[score].p_value(other, own) for other, own in pairs if own), default=None)

    def table(self) -> list[list[str]]:
        """Return the table's cells as text: the headings, and then a row for each group."""
        keys, folders = differing(self.groups), folders_of([run for group in self.groups for run in group])
        p_values = {score: [self.p_value(row, score) for row in range(len(self.groups))] for score in self.bootstraps}
        p_values = {score: column for score, column in p_values.items() if any(each is not None for each in column)}
        headings = [HEADINGS.get(name, name) for name in (*keys, "name", "folders", "runs", *self.metrics)]
        rows = [headings + [P_HEADINGS[score] for score in p_values]]
        for number, group in enumerate(self.groups):
            row = [format_setting(group[0].settings.get(key, "")) for key in keys]
            row += [self.names[number], ", ".join(folders[run] for run in group), str(len(group))]
            row += [_summary(self.values(number, name)) for name in self.metrics]
            rows.append(row + ["" if own[number] is None else f"{own[number]:.3f}" for own in p_values.values()])
        return rows

    @property
    def main_metric(self) -> str | None:
        """The metric that ranks the rows: test BLEU, else chrF or chrF++, else the first numeric metric."""
        numeric = [
            name
            for name in self.metrics
            if any(isinstance(run.metrics.get(name), int | float) for group in self.groups for run in group)
        ]
        return next((name for name in ("test/bleu", "test/chrf", "test/chrf++", *numeric) if name in numeric), None)

    def verdict(self) -> list[str]:
        """Return sentences that say which row scored best, by how much, and whether the difference is significant."""
        if not (metric := self.main_metric):
            return ["No run has any of the scores that were asked for."]
        means = {row: statistics.mean(own) for row in range(len(self.groups)) if (own := self.values(row, metric))}
        ranked = sorted(means, key=means.__getitem__, reverse=not lower_is_better(metric))
        title, score = HEADINGS.get(metric, metric), metric.removeprefix("test/")
        best, test = ranked[0], self.groups[ranked[0]][0].test
        where = f" on {len(test.sources):,} test sentences" if test and metric.startswith("test/") else ""
        if len(ranked) == 1:
            return [
                f"Only {self.names[best]} has a {title}: {means[best]:.2f}{where}.",
                "There is no baseline to test it against.",
            ]
        sentences = [f"{self.names[best]} has the best {title}: {means[best]:.2f}{where}."]
        if self.baseline is None or self.baseline not in means or score not in self.bootstraps:
            return [
                *sentences,
                f"Next is {self.names[ranked[1]]}, with {means[ranked[1]]:.2f}.",
                "This score has no test of significance, so the difference may be noise.",
            ]
        row = best if best != self.baseline else ranked[1]
        difference, p_value = abs(means[row] - means[self.baseline]), self.p_value(row, score) or 1.0
        if row == best:
            sentences.append(f"That is {difference:.2f} above the baseline, {self.names[self.baseline]}.")
        else:
            sentences.append(f"It is the baseline, and is {difference:.2f} above the next, {self.names[row]}.")
        hedge = "is unlikely to" if p_value < _SIGNIFICANT else "may"
        sentences.append(f"The difference {hedge} be noise: p = {p_value:.3f}.")
        is_single = min(len(self.groups[each]) for each in (row, self.baseline)) == 1
        return [*sentences, "One seed cannot show how much training itself varies."] if is_single else sentences


def _summary(values: list[float]) -> str:
    """Format the mean of the values, with their standard deviation if there are several."""
    if not values or isinstance(values[0], str):
        return str(values[0]) if values else ""
    mean = statistics.mean(values)
    digits = 0 if all(isinstance(value, int) for value in values) else 3 if abs(mean) < 10 else 2
    return f"{mean:.{digits}f}" + (f" ± {statistics.stdev(values):.{digits}f}" if len(values) > 1 else "")
