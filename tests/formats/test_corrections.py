"""The file of corrections gives back what it was given, and a change leaves its other rows alone."""

import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.errors import InputError
from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.corrections import Correction, CorrectionsFile
from induce.formats.bilingual.reader import read_bilingual

EN_FR, FR_EN, EN_DE = ("en", "fr"), ("fr", "en"), ("en", "de")
TEA, MILK = Correction("Tea", "Thé"), Correction("Milk", "Lait")
PAIRS = [("en", "fr"), ("English", "French"), ("source", "target"), ("A\nb", 'C\r\n\t"d"'), ('"A\tb', "c:\\n")]
FILES = [
    "",
    "Tea\tThé\n",
    '"Tea"\t"Thé"',
    "fr\ten\nThé\tTea\n",
    "\ufeffMy memory\r\n\r\nen\tfr\tnote\r\nTea\tThé\thot\r\n",
    "src_lang\ttgt_lang\tsource\ttarget\n",
]
PIECES = ["en", "fr", "source", '"', '""', "=", "-", " ", "\t", "\n", "\r", "\u2028", "\x85", "é", "e\u0301", "<b>"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join).filter(str.strip)


def assert_read_as(path, pairs):
    """Both a server that starts and any reader of corpora must find these pairs."""
    assert CorrectionsFile(path, [EN_FR]).pairs(EN_FR) == pairs
    read = read_bilingual(path, Columns(*EN_FR, any_text=True))
    assert [source.split() for source in read.sources] == [source.split() for source, _ in pairs]
    targets = [read.layouts.get(row, target).strip() for row, target in enumerate(read.targets)]
    assert targets == [target.strip() for _, target in pairs]


@pytest.mark.parametrize("first", PAIRS, ids=str)
@pytest.mark.parametrize("before", FILES)
def test_corrections_are_read_again_as_they_were_given(tmp_path, before, first):
    (path := tmp_path / "m.tsv").write_bytes(before.encode())
    for pair in (first, *PAIRS):
        CorrectionsFile(path, [EN_FR]).change(EN_FR, new=Correction(*pair))
    assert_read_as(path, [*[TEA] * ("Tea" in before), first, *PAIRS])


@given(st.sampled_from(FILES), st.lists(st.tuples(st.integers(0, 5), st.none() | st.tuples(texts, texts)), max_size=6))
def test_any_series_of_changes_is_read_back(tmp_path, before, changes):
    (path := tmp_path / "m.tsv").write_bytes(before.encode())
    file, pairs = CorrectionsFile(path, [EN_FR]), [TEA] * ("Tea" in before)
    for place, pair in changes:
        old, new = pairs[place] if place < len(pairs) else None, pair and Correction.of(*pair)
        file.change(EN_FR, old, new)
        pairs = [each for each in pairs if each != old] + [new] * bool(new)
        assert file.pairs(EN_FR) == pairs
    if pairs:
        assert_read_as(path, pairs)


def test_an_edit_keeps_the_rows_notes_and_every_other_byte(tmp_path):
    top = "\ufeffMy memory\r\n\r\nen\tfr\tnote\r\n"
    (path := tmp_path / "m.tsv").write_bytes(f"{top}Tea\tTé\thot\r\nRice\t\tto do\r\nMilk\tLait\r\n".encode())
    file = CorrectionsFile(path, [EN_FR])
    file.change(EN_FR, Correction("Tea", "Té"), TEA)
    file.change(EN_FR, MILK)
    assert path.read_bytes().decode() == f"{top}Rice\t\tto do\r\nTea\tThé\thot\r\n"


@pytest.mark.parametrize("start", ["=", "+", "-", "@"])
def test_a_spreadsheet_finds_no_formula(tmp_path, start):
    CorrectionsFile(path := tmp_path / "m.tsv", [EN_FR]).change(EN_FR, new=Correction(f"{start}A1", f"a\t{start}B1"))
    assert path.read_text("utf-8") == f"en\tfr\n {start}A1\ta␉{start}B1\n"


def test_each_direction_reads_and_withdraws_its_own_pairs(tmp_path):
    file = CorrectionsFile(tmp_path / "m.tsv", [EN_FR, FR_EN, EN_DE])
    for direction, pair in ((EN_FR, TEA), (EN_DE, TEA), (EN_FR, MILK)):
        file.change(direction, new=pair)
    file.change(FR_EN, Correction("Thé", "Tea"))
    assert [file.pairs(each) for each in (EN_FR, FR_EN, EN_DE)] == [[MILK], [("Lait", "Milk")], [TEA]]


@pytest.mark.parametrize("chosen", [[3, 2], ["before", "after"]])
@pytest.mark.parametrize("exists", [True, False])
def test_a_correction_goes_into_the_columns_that_the_user_has_named(tmp_path, exists, chosen):
    path, header = tmp_path / "m.tsv", "key\tafter\tbefore\n" * ("after" in chosen)
    if exists:
        path.write_text(f"{header}7\tThé\tTea\n", "utf-8")
    CorrectionsFile(path, [EN_FR], chosen).change(EN_FR, new=MILK)
    read = read_bilingual(path, Columns(*EN_FR, chosen))
    assert list(zip(read.sources, read.targets, strict=True)) == [TEA] * exists + [MILK]


def test_what_others_write_or_delete_is_noticed(tmp_path):
    file = CorrectionsFile(path := tmp_path / "m.tsv", [EN_FR])
    CorrectionsFile(path, [EN_FR]).change(EN_FR, new=TEA)
    file.change(EN_FR, new=MILK)
    assert file.pairs(EN_FR) == [TEA, MILK]
    path.unlink()
    file.change(EN_FR, new=MILK)
    assert path.read_text("utf-8") == "en\tfr\nMilk\tLait\n"


@pytest.mark.parametrize("old", [None, TEA])
def test_a_change_that_does_not_reach_the_disk_is_an_error_and_changes_nothing(tmp_path, monkeypatch, old):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "m.tsv").write_text(before := "en\tfr\nTea\tThé\n", "utf-8")
    file = CorrectionsFile(path, [EN_FR])
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        file.change(EN_FR, old, MILK)
    assert (path.read_text("utf-8"), file.pairs(EN_FR), list(tmp_path.iterdir())) == (before, [TEA], [path])


def test_a_control_picture_is_refused(tmp_path):
    with pytest.raises(InputError, match="cannot hold ␊"):
        CorrectionsFile(tmp_path / "m.tsv", [EN_FR]).change(EN_FR, new=Correction("a", "b␊"))
