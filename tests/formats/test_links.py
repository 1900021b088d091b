import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.errors import InputError
from induce.formats.alignments.giza import parse_giza_links
from induce.formats.alignments.pharaoh import check_alignment, format_alignment, parse_alignment


def test_possible_links_count_as_links():
    assert parse_alignment(" 2p0  0-1\t1?1 0-1") == [(0, 1), (1, 1), (2, 0)]


@pytest.mark.parametrize("token", ["1", "1-", "-1-2", "a-b", "1-2-3", "١-٢", "9" * 5000 + "-1"], ids=len)
def test_other_tokens_are_refused(token):
    with pytest.raises(InputError, match="is not an alignment link"):
        parse_alignment(f"0-0 {token}")


@pytest.mark.parametrize(
    ("line", "cause"), [("3-0", "if swapped"), ("1-1 2-4", "from 1"), ("9-0", "another tokenization")]
)
def test_a_link_past_the_end_names_the_likely_cause(line, cause):
    with pytest.raises(InputError, match=cause):
        check_alignment(parse_alignment(line), 2, 4)


@given(st.text("0123456789-?p \t١x"))
def test_any_line_gives_links_or_an_input_error(line):
    try:
        links = parse_alignment(line)
    except InputError as error:
        assert "is not an alignment link" in str(error)
    else:
        assert parse_alignment(format_alignment(links)) == links


def test_giza_words_may_look_like_its_markup():
    assert parse_giza_links("NULL ({ 2 }) ({ ({ 1 3 }) NULL ({ })") == (["({", "NULL"], [(0, 0), (0, 2)])


@given(st.lists(st.sampled_from(["NULL ({ })", "a ({", "({", "})", "0", "1", "²", "a", "b ({ 2 })"])))
def test_any_giza_line_gives_links_or_an_input_error(parts):
    try:
        words, links = parse_giza_links(" ".join(parts))
    except InputError as error:
        assert "GIZA++" in str(error)
    else:
        assert all(0 <= i < len(words) and j >= 0 for i, j in links)
