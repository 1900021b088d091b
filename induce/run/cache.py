"""Stages that runs share, each kept as one file of arrays under a hash of all that it depends on."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from itertools import islice
from logging.handlers import BufferingHandler
from pathlib import Path

import numpy as np
from filelock import FileLock

from induce.arrays import Arrays
from induce.errors import InputError
from induce.formats.storage.archive import pack_strings, read_arrays, unpack_strings, write_arrays
from induce.formats.storage.atomic import PARTIAL_SUFFIX
from induce.formats.text import write_lines
from induce.run.config.shipped import CONF

log = logging.getLogger(__name__)

# Those whose versions can change a cached result.
_LIBRARIES = (
    *("numba", "numpy", "rapidfuzz", "regex", "scipy", "sentencepiece"),
    *("sil-thot", "tokenizers", "torch", "transformers"),
)
_SUFFIX = ".stage"  # nothing else in the folder is ever deleted
# Not *, since the folder may hold a user's files or runs too.
_GITIGNORE = ("# Made by induce, for its cache.", "/.gitignore", "/locks/", f"/*{_SUFFIX}", f"/.*{PARTIAL_SUFFIX}")


def digest(arrays: Arrays) -> str:
    """Return a hash of the names, types, shapes and contents of some arrays."""
    hashed = hashlib.sha256()
    for name, array in arrays.items():
        hashed.update(f"{name} {array.dtype} {array.shape}".encode())
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()


@cache
def source_checksum() -> str:
    """Return a hash of the package's code, word lists and libraries. Any change to those makes every entry stale."""
    sources = [*sorted(Path(__file__).resolve().parents[1].rglob("*.py")), *sorted(CONF.rglob("*.yml"))]
    versions = [each.version for name in _LIBRARIES for each in islice(distributions(name=name), 1)]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources) + " ".join(versions).encode()).hexdigest()


@contextmanager
def _warnings() -> Iterator[list[logging.LogRecord]]:
    handler, package = BufferingHandler(capacity=10**6), logging.getLogger("induce")
    handler.setLevel(logging.WARNING)
    package.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        package.removeHandler(handler)


@dataclass(frozen=True)
class Cache:
    """A folder of stage results that holds so many gigabytes at most."""

    folder: Path | None = None  # with none, everything is built
    gigabytes: float = 10
    patches: str = ""  # a checksum of the user's code that may change what the package's does, for every key

    def arrays(self, stage: str, depends_on: object, build: Callable[[], Arrays]) -> Arrays:
        """Return a stage's arrays from the cache, or build and store them.

        `depends_on` is anything that JSON can hold. A job that wants what another is building waits for it.
        """
        if not self.folder:
            return build()
        described = json.dumps([source_checksum(), self.patches, depends_on], sort_keys=True)
        key = hashlib.sha256(described.encode()).hexdigest()
        path = self.folder / f"{stage}-{key[:32]}{_SUFFIX}"
        with ExitStack() as stack:
            try:
                (self.folder / "locks").mkdir(parents=True, exist_ok=True)
                with FileLock(self.folder / "locks" / "gitignore"):
                    if not (self.folder / ".gitignore").exists():
                        write_lines(self.folder / ".gitignore", _GITIGNORE)
                stack.enter_context(FileLock(self.folder / "locks" / path.stem))
            except OSError as error:
                log.warning("Going on without the cache: %s", error)
                return build()
            with suppress(InputError, OSError):  # missing, or damaged: each array has a checksum
                found = read_arrays(path)
                if found.pop("key", np.zeros(0)).tobytes() == key.encode():
                    log.info("The %s stage comes from %s", stage, self.folder)
                    os.utime(path)
                    for message in unpack_strings(found.pop("warnings")):
                        log.warning("%s", message)
                    return found
            with _warnings() as warnings:  # such as of skipped pairs, which every job that uses the entry should see
                built = build()
            messages = pack_strings([record.getMessage() for record in warnings])
            try:  # The key goes last, since damage to the archive's index can hide all that follows it.
                self._store(path, built | {"warnings": messages, "key": np.frombuffer(key.encode(), np.uint8)})
            except OSError as error:
                log.warning("The %s stage is not cached: %s", stage, error)
            return built

    def _store(self, path: Path, arrays: Arrays) -> None:
        """Write an entry, and make room for it by deleting the entries that were used longest ago."""
        room = self.gigabytes * 2**30 - sum(array.nbytes + 512 for array in arrays.values())
        if room < 0:
            log.warning("%s is not cached, since it alone is over cache_gigabytes=%g", path.name, self.gigabytes)
            return
        for stale in path.parent.glob(f".{path.name}.*{PARTIAL_SUFFIX}"):
            stale.unlink()
        entries = []
        for entry in path.parent.glob(f"*-{'[0-9a-f]' * 32}{_SUFFIX}"):
            with suppress(FileNotFoundError):  # another job has just deleted it
                entries.append((entry.stat(), entry))
        for status, entry in sorted(entries, key=lambda pair: -pair[0].st_mtime):
            room -= status.st_size
            if room < 0:
                entry.unlink(missing_ok=True)
                (entry.parent / "locks" / entry.stem).unlink(missing_ok=True)
        write_arrays(path, arrays, compressed=False)
