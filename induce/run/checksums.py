"""checksums.json, which lists the finished files of a run, with what tells each from a damaged copy.

An entry has a file's size and CRC-32. That of a large gzip or zip file has the CRC-32 of its tail too. That of an
editable file has its number of lines, and that of run.json a copy.
"""

import gzip
import json
import time
import zipfile
import zlib
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from induce.formats.text import END_MARK, write_lines
from induce.run import files

Entry = dict[str, Any]
QUICK_BYTES = 2**26  # opening a run reads only the tail of a larger gzip or zip file, whose reader checks the rest
_TAIL_BYTES = 2**20  # these hold a zip file's directory, and the checksums of a gzip or zip file's content
_SETTLED_SECONDS = 2  # a file that changed longer ago cannot change again with the same time stamp


def read_checksums(folder: Path) -> dict[str, Entry]:
    """Return the entry of each file. The list has a checksum of its own, and is taken as empty if that fails."""
    try:
        content = json.loads((folder / files.CHECKSUMS).read_bytes())
        return dict(content["files"]) if content["crc32"] == _crc_of_entries(content["files"]) else {}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def write_checksums(folder: Path, entries: Mapping[str, Entry]) -> None:
    content = {"crc32": _crc_of_entries(entries), "files": entries}
    write_lines(folder / files.CHECKSUMS, [json.dumps(content, indent=1)])


def entry_of(path: Path) -> Entry:
    """Return the entry that describes a file as it is now."""
    if path.name in files.EDITABLE:
        return {"lines": len(path.read_bytes().splitlines()) - _has_end_mark(path), "crc32": crc(path)}
    if path.name == files.RECORD:
        return {"copy": path.read_text("utf-8")}
    entry = {"bytes": path.stat().st_size, "crc32": crc(path)}
    is_large_archive = entry["bytes"] > QUICK_BYTES and path.suffix in (".npz", ".gz")
    return entry | {"tail_crc32": tail_crc(path)} if is_large_archive else entry


def is_intact(path: Path, entry: Entry, thorough: bool) -> bool:
    """Return whether a file agrees with its entry. Unless `thorough`, a large archive is judged by its tail."""
    size = path.stat().st_size
    if path.name in files.EDITABLE:  # a program may have written it anew, in full and with no end mark
        return _has_end_mark(path) or (size > 0 and path.read_bytes().count(b"\n") >= entry.get("lines", size + 1))
    if "crc32" not in entry:
        return is_well_formed(path, thorough)
    if "tail_crc32" in entry and not thorough:
        return bool(size == entry["bytes"] and tail_crc(path) == entry["tail_crc32"])
    return bool(size == entry["bytes"] and crc(path) == entry["crc32"])


def is_well_formed(path: Path, thorough: bool) -> bool:
    """Return whether a file parses as its suffix says. A `thorough` check reads up to the CRCs of gzip and zip."""
    try:
        if path.suffix == ".npz":
            with zipfile.ZipFile(path) as archive:
                return not (thorough and archive.testzip())
        if path.suffix == ".gz":
            with gzip.open(path) as stream:
                while stream.read(2**20) and thorough:
                    pass
            return path.stat().st_size > 0
        if path.suffix == ".json":
            return isinstance(json.loads(path.read_bytes()), dict)
        return path.read_bytes().endswith(b"\n")
    except (OSError, ValueError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile):
        return False


def _has_end_mark(path: Path) -> bool:
    return END_MARK.encode() in map(bytes.strip, path.read_bytes().splitlines())


def tail_crc(path: Path) -> int:
    """Return the CRC-32 of a file's last megabyte."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _TAIL_BYTES))
        return zlib.crc32(file.read())


def crc(path: Path) -> int:
    """Return the CRC-32 of a whole file. A process reads a file that does not change only once."""
    status = path.stat()
    if time.time() - status.st_ctime < _SETTLED_SECONDS:
        return _crc.__wrapped__(path, ())
    return _crc(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


@lru_cache(maxsize=4096)
def _crc(path: Path, version: tuple[int, ...]) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            total = zlib.crc32(block, total)
    return total


def _crc_of_entries(entries: Mapping[str, Entry]) -> int:
    return zlib.crc32(json.dumps(entries).encode())
