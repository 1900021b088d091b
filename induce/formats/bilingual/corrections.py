"""The TSV file that holds post-edited sentence pairs. Training reads it like any other corpus."""

import io
import os
import unicodedata
from codecs import BOM_UTF8
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from induce.errors import InputError
from induce.formats.bilingual.bitext import Bitext
from induce.formats.bilingual.columns import Columns, Header, width
from induce.formats.bilingual.delimited import CONTROLS, PICTURES, quoted_by_spreadsheet, tsv_rows
from induce.formats.storage.atomic import replacing, sync_folder
from induce.formats.text import decode_lines, is_gzipped, suffix_of

Direction = tuple[str, str]  # the codes of a source and a target language

_WITH_LANGUAGES = ["source_language", "target_language", "source", "target"]
_NOT_READ: tuple[int, ...] = (-1,)  # a version that no file has


class Correction(NamedTuple):
    """A text with a person's translation of it."""

    source: str
    target: str

    @classmethod
    def of(cls, source: str, target: str) -> "Correction":
        """Return a pair in the form in which it is read from the file: in NFC, and with no outer space or BOM."""
        return cls(*(unicodedata.normalize("NFC", text).strip(" \t\r\n\ufeff") for text in (source, target)))


@dataclass
class _Reading(Bitext):
    """The file as one direction reads it. Each pair keeps its line breaks, and has the index of its line."""

    header: Header | None = None
    headings: list[str] = field(default_factory=list)  # those that it has, or else would get
    pairs: list[Correction] = field(default_factory=list)
    indices: list[int] = field(default_factory=list)

    def add(self, line: int, source: str, target: str, context: str | None = None) -> None:
        if source.strip() and target.strip():
            self.pairs.append(Correction.of(source, target))
            self.indices.append(line - 1)


@dataclass(frozen=True)
class _Table:
    """The file's content, and how each direction reads it."""

    mark: bytes  # its BOM, if it has one
    lines: list[bytes]  # with their line ends
    is_quoted: bool
    is_stored: bool  # or else this is the header that a missing or empty file will get
    readings: dict[Direction, _Reading]

    @property
    def content(self) -> bytes:
        return self.mark + b"".join(self.lines)


class CorrectionsFile:
    """A TSV file of corrected sentence pairs, which is read again whenever anyone has changed it.

    An existing file keeps its columns, and the rows that a change is not about. A new file for several language pairs
    names the languages in each row. A tab or a line break in a text is written as its control picture, such as ␊.
    A change is on the disk when its method returns, and a kill leaves the file with all of the change or none.
    """

    def __init__(self, path: Path, directions: list[Direction], chosen: Sequence[str | int] | None = None) -> None:
        """Open the file, or make it. `chosen` has the two columns that the user has named, if any."""
        if suffix_of(path) not in (".tsv", ".tab", ".txt") or is_gzipped(path):
            raise InputError(f"corrections are added to memory={path}, so it must be a plain .tsv file")
        self.path, self._numbers = path, [column - 1 for column in chosen or () if isinstance(column, int)]
        self._columns = {pair: Columns(*pair, chosen, any_text=True) for pair in directions}
        self._first_header = _first_header(directions, chosen)
        self._last, self._last_version = _Table(b"", [], False, False, {}), _NOT_READ
        if not (table := self._table()).is_stored:
            self._write(table, replace(table, is_stored=True))

    def pairs(self, direction: Direction) -> list[Correction]:
        """Return the pairs that a direction reads, in the order of the file. It is one list until the file changes."""
        return self._table().readings[direction].pairs

    def change(self, direction: Direction, old: Correction | None = None, new: Correction | None = None) -> None:
        """Remove every row that has the `old` pair, and put the `new` one last, with the old one's other cells."""
        if picture := next((each for each in PICTURES if each in "".join(new or ())), ""):
            raise InputError(f"a correction cannot hold {picture}, which stands for a control character in its file")
        table = self._table()
        reading, line_end = table.readings[direction], b"\r\n" if table.lines[0].endswith(b"\r\n") else b"\n"
        removed = {index for index, pair in zip(reading.indices, reading.pairs, strict=True) if pair == old}
        lines = [line for index, line in enumerate(table.lines) if index not in removed]
        if new:
            others = _cells(table.lines[max(removed)]) if removed else []
            lines[-1:] = [line if line.endswith(b"\n") else line + line_end for line in lines[-1:]]
            lines.append(self._row(table, direction, new, reading.headings, others) + line_end)

        # A table's header and quoting are inferred from its rows, so make sure that all others still read the same.
        versions = [lines]
        if not reading.header:  # a pair near the top may now be taken for one
            versions.append([self._row(table, direction, Correction(*direction), [], []) + line_end, *lines])
        for version in versions:
            content = table.mark + b"".join(version)
            if table.is_quoted and not _is_quoted(version):  # only a removed row showed that the quotes are no text
                content = content.replace(b'"', b"")
            with suppress(InputError):
                if _differs_only_by(table, changed := self._parsed(content), direction, removed, new):
                    self._write(table, changed)
                    return
        raise InputError(f"this would change how the other rows of {self.path} are read. Edit that file by hand")

    def _table(self) -> _Table:
        """Return the file as it is now. It is parsed only if it is not as it was last read or written."""
        if (version := _version(self.path)) != self._last_version:
            content = self.path.read_bytes() if version else b""
            if not content.removeprefix(BOM_UTF8).strip():
                self._last = self._parsed(self._first_header, is_stored=False)
            elif content != self._last.content or not self._last.is_stored:
                self._last = self._parsed(content)
            self._last_version = version
        return self._last

    def _parsed(self, content: bytes, is_stored: bool = True) -> _Table:
        rows = tsv_rows(self.path, list(decode_lines(io.BytesIO(content), self.path)))
        filled, readings = [row for row in rows if width(row[1])], {}
        for direction, columns in self._columns.items():
            header = columns.header(filled)
            if not header and len(self._columns) > 1:
                raise InputError(
                    f"{self.path} needs a header that suits every run, such as {' '.join(_WITH_LANGUAGES)}"
                )
            headings = filled[header.row][1] if header else list(direction)
            readings[direction] = _Reading(self.path, header=header, headings=headings)
            columns.read(readings[direction], rows, further_columns=True)
        lines = io.BytesIO(content.removeprefix(BOM_UTF8)).readlines()
        return _Table(BOM_UTF8 * content.startswith(BOM_UTF8), lines, _is_quoted(lines), is_stored, readings)

    def _row(
        self, table: _Table, direction: Direction, pair: Correction, headings: list[str], others: list[str]
    ) -> bytes:
        """Format a pair as a row that differs from the `headings`, and keeps the `others` of an earlier row."""
        header = table.readings[direction].header
        indices = [header.sources[0], header.targets[0], *header.languages] if header else [0, 1]
        indices[:2] = self._numbers if len(self._numbers) == 2 else indices[:2]
        texts = (_cell(text, headings, table.is_quoted) for text in pair)
        return _line(dict(enumerate(others)) | dict(zip(indices, (*texts, *direction), strict=False)))

    def _write(self, before: _Table, after: _Table) -> None:
        """Append to the file if its content only grows, and otherwise replace it atomically."""
        old, new = before.content, after.content
        if self._table() is not before:
            raise InputError(f"someone has just changed {self.path}. Try again")
        with self.path.open("ab", buffering=0) as file:  # this also refuses a file that is read-only
            if is_appended := before.is_stored and new.startswith(old):
                _append(file, new[len(old) :])
        if not is_appended:
            with replacing(self.path, in_place=True) as replacement:
                replacement.write(new)
            sync_folder(self.path.resolve().parent)
        self._last, self._last_version = after, _NOT_READ


