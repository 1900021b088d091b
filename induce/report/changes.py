"""The held-out lines that two runs translate differently."""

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
    """A held-out line that two runs translate differently."""

    line: int  # from 1
    source: str
    before: str
    after: str
    reference: str
    gain: float  # in chrF


@dataclass(frozen=True)
class Changes:
    """The counts of lines whose translation differs between two runs, and the largest gains and losses in chrF."""

    better: int
    worse: int
    differing: int
    total: int
    rows: list[Change]
    directions: dict[str, str]

    @classmethod
    def between(cls, before: Result, after: Result, part: str = "test") -> "Changes":
        """Compare two runs' translations of the held-out set `part`."""
        held_out = after.translated[part].held_out
        old, new = (run.translated[part].hypotheses for run in (before, after))
        lines = [line for line, pair in enumerate(zip(old, new, strict=True)) if pair[0] != pair[1]]
        references = [held_out.references[line] for line in lines]
        scores = (line_scores([own[line] for line in lines], references) for own in (old, new))
        rows = [
            Change(line + 1, held_out.sources[line], old[line], new[line], own[0], second - first)
            for line, own, first, second in zip(lines, references, *scores, strict=True)
        ]
        rows.sort(key=lambda row: -row.gain)
        directions = {"source": direction_of(held_out.sources), "target": direction_of(new)}
        counts = sum(row.gain > 0 for row in rows), sum(row.gain < 0 for row in rows), len(rows), len(new)
        return cls(*counts, rows[:_SHOWN] + rows[_SHOWN:][-_SHOWN:], directions)


def is_control(other: Result, run: Result, part: str = "test") -> bool:
    """Return whether `other` is the Hiero control of `run`: the same settings and set `part`, without categories."""
    own, others = (
        {key: value for key, value in each.settings.items() if not key.startswith("model.")} for each in (run, other)
    )
    names = [each.settings.get("model.name") for each in (other, run)]
    is_same_set = part in run.translated and run.held_out(part) == other.held_out(part)
    return names[0] == "hiero" != names[1] and own == others and is_same_set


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
