"""A run folder: what identifies it, which stages are done, and who may write to it."""

import filecmp
import json
import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from induce.arrays import Arrays
from induce.errors import InputError
from induce.formats.storage.archive import read_arrays
from induce.formats.storage.atomic import PARTIAL_SUFFIX
from induce.formats.text import write_lines
from induce.run import files, upgrade
from induce.run.checksums import Entry, crc, entry_of, read_checksums, write_checksums
from induce.run.config.stored import Keys, from_stored
from induce.run.config.train import TrainConfig
from induce.run.stages import STAGE_NAMED, STAGES, with_dependents

log = logging.getLogger(__name__)

_RESULTS = (files.METRICS, *(name for stage in STAGES for name in stage.files), files.CHECKSUMS, files.REPORT)
_RESULT_FOLDERS = (files.CHECKPOINTS, files.TENSORBOARD, files.INDEX)


def board_folder(run: Path, name: str) -> Path:
    """Return the folder of a run's TensorBoard files. TensorBoard names a run by it, so it has the run's `name`."""
    return run / files.TENSORBOARD / re.sub(r'[\\/:*?"<>|]|\.$', "_", name)[:60]


def _tags_of(stage: str) -> tuple[str, ...]:
    """Return how the names of a stage's metrics start."""
    return ("cluster/", "gold/") if stage == "labels" else (f"{stage}/",)


