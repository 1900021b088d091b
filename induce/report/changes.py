"""The test lines that two runs translate differently."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from induce.errors import InputError
from induce.metrics.translation import line_scores
from induce.report.display_text import direction_of
from induce.report.results import Result
from induce.run import files
from induce.run.folder import RunFolder

_SHOWN = 15  # of the largest gains, and again of the largest losses


class Change(NamedTuple):
    """A test line that two runs translate differently."""

    line: int  # from 1
    source: str
    before: str
    after: str
    reference: str
    gain: float  # in chrF


@dataclass(frozen=True)
class Changes:
    """The counts of test lines whose translation differs between two runs, and the largest gains and losses in chrF."""

    better: int
    worse: int
    differing: int
    total: int
    rows: list[Change]
    directions: dict[str, str]

    @classmethod
    def between(cls, before: Result, after: Result) -> "Changes":
        assert after.test and before.hypotheses and after.hypotheses
        test, old, new = after.test, before.hypotheses, after.hypotheses
        lines = [line for line, pair in enumerate(zip(old, new, strict=True)) if pair[0] != pair[1]]
        references = [test.references[line] for line in lines]
        scores = (line_scores([own[line] for line in lines], references) for own in (old, new))
        rows = [
            Change(line + 1, test.sources[line], old[line], new[line], test.references[line][0], second - first)
            for line, first, second in zip(lines, *scores, strict=True)
        ]
        rows.sort(key=lambda row: -row.gain)
        directions = {"source": direction_of(test.sources), "target": direction_of(new)}
        counts = sum(row.gain > 0 for row in rows), sum(row.gain < 0 for row in rows), len(rows), len(new)
        return cls(*counts, rows[:_SHOWN] + rows[_SHOWN:][-_SHOWN:], directions)


def is_control(other: Result, run: Result) -> bool:
    """Return whether `other` is the Hiero control of `run`: the same settings and test set, without categories."""
    own, others = (
        {key: value for key, value in each.settings.items() if not key.startswith("model.")} for each in (run, other)
    )
    names = [each.settings.get("model.name") for each in (other, run)]
    return names[0] == "hiero" != names[1] and own == others and bool(run.test) and run.test == other.test


def control_beside(run: RunFolder) -> tuple[Result, Result] | None:
    """Return (control, run), if a finished Hiero control with the run's seed lies in the same parent folder."""
    with suppress(InputError, OSError):
        own = Result.read(run.path)
        for path in sorted(run.path.resolve().parent.glob(f"*/{files.RECORD}")):
            with suppress(InputError, KeyError):
                config = RunFolder(path.parent).record()["config"]
                if (config["model"]["name"], config["seed"]) == ("hiero", own.seed) and is_control(
                    other := Result.read(path.parent), own
                ):
                    return other, own
    return None
