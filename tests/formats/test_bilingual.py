"""The readers of files that hold both languages."""

import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.errors import InputError
from induce.formats.bilingual.bitext import read_triple_bars
from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.delimited import read_csv, read_tsv
from induce.formats.bilingual.tmx import read_tmx
from induce.formats.bilingual.xlsx import read_xlsx
from induce.formats.catalogues.po import read_po
from induce.formats.languages import find_language

COLUMNS = Columns("en", "fr")
READERS = {
    "bars": read_triple_bars,
    "tsv": lambda path: read_tsv(path, COLUMNS),
    "csv": lambda path: read_csv(path, COLUMNS),
    "xlsx": lambda path: read_xlsx(path, COLUMNS),
    "po": lambda path: read_po(path, "en", "fr"),
    "tmx": lambda path: read_tmx(path, "en", "fr"),
}
PAIRS = [('Say "yes", then', "Dites oui"), ("Tea", "Thé")]
TMX = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE tmx SYSTEM "tmx14.dtd">
<tmx><header><note>no text</note></header><body>
<tu><tuv xml:lang="en-US"><note>no text</note><seg>Say <bpt i="1">&lt;b></bpt>"yes"<ept i="1"/>,
<hi>then</hi></seg></tuv><tuv lang="FR"><seg>Dites&#x1F;oui\x02</seg></tuv></tu>
<tu><tuv lang="en"><seg>Alone</seg></tuv></tu>
<tu><tuv lang="fr_CA"><seg>Thé</seg></tuv><tuv lang="de"><seg>Tee</seg></tuv>
<tuv lang="EN"><seg>Tea</seg></tuv></tu>
</body></tmx>
"""
PO = r"""msgid ""
msgstr "Language: fr_FR\n"

msgctxt "menu"
msgid "Say \"yes\", "
"then"
msgstr "Dites\noui"

#, fuzzy
msgid "Guess"
msgstr "Deviner"

msgid "Untranslated"
msgstr ""

#~ msgid "Old"
#~ msgstr "Vieux"