class RunFolder:
    """The folder of one run. A stage is done once metrics.json has `time/STAGE`, which is written last."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def read_json(self, name: str) -> dict[str, Any]:
        try:
            return upgrade.upgraded_json(name, dict(json.loads((self / name).read_bytes())))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot read {self / name}: {error}. Restore the file, or train again") from None

    def write_json(self, name: str, content: Mapping[str, Any], indent: int | None = 2) -> None:
        write_lines(self / name, [json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False)])

    def arrays(self, name: str, completed: Callable[[Arrays], Arrays]) -> Arrays:
        """Return the arrays of a file. If the run was stored without some or all, `completed` derives the rest."""
        stored = read_arrays(self / name) if (self / name).exists() or not self._may_lack(name) else {}
        return completed(stored) if self._may_lack(name) and upgrade.is_incomplete(name, stored) else stored

    def json_object(self, name: str, derive: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        """Return the content of a JSON file, or what `derive` makes in its place if the run was stored without it."""
        return derive() if self._may_lack(name) and not (self / name).exists() else self.read_json(name)

    def _may_lack(self, name: str) -> bool:
        return upgrade.may_lack(self.stored_record(), name)

    def stored_record(self) -> Keys:
        """Return the content of run.json as it is on disk."""
        if not (self / files.RECORD).exists():
            raise InputError(
                f"{self.path} is not a run folder: it has no {files.RECORD}. Name one that induce.train made"
            )
        stored = self.read_json(files.RECORD)
        if stored.get("format") not in upgrade.READABLE_FORMATS:
            raise InputError(
                f"{self / files.RECORD} has format {stored.get('format')}, and this version reads up to format "
                f"{upgrade.FORMAT}. Upgrade induce"
            )
        return stored

    def record(self) -> Keys:
        """Return the content of run.json in the present format."""
        return upgrade.upgraded_record(self.stored_record())

    def earlier_record(self) -> Keys | None:
        """Return the record of the run that is here, if any. A folder with other files of a run's names is refused."""
        if (self / files.RECORD).exists():
            return self.record()
        if taken := [name for name in (*_RESULTS, *_RESULT_FOLDERS) if (self / name).exists()]:
            raise InputError(
                f"{self.path} is not a run folder, and a run would overwrite its {taken[0]}. "
                "Choose another hydra.run.dir"
            )
        return None

    @property
    def name(self) -> str:
        """The settings in which the run differs from the other jobs of its sweep. Blank for a run of no sweep."""
        return str(self.record().get("name", ""))

    def settings(self) -> TrainConfig:
        """Return the config that the run was trained with."""
        return from_stored(self.record()["config"])

    def metrics(self) -> dict[str, Any]:
        return self.read_json(files.METRICS) if (self / files.METRICS).exists() else {}

    def checksums(self) -> dict[str, Entry]:
        """Return the entry of each file that a finished stage has written."""
        return upgrade.upgraded_checksums(self.stored_record(), self.metrics(), read_checksums(self.path))

    def add_checksums(self, names: Iterable[str]) -> None:
        """List those of some files that exist in checksums.json, as they are now."""
        entries = {name: entry_of(self / name) for name in names if (self / name).exists()}
        write_checksums(self.path, read_checksums(self.path) | entries)

    def is_done(self, stage: str, *needed: str) -> bool:
        """Return whether a stage has finished, and the `needed` files exist."""
        return f"time/{stage}" in self.metrics() and all((self / name).exists() for name in needed)

    def is_complete(self, stage: str) -> bool:
        """Return whether a stage has finished, and all the files that it wrote still exist."""
        return self.is_done(stage) and self.is_done(stage, *self.checksums().keys() & STAGE_NAMED[stage].files)

    @contextmanager
    def stage(self, name: str) -> Iterator[dict[str, Any]]:
        """Run a stage within this block, which times it. The metrics put into the dictionary are stored at its end."""
        self.reopen(name)
        began, metrics = time.perf_counter(), dict[str, Any]()
        yield metrics
        for own in STAGE_NAMED[name].files:  # one with no checksum is set aside even if no one edited it
            for copy in self.path.glob(f"{own}.edited*"):
                if (self / own).exists() and filecmp.cmp(self / own, copy, shallow=False):
                    log.info("%s came out the same, so %s is deleted", own, copy.name)
                    copy.unlink()
        self.add_checksums(STAGE_NAMED[name].files)
        metrics[f"time/{name}"] = round(time.perf_counter() - began, 3)
        self.write_json(files.METRICS, self.metrics() | metrics)

    def reopen(self, name: str) -> None:
        """Mark a stage as not done, with all the stages that depend on it.

        The stage's files that may have been edited are set aside.
        """
        stages, metrics, entries = with_dependents(name), self.metrics(), read_checksums(self.path)
        for own in STAGE_NAMED[name].files:
            written = entries.get(own, {}).get("crc32")
            may_be_users = own in files.EDITABLE or (own == files.LANGUAGE_MODEL and written is not None)
            if may_be_users and (self / own).exists() and crc(self / own) != written:
                kept = self.set_aside(own, "edited")
                log.warning("%s may have been edited, so it is kept as %s and made again", self / own, kept)
        if STAGE_NAMED["tune"] in stages[1:]:
            for path in (self / files.CHECKPOINTS).glob(f"{files.TUNING_ROUND}*"):
                path.unlink()
        if stale := metrics.keys() & {f"time/{stage.name}" for stage in stages}:
            stale |= {tag for tag in metrics for stage in stages if tag.startswith(_tags_of(stage.name))}
            self.write_json(files.METRICS, {tag: value for tag, value in metrics.items() if tag not in stale})
        if stale := entries.keys() & STAGE_NAMED[name].files:
            write_checksums(self.path, {name: entry for name, entry in entries.items() if name not in stale})

    def set_aside(self, name: str, reason: str) -> str:
        """Rename a file to NAME.REASON, with a number if that is taken, and return its new name."""
        names = (f"{name}.{reason}" + f".{number}" * (number > 1) for number in count(1))
        return (self / name).rename(self / next(each for each in names if not (self / each).exists())).name

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder against other jobs. The system frees the lock however a job ends."""
        lock = FileLock(self / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another job is writing to {self.path}. Wait, or choose another hydra.run.dir") from None
        try:
            folders = self.path, self / files.CHECKPOINTS
            for partial in chain(*(each.glob(f".*{PARTIAL_SUFFIX}") for each in folders)):
                partial.unlink()
            yield
        finally:
            lock.release()

    def record_failure(self, error: Exception) -> None:
        """Write the cause of a failure to error.txt."""
        with suppress(OSError):  # the disk may be the cause
            write_lines(self / files.FAILURE, [f"{type(error).__name__}: {error}"])
