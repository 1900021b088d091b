import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.corpus.closed_classes import induce_markers
from induce.corpus.sample import sample_corpus
from induce.corpus.text.markers import CROSSING, WHOLE_CHUNKS, WITHIN_CHUNK, MarkedText, Markers
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.markers import write_marker_lists

TAGS = {"the": "DET", "l'": "DET", "of": "PREP"}


def chunks(line, closing=False):
    marked = MarkedText(Text.of(sentence.split() for sentence in line.split("/")), Markers(TAGS, closing))
    return [" ".join(words) for words in marked.text.slices(marked.chunks.start, marked.chunks.lengths)]


def test_a_chunk_runs_to_the_next_marker_and_holds_another_word():
    assert chunks("see The end of the line , of / the one of") == ["see", "The end", "of the line", "the one of"]
    assert chunks("voir L’effet l'￭ eau") == ["voir", "L’effet", "l'￭ eau"]
    assert chunks("the line of the end of see", closing=True) == ["the line of the", "end of", "see"]


@given(st.lists(st.lists(st.sampled_from(["the", "of", "cat", ","]), max_size=8), max_size=4), st.booleans())
def test_chunks_share_out_the_other_words(sentences, closing):
    found = chunks("/".join(map(" ".join, sentences)), closing)
    assert all("cat" in chunk and "," not in chunk for chunk in found)
    assert " ".join(found).count("cat") == sum(sentence.count("cat") for sentence in sentences)


def test_spans_are_told_apart_by_how_they_lie_to_chunks():
    marked = MarkedText(Text.of([["the", "big", "end", "of", "lines", "."]]), Markers(TAGS))
    spans = Spans(*np.array([(0, 3), (0, 6), (1, 3), (2, 4), (4, 6)]).T)
    assert marked.fit(spans).tolist() == [WHOLE_CHUNKS, WHOLE_CHUNKS, WITHIN_CHUNK, CROSSING, CROSSING]


@pytest.mark.parametrize(
    "text",
    [
        "PREP: on no\nDET: l'\n",
        "\ufeffPREP:\tOn, no,\r\nDET: l’\r\n",
        "PREP: [on, no]\nDET:\n- l'\nWH:\n",
        "edge: first\nPREP: on\nDET: l'\nPREP: no  # again\n",
    ],
)
def test_lists_are_read_however_they_are_typed(tmp_path, text):
    (tmp_path / "list").write_bytes(text.encode())
    assert vars(Markers.read(tmp_path / "list")) == {
        "tags": {"on": "PREP", "no": "PREP", "l'": "DET"},
        "closing": False,
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no markers"),
        ("the\na\n", "holds no markers"),
        ("DET: the\nPREP: [of", "line 2: this is not YAML"),
        ("DET:\n  a: b", "line 1: expected a tag and words"),
        ("DET: that\nCONJ: That", "as DET and as CONJ"),
        ("edge: middle", "first or last"),
        ("DET: " + "[" * 5000, "this is not YAML"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, text, message):
    (tmp_path / "list").write_text(text)
    with pytest.raises(InputError, match=message):
        Markers.read(tmp_path / "list")


def test_written_lists_keep_odd_words(tmp_path):
    tags = {"no": "M1", "1,5": "M1", "#a": "M2", "a\u00a0b": "M2", "'s": "M2"}
    write_marker_lists(tmp_path / "list", tags, True)
    assert vars(Markers.read(tmp_path / "list")) == {"tags": tags, "closing": True}


def test_induced_markers_are_function_words_on_the_side_where_the_language_has_them():
    pairs = sample_corpus()["train"]
    english, other = (
        induce_markers(Text.of(getattr(p, side).split() for p in pairs), 1) for side in ("target", "source")
    )
    assert {"the", "will"} <= english.tags.keys() and not {"river", "sell", "."} & english.tags.keys()
    assert {"ka", "o"} <= other.tags.keys()
    assert other.closing and not english.closing
