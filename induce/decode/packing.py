"""Pickling for other processes, in which arrays that are mapped from disk are sent by file name."""

import io
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
from numpy.typing import NDArray

from induce.formats.storage.mapped import MappedArrays, mapped_bytes


def packed(thing: object, shares_files: bool = True) -> bytes:
    """Pickle an object. Mapped arrays go by file name if the other process `shares_files`, and are otherwise copied."""
    stream = io.BytesIO()
    _Packer(stream, shares_files).dump(thing)
    return stream.getvalue()


class _Packer(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, stream: io.BytesIO, shares_files: bool) -> None:
        super().__init__(stream)
        self._shares_files = shares_files

    def reducer_override(self, thing: object) -> Any:
        if isinstance(thing, MappedArrays):
            return dict, (list(thing.items()),)
        if self._shares_files and type(thing) is np.ndarray and (view := _by_name(thing)):
            return view, ()
        return super().reducer_override(thing)


def _by_name(array: NDArray[Any]) -> partial[NDArray[Any]] | None:
    """Return a function that maps the same array again, or None unless it is part of a file that is still there."""
    whole = array
    while isinstance(whole.base, np.ndarray):
        whole = whole.base
    if not (isinstance(whole, np.memmap) and array.size and whole.filename):
        return None
    path = Path(whole.filename)
    if not path.exists() or path.stat().st_size != whole.offset + whole.nbytes:  # or another file has taken its name
        return None
    offset = whole.offset + array.ctypes.data - whole.ctypes.data
    return partial(_mapped, str(path), offset, array.shape, array.dtype, array.strides)


def _mapped(path: str, offset: int, shape: tuple[int, ...], dtype: Any, strides: tuple[int, ...]) -> NDArray[Any]:
    return np.ndarray(shape, dtype, mapped_bytes(Path(path)), offset, strides)
