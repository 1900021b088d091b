"""Named arrays stored as a folder of `.npy` files, which are memory-mapped on loading."""

import os
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
from numpy.typing import NDArray

from induce.formats.storage.atomic import PARTIAL_SUFFIX
from induce.spill import count_against_budget

_MOST_WRITABLE = 2**26  # bytes


class MappedArrays(dict[str, NDArray[Any]]):
    """The memory-mapped arrays of a folder, by name. Small arrays are copy-on-write, and large ones are read-only.

    The object is pickled as the folder's path, so that worker processes share the mapped pages.
    """

    def __init__(self, folder: Path) -> None:
        super().__init__({unquote(path.stem): _mapped(path) for path in folder.glob("*.npy")})
        self.folder = folder.resolve()

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return MappedArrays, (self.folder,)


def _loaded(path: Path, mode: Any) -> Any:
    return np.load(path, mmap_mode=mode)


def _mapped(path: Path, mapper: Callable[..., Any] = _loaded) -> NDArray[Any]:
    large = path.stat().st_size > _MOST_WRITABLE
    array = mapper(path, mode="r" if large else "c")
    if large:
        count_against_budget(array.base)
    return np.asarray(array)  # a plain view, since each operation on an `np.memmap` goes through Python


def mapped_bytes(path: Path) -> NDArray[Any]:
    """Memory-map a whole file as bytes: copy-on-write if it is small, and read-only if it is large."""
    return _mapped(path, np.memmap)


def write_mapped(folder: Path, arrays: Mapping[str, NDArray[Any]]) -> None:
    """Write arrays atomically as a folder that `MappedArrays` can open. No other process may be writing the folder."""
    partial = folder.with_name(f".{folder.name}{PARTIAL_SUFFIX}")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        partial.mkdir(parents=True)
        for name, array in arrays.items():
            with (partial / f"{quote(name, safe='')}.npy").open("wb") as file:
                # Given a real file, NumPy writes it in C, and reports a full disk with no cause.
                np.save(SimpleNamespace(write=file.write), array, allow_pickle=False)
                file.flush()
                os.fsync(file.fileno())
        shutil.rmtree(folder, ignore_errors=True)
        partial.rename(folder)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
