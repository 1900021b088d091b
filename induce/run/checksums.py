"""checksums.json, which lists the finished files of a run, with what tells each from a damaged copy.

An entry has a file's size and CRC-32. That of an editable file has its number of lines, and that of run.json a copy.
"""

import gzip
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from induce.formats.text import END_MARK, write_lines
from induce.run import files

Entry = dict[str, Any]
QUICK_BYTES = 2**26  # of a file that is read through whenever a run is opened. Of a larger one, the size must do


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
        return {"lines": len(path.read_bytes().splitlines()) - _has_end_mark(path)}
    if path.name == files.RECORD:
        return {"copy": path.read_text("utf-8")}
    return {"bytes": path.stat().st_size, "crc32": _crc(path)}


def is_intact(path: Path, entry: Entry, thorough: bool) -> bool:
    """Return whether a file agrees with its entry. Unless `thorough`, a large file is judged by its size."""
    size = path.stat().st_size
    if path.name in files.EDITABLE:  # a program may have written it anew, in full and with no end mark
        return _has_end_mark(path) or (size > 0 and path.read_bytes().count(b"\n") >= entry.get("lines", size + 1))
    if "crc32" not in entry:
        return is_well_formed(path, thorough)
    return size == entry["bytes"] and ((size > QUICK_BYTES and not thorough) or _crc(path) == entry["crc32"])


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


def _crc(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            total = zlib.crc32(block, total)
    return total


def _crc_of_entries(entries: Mapping[str, Entry]) -> int:
    return zlib.crc32(json.dumps(entries).encode())
