import gzip

import pytest

from induce.decode.lm.arpa import read_arpa
from induce.errors import InputError
from induce.formats.cdec.weights import read_weights
from induce.formats.text import read_lines, require_same_length, split_tokens, write_lines
from induce.grammar.text_format import read_grammar
from induce.graph.concordance import read_graph


@pytest.mark.parametrize(
    "text", ["é a\nb\n", "\ufeffé a\r\nb\r\n", "é a\nb", "e\u0301 a\nb\n", "é  a \n b\n"], ids=ascii
)
@pytest.mark.parametrize("name", ["données (1).txt", "text.gz"])
def test_files_read_as_the_clean_one(tmp_path, text, name):
    path = tmp_path / name
    path.write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
    assert list(map(split_tokens, read_lines(path))) == [["é", "a"], ["b"]]


@pytest.mark.parametrize("inside", "\u2028\x85\f\r", ids=ascii)
def test_only_a_line_feed_ends_a_line(tmp_path, inside):
    write_lines(tmp_path / "text", [f"a{inside}b", "", "c"])
    assert list(read_lines(tmp_path / "text")) == [f"a{inside}b", "", "c"]


def test_wide_and_no_break_spaces_are_part_of_a_token():
    assert split_tokens("1\u00a0000 \u3000 a") == ["1\u00a0000", "\u3000", "a"]


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1)])
def test_another_encoding_must_be_named(tmp_path, encoding, line):
    path = tmp_path / "text"
    path.write_text("a\né\n", encoding)
    with pytest.raises(InputError, match=rf"text, line {line}: .*data\.encoding="):
        list(read_lines(path, encoding_key="data.encoding"))
    assert list(read_lines(path, encoding)) == ["a", "é"]


def test_missing_and_cut_off_files_are_refused(tmp_path):
    path = tmp_path / "text.gz"
    with pytest.raises(InputError, match="cannot read"):
        list(read_lines(path))
    path.write_bytes(gzip.compress(b"a line\n" * 100)[:-9])
    with pytest.raises(InputError, match="not a whole gzip"):
        list(read_lines(path))


@pytest.mark.parametrize("read", [read_weights, read_grammar, read_arpa, read_graph])
def test_line_ends_of_cr_alone_are_named(tmp_path, read):
    (tmp_path / "file").write_bytes(b"# a comment\rF 1\r")
    with pytest.raises(InputError, match="CR alone"):
        read(tmp_path / "file")


def test_blank_lines_at_the_end_are_named_as_a_cause():
    with pytest.raises(InputError, match="ends in blank lines"):
        require_same_length("a", ["x"], "b", ["y", "", " "])
