"""Atomic writes: a file is either replaced whole or left as it was."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PARTIAL_SUFFIX = ".partial"


def is_stream(path: Path) -> bool:
    """Return whether a path is a pipe, a device or an open descriptor such as /dev/stdout, which cannot be replaced."""
    named = path.parent.resolve() / path.name
    return path.exists() and (not path.is_file() or named.match("/dev/std*") or named.match("/*/*/fd/*"))


@contextmanager
def replacing(path: Path, in_place: bool = False) -> Iterator[IO[bytes]]:
    """Open a temporary file that replaces `path` once it is complete and on disk, keeping the mode and owner.

    Symbolic links are followed. With `in_place`, a file with other hard links is overwritten, so that they stay valid.
    """
    try:
        with path.open("ab") if is_stream(path) else _via_temporary(Path(os.path.realpath(path)), in_place) as file:
            yield file
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def sync_folder(path: Path) -> None:
    """Put a folder's entries on the disk, so that a file that was made or replaced in it survives a power cut."""
    if os.name == "posix":  # Windows cannot open a folder
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _via_temporary(path: Path, in_place: bool) -> Iterator[IO[bytes]]:
    before = path.stat() if os.path.lexists(path) else None
    if before and in_place and not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    partial = path.with_name(f".{path.name[:100]}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        partial.touch(0o600 if before else 0o666)
        with partial.open("wb") as file:
            yield file
        with partial.open("ab") as file:  # the caller may have closed the first handle
            os.fsync(file.fileno())
        if before and in_place and before.st_nlink > 1:
            _overwrite(path, partial)
            return
        if before:
            with suppress(PermissionError, AttributeError):  # Windows has no owners
                os.chown(partial, before.st_uid, before.st_gid)
            partial.chmod(stat.S_IMODE(before.st_mode))
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _overwrite(path: Path, partial: Path) -> None:
    """Copy a file over another, in place. Whatever fails, the old content is intact or the new is kept beside it."""
    size = path.stat().st_size
    try:  # Growing first takes all the room that is needed, and can be undone.
        _copy_from(size, partial, path)
        whole = partial.rename(path.with_name(f"{path.name[:100]}.{os.getpid()}.whole"))
    except BaseException:
        os.truncate(path, size)
        raise
    try:
        _copy_from(0, whole, path)
        os.truncate(path, whole.stat().st_size)
    except OSError as error:  # a file system that copies on write needs room even here
        raise OSError(error.errno, f"{error.strerror}. Copy the whole result, {whole}, over this file") from error
    whole.unlink()


def _copy_from(offset: int, source: Path, target: Path) -> None:
    with source.open("rb") as new, target.open("r+b") as old:
        new.seek(offset)
        old.seek(offset)
        shutil.copyfileobj(new, old)
        old.flush()
        os.fsync(old.fileno())