msgid "Tea"
msgstr "Thé"
#.
"""
FILES = [
    ("bars", 'Say "yes", then ||| Dites oui\nTea|||Thé\n'),
    ("bars", 'Say "yes", then\t|||  Dites oui ||| 0-0\nTea ||| Thé |||\n'),
    ("tsv", 'Say "yes", then\tDites oui\tCC-BY\nTea\tThé\tCC-BY\n'),
    ("tsv", 'id\tFR\ten-US\n1\tDites oui\tSay "yes", then\n\n2\tThé\tTea\n'),
    ("tsv", '"Say ""yes"", then"\tDites oui\nTea\tThé\n'),
    ("csv", 'en,fr\n"Say ""yes"", then","Dites\noui"\nTea,Thé\n'),
    ("csv", 'Menu, 2024;;\n;;\nid;French;English\n1;Dites oui;"Say ""yes"", then"\n;;\n2;Thé;Tea\n'),
    ("csv", 'sep=;\n"Say ""yes"", then";Dites oui\nTea;Thé\n'),
    ("csv", '"Say ""yes"", then",Dites oui\nTea,Thé\n'),
    ("tmx", TMX),
    ("po", PO),
]
SAVED = {
    "plain": lambda text: text,
    "windows": lambda text: "\ufeff" + text.rstrip("\n").replace("\n", "\r\n"),
    "decomposed": lambda text: text.replace("é", "e\u0301"),
}


@pytest.fixture
def read(tmp_path):
    def read(kind, content):
        path = tmp_path / f"file.{kind}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return READERS[kind](path)

    return read


def pairs(bitext):
    return list(zip(bitext.sources, bitext.targets, strict=True))


def workbook(*sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize(("kind", "text"), FILES, ids=[kind for kind, _ in FILES])
def test_each_format_gives_the_pairs(read, kind, text, saved):
    assert pairs(read(kind, SAVED[saved](text))) == PAIRS


@pytest.mark.parametrize("inside", "\u2028\x85\f\r", ids=ascii)
@pytest.mark.parametrize(("kind", "text"), FILES, ids=[kind for kind, _ in FILES])
def test_false_line_ends_shift_nothing(read, kind, text, inside):
    found = pairs(read(kind, text.replace("Tea", f"T{inside}ea")))
    assert [(source.split(), target) for source, target in found[1:]] == [(["T", "ea"], "Thé")]


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_tmx_names_its_own_encoding(read, encoding):
    bitext = read("tmx", TMX.replace("UTF-8", encoding).encode(encoding))
    assert pairs(bitext) == PAIRS
    assert bitext.left_out == {"units with a missing side": 1, "inline codes": 2}


def test_tmx_loads_no_dtd(read, tmp_path):
    (tmp_path / "own.dtd").write_text('<!ENTITY word "loaded">')
    with pytest.raises(InputError, match="entity expansion"):
        read("tmx", TMX.replace("tmx14.dtd", str(tmp_path / "own.dtd")).replace("Tea", "&word;"))


def test_po_plurals_and_what_is_left_out(read):
    bitext = read("po", PO + 'msgid "cat"\nmsgid_plural "cats"\nmsgstr[0] "chat"\nmsgstr[1] "chats"\n')
    assert pairs(bitext)[2:] == [("cat", "chat"), ("cats", "chats")]
    assert bitext.left_out == {"fuzzy entries": 1, "obsolete entries": 1, "untranslated entries": 1}


def test_po_into_the_source_language_is_reversed(read):
    assert pairs(read("po", PO.replace("fr_FR", "en"))) == [pair[::-1] for pair in PAIRS]


def test_quotes_in_tsv_and_escaped_bars_are_text(read):
    assert pairs(read("tsv", '"Go."\t"Va\n"a" b\tc"\n')) == [('"Go."', '"Va'), ('"a" b', 'c"')]
    assert pairs(read("bars", "a \\||| b ||| c\n\n")) == [("a ||| b", "c"), ("", "")]


def test_workbooks(read):
    first = [["Menu"], [], [None, "fr", "en"], [1, *PAIRS[0][::-1]], []]
    bitext = read("xlsx", workbook([["Notes"]], first, [["en", "fr"], PAIRS[1], [12, "#N/A"]]))
    assert pairs(bitext) == [*PAIRS, ("12", "")]
    assert bitext.left_out["sheets without the header"] == 1
    assert pairs(read("xlsx", workbook(PAIRS))) == PAIRS
    with pytest.raises(InputError, match="limit of 256 columns"):
        read("xlsx", workbook([{"A": "Tea", "XFD": "Thé"}]))


@pytest.mark.parametrize(
    ("header", "chosen"), [("id,Text,Texte\n", ["text", "Texte"]), ("", [2, 3]), ("id,en,fr\n", [2, 3])]
)
def test_columns_can_be_chosen(tmp_path, header, chosen):
    path = tmp_path / "file.csv"
    path.write_text(f"{header}1,Tea,Thé\n", "utf-8")
    assert pairs(read_csv(path, Columns("en", "fr", chosen))) == PAIRS[1:]
    with pytest.raises(InputError, match="is not in the table"):
        read_csv(path, Columns("en", "fr", ["a", "b"]))


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("bars", "a ||| b\nc\n", "line 2: there is no"),
        ("bars", "a ||| b ||| c\n", "line 1: only an alignment"),
        ("tsv", "1\tTea\t7\tThé\n", "data.columns"),
        ("tsv", "en\tde\nTea\tTee\n", "no header says"),
        ("tsv", 'en\tfr\n"One\ntwo"\tUn deux\n', "line 2: a quoted cell"),
        ("tsv", 'en\tfr\nOne two\t"Un\ndeux"\n', "line 2: a quoted cell"),
        ("tsv", 'en\tfr\n"One\ttwo"\tUn deux\n', "line 2: a quoted cell holds a tab"),
        ("tsv", "en\tfr\rTea\tThé\r", "CR alone"),
        ("po", PO.replace("\n", "\r"), "CR alone"),
        ("csv", "en,fr\nYes, please,Oui\n", "line 2: the row has 3 cells"),
        ("csv", 'en,fr\n"Tea,Thé\nYes,Oui\n', "line 2: this is not valid CSV"),
        ("csv", "a,b;c\n", "could separate"),
        ("csv", "Tea,Thé,Tee\n", "data.columns"),
        ("csv", "Tea\nYes\n", "one column"),
        ("xlsx", "Tea,Thé", "not a readable workbook"),
        ("po", 'msgid "a"\nmsgstr "cut', "line 2: this is not valid PO"),
        ("po", 'msgid "a"\n', "line 1: this is not valid PO"),
        ("po", PO.replace("fr_FR", "de"), "into de, which is neither"),
        ("tmx", TMX[:-9], "line 9: this is not well-formed"),
        ("tmx", TMX.replace('"FR"', '"de"').replace("fr_CA", "it"), "its languages: EN, de, en, en-US, it"),
    ],
    ids=lambda value: value[:20],
)
def test_what_could_be_misread_is_refused(read, kind, content, message):
    with pytest.raises(InputError, match=message):
        read(kind, content)


def test_regions_of_a_language():
    assert find_language("pt_BR", "en", ("pt-PT", "pt", "PT-br")) == 2
    assert find_language("zh-CN", "en", ("zh-TW", "zh")) == 1
    assert find_language("pt", "pt-BR", ("pt-BR",)) is None


def test_real_files(shared):
    folder = shared / "data/formats"
    assert len(read_tmx(folder / "project_save.tmx", "en", "fr").sources) == 5
    assert read_tmx(folder / "test-level2.tmx", "en", "be").sources[3].split() == ["3", "xx"]
    messages = (folder / "appetite.po").read_text("utf-8").count("\nmsgid ") - 1
    assert len(read_po(folder / "appetite.po", "en", "fr").sources) == messages


SAMPLES = [*((kind, text.encode()) for kind, text in FILES), ("xlsx", workbook(PAIRS))]
INSERTS = st.binary(max_size=3) | st.sampled_from([bytes([byte]) for byte in b'"\n\r\t,;|<>&\\#[] '])


@pytest.mark.parametrize("kind", READERS)
@given(data=st.data())
def test_a_damaged_file_gives_pairs_or_an_input_error(read, kind, data):
    content = bytearray(data.draw(st.sampled_from([text for name, text in SAMPLES if name == kind])))
    edits = st.tuples(st.integers(0, len(content)), st.integers(0, 12), INSERTS)
    for start, length, insert in data.draw(st.lists(edits, max_size=4)):
        content[start : start + length] = insert
    try:
        found = pairs(read(kind, bytes(content)))
    except InputError as error:
        assert f"file.{kind}" in str(error)
    else:
        assert not any("\n" in source + target for source, target in found)
