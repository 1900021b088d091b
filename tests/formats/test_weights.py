import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.errors import InputError
from induce.formats.cdec.escape import escape, unescape
from induce.formats.cdec.nbest import format_nbest
from induce.formats.cdec.weights import read_weights, write_weights


def read(tmp_path, text):
    (tmp_path / "weights").write_bytes(text.encode())
    return read_weights(tmp_path / "weights")


@pytest.mark.parametrize("text", ["A 1\nB -0.25\n", "\ufeff# tuned\r\nA=1\r\n\r\n B\t-2.5e-1 "])
def test_spellings(tmp_path, text):
    assert read(tmp_path, text) == {"A": 1, "B": -0.25}


def test_written_weights_come_back_exactly(tmp_path):
    weights = {"A": 1 / 3, "B": -1e-9}
    write_weights(tmp_path / "weights", weights)
    assert read_weights(tmp_path / "weights") == weights


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A 0,5", "line 1: '0,5' is not a number"),
        ("A nan", "not a number"),
        ("A", "expected"),
        ("A 1\nA 2", "line 2"),
        ("", "no weights"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@given(st.lists(st.sampled_from(["A", "B", " ", "=", "\n", "1", "-", "e999", "#"]) | st.text(max_size=2)).map("".join))
def test_any_text_gives_finite_weights_or_our_error(tmp_path, text):
    try:
        weights = read(tmp_path, text)
    except InputError:
        return
    assert all(map(math.isfinite, weights.values()))


@given(st.lists(st.sampled_from(["\\", "|||", "[", "]", "X", "<s>", "<unk>", "<PHRASE>"]), min_size=1).map("".join))
def test_escaping_can_be_undone(word):
    assert unescape(escape(word)) == word
    assert escape(word) not in ("|||", "[X]", "<s>", "<unk>", "<PHRASE>")


def test_a_field_mark_in_a_translation_adds_no_field():
    line = format_nbest(3, "||| a|||b [X] \\|||", [("A", 0.5), ("B", 0)], -1.25)
    assert line == "3 ||| \\||| a|||b [X] \\\\||| ||| A=0.5 ||| -1.25"
