"""The significance tests and confidence intervals of one column of a comparison."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from induce.arrays import Floats
from induce.metrics.significance import Difference, Score, difference, interval
from induce.metrics.translation import Scorer
from induce.report.results import Result, set_and_score


@dataclass(frozen=True, eq=False)
class ColumnTests:
    """The statistics of the translations that one metric scores, for the rows whose runs have all stored them."""

    score: Score
    highest: float  # that the score can be
    statistics: dict[int, Floats]  # for each row, [runs, sentences, statistics]
    seeds: dict[int, list[int | None]]  # of those runs

    @classmethod
    def of(cls, metric: str, groups: list[list[Result]]) -> "ColumnTests | None":
        """Count the statistics of a metric. Return None unless some rows have stored translations, all of one set."""
        part, name = set_and_score(metric)
        scored = ([run for run in group if metric in run.metrics] for group in groups)
        rows = {row: runs for row, runs in enumerate(scored) if runs and all(run.lines(metric) for run in runs)}
        runs = [run for own in rows.values() for run in own]
        if not runs or any(run.held_out(part) != runs[0].held_out(part) for run in runs):
            return None
        scorer = Scorer(runs[0].translated[part].held_out.references, runs[0].tokenizer).corpus_score(name)
        # Systems often agree on a sentence, so each distinct translation is counted once.
        counted = cache(lambda sentence, line: scorer.statistics(sentence, [line])[0])
        statistics, seeds = {}, {}
        for row, own in rows.items():
            distinct = sorted({(run.seed, tuple(run.lines(metric) or ())) for run in own})  # a copy is no further run
            statistics[row] = np.array([[counted(*each) for each in enumerate(lines)] for _, lines in distinct])
            seeds[row] = [seed for seed, _ in distinct]
        return cls(scorer.exact, np.inf if name == "wer" else 100.0, statistics, seeds)

    def against(self, baseline: int) -> dict[int, Difference]:
        """Return the difference of each other row from the row `baseline`, with an interval that it could lie in."""
        found = {
            row: difference(self.score, self.statistics[baseline], own, self.seeds[row] == self.seeds[baseline])
            for row, own in self.statistics.items()
            if row != baseline and baseline in self.statistics
        }
        return {
            row: replace(each, low=max(each.low, -self.highest), high=min(each.high, self.highest))
            for row, each in found.items()
        }

    def intervals(self) -> dict[int, tuple[float, float]]:
        """Return the 95% confidence interval of each row's mean score."""
        ends = {row: interval(self.score, own) for row, own in self.statistics.items()}
        return {row: (max(low, 0.0), min(high, self.highest)) for row, (low, high) in ends.items()}
