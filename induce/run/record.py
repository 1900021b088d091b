"""run.json, and whether a job may go on with the run that a folder already holds."""

import hashlib
import platform
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

import induce
from induce.errors import InputError
from induce.formats.text import open_bytes
from induce.run.config.checks import as_paths
from induce.run.config.stored import INCIDENTAL, flatten, to_stored
from induce.run.config.train import TrainConfig
from induce.run.folder import FORMAT

SPLIT = "train.withheld"  # the checksum that is there when dev or test was split off
_PACKAGES = ("torch", "numpy", "numba", "hydra-core", "sacrebleu")


def make_record(config: TrainConfig, device: str, kernel: str, checksums: dict[str, str]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "config": to_stored(config),
        "versions": {"induce": induce.__version__, "python": platform.python_version()}
        | {package: version(package) for package in _PACKAGES},
        "device": device,
        "kernel": kernel,
        "seed": config.seed,
        "checksums": checksums,
    }


def file_checksums(config: TrainConfig, reads: Callable[[str], bool]) -> dict[str, str]:
    """Of the files besides the corpus that a system reads, by the keys that name them."""
    files = {"graph.file": config.graph.file, "lm.file": config.lm.file, "table.file": config.table.file}
    files |= config.markers.files()
    files |= {f"lm.text.{number}": path for number, path in enumerate(as_paths("lm.text", config.lm.text))}
    return {key: _checksum(Path(path).expanduser()) for key, path in files.items() if path and reads(key)}


def _checksum(path: Path) -> str:
    digest = hashlib.sha256()
    with open_bytes(path) as stream:
        while block := stream.read(2**20):
            digest.update(block)
    return digest.hexdigest()


def require_same_run(folder: Path, earlier: dict[str, Any], record: dict[str, Any]) -> None:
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
        if record["checksums"].get(role) != checksum
    ]
    changes += [
        f"{role} was not given before"
        for role in record["checksums"]
        if role.startswith("train.") and role != SPLIT and role not in earlier["checksums"]
    ]
    if changes:
        raise InputError(f"{folder} holds another run: {'; '.join(changes[:3])}. Choose another hydra.run.dir")
