"""Rows for spreadsheets, in which text stays text."""

import csv
import io
from collections.abc import Iterable


def tsv_line(cells: Iterable[object]) -> str:
    return csv_line(cells, "\t")


def csv_line(cells: Iterable[object], delimiter: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(map(_as_text, cells))
    return line.getvalue().removesuffix("\r\n")


def _as_text(cell: object) -> object:
    """A leading space keeps spreadsheets from taking a cell for a formula. No token starts with one."""
    return " " + cell if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell
