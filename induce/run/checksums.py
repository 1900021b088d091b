"""checksums.json: how each finished file of a run can be told from a damaged one.

A file that users may edit has an end mark in place of a checksum. One with neither is checked for its structure.
"""

import gzip
import json
import zipfile
import zlib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from induce.formats.text import END_MARK, write_lines

CHECKSUMS = "checksums.json"
QUICK_BYTES = 2**26  # of a file that is read through whenever a run is opened. Of a larger one, the size must do


def checksum(path: Path) -> int:
    """CRC-32, which is to catch accidents, at the speed of the disk."""
    total = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            total = zlib.crc32(block, total)
    return total


def has_end_mark(path: Path) -> bool:
    return END_MARK.encode() in map(bytes.strip, path.read_bytes().splitlines())


class Checksums:
    """Those of one folder. `editable` names the files that have end marks."""

    def __init__(self, folder: Path, editable: Collection[str]) -> None:
        self._folder, self._editable = folder, editable

    def stored(self) -> dict[str, Any]:
        """By the name of each file. They have a checksum of their own, and if that fails there are none."""
        try:
            content = json.loads((self._folder / CHECKSUMS).read_bytes())
            return dict(content["files"]) if content["crc32"] == _checksum_of(content["files"]) else {}
        except (OSError, ValueError, KeyError, TypeError):
            return {}

    def seal(self, names: Collection[str], copied: bool = False) -> None:
        """Those of the files that exist. A `copied` one can be restored."""
        found = {name: self._seal_of(path, copied) for name in names if (path := self._folder / name).exists()}
        self._write(self.stored() | found)

    def unseal(self, names: Collection[str]) -> None:
        if (stored := self.stored()).keys() & names:
            self._write({name: seal for name, seal in stored.items() if name not in names})

    def _write(self, files: dict[str, Any]) -> None:
        write_lines(self._folder / CHECKSUMS, [json.dumps({"crc32": _checksum_of(files), "files": files}, indent=1)])

    def _seal_of(self, path: Path, copied: bool) -> dict[str, Any]:
        if path.name in self._editable:
            return {"lines": len(path.read_bytes().splitlines()) - has_end_mark(path)}
        return {"copy": path.read_text("utf-8")} if copied else {"bytes": path.stat().st_size, "crc32": checksum(path)}

    def damaged(self, names: Collection[str], thorough: bool = False) -> list[str]:
        """Those of the files that exist and are not as they should be."""
        stored, paths = self.stored(), (self._folder / name for name in names)
        return [
            path.name for path in paths if path.exists() and not self._is_sound(path, stored.get(path.name), thorough)
        ]

    def _is_sound(self, path: Path, seal: dict[str, Any] | None, thorough: bool) -> bool:
        size = path.stat().st_size
        if path.name in self._editable:  # a program may have written it anew, in full and with no mark
            content = path.read_bytes()
            is_full = not seal or (content.endswith(b"\n") and len(content.splitlines()) >= seal["lines"])
            return bool(size) and (is_full or has_end_mark(path))
        if not seal or "copy" in seal:
            return has_sound_structure(path, thorough)
        return size == seal["bytes"] and ((size > QUICK_BYTES and not thorough) or checksum(path) == seal["crc32"])


def _checksum_of(files: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(files).encode())


def has_sound_structure(path: Path, thorough: bool) -> bool:
    """gzip and zip have checksums of their own, which only a `thorough` check reads up to."""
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
