"""The settings and scores of runs, read from their folders."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from induce.corpus.dataset import HeldOut
from induce.errors import InputError
from induce.formats.storage.archive import read_arrays, unpack_strings
from induce.formats.text import read_lines
from induce.metrics.translation import SCORES, tokenizer_in
from induce.run import files
from induce.run.config.stored import INCIDENTAL, flatten
from induce.run.damage import damage_error
from induce.run.folder import RunFolder
from induce.systems.by_name import system_of

FIRST_PASS = "first_pass_"
# For each held-out set: the stage that translates it, and the files of the set, its translations and the first pass's.
_SETS = {
    "dev": ("rescoring", files.DEV_SET, files.DEV_HYPOTHESES, files.DEV_FIRST_PASS),
    "test": ("test", files.TEST_SET, files.HYPOTHESES, files.TEST_FIRST_PASS),
    "repeats": ("repeats", files.REPEATS_SET, files.REPEATS_HYPOTHESES),
}
_LIKELIHOODS = ("cluster/log_likelihood", "cluster/objective")


def set_and_score(metric: str) -> tuple[str, str]:
    """Split a metric of translations: `dev/first_pass_bleu` gives `dev` and `bleu`. Any other gives two blanks."""
    part, _, name = metric.partition("/")
    score = name.removeprefix(FIRST_PASS)
    return (part, score) if part in _SETS and score in SCORES else ("", "")


@dataclass(frozen=True)
class Translated:
    """A held-out set with a run's translations of it, and those from before reranking if the run stored them."""

    held_out: HeldOut
    hypotheses: list[str]
    first_pass: list[str] | None = None


@dataclass(frozen=True, eq=False)
class Result:
    """The settings and scores of one finished run."""

    path: Path
    settings: dict[str, Any]  # those that the system reads, but for the seed and the incidental ones
    seed: int | None
    metrics: dict[str, Any]
    translated: dict[str, Translated] = field(default_factory=dict)  # by the name of the set
    tokenizer: str = ""  # BLEU's, if the run has translated
    name: str = ""  # what its sweep varied
    checksums: dict[str, str] = field(default_factory=dict)  # of its inputs, by their roles

    @property
    def is_numbered(self) -> bool:
        """Whether its folder has a name of Hydra's making: a job's number, or a time."""
        return self.seed is not None and bool(re.fullmatch(r"[\d_-]+", self.path.resolve().name))

    def held_out(self, part: str) -> HeldOut | None:
        return self.translated[part].held_out if part in self.translated else None

    def lines(self, metric: str) -> list[str] | None:
        """Return the translations that a metric is the score of, or None if the run has not stored them."""
        if metric not in self.metrics or not (own := self.translated.get(set_and_score(metric)[0])):
            return None
        return own.first_pass if FIRST_PASS in metric else own.hypotheses

    def label_count(self) -> int | None:
        """Return K, the number of labels. A baseline such as `samt` has its own, whatever `model.clusters` says."""
        if (self.path / files.LABELS).exists():
            return len(unpack_strings(read_arrays(self.path / files.LABELS, "names")["names"]))
        return self.metrics.get("cluster/clusters", self.settings.get("model.clusters"))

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
        record, metrics = run.record(), _measured(run.metrics())
        settings = flatten(record["config"])
        seed = settings.pop("seed")
        kept = {key: value for key, value in settings.items() if key not in INCIDENTAL and system.reads(key)}
        translated = {
            part: _translated(run, *names)
            for part, (stage, *names) in _SETS.items()
            if run.is_done(stage) and (part == "test" or run.is_done(stage, *names[:2]))
        }
        if signature := metrics.get("test/signature"):
            tokenizer = tokenizer_in(signature)
        else:
            tokenizer = system.tokenizers.bleu_tokenizer if "dev/bleu" in metrics else ""
        return cls(path, kept, seed, metrics, translated, tokenizer, run.name, record["checksums"])


def _measured(metrics: dict[str, Any]) -> dict[str, Any]:
    """Return the metrics with NaN for null and the infinities, and without the 0 of a model that has no likelihood."""
    return {
        name: math.nan if value in (None, math.inf, -math.inf) else value
        for name, value in metrics.items()
        if not (name in _LIKELIHOODS and value == 0)
    }


def _translated(run: RunFolder, set_file: str, hypotheses_file: str, first_pass_file: str = "") -> Translated:
    held_out = HeldOut(**run.read_json(set_file))

    def lines_of(name: str) -> list[str]:
        if len(lines := list(read_lines(run / name))) != len(held_out.sources):
            raise damage_error(run, name)
        return lines

    has_first_pass = first_pass_file and (run / first_pass_file).exists()
    return Translated(held_out, lines_of(hypotheses_file), lines_of(first_pass_file) if has_first_pass else None)


def training_size(path: Path, metrics: dict[str, Any]) -> int | None:
    """Return the number of sentences or pairs that a run trained on, or None if it has no record of that."""
    if "data/sentences" in metrics:
        return int(metrics["data/sentences"])
    if not (path / files.CORPUS).exists():
        return None
    offsets = read_arrays(path / files.CORPUS, "source_offsets")["source_offsets"]
    return int(np.count_nonzero(np.diff(offsets)))  # a skipped pair is stored with no words


def run_folders(path: Path) -> Iterator[Path]:
    """Yield the folder itself if it is a run's, or else the runs at any depth below it, in order of job number."""
    if (path / files.RECORD).exists() or (path / files.FAILURE).exists():
        yield path
        return
    for child in sorted(path.iterdir(), key=lambda child: child.name.rjust(9) if child.name.isdigit() else child.name):
        if child.is_dir() and not child.name.startswith("."):
            yield from run_folders(child)
