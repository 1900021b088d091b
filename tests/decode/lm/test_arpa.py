import gzip
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.corpus.text.text import Text
from induce.decode.lm.arpa import read_arpa, write_arpa
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.scorer import NgramScorer
from induce.errors import InputError
from tests.decode.definitions import sentence_score

ARPA = """made by some tool

\\data\\
ngram 1=5
ngram 2=2

\\1-grams:
-2\t<unk>
-99\t<s>\t-0.5
-1\t</s>
-0.7\tcafé\t-0.25
-inf\tnever

\\2-grams:
-0.1\t<s> café
-0.2\tcafé </s>

\\end\\
"""


def read(tmp_path, content):
    (tmp_path / "lm").write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_arpa(tmp_path / "lm")


@pytest.mark.parametrize(
    "saved",
    [ARPA, "\ufeff" + ARPA.replace("\n", " \r\n"), ARPA.replace("\t", "  ").strip(), ARPA.replace("é", "e\u0301")],
)
def test_scores_by_backoff(tmp_path, saved):
    model = read(tmp_path, saved)
    assert sentence_score(model, ["café"]) == pytest.approx(-0.3)
    assert sentence_score(model, ["café", "tea"]) == pytest.approx(-0.1 - 0.25 - 2 - 1)
    assert sentence_score(model, ["never"]) == pytest.approx(-101.5)


def test_words_that_look_like_markup_stay_words(tmp_path):
    sentence = ["<s>", "</s>", "<unk>", "\\<s>", "|||", "\\end\\", "\\2-grams:", "a\u00a0b", "x\u2028y"]
    model = estimate(Text.of([sentence, sentence[::-1]]), 3)
    write_arpa(tmp_path / "lm.gz", model)
    again = read_arpa(tmp_path / "lm.gz")
    assert again.vocabulary == sentence
    assert sentence_score(again, sentence) == pytest.approx(sentence_score(model, sentence), abs=1e-5)


@pytest.mark.parametrize(("word", "lines"), [("<unk>", "ngram 1=4\nngram 2=2"), ("<s>", "ngram 1=4\nngram 2=1")])
def test_a_missing_special_word_is_a_warning(tmp_path, caplog, word, lines):
    kept = "\n".join(line for line in ARPA.split("\n") if word not in line)
    model = read(tmp_path, kept.replace("ngram 1=5\nngram 2=2", lines))
    assert f"has no {word}" in caplog.text
    assert math.isfinite(sentence_score(model, ["tea", "café"]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"mmap lm http://kheafield.com/code format version 5\n\0\0", "KenLM binary. Give the ARPA"),
        ("just text\n", "not an ARPA"),
        (ARPA.replace("\\end\\", ""), "cut off"),
        (ARPA.replace("2=2", "2=3"), "announces"),
        (ARPA.replace("-0.2\tcafé", "-0.2\ttea"), "line 16: the word 'tea'"),
        (ARPA.replace("-0.7", "-0,7"), "line 11: expected a log10 probability"),
        (ARPA.replace("-0.7", "nan"), "line 11"),
        (ARPA.replace("-0.7", "0.7"), "line 11"),
        ("\\data\\\n" + "".join(f"ngram {n}=1\n" for n in range(1, 12)), "limit of 10"),
    ],
)
def test_refusals(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_a_cut_off_gzip_is_refused(tmp_path):
    (tmp_path / "lm.gz").write_bytes(gzip.compress(ARPA.encode())[:-30])
    with pytest.raises(InputError, match="not a whole gzip"):
        read_arpa(tmp_path / "lm.gz")


PIECES = st.sampled_from(["", "-1", "1e999", "-inf", "nan", "<s>", "</s>", "\\end\\", "\\3-grams:", "ngram 3=0", "\n"])


@given(st.lists(st.tuples(st.integers(0, 60), PIECES | st.text(max_size=4)), max_size=3))
def test_a_damaged_file_gives_a_usable_model_or_our_error(tmp_path, edits):
    fields = ARPA.replace("\n", "\t\n\t").split("\t")
    for place, piece in edits:
        fields[place % len(fields)] = piece
    try:
        model = read(tmp_path, " ".join(fields))
    except InputError:
        return
    assert math.isfinite(sentence_score(model, ["café", "tea"]))
    assert np.isfinite(NgramScorer(model).words(np.arange(3))[0]).all()
