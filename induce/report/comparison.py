"""The comparison of several runs, in which runs that differ only in their seeds share a row."""

import json
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from induce.metrics.significance import TEST_NAME, Difference
from induce.report.comparability import direction, is_time, obstacle
from induce.report.comparison_significance import ColumnTests
from induce.report.results import Result, set_and_score
from induce.run.record import SPLIT

_TREE_SCORES = {
    "conditional_entropy": "H(S|Z)",
    "phrase_entropy": "phrase entropy",
    "many_to_one": "many-to-one",
    "v_measure": "V-measure",
    "bracket_f1": "bracket F1",
    "corpus_bracket_f1": "corpus bracket F1",
    "right_branching_f1": "right-branching F1",
    "left_branching_f1": "left-branching F1",
}
_TRANSLATION_SCORES = {
    "first_pass_bleu": "first-pass BLEU",
    "bleu": "BLEU",
    "chrf": "chrF",
    "chrf++": "chrF++",
    "precision": "precision",
    "recall": "recall",
    "wer": "WER",
    "ser": "SER",
}
HEADINGS = {
    "cluster/log_likelihood": "log-likelihood",
    "cluster/held_out_likelihood": "held-out likelihood",
    "cluster/perplexity": "perplexity",
    "cluster/clusters": "clusters chosen",
    "cluster/seconds_per_iteration": "s an iteration",
    **{f"cluster/{name}": title for name, title in _TREE_SCORES.items()},
    **{f"gold/{name}": f"gold {title}" for name, title in _TREE_SCORES.items()},
    **{f"test/{name}": title for name, title in _TRANSLATION_SCORES.items()},
    **{
        f"{part}/{name}": f"{part} {title}"
        for part in ("dev", "repeats")
        for name, title in _TRANSLATION_SCORES.items()
    },
    "time/test": "decoding s",
    "model.name": "model",
}
SIGNIFICANT = 0.05
_PREFERRED = [f"{part}/{name}" for part in ("test", "dev") for name in ("bleu", "chrf", "chrf++")]


def heading(name: str) -> str:
    return HEADINGS.get(name, name)


def format_p(p: float) -> str:
    """Format a p-value, with a fourth decimal where three would round it to 0 or up to a threshold."""
    return f"{p:.4f}" if p < 0.001 or f"{p:.3f}" in ("0.010", "0.050") else f"{p:.3f}"


def grouped(results: Sequence[Result]) -> list[list[Result]]:
    """Group the results that have the same settings and inputs, and so differ only in their seeds."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        inputs = {role: checksum for role, checksum in result.checksums.items() if role != SPLIT}  # a seed draws it
        groups.setdefault(json.dumps([result.settings, inputs], sort_keys=True), []).append(result)
    return list(groups.values())


@dataclass(frozen=True, eq=False)
class Comparison:
    """A table of scores with a row for each group of runs, and significance tests against a baseline row."""

    groups: list[list[Result]]
    names: list[str]  # of the rows, for a reader
    metrics: list[str]  # those that were asked for, and that any run has
    baseline: int | None  # the index of its row

    def values(self, row: int, metric: str) -> list[float]:
        return [run.metrics[metric] for run in self.groups[row] if metric in run.metrics]

    def means(self, metric: str) -> dict[int, float]:
        """Return the mean of each row that has the metric. A row is left out if any of its runs has a NaN or text."""
        return {
            row: statistics.mean(values)
            for row in range(len(self.groups))
            if (values := self.values(row, metric))
            and all(isinstance(value, int | float) and not math.isnan(value) for value in values)
        }

    def ranked(self, metric: str) -> list[int]:
        """Return the rows that have a mean in a metric, the best first."""
        means = self.means(metric)
        return sorted(means, key=lambda row: -direction(metric) * means[row])

    @cached_property
    def obstacles(self) -> dict[str, str]:
        """For each metric in which the rows cannot be compared, a clause that says why."""
        return {metric: reason for metric in self.metrics if (reason := obstacle(metric, self.groups))}

    @cached_property
    def tests(self) -> dict[str, ColumnTests]:
        """The significance tests of each metric that scores comparable translations."""
        found = {metric: ColumnTests.of(metric, self.groups) for metric in self.metrics if metric not in self.obstacles}
        return {metric: tests for metric, tests in found.items() if tests}

    @cached_property
    def differences(self) -> dict[str, dict[int, Difference]]:
        """Each row's difference from the baseline, for the metrics and rows that can be tested."""
        if self.baseline is None or len(self.groups) == 1:
            return {}
        return {metric: found for metric, tests in self.tests.items() if (found := tests.against(self.baseline))}

    @cached_property
    def main_metric(self) -> str | None:
        """The metric that ranks the rows: BLEU or chrF of test or dev, or else the first that can rank them."""
        numeric = [name for name in (*_PREFERRED, *self.metrics) if name in self.metrics and self.means(name)]
        ranking = (name for name in numeric if direction(name) and name not in self.obstacles and not is_time(name))
        return next(ranking, next(iter(numeric), None))

    def verdict(self) -> list[str]:
        """Return sentences that say which row scored best, by how much, and whether the difference is significant."""
        if not (metric := self.main_metric):
            return ["No run has a number for any of the scores that were asked for."]
        title, means, (best, *others) = heading(metric), self.means(metric), self.ranked(metric)
        if reason := self.obstacles.get(metric, "" if direction(metric) else "it is no score of a run's quality"):
            return [f"The rows are not ranked by {title}: {reason}."]
        part = set_and_score(metric)[0]
        held_out = self.groups[best][0].held_out(part)
        score = f"{means[best]:.2f}" + (f" on {len(held_out.sources):,} {part} sentences" if held_out else "")
        if not others:
            return [f"Only {self.names[best]} has a {title}: {score}.", "There is no baseline to test it against."]
        if tied := [self.names[row] for row in others if math.isclose(means[row], means[best])]:
            sentences = [f"{' and '.join([self.names[best], *tied])} tie in {title}: {score}."]
        else:
            sentences = [f"{self.names[best]} has the best {title}: {score}."]
        if tied and self.baseline in means and math.isclose(means[self.baseline], means[best]):
            return sentences
        row = others[0] if best == self.baseline else best
        if self.baseline is None or not (found := self.differences.get(metric, {}).get(row)):
            following = [] if tied else [f"Next is {self.names[others[0]]}, with {means[others[0]]:.2f}."]
            return [*sentences, *following, "There is no test of significance here, so a difference may be noise."]

        gap = f"{abs(found.value):.2f} {'above' if direction(metric) > 0 else 'below'}"
        if row == best:
            sentences.append(f"That is {gap} the baseline, {self.names[self.baseline]}.")
        else:
            sentences.append(f"It is the baseline, and is {gap} the next, {self.names[row]}.")
        hedge = "is unlikely to" if found.p < SIGNIFICANT else "may"
        sentences.append(f"The difference {hedge} be noise: p = {format_p(found.p)}, by {TEST_NAME}.")
        is_single = min(len({run.seed for run in self.groups[each]}) for each in (row, self.baseline)) == 1
        return [*sentences, "One seed cannot show how much training itself varies."] if is_single else sentences
