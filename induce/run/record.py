"""run.json, and whether a job may go on with the run that a folder already holds."""

import hashlib
import logging
import platform
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import induce
from induce.errors import InputError
from induce.formats.text import open_bytes
from induce.run import files
from induce.run.cache import source_checksum
from induce.run.config.checks import as_paths
from induce.run.config.stored import INCIDENTAL, Keys, flatten, to_stored
from induce.run.config.train import TrainConfig
from induce.run.config.user_code import file_checksum
from induce.run.folder import RunFolder
from induce.run.upgrade import FORMAT

log = logging.getLogger(__name__)

SPLIT = "train.withheld"  # the checksum that is there when dev or test was split off
CODE = "code."  # how the role of the user's code and files in a stage starts
_PACKAGES = ("torch", "numpy", "numba", "hydra-core", "sacrebleu")


def make_record(config: TrainConfig, device: str, kernel: str, checksums: dict[str, str]) -> Keys:
    """Return the content of run.json for a new run. `checksums` are those of its inputs, by their roles."""
    return {
        "format": FORMAT,
        "config": to_stored(config),
        "versions": {"induce": induce.__version__, "python": platform.python_version()}
        | {package: version(package) for package in _PACKAGES},
        "source": source_checksum(),
        "device": device,
        "kernel": kernel,
        "seed": config.seed,
        "checksums": checksums,
        "drops_accelerators": bool(config.decoder.safeguards),
    }


def write_record(run: RunFolder, record: Keys) -> None:
    """Store a job's record. A run that is resumed keeps its own, but for what may differ from job to job."""
    if (run / files.RECORD).exists():
        stored = run.stored_record()
        changing = ["versions", "checksums", *(() if run.is_done("labels") else ("device", "kernel"))]
        config = stored["config"] | {key: value for key, value in record["config"].items() if key in INCIDENTAL}
        record = stored | {key: record[key] for key in changing} | {"config": config}
    run.write_json(files.RECORD, record)
    run.add_checksums([files.RECORD])


def file_checksums(config: TrainConfig, reads: Callable[[str], bool]) -> dict[str, str]:
    """Return the checksums of the files besides the corpus that a system reads, by the keys that name them."""
    named = {"graph.file": config.graph.file, "lm.file": config.lm.file, "table.file": config.table.file}
    named |= config.markers.files()
    named |= {f"lm.text.{number}": path for number, path in enumerate(as_paths("lm.text", config.lm.text))}
    return {key: _checksum(Path(path).expanduser()) for key, path in named.items() if path and reads(key)}


def _checksum(path: Path) -> str:
    with open_bytes(path) as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[arg-type]


def folder_checksum(folder: Path) -> str:
    """Return a checksum of the names and contents of all the files under a folder, but for hidden ones and bytecode."""
    names = sorted(path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    shown = (name for name in names if not any(part.startswith((".", "__pycache__")) for part in name.parts))
    listing = "".join(f"{name.as_posix()!a} {file_checksum(folder / name)}\n" for name in shown)
    return hashlib.sha256(listing.encode()).hexdigest()


def require_same_run(folder: Path, earlier: Keys, record: Keys) -> None:
    """Refuse a job whose config or inputs differ from those of the run in its folder."""
    before, now = flatten(earlier["config"]), flatten(record["config"])
    for key in before.keys() ^ now.keys():
        if ".options." in key:  # a part's options have no defaults in the config, so either run may lack one
            before.setdefault(key, "not set")
            now.setdefault(key, "not set")
    changes = [
        f"{key} was {value}, and is now {now[key]}"
        for key, value in before.items()
        if key not in INCIDENTAL and now.get(key, value) != value
    ]
    changes += [
        f"the content of {role} has changed"
        for role, checksum in earlier["checksums"].items()
        if record["checksums"].get(role) != checksum and not role.startswith(CODE)  # those outdate single stages
    ]
    changes += [
        f"{role} was not given before"
        for role in record["checksums"]
        if role.startswith("train.") and role != SPLIT and role not in earlier["checksums"]
    ]
    if changes:
        raise InputError(f"{folder} holds another run: {'; '.join(changes[:3])}. Choose another hydra.run.dir")


def warn_of_other_source(earlier: Keys, record: Keys) -> None:
    """Warn if induce itself has changed since a run began. Nothing is discarded, so that a run outlives an upgrade."""
    if earlier.get("source", record["source"]) != record["source"]:
        log.warning(
            "The code of induce or of a library has changed since this run began. Its finished stages and "
            "checkpoints are kept. For results of the present code alone, choose another hydra.run.dir"
        )
