"""The settings and scores of runs, read from their folders."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from induce.corpus.dataset import HeldOut
from induce.errors import InputError
from induce.formats.text import read_lines
from induce.run import files
from induce.run.config.stored import INCIDENTAL, flatten
from induce.run.damage import damage_error
from induce.run.folder import RunFolder
from induce.systems.by_name import system_of


@dataclass(frozen=True, eq=False)
class Result:
    """The settings and scores of one finished run."""

    path: Path
    settings: dict[str, Any]  # those that the system reads, but for the seed and the incidental ones
    seed: int | None
    metrics: dict[str, Any]
    test: HeldOut | None = None
    hypotheses: list[str] | None = None
    name: str = ""  # what its sweep varied

    @property
    def is_numbered(self) -> bool:
        """Whether its folder has a name of Hydra's making: a job's number, or a time."""
        return self.seed is not None and bool(re.fullmatch(r"[\d_-]+", self.path.resolve().name))

    @classmethod
    def read(cls, path: Path) -> "Result":
        """Read a run folder. One that failed or is unfinished raises an error that says so."""
        run = RunFolder(path)
        if (run / files.FAILURE).exists():
            raise InputError(f"{path} failed: {next(read_lines(run / files.FAILURE), '')}")
        system = system_of(run)
        config = system.config
        last = config.stop_after or ("test" if config.can_translate() else "labels")
        if not run.is_done(last):
            raise InputError(f"{path} is unfinished: its {last} stage is not done")
        settings = flatten(run.record()["config"])
        seed = settings.pop("seed")
        kept = {key: value for key, value in settings.items() if key not in INCIDENTAL and system.reads(key)}
        if not run.is_done("test"):
            return cls(path, kept, seed, run.metrics(), name=run.name)
        hypotheses = list(read_lines(run / files.HYPOTHESES))
        if len(hypotheses) != len((test := HeldOut(**run.read_json(files.TEST_SET))).sources):
            raise damage_error(run, files.HYPOTHESES)
        return cls(path, kept, seed, run.metrics(), test, hypotheses, run.name)


def run_folders(path: Path) -> Iterator[Path]:
    """Yield the folder itself if it is a run's, or else the runs at any depth below it, in order of job number."""
    if (path / files.RECORD).exists() or (path / files.FAILURE).exists():
        yield path
        return
    for child in sorted(path.iterdir(), key=lambda child: child.name.rjust(9) if child.name.isdigit() else child.name):
        if child.is_dir() and not child.name.startswith("."):
            yield from run_folders(child)
