"""The `input` and `output` keys of the commands that work line by line."""

import sys
from collections.abc import Iterable
from pathlib import Path

from induce.errors import InputError
from induce.formats.text import decode_lines, read_lines, write_lines


def check_output(output: str | None, *inputs: str | None) -> None:
    if not output:
        return
    path = Path(output).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"cannot write output={output}. Name a file in a folder that exists")
    if path.resolve() in [Path(name).expanduser().resolve() for name in inputs if name]:
        raise InputError(f"output={output} would overwrite an input. Name another file")


def input_lines(name: str | None) -> Iterable[str]:
    """A file is read whole, so that a fault in it is found before any work."""
    return list(read_lines(Path(name).expanduser())) if name else decode_lines(sys.stdin.buffer, "standard input")


def write_output(name: str | None, lines: Iterable[str]) -> None:
    if name:
        write_lines(Path(name).expanduser(), lines)
    else:
        for line in lines:
            print(line, flush=True)
