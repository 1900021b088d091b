"""Reading the `input` and writing the `output` of the commands that work line by line."""

import hashlib
import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from io import BufferedReader
from itertools import count
from pathlib import Path
from queue import Queue
from shutil import copyfileobj
from tempfile import TemporaryFile
from threading import Thread
from typing import cast

from induce.decode.search import in_groups
from induce.errors import InputError
from induce.formats.plain import plain_lines, read_plain_lines
from induce.formats.storage.atomic import is_stream
from induce.formats.text import is_gzipped, suffix_of, writing

_GROUP_CHARACTERS = 500_000  # in one batch of lines
_WAITING_LINES = 20_000


def check_output(output: str | None, *inputs: str | None) -> None:
    """Raise `InputError` if the output cannot be a file in an existing folder, or would overwrite an input."""
    if not output:
        return
    path = Path(output).expanduser()
    if path.is_dir() or not (path.exists() or path.resolve().parent.is_dir()):
        raise InputError(f"cannot write output={output}. Name a file in a folder that exists")
    others = [Path(name).expanduser() for name in inputs if name]
    is_linked = path.is_file() and any(other.exists() and path.samefile(other) for other in others)
    if is_linked or (not path.exists() and path.resolve() in map(Path.resolve, others)):
        raise InputError(f"output={output} would overwrite an input. Name another file")


def input_groups(name: str | None, reads_trees: bool = False) -> Iterable[list[str]]:
    """Return the lines of a file, or of standard input, in batches. `reads_trees` is as for `plain_lines`.

    A file is read through first, so that a fault is found before any work. A pipe's lines are batched as they arrive.
    """
    if not name:
        return _groups_as_they_arrive(_standard_input(reads_trees))
    if is_stream(path := Path(name).expanduser()):
        return _groups_as_they_arrive(read_plain_lines(path, reads_trees))
    deque(read_plain_lines(path, reads_trees), maxlen=0)
    return _groups(read_plain_lines(path, reads_trees))


def _groups(lines: Iterable[str]) -> Iterator[list[str]]:
    return in_groups(lines, lambda line: len(line) + 10, _GROUP_CHARACTERS)


def _standard_input(reads_trees: bool) -> Iterator[str]:
    # Not sys.stdin's own buffer, whose lock the interpreter needs in order to exit.
    with open(sys.stdin.fileno(), "rb", 2**16, closefd=False) as stream:
        yield from plain_lines(cast(BufferedReader, stream), "standard input", reads_trees)


def _groups_as_they_arrive(lines: Iterator[str]) -> Iterator[list[str]]:
    queue: Queue[str | Exception | None] = Queue(_WAITING_LINES)
    Thread(target=_read_into, args=(queue, lines), daemon=True).start()
    return _queued_groups(queue)


def _read_into(queue: Queue[str | Exception | None], lines: Iterator[str]) -> None:
    try:
        for line in lines:
            queue.put(line)
        queue.put(None)
    except Exception as error:
        queue.put(error)


def _queued_groups(queue: Queue[str | Exception | None]) -> Iterator[list[str]]:
    """Yield batches from the queue: wait for one line, and take with it all the others that have arrived."""
    while True:
        items = [queue.get()]
        items += [queue.get() for _ in range(queue.qsize())]
        yield from _groups(item for item in items if isinstance(item, str))
        if isinstance(items[-1], Exception):
            raise items[-1]
        if items[-1] is None:
            return


class Output:
    """The named file, or else standard output. What someone saves there after this object is made is never replaced."""

    def __init__(self, name: str | None) -> None:
        self._path = Path(name).expanduser() if name else None
        self._is_stream = not self._path or is_stream(self._path)
        self._checksum = _checksum(self._path) if self._path and not self._is_stream else None

    def write(self, chunks: Iterable[bytes]) -> None:
        """Write the content, flushing each chunk to a pipe. If the file has changed, write beside it and raise."""
        path = self._path
        with writing(path, in_place=True) if path else nullcontext(sys.stdout.buffer) as stream:
            if not path or self._is_stream:
                for chunk in chunks:
                    stream.write(chunk)
                    stream.flush()
                return
            with TemporaryFile(dir=path.resolve().parent) as copy:
                for chunk in chunks:
                    stream.write(chunk)
                    copy.write(chunk)
                if _checksum(path) not in (self._checksum, None):
                    copy.seek(0)
                    with writing(beside := _free_name(path)) as other:
                        copyfileobj(copy, other)
                    raise InputError(
                        f"{path} was saved by someone else while this command ran, so it was left as it is. "
                        f"The result is in {beside}. Merge the two, or run the command again"
                    )

    def write_lines(self, lines: Iterable[str]) -> None:
        self.write(f"{line}\n".encode() for line in lines)


def _checksum(path: Path) -> bytes | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _free_name(path: Path) -> Path:
    """Return an unused name in the same folder and format, such as fr.induce-1.po for fr.po."""
    cut = len(path.name) - len(suffix_of(path)) - len(".gz") * is_gzipped(path)
    names = (path.with_name(f"{path.name[:cut]}.induce-{number}{path.name[cut:]}") for number in count(1))
    return next(name for name in names if not os.path.lexists(name))


def write_output(name: str | None, lines: Iterable[str]) -> None:
    """Write lines to the named file or to standard output. A pipe or a terminal is flushed after each line."""
    Output(name).write_lines(lines)
