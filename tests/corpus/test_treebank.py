import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.corpus.treebank import is_treebank, read_treebank
from induce.errors import InputError

pytestmark = pytest.mark.slow

TREES = r"""*x* a notice (of rights) *x*
/* a comment
   (of two lines) */
( (IP-MAT (NP-SBJ *pro*)
          ;; a note (with a bracket
          (PP;*SBJ* (NP-1 (N café)
                          (-LRB- -LRB-))
                    (P 1\/2))
          (CP (WNP-2 0) (C 0) (NP *T*-2))
          (CODE {a note})
          (VB
              go))
  (ID 1_story;JP))

# another comment
(())
( (CODE <page_2>) (ID 2_story))
<S ID=3>
(ROOT (S (NP=3 (-NONE- *-1)) (NP (CD 0) (SYM *)) (ID et) (`` ``))) ((X (Y y)))
</S>
"""


def conllu(*rows):
    """Build CoNLL-U rows from 'ID FORM UPOS HEAD', with ~ for a space in a word."""
    template = "{}\t{}\t_\t{}\t_\t_\t{}\t_\t_\t_"
    lines = [template.format(*row.split()) if row[:1].isdigit() else row for row in rows]
    return "\n".join(lines).replace("~", " ") + "\n"


CONLLU = conllu(
    *["# text = café au 25 000", "1 café NOUN 0", "2-3 au _ _", "2 à ADP 4", "3 le DET 4", "3.1 vu VERB _"],
    *["4 25~000 NUM 1", "", "# the subtree of # is broken", "1 _ DET 3", "2 b VERB 0", "3 # NOUN 2"],
)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="gold"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def described(treebank):
    syntax, spans = treebank.syntax, treebank.syntax.constituents
    phrases = zip(spans.start.tolist(), spans.end.tolist(), syntax.categories, strict=True)
    tags = [syntax.names[tag] for tag in syntax.tags]
    return list(treebank.text), tags, {(i, j): syntax.names[k] for i, j, k in phrases if j - i > 1}


def test_bracketed_trees_keep_only_the_words_of_the_sentence(saved):
    sentences, tags, phrases = described(read_treebank(saved(TREES)))
    assert sentences == [["café", "(", "1/2", "go"], ["0", "*", "et", "``"], ["y"]]
    assert tags == ["N", "-LRB-", "P", "VB", "CD", "SYM", "ID", "``", "Y"]
    assert phrases == {(0, 2): "NP", (0, 3): "PP", (0, 4): "IP", (4, 6): "NP", (4, 8): "S"}


def test_contiguous_subtrees_are_named_by_their_heads(saved):
    sentences, tags, phrases = described(read_treebank(saved(CONLLU)))
    assert sentences == [["café", "à", "le", "25\u00a0000"], ["_", "b", "#"]]
    assert tags == ["NOUN", "ADP", "DET", "NUM", "DET", "VERB", "NOUN"]
    assert phrases == {(0, 4): "NOUN", (1, 4): "NUM", (4, 7): "VERB"}


def test_conllu_may_name_its_columns_and_lack_heads_or_tags(saved, caplog):
    path = saved("# global.columns = ID UPOS FORM\n1\tDET\ta\n2\t_\tcat\n")
    assert is_treebank(path)
    treebank = read_treebank(path)
    assert described(treebank) == ([["a", "cat"]], ["DET", "_"], {})
    assert len(treebank.syntax.categories) == 1
    assert "1 words" in caplog.text


@pytest.mark.parametrize("content", [TREES, CONLLU])
def test_files_as_people_save_them(saved, content):
    untidy = "\ufeff" + content.replace("é", "e\u0301").replace("\n", " \r\n").replace("25 ", "25  ").rstrip()
    path = saved(gzip.compress(untidy.encode()), "gold é.gz")
    assert is_treebank(path)
    assert described(read_treebank(path)) == described(read_treebank(saved(content)))
    assert described(read_treebank(saved(content.encode("cp1252")), "cp1252")) == described(read_treebank(path))


@pytest.mark.parametrize(
    "content",
    ["", "(Laughter) So we left.\n(Loud applause)\n", "1\tA line\n2\tAnother\n", "# A\nWe write\n(S (A a))\nfor it.\n"],
)
def test_plain_text_is_no_treebank(saved, content):
    assert not is_treebank(saved(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("(S (A a))\n( (S (A a)\n (B b))\n( (S (A a))))", "line 2: .* never closed"),
        ("(S (A a))\n(S (A a)\n(S (A a))", "line 2: .* never closed"),
        ("(S (A a)\n (B b)))", "line 2: .* closes nothing"),
        ("(S (A a)\n (B New York))", "line 2: 'New York.* no tag"),
        ("Some plain text\n", "line 1: .* neither a bracketed tree nor"),
        ("(S " * 1001, "line 1: .* limit of 1,000"),
        ("# nothing\n", "no annotated sentence"),
        (conllu("1 a X 0", "1 b X 0"), "line 2: word 2 should come here"),
        (conllu("# c", "1 a X 0", "2 b X 3"), "line 3: HEAD must be"),
        (conllu("1 a X 0", "2 b X _"), "line 2: HEAD must be"),
        (conllu("1 a X 0", "2 b X 3", "3 c X 2"), "line 2: .* cycle"),
        (conllu("1 a X 0", "2 b X one"), "line 2: .*'head'"),
        (conllu("1 a X 0", "2 ~ X 1"), "line 2: .* FORM is empty"),
        (conllu("1 a X 0").replace("\t", " "), "line 1: .* 10 columns between tabs"),
        (conllu("1 a X 0", "2 b X 1")[:-5], "line 2: .* has 8"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(saved, content, message):
    with pytest.raises(InputError, match=f"gold.*{message}"):
        read_treebank(saved(content))


@given(st.sampled_from([TREES, CONLLU]), st.integers(0, 400), st.integers(0, 9), st.text("()\t\n *-_#019;", max_size=3))
def test_a_damaged_file_gives_a_treebank_or_an_input_error(saved, content, place, lost, added):
    path = saved(content[:place] + added + content[place + lost :])
    try:
        treebank = read_treebank(path)
    except InputError as error:
        assert str(path) in str(error)
    else:
        spans = treebank.syntax.constituents
        assert (spans.lengths <= treebank.text.room[spans.start]).all()
        assert all(word.split(" ") == [word] and word for word in treebank.text.vocabulary)


@pytest.mark.parametrize(
    ("name", "sentences", "words"), [("keyaki.ja.psd.gz", 7_928, 149_320), ("pud.fr.conllu.gz", 1_000, 24_726)]
)
def test_real_treebanks(shared, name, sentences, words):
    path = shared / "data/treebanks" / name
    text = read_treebank(path).text
    assert is_treebank(path)
    assert (len(text), len(text.tokens)) == (sentences, words)
    assert not [word for word in text.vocabulary if word.startswith("*") or ";JP" in word]
