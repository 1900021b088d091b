"""Excel workbooks."""

import warnings
import zipfile
from contextlib import closing
from pathlib import Path
from typing import Any

from induce.errors import InputError
from induce.formats.bilingual.bitext import Bitext
from induce.formats.bilingual.columns import Columns, Row
from induce.formats.text import MEGABYTE, open_bytes

MAX_UNPACKED = 256 * MEGABYTE
MAX_ROWS = 2**20  # Excel's own limit
MAX_COLUMNS = 256


def read_xlsx(path: Path, columns: Columns) -> Bitext:
    """Read the pairs of every sheet with a header. A workbook with no header must have only one non-empty sheet."""
    sheets = _sheets(path)
    headed = [rows for rows in sheets if columns.header(rows)]
    if not headed and len(sheets) > 1:
        raise InputError(
            f"{path} has {len(sheets)} sheets, and none has a header with {columns.source} and "
            f"{columns.target}. Add one to each sheet that is to be read, or name headings with data.columns"
        )
    bitext = Bitext(path)
    for rows in headed or sheets:
        columns.read(bitext, rows)
    if headed and len(headed) < len(sheets):
        bitext.left_out["sheets without the header"] = len(sheets) - len(headed)
    return bitext


def _sheets(path: Path) -> list[list[Row]]:
    """Return the rows of each sheet that has any text."""
    import openpyxl  # slow to import, and seldom needed

    with open_bytes(path) as stream, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which hold no text
        try:
            # zipfile never unpacks more than a member declares.
            if sum(member.file_size for member in zipfile.ZipFile(stream).infolist()) > MAX_UNPACKED:
                raise InputError(f"{path} unpacks to over the limit of {MAX_UNPACKED // MEGABYTE} MB. Save it as CSV")
            with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True)) as workbook:
                return [rows for sheet in workbook.worksheets if (rows := _rows(path, sheet))]
        except InputError:
            raise
        except Exception as error:  # openpyxl has no exception of its own for a damaged file
            cause = error.__cause__ or error
            if type(cause).__name__ == "EntitiesForbidden":
                cause = InputError("XML entity expansion is refused: the limit is the five built-in entities")
            raise InputError(f"{path} is not a readable workbook ({cause}). Save it again as XLSX") from None


def _rows(path: Path, sheet: Any) -> list[Row]:
    """Return the rows of a sheet that have any text, with their row numbers."""
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs declare too few rows, and openpyxl would stop there
    rows = []
    for number, cells in enumerate(sheet.iter_rows(), 1):
        if number > MAX_ROWS:
            raise InputError(f"{path} has a sheet over the limit of {MAX_ROWS:,} rows. Save it as CSV")
        filled = {
            index: unescape(str(cell.value)).encode(errors="replace").decode()
            for index, cell in enumerate(cells)
            if cell.value is not None and cell.data_type != "e"  # an error such as #N/A is no text
        }
        if filled and max(filled) >= MAX_COLUMNS:
            raise InputError.at(path, number, f"a cell is past the limit of {MAX_COLUMNS} columns. Delete it")
        if any(map(str.strip, filled.values())):
            rows.append((number, [filled.get(index, "") for index in range(max(filled) + 1)]))
    return rows
