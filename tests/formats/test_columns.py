"""Which columns of a table are read, and which tables are refused."""

import pytest

from induce.errors import InputError
from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.reader import read_bilingual
from induce.formats.languages import base_language, find_language

PAIRS = [("Open the file", "Åpne filen"), ("Save it", "Lagre den"), ("Close", "Lukk")]


@pytest.fixture(params=[",", "\t"], ids=["csv", "tsv"])
def read(tmp_path, request):
    def read(header, row, target="fr", chosen=None):
        rows = [row.format(n=n, s=source, t=other) for n, (source, other) in enumerate(PAIRS, 1)]
        path = tmp_path / ("table.csv" if request.param == "," else "table.tsv")
        path.write_text("\n".join(filter(None, [header, *rows])).replace("|", request.param), "utf-8")
        found = read_bilingual(path, Columns("en", target, chosen))
        return list(zip(found.sources, found.targets, strict=True))

    return read


@pytest.mark.parametrize(
    ("header", "row", "target"),
    [
        ("No|English|Norwegian", "{n}|{s}|{t}", "no"),
        ("No|English|Norsk bokmål", "{n}.|{s}|{t}", "no"),
        ("ID|en|id", "{n}|{s}|{t}", "id"),
        ("id|English|Indonesian", "menu.item_{n}|{s}|{t}", "id"),
        ("src_lang|tgt_lang|src|tgt", "en|fr|{s}|{t}", "fr"),
        ("source_language|target_language|source|target", "fr-FR|en-US|{t}|{s}", "fr"),
        ("Key|English|Polish", "k{n}|{s}|{t}", "pl"),
        ("French (France)|English (US)", "{t}|{s}", "fr"),
        ("Français|Anglais", "{t}|{s}", "fr"),
        ("Französisch|Englisch", "{t}|{s}", "fr"),
        ("íslenska|enska", "{t}|{s}", "is"),
        ("text_fra|text_eng", "{t}|{s}", "fr"),
        ("Translation|English text", "{t}|{s}", "fr"),
        ("en|pt-PT|Portuguese (Brazil)", "{s}|other {n}|{t}", "pt-BR"),
        ("en|Chinese (Traditional)|zh-Hans", "{s}|other {n}|{t}", "zh-CN"),
        ("en|French comment|fr", "{s}|note {n}|{t}", "fr"),
    ],
)
def test_a_header_names_the_columns(read, header, row, target):
    assert read(header, row, target) == PAIRS


@pytest.mark.parametrize(
    ("header", "row", "target"),
    [
        ("No|English|Text", "{n}|{s}|{t}", "no"),
        ("en|fr|fr", "{s}|{t}|{t}!", "fr"),
        ("en|pt-PT|pt-BR", "{s}|{t}|{t}!", "pt"),
        ("English|German", "{s}|{t}", "fr"),
        ("French|Text", "{t}|{s}", "fr"),
        ("", "0.9{n}|{s}|{t}", "fr"),
        ("", "-1e-{n}|{s}|{t}", "fr"),
        ("", "2024-01-0{n}|{s}|{t}", "fr"),
        ("", "menu.file.item{n}|{s}|{t}", "fr"),
        ("", "news|{s}|{t}", "fr"),
        ("", "en|fr|{s}|{t}", "fr"),
        ("", "{s}|{n}", "fr"),
    ],
)
def test_a_doubtful_table_is_refused(read, header, row, target):
    with pytest.raises(InputError, match=r"data\.columns"):
        read(header, row, target)


def test_chosen_columns_lose_no_row_and_a_pair_about_a_language_is_no_header(read):
    assert read("", "en|fr|{s}|{t}", chosen=[3, 4]) == PAIRS
    assert read("English|Anglais", "{s}|{t}") == [("English", "Anglais"), *PAIRS]
    assert read("No|Nei", "{s}|{t}", "no") == [("No", "Nei"), *PAIRS]


def test_codes_and_names():
    assert list(map(base_language, ["fra", "French", "nb_NO", "zh-CN", "cmn", "xx", "日本語"])) == [
        *["fr", "fr", "no", "zh", "zh", "xx", "ja"]
    ]
    assert find_language("zh-CN", "en", ("zh_TW", "zh-Hant")) is None
    assert find_language("sr@latin", "en", ("sr-Cyrl", "sr-Latn")) == 1
