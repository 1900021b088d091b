import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.errors import InputError
from induce.formats.treebanks.penn import parse_treebank
from induce.formats.treebanks.trees import check_leaves, parse_tree


@pytest.mark.parametrize("root", ["", "ROOT", "TOP"])
def test_treebank_conventions(root):
    tree = parse_tree(f"({root} (S (NP-SBJ=1 (-NONE- *)) (VP (VB go) (NP-TMP (-LRB- -LRB-) (CD 1\u00a00)))))")
    assert tree.tags == ["VB", "-LRB-", "CD"]
    assert tree.categories == {(0, 1): "VB", (1, 2): "-LRB-", (2, 3): "CD", (1, 3): "NP", (0, 3): "S"}
    check_leaves(tree, ["go", "(", "1\u00a00"])
    with pytest.raises(InputError, match=r"word 1 is 'go' .* tokenization"):
        check_leaves(tree, ["Go", "(", "1\u00a00"])


@pytest.mark.parametrize("line", ["(())", "", "()", "(ROOT ())"])
def test_a_failed_parse_is_no_tree(line):
    assert parse_tree(line) is None


@pytest.mark.parametrize("line", ["(S (A a)", "(S (A a)))", "(A a) (B b)", "a b", "(S a (B b))"])
def test_malformed_trees_are_refused(line):
    with pytest.raises(InputError, match="tree"):
        parse_tree(line)


@given(st.lists(st.sampled_from(["(", ")", " ", "(S ", "(A a)", "(-NONE- *)", "-", "=", "a", "\u00a0"])))
def test_any_line_gives_a_tree_or_an_input_error(parts):
    try:
        tree = parse_tree("".join(parts))
    except InputError as error:
        assert "tree" in str(error)
    else:
        assert tree is None or all(0 <= start < end <= len(tree.leaves) for start, end in tree.categories)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (r"(S (NP*SUBJ (-LRB- \() (NFP :\))) (-RRB- \)))", ["(", ":)", ")"]),
        (r"(S (NP*SUBJ (NN a) (NFP :\))) (NN b))", ["a", ":)", "b"]),
        (r"(S (NP*SUBJ (NN a) (SYM \)) (NN b))", ["a", "\\", "b"]),
    ],
)
def test_escaped_brackets_backslashes_and_starred_function_tags(tmp_path, line, words):
    tree = parse_tree(line)
    check_leaves(tree, words)
    assert tree.categories[0, 2] == "NP"
    trees = list(parse_treebank([*line.split(" "), line], tmp_path))
    assert [(each.leaves, each.categories) for each in trees] == [(words, tree.categories)] * 2
