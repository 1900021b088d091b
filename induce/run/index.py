"""A run's `index/`: tables that follow from its other files, in a form that opens at once whatever their size.

An index is never needed. Where one is missing, damaged or out of date, its tables are worked out again in memory.
Every byte of an index is checked when it is opened.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np

from induce.arrays import Arrays
from induce.formats.storage.archive import pack_strings
from induce.formats.storage.atomic import replacing
from induce.formats.storage.mapped import MappedArrays, write_mapped
from induce.run.checksums import crc, tail_crc
from induce.run.files import INDEX
from induce.run.folder import RunFolder

log = logging.getLogger(__name__)

_VERSION = "2"  # of what the tables mean
_STAMP = "stamp.npy"


@dataclass(frozen=True)
class Index:
    """One set of tables, with the files of the run that it follows from."""

    run: RunFolder
    name: str
    sources: Sequence[str]  # small files, or ones of gzip or zip
    build: Callable[[], Arrays]

    def open(self) -> Arrays:
        """Return the tables, mapped from disk if they are intact and up to date there."""
        if self._is_valid():
            mapped = MappedArrays(self._folder)
            del mapped["stamp"]
            return mapped
        level, state = (logging.WARNING, "damaged or stale") if self._folder.exists() else (logging.INFO, "missing")
        log.log(level, "%s is %s, so it is built in memory. Training again there restores it", self._folder, state)
        return self.build()

    def write(self) -> None:
        """Build and store the tables, unless they are intact and up to date."""
        if not self._is_valid():
            write_mapped(self._folder, self.build())
            with replacing(self._folder / _STAMP) as file:
                file.write(self._stamp())

    @property
    def _folder(self) -> Path:
        return self.run / INDEX / self.name

    def _is_valid(self) -> bool:
        try:
            return (self._folder / _STAMP).read_bytes() == self._stamp()
        except OSError:
            return False

    def _stamp(self) -> bytes:
        """Return the content of the file that identifies the sources and the tables, as they are now."""
        sources, content = filter(Path.exists, (self.run / name for name in self.sources)), BytesIO()
        lines = [f"{path.name} {path.stat().st_size} {tail_crc(path)}" for path in sources]
        lines += sorted(f"{path.name} {crc(path)}" for path in self._folder.glob("*.npy") if path.name != _STAMP)
        np.lib.format.write_array(content, pack_strings([_VERSION, *lines]))
        return content.getvalue()
