"""Writing tables as CSV and TSV, with cells escaped so that none is read as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

Rows = list[list[str]]  # the headings first

_NEGATIVE = re.compile(r"-[0-9]+\.[0-9]+")


def tsv_line(cells: Iterable[object]) -> str:
    return csv_line(cells, "\t")


def csv_line(cells: Iterable[object], delimiter: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(map(as_text, cells))
    return line.getvalue().removesuffix("\r\n")


def as_text(cell: object) -> object:
    """Put a space before a cell that a spreadsheet would read as a formula. No token starts with a space."""
    return " " + cell if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell


def csv_lines(rows: Rows) -> Iterator[str]:
    """Yield CSV lines. Negative numbers are passed as floats, so that `as_text` does not escape them."""
    return (csv_line(float(cell) if _NEGATIVE.fullmatch(cell) else cell for cell in row) for row in rows)
