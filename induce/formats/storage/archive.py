"""Named arrays in one `.npz` file. Nothing is ever pickled."""

import json
import math
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from induce.arrays import Arrays
from induce.errors import InputError
from induce.formats.storage.atomic import replacing
from induce.spill import SpillError, joined, spills

_BLOCK_SIZE = 2**24  # bytes


def write_arrays(path: Path, arrays: Mapping[str, NDArray[Any]], compressed: bool = True) -> None:
    """Write an `.npz` file like `np.savez_compressed`, but atomically, at the fastest level and with no time stamps."""
    method = zipfile.ZIP_DEFLATED if compressed else zipfile.ZIP_STORED
    with replacing(path) as file, zipfile.ZipFile(file, "w", method, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_arrays(path: Path, prefix: str = "") -> Arrays:
    """Read the arrays of an `.npz` file whose names start with `prefix`. A damaged file raises `InputError`."""
    try:
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if name.startswith(prefix)]
            return {name.removesuffix(".npy"): _read_member(archive, name) for name in names}
    except (MemoryError, SpillError):
        raise
    except Exception as error:  # damage shows as errors of many kinds, from zipfile, zlib and NumPy's header parser
        raise InputError(f"cannot read {path}: {error}. Restore the file, or train again") from None


def _read_member(archive: zipfile.ZipFile, name: str) -> NDArray[Any]:
    with archive.open(name) as member:
        large = spills(archive.getinfo(name).file_size)
        array = _read_in_blocks(member) if large else np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # np.load stops where a header says, and zipfile checks the CRC only at the end
            raise ValueError(f"{name} is longer than its header says")
        return array


def _read_in_blocks(file: IO[bytes]) -> NDArray[Any]:
    """Read an array in `.npy` format 1.0 block by block, so that it can spill to disk."""
    np.lib.format.read_magic(file)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(file)
    if dtype.hasobject:
        raise ValueError("it holds pickled objects")
    size = math.prod(shape) * dtype.itemsize
    parts = (file.read(min(_BLOCK_SIZE, size - start)) for start in range(0, max(size, 1), _BLOCK_SIZE))
    content = joined(np.frombuffer(bytearray(part), np.uint8) for part in parts)
    return content.view(dtype).reshape(shape, order="F" if by_column else "C")


def prefixed(name: str, arrays: Mapping[str, NDArray[Any]]) -> Arrays:
    """Rename each array to `name.key`, so that several sets can share an archive."""
    return {f"{name}.{key}": array for key, array in arrays.items()}


def under(name: str, arrays: Arrays) -> Arrays:
    """Return the arrays named `name.key`, by `key`. This is the inverse of `prefixed`."""
    return {key.removeprefix(f"{name}."): array for key, array in arrays.items() if key.startswith(f"{name}.")}


def numbered(arrays: Arrays) -> Iterator[Arrays]:
    """Yield the sets of arrays that were `prefixed` with 0, 1, 2 and so on."""
    return takewhile(bool, (under(str(number), arrays) for number in count()))


def pack_strings(strings: Sequence[str]) -> NDArray[np.uint8]:
    """Encode strings as the bytes of a JSON list. A NumPy string array would pad each one to the longest."""
    return np.frombuffer(json.dumps(list(strings), ensure_ascii=False).encode(), np.uint8)


def unpack_strings(packed: NDArray[np.uint8]) -> list[str]:
    return list(json.loads(packed.tobytes()))
