"""TSV and CSV files."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from pathlib import Path

from induce.errors import InputError
from induce.formats.bilingual.bitext import Bitext
from induce.formats.bilingual.columns import Columns, Row, width
from induce.formats.text import MEGABYTE, read_corpus_lines

CONTROLS, PICTURES = "\t\n\r", "␉␊␍"  # a TSV cell holds Unicode's control pictures for tabs and line breaks

_OPEN = re.compile(r'"(?:[^"]|"")*+')  # a quoted cell that is not closed
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')


def read_tsv(path: Path, columns: Columns, encoding: str = "utf-8") -> Bitext:
    """Read a TSV file with one row a line."""
    bitext = Bitext(path)
    columns.read(bitext, tsv_rows(path, read_corpus_lines(path, encoding)), further_columns=True)
    return bitext


def tsv_rows(path: Path, lines: list[str]) -> list[Row]:
    """Return the cells of a TSV file's lines. Quotes are literal text, unless a spreadsheet put them around cells."""
    rows = [(number, line.split("\t")) for number, line in enumerate(lines, 1)]
    _refuse_broken_cells(path, rows)
    if quoted_by_spreadsheet(rows):
        for _, cells in rows:
            cells[:] = [cell[1:-1].replace('""', '"') if '"' in cell else cell for cell in cells]
    if any(picture in line for line in lines for picture in PICTURES):
        controls = str.maketrans(PICTURES, CONTROLS)
        rows = [(number, [cell.translate(controls) for cell in cells]) for number, cells in rows]
    return rows


def quoted_by_spreadsheet(rows: list[Row]) -> bool:
    """Return whether all quotes enclose whole cells, and either one is doubled or every filled cell is quoted."""
    quoted = [cell for _, cells in rows for cell in cells if '"' in cell]
    if not all(map(_QUOTED.fullmatch, quoted)):
        return False
    return any('""' in cell for cell in quoted) or len(quoted) == sum(sum(map(bool, cells)) for _, cells in rows)


def _refuse_broken_cells(path: Path, rows: list[Row]) -> None:
    """Raise `InputError` for a quoted cell with a tab or a line break, which would shift the following cells."""
    sizes = Counter(len(cells) for _, cells in rows)
    # The commonest number of cells, if possible above one.
    usual = max(sizes, key=lambda size: (size > 1, sizes[size], -size), default=0)
    for (number, cells), (_, following) in pairwise([*rows, (0, [""])]):
        if _OPEN.fullmatch(cells[-1]) and (len(cells) < usual or (any(following) and len(following) < usual)):
            problem = "runs over the end of the line"
        elif len(cells) > usual and any(_OPEN.fullmatch(a) and _QUOTED.fullmatch(a + b) for a, b in pairwise(cells)):
            problem = "holds a tab"
        else:
            continue
        raise InputError.at(path, number, f"a quoted cell {problem}. Save the table as CSV or XLSX")


def read_csv(path: Path, columns: Columns, encoding: str = "utf-8") -> Bitext:
    """Read a table whose cells are separated by commas, semicolons or tabs, or as its first line declares."""
    lines = [line.replace("\r", " ") + "\n" for line in read_corpus_lines(path, encoding)]
    if lines and re.fullmatch("sep=[,;\t|]\n", lines[0]):  # Excel's way to name the delimiter
        delimiter, lines[0] = lines[0][4], "\n"
    else:
        delimiter = _delimiter(path, lines, columns)
    rows = list(_rows(path, lines, delimiter))
    filled = [row for row in rows if width(row[1])]
    if header := columns.header(filled):
        expected = len(filled[header.row][1])
        for number, cells in filled[header.row :]:
            if width(cells) > expected:
                raise InputError.at(
                    path,
                    number,
                    f"the row has {len(cells)} cells but the header has {expected}. "
                    f"Put quotes around text that holds {delimiter!r}",
                )
    bitext = Bitext(path)
    columns.read(bitext, rows)
    return bitext


def _rows(path: Path, lines: Iterable[str], delimiter: str, strict: bool = True) -> Iterator[Row]:
    """Yield the rows of CSV text. A syntax error raises `InputError` if `strict`, and otherwise ends the rows."""
    csv.field_size_limit(max(csv.field_size_limit(), MEGABYTE))
    reader = csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        if strict:
            problem = f'this is not valid CSV ({error}). Close each quoted cell, and write " in it as ""'
            raise InputError.at(path, start, problem) from None


def _delimiter(path: Path, lines: list[str], columns: Columns) -> str:
    """Guess the delimiter: the one that reveals a header, or else gives most rows the same number of cells."""
    evenness = {}
    for delimiter in ",;\t":
        rows = [row for row in islice(_rows(path, lines, delimiter, strict=False), 1000) if width(row[1])]
        if columns.header(rows):
            return delimiter
        sizes = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        evenness[delimiter] = max(sizes.values(), default=0)
    best, second, _ = sorted(evenness, key=evenness.__getitem__, reverse=True)
    if evenness[best] == evenness[second] > 0:
        raise InputError(
            f"either {best!r} or {second!r} could separate the cells of {path}. "
            f"Add a header of language codes, such as {columns.source}{second}{columns.target}"
        )
    return best
