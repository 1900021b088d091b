"""A run's `index/`: tables that follow from its other files, in a form that opens at once whatever their size.

An index is never needed. Where one is missing, cut short or out of date, its tables are worked out again in memory.
"""

import hashlib
import logging
import os
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from tokenize import TokenError

import numpy as np

from induce.arrays import Arrays
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.formats.storage.mapped import MappedArrays, write_mapped
from induce.run.files import INDEX
from induce.run.folder import RunFolder

log = logging.getLogger(__name__)

_VERSION = "1"  # of what the tables mean
_CHECKED_BYTES = 2**22  # of a table. A larger one is checked at its two ends, so that opening stays quick
_TAIL_BYTES = 2**16  # a gzip or zip file ends with the checksums of all its content


@dataclass(frozen=True)
class Index:
    """One set of tables, with the files of the run that it follows from."""

    run: RunFolder
    name: str
    sources: Sequence[str]  # small files, or ones of gzip or zip
    build: Callable[[], Arrays]

    def open(self) -> Arrays:
        """Return the tables, mapped from disk if they are up to date there."""
        if (mapped := self._mapped()) is not None:
            return mapped
        log.info("%s/%s is missing or stale, so opening is slow. Training again there restores it", INDEX, self.name)
        return self.build()

    def write(self) -> None:
        """Build and store the tables, unless they are up to date."""
        if self._mapped() is None:
            arrays = self.build()
            stamp = pack_strings([self._fingerprint(), *sorted(arrays), _checksum(arrays)])
            write_mapped(self.run / INDEX / self.name, arrays | {"stamp": stamp})

    def _mapped(self) -> Arrays | None:
        try:
            mapped = MappedArrays(self.run / INDEX / self.name)
            stamp = unpack_strings(mapped.pop("stamp"))
            return mapped if stamp == [self._fingerprint(), *sorted(mapped), _checksum(mapped)] else None
        except (OSError, KeyError, ValueError, EOFError, SyntaxError, TokenError):  # the last two from a bad header
            return None

    def _fingerprint(self) -> str:
        digest = hashlib.sha256(_VERSION.encode())
        for path in filter(os.path.exists, (self.run / name for name in self.sources)):
            with path.open("rb") as file:
                size = file.seek(0, os.SEEK_END)
                file.seek(max(0, size - _TAIL_BYTES))
                digest.update(f"{path.name} {size}".encode() + file.read())
        return digest.hexdigest()


def _checksum(arrays: Arrays) -> str:
    total = 0
    for name in sorted(arrays):
        table, ends = arrays[name].reshape(-1), _CHECKED_BYTES // 2 // arrays[name].itemsize
        for part in (table[:ends], table[ends:][-ends:]):
            total = zlib.crc32(np.ascontiguousarray(part).view(np.uint8).data, total)
    return str(total)
