"""The TSV file to which post-edited sentence pairs are appended. Training reads it like any other corpus."""

import os
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

from induce.errors import InputError
from induce.formats.bilingual.columns import HEADER_ROWS, Columns, Header, width
from induce.formats.bilingual.delimited import CONTROLS, PICTURES, quoted_by_spreadsheet
from induce.formats.storage.atomic import replacing
from induce.formats.text import is_gzipped, read_lines, suffix_of

_WITH_LANGUAGES = ["source_language", "target_language", "source", "target"]


class CorrectionsFile:
    """An append-only TSV file of corrected sentence pairs.

    An existing file keeps its columns. A new file for several language pairs names the languages in each row.
    A tab or a line break in a text is written as its control picture, such as ␊.
    """

    def __init__(
        self, path: Path, directions: list[tuple[str, str]], chosen: Sequence[str | int] | None = None
    ) -> None:
        """Open the file, or make it. `chosen` has the two columns that the user has named, if any."""
        if suffix_of(path) not in (".tsv", ".tab", ".txt") or is_gzipped(path):
            raise InputError(f"corrections are added to memory={path}, so it must be a plain .tsv file")
        self.path, self._numbers = path, [column - 1 for column in chosen or () if isinstance(column, int)]
        if not path.exists() or not path.read_bytes().strip():
            self._append("\t".join(directions[0] if len(set(map(frozenset, directions))) == 1 else _WITH_LANGUAGES))
        rows = [(number, line.split("\t")) for number, line in enumerate(read_lines(path), 1)]
        rows = [row for row in rows if width(row[1])]
        self._first_rows, self._is_quoted = rows[:HEADER_ROWS], quoted_by_spreadsheet(rows)
        self._headers = {pair: Columns(*pair, chosen).header(rows) for pair in directions}
        if len(directions) > 1 and not all(self._headers.values()):
            raise InputError(f"{path} needs a header that suits every run, such as {' '.join(_WITH_LANGUAGES)}")

    def add(self, direction: tuple[str, str], source: str, target: str) -> None:
        """Append a pair for the given (source, target) languages, and flush the file to disk."""
        if picture := next((each for each in PICTURES if each in source + target), ""):
            raise InputError(f"a correction cannot hold {picture}, which stands for a control character in its file")
        row = (0, [source, target])
        if not self._headers[direction] and Columns(*direction).header([*self._first_rows, row]):
            self._add_header(direction)  # or the pair would be read as one, and the rows above it as a title
        header = self._headers[direction]
        indices = [header.sources[0], header.targets[0], *header.languages] if header else [0, 1]
        indices[:2] = self._numbers if len(self._numbers) == 2 else indices[:2]
        headings = self._first_rows[header.row][1] if header else []
        texts = (self._cell(text, headings) for text in (source, target))
        cells = dict(zip(indices, (*texts, *direction), strict=False))
        self._append("\t".join(cells.get(index, "") for index in range(max(indices) + 1)))

    def _add_header(self, direction: tuple[str, str]) -> None:
        headings = [self._cell(code, []) for code in direction]
        content = "\t".join(headings).encode() + b"\n" + self.path.read_bytes().removeprefix(BOM_UTF8)
        with replacing(self.path, in_place=True) as file:
            file.write(content)
        self._first_rows, self._headers[direction] = [(1, headings)], Header(0, [0], [1], [])

    def _cell(self, text: str, headings: list[str]) -> str:
        """Format text as a cell. A leading space, dropped on reading, tells it from a formula, a quote or a heading."""
        text = text.strip().translate(str.maketrans(CONTROLS, PICTURES))
        is_heading = text in (heading.strip('"') for heading in headings)
        text = f" {text}" if is_heading or text.startswith(("=", "+", "-", "@", '"')) else text
        return '"' + text.replace('"', '""') + '"' if self._is_quoted else text

    def _append(self, line: str) -> None:
        with self.path.open("a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 1))
            content = (b"" if file.read(1) in (b"", b"\n") else b"\n") + f"{line}\n".encode()
            try:
                if file.write(content) != len(content):
                    raise OSError(f"the disk of {self.path} is full")
                os.fsync(file.fileno())
            except OSError:
                file.truncate(size)
                raise
