"""Writing tables as CSV, TSV, Markdown and LaTeX, with cells escaped so that none is read as a formula or markup."""

import csv
import io
import re
from collections.abc import Iterable, Iterator

Rows = list[list[str]]  # the headings first

_NEGATIVE = re.compile(r"-[0-9]+\.[0-9]+")
_MARKDOWN = re.compile(r"[\\`*|<>&~$\[\]]|(?<![^\W_])_|_(?![^\W_])")  # an underscore inside a word is not markup
_LATEX = {ord(mark): "\\" + mark for mark in "&%$#_{}"} | {ord("±"): r"$\pm$", ord("["): "{[}", ord("*"): "{*}"}
_NAMED = {"\\": "backslash", "~": "asciitilde", "^": "asciicircum", "|": "bar", "<": "less", ">": "greater"}
_LATEX |= {ord(mark): rf"\text{name}{{}}" for mark, name in _NAMED.items()}


def tsv_line(cells: Iterable[object]) -> str:
    return csv_line(cells, "\t")


def csv_line(cells: Iterable[object], delimiter: str = ",") -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(map(as_text, cells))
    return line.getvalue().removesuffix("\r\n")


def as_text(cell: object) -> object:
    """Put a space before a cell that a spreadsheet would read as a formula. No token starts with a space."""
    return " " + cell if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@")) else cell


def _csv(rows: Rows) -> Iterator[str]:
    """Yield CSV lines. Negative numbers are passed as floats, so that `as_text` does not escape them."""
    return (csv_line(float(cell) if _NEGATIVE.fullmatch(cell) else cell for cell in row) for row in rows)


def _markdown(rows: Rows) -> Iterator[str]:
    for number, row in enumerate(rows):
        yield "| " + " | ".join(_MARKDOWN.sub(r"\\\g<0>", " ".join(cell.split())) for cell in row) + " |"
        if not number:
            yield "|---" * len(row) + "|"


def _latex(rows: Rows) -> Iterator[str]:
    yield r"\begin{tabular}{" + "l" * len(rows[0]) + "}"
    for number, row in enumerate(rows):
        cells = [" ".join(cell.split()).translate(_LATEX) for cell in row]
        yield " & ".join(cells) + (r" \\" if number else r" \\ \hline")
    yield r"\end{tabular}"


TABLE_FORMATS = {"markdown": _markdown, "csv": _csv, "latex": _latex}
