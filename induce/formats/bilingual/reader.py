"""Reading bilingual files in the format that their suffix names: one file, a folder or a glob pattern."""

import logging
from glob import glob
from pathlib import Path

from induce.errors import InputError
from induce.formats.bilingual.bitext import Bitext, OtherLanguageError, read_triple_bars
from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.delimited import read_csv, read_tsv
from induce.formats.bilingual.tbx import read_tbx
from induce.formats.bilingual.tmx import read_tmx
from induce.formats.bilingual.xlsx import read_xlsx
from induce.formats.catalogues.po import read_po
from induce.formats.catalogues.xliff import XLIFF_SUFFIXES, read_xliff
from induce.formats.languages import is_language_code
from induce.formats.text import read_lines, suffix_of

log = logging.getLogger(__name__)

SUFFIXES = (".tmx", ".tbx", ".po", ".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv", ".tab", *XLIFF_SUFFIXES)


def read_bilingual(path: Path, columns: Columns, encoding: str = "utf-8") -> Bitext:
    """Read the sentence pairs of a file in any supported format. `columns` also gives the two languages."""
    source, target, suffix = columns.source, columns.target, suffix_of(path)
    match suffix:
        case ".tmx":
            return read_tmx(path, source, target)
        case ".tbx":
            return read_tbx(path, source, target)
        case ".po":
            return read_po(path, source, target, encoding)
        case _ if suffix in XLIFF_SUFFIXES:
            return read_xliff(path, source, target)
        case ".xlsx" | ".xlsm":
            return read_xlsx(path, columns)
        case ".xls" | ".ods":
            raise InputError(f"{path} is in a format that cannot be read. Save it as XLSX or CSV")
        case ".csv":
            return read_csv(path, columns, encoding)
        case ".tsv" | ".tab":
            return read_tsv(path, columns, encoding)
    # Tatoeba's and Excel's tab-separated files are named .txt.
    first = next(filter(str.strip, read_lines(path, encoding, "data.encoding")), "")
    is_tsv = "\t" in first and "|||" not in first
    return read_tsv(path, columns, encoding) if is_tsv else read_triple_bars(path, encoding)


def files_in(name: str) -> list[Path]:
    """Return the files below a folder, or those that match a pattern, sorted. Hidden and lock files are skipped."""
    root = Path(name).expanduser()
    if root.is_dir():
        found = [path for path in root.rglob("*") if not any(p.startswith(".") for p in path.relative_to(root).parts)]
    else:
        found = list(map(Path, glob(str(root), recursive=True)))  # noqa: PTH207  # Path.glob takes no absolute pattern
    return sorted((path for path in found if path.is_file() and not path.name.startswith("~$")), key=Path.as_posix)


def read_several(paths: list[Path], columns: Columns, encoding: str = "utf-8") -> list[Bitext]:
    """Read several bilingual files. Files in other languages, which a project's folder often has, are skipped."""
    found, others = [], []
    for path in paths:
        try:
            bitext = read_bilingual(path, columns, encoding)
        except OtherLanguageError:
            others.append(path)
            continue
        name = path.name.partition(".")[0]
        is_named_other = suffix_of(path) == ".po" and not bitext.language and len(name.split("_")[0]) == 2
        if is_named_other and is_language_code(name):
            others.append(path)
        elif bitext.sources:
            found.append(bitext)
    if not all(bitext.is_reversed for bitext in found):  # en.po, beside de.po, translates English into English
        others += [bitext.path for bitext in found if bitext.is_reversed and suffix_of(bitext.path) == ".po"]
    if others:
        log.info("Skipped %d files in other languages, such as %s", len(others), others[0])
    return [bitext for bitext in found if bitext.path not in others]
