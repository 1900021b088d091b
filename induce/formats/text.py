"""Reading and writing text files. Parallel files correspond line by line, so no line is dropped or split."""

import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, count, islice
from pathlib import Path
from typing import IO

from induce.errors import InputError
from induce.formats.storage.atomic import replacing

MEGABYTE = 2**20
END_MARK = "# end"  # the last line of a stored file that users may edit; it shows that the file is not truncated
CR_ALONE = "seems to end its lines with CR alone. Save it with LF or CRLF line ends"

# ASCII white space only, as in the aligners and parsers whose token positions we must match.
_TOKEN = re.compile(r"[^ \t\n\r\f\v]+")


def split_tokens(line: str) -> list[str]:
    return _TOKEN.findall(line)


def decode_lines(
    stream: IO[bytes] | gzip.GzipFile,
    name: str | Path,
    encoding: str = "utf-8",
    encoding_key: str | None = None,
    limit: int = MEGABYTE,
) -> Iterator[str]:
    """Yield a stream's lines in NFC, without BOM or line end. Errors suggest the config key `encoding_key`."""
    remedy = "Save the file as UTF-8" + (f", or name its encoding with {encoding_key}=" if encoding_key else "")
    undecodable = f"this is not {encoding} text. {remedy}"
    # Bad bytes become lone surrogates, which tie the error to its line rather than to a buffer.
    text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="\n")
    for number in count(1):
        try:
            raw = text.readline(limit + 3)
            line = raw.removesuffix("\n").removesuffix("\r")
            size = len(line.encode())
        except UnicodeError:
            raise InputError.at(name, number, undecodable) from None
        if not raw:
            text.detach()
            return
        if "\0" in line:
            raise InputError.at(name, number, undecodable)
        if number == 1 and "\r" in line and not raw.endswith("\n"):
            raise InputError(f"{name} {CR_ALONE}")
        if size > limit:
            raise InputError.at(name, number, f"the line is over the limit of {limit // MEGABYTE} MB. Split it")
        yield unicodedata.normalize("NFC", line.removeprefix("\ufeff"))


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def suffix_of(path: Path) -> str:
    """Return the suffix that names a file's format, in lower case: `.tsv` for CORPUS.TSV.GZ."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """Open a plain or `.gz` file for reading. Any failure to read it raises `InputError`."""
    try:
        with gzip.open(path) if is_gzipped(path) else path.open("rb", 2**16) as stream:
            yield stream
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy or compress it again") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path") from None


def read_lines(
    path: Path, encoding: str = "utf-8", encoding_key: str | None = None, limit: int = MEGABYTE
) -> Iterator[str]:
    """Yield the lines of a plain or `.gz` file."""
    with open_bytes(path) as stream:
        yield from decode_lines(stream, path, encoding, encoding_key, limit)


def read_corpus_lines(path: Path, encoding: str) -> list[str]:
    """Return all lines of a corpus file, whose encoding is set by `data.encoding`."""
    return list(read_records(path, encoding, "data.encoding"))


def read_records(
    path: Path, encoding: str = "utf-8", encoding_key: str | None = None, limit: int = MEGABYTE
) -> Iterator[str]:
    """Yield the lines of a plain or `.gz` file, and refuse a file whose lines end in CR alone."""
    return refuse_cr_line_ends(read_lines(path, encoding, encoding_key, limit), path)


def refuse_cr_line_ends(lines: Iterator[str], path: Path) -> Iterator[str]:
    """Yield `lines`, but raise `InputError` if there is only one and it contains a CR."""
    first = list(islice(lines, 2))
    if len(first) == 1 and "\r" in first[0]:
        raise InputError(f"{path} {CR_ALONE}")
    yield from chain(first, lines)


@contextmanager
def writing(path: Path, in_place: bool = False) -> Iterator[IO[bytes] | gzip.GzipFile]:
    """Open a plain or `.gz` file for an atomic write. No time stamp is stored, so equal content gives equal bytes."""
    with (
        replacing(path, in_place) as file,
        gzip.GzipFile("", "wb", 3, file, mtime=0) if is_gzipped(path) else file as stream,
    ):
        yield stream


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Write lines to a plain or `.gz` file, atomically and in UTF-8."""
    pending = iter(lines)
    with writing(path) as stream:
        while batch := list(islice(pending, 10_000)):
            stream.write(("\n".join(batch) + "\n").encode())


def require_same_length(path: Path, lines: Sequence[str], other_path: Path, other_lines: Sequence[str]) -> None:
    """Raise `InputError` if two parallel files have different numbers of lines."""
    if len(lines) != len(other_lines):
        blank = not any(map(str.strip, [*lines[len(other_lines) :], *other_lines[len(lines) :]]))
        raise InputError(
            f"{path} has {len(lines):,} lines but {other_path} has {len(other_lines):,}. "
            "Line N of one must belong to line N of the other"
            + (". The longer one ends in blank lines; delete them if they are not sentences" if blank else "")
        )
