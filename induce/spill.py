"""Arrays that go to disk when they are large for the memory budget.

A spilled array is a mapped file, and is used like any other. The file has no name, so it is gone with the array,
however the process ends. The budget decides only where an array lies, so it changes no result. Without one, nothing
spills.
"""

import math
import mmap
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from weakref import WeakSet

import numpy as np
from numpy.typing import DTypeLike, NDArray

_ARRAYS_IN_BUDGET = 64  # an array spills if the budget could not hold so many of its size
_CAN_RELEASE = hasattr(mmap, "MADV_DONTNEED")  # Windows lacks it
_WATCH_SECONDS = 0.01
_ZEROS = 2**24  # bytes written at a time


class SpillError(OSError):
    """Raised when an array cannot be spilled, as when the disk is full."""


@dataclass(frozen=True)
class _Budget:
    size: int  # bytes
    folder: Path
    mappings: WeakSet[mmap.mmap] = field(default_factory=WeakSet)
    lock: threading.Lock = field(default_factory=threading.Lock)  # guards `mappings`

    def watch(self, ended: threading.Event) -> None:
        """Release the mapped pages whenever resident memory passes half the budget. They are paged in again on use.

        The other half is for what gets mapped between two checks. Linux may map a file in pages of 2 MB, so reading a
        few thousand scattered rows can map gigabytes in a few milliseconds.
        """
        import psutil

        process, least = psutil.Process(), 0
        while not ended.wait(_WATCH_SECONDS):
            if not self.mappings:
                continue
            resident = process.memory_info().rss
            least = min(least, resident)
            # If memory that cannot spill already fills that half, allow an eighth more for mapped pages in use.
            if resident > max(self.size // 2, least + self.size // 8):
                self.release()
                least = process.memory_info().rss

    def release(self) -> None:
        with self.lock:
            for mapping in self.mappings:
                mapping.madvise(mmap.MADV_DONTNEED)


_budget: ContextVar[_Budget | None] = ContextVar("memory_budget", default=None)


@contextmanager
def memory_budget(size: int, folder: Path) -> Iterator[None]:
    """Spill large arrays into `folder`, within this block and this thread, to keep the process to `size` bytes."""
    budget, ended = _Budget(size, folder), threading.Event()
    before = _budget.set(budget)
    if _CAN_RELEASE:
        threading.Thread(target=budget.watch, args=(ended,), daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        _budget.reset(before)


def budget_share(processes: int) -> tuple[int, Path] | None:
    """Return the arguments of `memory_budget` for each of `processes` workers, or None if there is no budget."""
    budget = _budget.get()
    return (budget.size // processes, budget.folder) if budget else None


def release_mapped_pages() -> None:
    """Release the mapped pages that count against the budget, if there is one. They are paged in again on use."""
    if (budget := _budget.get()) and _CAN_RELEASE:
        budget.release()


def spills(size: int) -> bool:
    """Return whether an array of `size` bytes should spill to disk under the current budget."""
    budget = _budget.get()
    return budget is not None and size * _ARRAYS_IN_BUDGET > budget.size


def count_against_budget(mapping: mmap.mmap) -> None:
    """Let the budget release a large mapping's pages. Do not pass a copy-on-write mapping: changes would be lost."""
    if (budget := _budget.get()) and spills(len(mapping)):
        with budget.lock:
            budget.mappings.add(mapping)


def file_bytes(path: Path) -> NDArray[Any]:
    """Return the bytes of a non-empty file as an array, which is memory-mapped if it is large for the budget."""
    if not spills(path.stat().st_size):
        return np.frombuffer(path.read_bytes(), np.uint8)
    with path.open("rb") as file:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    count_against_budget(mapping)
    return np.frombuffer(mapping, np.uint8)


class GrowingArray:
    """An array built by appending along its first axis, which spills once large. It needs parts of one dtype."""

    def __init__(self) -> None:
        self._parts: list[NDArray[Any]] = []
        self._file: IO[bytes] | None = None
        self._rows = self._bytes = 0

    def append(self, part: NDArray[Any]) -> None:
        self._parts.append(part)
        self._rows, self._bytes = self._rows + len(part), self._bytes + part.nbytes
        if (budget := _budget.get()) and spills(self._bytes):
            self._write(budget.folder)

    def _write(self, folder: Path) -> None:
        """Append the pending parts to the file. Unlike stores into a mapping, writes report a full disk as an error."""
        first = self._parts[0]
        try:
            self._file = self._file or tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
            for part in self._parts:
                self._file.write(np.ascontiguousarray(part, first.dtype).reshape(-1).view(np.uint8).data)
            self._file.flush()
        except OSError as error:
            raise SpillError(error.errno, f"{error.strerror}, for tables that spill to disk", str(folder)) from error
        self._parts = [first[:0].copy()]

    def finished(self) -> NDArray[Any]:
        """Return the concatenation of the parts, of which there must be at least one."""
        first = self._parts[0]
        if not self._file:
            return first if len(self._parts) == 1 else np.concatenate(self._parts, dtype=first.dtype)
        with self._file:
            mapping = mmap.mmap(self._file.fileno(), 0)
        count_against_budget(mapping)
        return np.frombuffer(mapping, first.dtype).reshape(self._rows, *first.shape[1:])


def joined(parts: Iterable[NDArray[Any]]) -> NDArray[Any]:
    """Concatenate arrays like `np.concatenate`. If the result spills, only one part is in memory at a time."""
    array = GrowingArray()
    for part in parts:
        array.append(part)
    return array.finished()


def joined_each(parts: Iterable[Iterable[NDArray[Any]]]) -> list[NDArray[Any]]:
    """Concatenate several arrays in one pass. Each item of `parts` holds the next piece of every array."""
    arrays: dict[int, GrowingArray] = {}
    for part in parts:
        for number, piece in enumerate(part):
            arrays.setdefault(number, GrowingArray()).append(piece)
    return [array.finished() for array in arrays.values()]


def zeros(shape: int | tuple[int, ...], dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """Return `np.zeros(shape, dtype)`, spilled to disk if it is large for the budget."""
    size = math.prod([shape] if isinstance(shape, int) else shape) * np.dtype(dtype).itemsize
    if not spills(size):
        return np.zeros(shape, dtype)
    block = np.zeros(min(size, _ZEROS), np.uint8)
    return joined(block[: size - start] for start in range(0, size, _ZEROS)).view(dtype).reshape(shape)
