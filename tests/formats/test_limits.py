"""Oversized input is refused quickly, and long lines take linear time. All tests run under resource limits."""

import gzip
import os
import subprocess
import sys
import zipfile

import openpyxl
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps need Linux's resource limits")

PROLOGUE = """
import contextlib, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (500 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, ({seconds},) * 2)
from pathlib import Path
from induce.corpus.text.tokens import tokenize
from induce.errors import InputError
from induce.formats.bilingual import bitext
from induce.formats.bilingual import columns
from induce.formats.bilingual import delimited
from induce.formats.alignments import giza
from induce.formats.alignments import pharaoh as links
from induce.formats.catalogues import po
from induce.formats import text
from induce.formats.bilingual import tmx
from induce.formats.treebanks import trees
from induce.formats.bilingual import xlsx
path, table = Path(sys.argv[1]), columns.Columns("en", "fr")
sys.excepthook = lambda kind, error, _: print(kind.__name__, error)
"""
LAUGHS = '<!DOCTYPE a [<!ENTITY e0 "ha">{}]>'.format(
    "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))
)
READ_TMX, READ_XLSX = "tmx.read_tmx(path, 'en', 'fr')", "xlsx.read_xlsx(path, table)"


def capped(code, path, seconds=5):
    command = [sys.executable, "-c", PROLOGUE.format(seconds=seconds) + code, str(path)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(command, capture_output=True, text=True, timeout=120, env=environment).stdout


@pytest.mark.parametrize(
    ("start", "code"),
    [("", "list(text.read_lines(path))"), ("<tmx><tu><tuv><seg>", READ_TMX), ("<tmx a='", READ_TMX)],
)
def test_a_line_of_a_gigabyte(tmp_path, start, code):
    path = tmp_path / "file.gz"
    path.write_bytes(gzip.compress(start.encode()) + gzip.compress(b"a" * 2**20) * 1024)
    output = capped(code, path)
    assert output.startswith("InputError") and "limit of 1 MB" in output


@pytest.mark.parametrize(
    ("content", "code", "limit"),
    [
        ("(S " * 300_000, "trees.parse_tree(path.read_text())", "limit of 1,000"),
        ("<a>" * 300_000, READ_TMX, "limit of 1,000"),
        (LAUGHS + "<a>&e10;</a>", READ_TMX, "entity expansion"),
    ],
    ids=["tree", "elements", "entities"],
)
def test_nesting(tmp_path, content, code, limit):
    (tmp_path / "file").write_text(content)
    output = capped(code, tmp_path / "file")
    assert output.startswith("InputError") and limit in output


@pytest.mark.parametrize("limit", ["entity expansion", "limit of 256 MB", "limit of 1,048,576 rows"])
def test_workbooks(tmp_path, limit):
    openpyxl.Workbook().save(tmp_path / "empty.xlsx")
    name = "xl/worksheets/sheet1.xml"
    with (
        zipfile.ZipFile(tmp_path / "empty.xlsx") as empty,
        zipfile.ZipFile(tmp_path / "file.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book,
    ):
        for other in set(empty.namelist()) - {name}:
            book.writestr(other, empty.read(other))
        with book.open(name, "w") as sheet:
            if "MB" in limit:
                sheet.writelines([b" " * 2**20] * 257)
            elif "rows" in limit:
                sheet.write(empty.read(name).replace(b"<sheetData>", b'<sheetData><row r="2000000000"/>'))
            else:
                sheet.write(f"{LAUGHS}<a>&e10;</a>".encode())
    output = capped(READ_XLSX, tmp_path / "file.xlsx")
    assert output.startswith("InputError") and limit in output


def test_no_parser_is_quadratic_in_a_line(tmp_path):
    code = r"""
parsers = [tokenize, links.parse_alignment, trees.parse_tree, giza.parse_giza_links]
readers = [bitext.read_triple_bars, lambda path: po.read_po(path, "en", "fr")]
readers += [lambda path: delimited.read_csv(path, table), lambda path: delimited.read_tsv(path, table)]
for start, unit in [
    *(("", unit) for unit in [*'a ("\\\t,', "a.", "a-", "<a ", "%1", "{a", "www.", "a@"]),
    ("(", " "), ("(ROOT", " "), ("(()", " "), ("(a", " "), ("a|||b|||", "1"), ("http://", "."), ("<a ", "b="),
]:
    line = start + unit * (40_000 // len(unit)) + "!"
    path.write_text(line)
    for call, argument in [(parser, line) for parser in parsers] + [(reader, path) for reader in readers]:
        with contextlib.suppress(InputError):
            call(argument)
print("done")
"""
    assert capped(code, tmp_path / "file", seconds=12) == "done\n"