def _version(path: Path) -> tuple[int, ...]:
    """Return a value that changes whenever a file does. It is empty if there is no such file."""
    with suppress(FileNotFoundError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns
    return ()


def _append(file: io.FileIO, content: bytes) -> None:
    size = file.seek(0, os.SEEK_END)
    try:
        if file.write(content) != len(content):
            raise OSError(f"the disk of {file.name} is full")
        os.fsync(file.fileno())
    except OSError:
        file.truncate(size)
        raise


def _differs_only_by(
    before: _Table, after: _Table, direction: Direction, removed: set[int], new: Correction | None
) -> bool:
    """Return whether each direction reads the pairs that it did, less the `removed` lines, and with a `new` pair."""
    for own, reading in before.readings.items():
        kept = [pair for index, pair in zip(reading.indices, reading.pairs, strict=True) if index not in removed]
        found = after.readings[own].pairs
        if found[: len(kept)] != kept or (own == direction and found[len(kept) :] != [new] * bool(new)):
            return False
    return True


def _first_header(directions: list[Direction], chosen: Sequence[str | int] | None) -> bytes:
    """Return the header of a new file, which has any columns that the user has named."""
    if len(set(map(frozenset, directions))) > 1:
        return _line(dict(enumerate(_WITH_LANGUAGES))) + b"\n"
    columns = enumerate(zip(chosen or directions[0], directions[0], strict=True))
    return _line(dict((own - 1, code) if isinstance(own, int) else (at, own) for at, (own, code) in columns)) + b"\n"


def _line(cells: dict[int, str]) -> bytes:
    return "\t".join(cells.get(index, "") for index in range(max(cells) + 1)).encode()


def _cells(line: bytes) -> list[str]:
    return line.decode().removesuffix("\n").removesuffix("\r").split("\t")


def _is_quoted(lines: list[bytes]) -> bool:
    return any(b'"' in line for line in lines) and quoted_by_spreadsheet(list(enumerate(map(_cells, lines))))


def _cell(text: str, headings: list[str], is_quoted: bool) -> str:
    """Format text as a cell. A leading space, dropped on reading, tells it from a formula, a quote or a heading."""
    text = text.translate(str.maketrans(CONTROLS, PICTURES))
    text = f" {text}" if text in headings or text.startswith(("=", "+", "-", "@", '"')) else text
    return '"' + text.replace('"', '""') + '"' if is_quoted else text
