"""Bracket scores, and `induce.evaluate trees=FILE gold=TREEBANK`."""

import pytest

from induce.corpus.treebank import read_trees
from induce.errors import InputError
from induce.formats.treebanks.trees import is_punctuation_tag
from induce.metrics.brackets import bracket_scores, word_positions

GOLD = """
( (S (NP-SBJ (NP (DT The) (NN cat)) (, ,)) (VP (VBD saw) (NP (-NONE- *T*)) (NP (-LRB- -LRB-) (DT a) (SYM *))) (. .)) )
(S (NN Dogs) (VBP bark) (`` ``))
(S (UH Oh) (. !))
(S (NN a) (NN b) (NN c))
"""
TREES = """\
(X (X (T The) (X (T cat) (T ,))) (X (T saw) (X (T -LRB-) (T a))) (T *) (T .))
(X (T Dogs) (X (T bark) (T ``)))
(X (T Oh) (T !))
(X (X (T a) (T b)) (T c))
"""
# Of the first sentence's three brackets, only "The cat" is found. The second has none, and the third is left out.
EXPECTED = {
    "bracket_f1": (40 + 100 + 0) / 3,
    "corpus_bracket_f1": 100 / 3,
    "bracket_precision": 100 / 3,
    "bracket_recall": 100 / 3,
    "right_branching_f1": (200 / 3 + 100 + 0) / 3,
    "left_branching_f1": (100 / 3 + 100 + 0) / 3,
    "upper_bound_f1": 200 / 3,
    "recall/NP": 50,
    "recall/VP": 0,
    "scored_sentences": 3,
}
WITHOUT_PUNCTUATION = """\
(X (X (T the) (T cat)) (X (T saw) (T a)) (T *))
(X (T dogs) (T bark))
(T oh)
(X (X (T a) (T b)) (T c))
"""


@pytest.mark.parametrize(
    "trees",
    [
        TREES,
        WITHOUT_PUNCTUATION,
        TREES.replace("(T ,)", "").replace("-LRB-", "(").replace("``", '"'),
        "\ufeff" + TREES.replace("\n", "\t-12.5\r\n") + "\r\n",
        "# a comment\n(ROOT)\n" + TREES.replace(" (", "\n  ("),
        TREES.replace("(T -LRB-)", "(T -) (T LRB) (T -)").replace("(T ``)", "(T `) (T `)"),
    ],
)
def test_any_spelling_of_the_trees_gives_the_scores_that_are_worked_out_by_hand(evaluated, trees, caplog):
    scores = evaluated(gold=GOLD, trees=trees)
    assert "punct:removed" in scores.pop("signature")
    assert scores == pytest.approx(EXPECTED) and not caplog.text


def test_words_that_are_split_otherwise_go_with_their_first_letters(evaluated, caplog):
    trees = TREES.replace("(T The)", "(T Th) (T e)").replace("(X (T a) (T b))", "(T ab)")
    assert evaluated(gold=GOLD, trees=trees) == evaluated(gold=GOLD, trees=TREES) and "2 trees" in caplog.text


def test_a_failed_parse_has_no_brackets_and_max_length_leaves_out_sentences(evaluated, caplog):
    scores = evaluated(gold=GOLD, trees="(())\n" + TREES.partition("\n")[2])
    assert scores["bracket_f1"] == pytest.approx(100 / 3) and "1 trees" in caplog.text
    longer = "(S (NP (N a) (N b)) (N c) (N d) (N e) (N f))\n"
    scores = evaluated(trees=TREES + longer, gold=GOLD + longer, max_length=5)
    assert scores["bracket_f1"] == pytest.approx(EXPECTED["bracket_f1"]) and scores["signature"].endswith("maxlen:5")


def test_a_treebank_with_traces_gets_full_marks_against_itself(evaluated):
    gold = "( (IP (NP-SBJ *pro*) (PP (N a) (P b)) (NP-OB1 *) (VB c) (PU 。)) (ID 1))"
    assert evaluated(trees=gold, gold=gold)["bracket_f1"] == 100


@pytest.mark.parametrize(
    ("trees", "gold", "message"),
    [
        (TREES + "(T more)", GOLD, "has 5 trees for the treebank's 4"),
        ("", GOLD, "has 0 trees"),
        (TREES.replace("bark", "bite"), GOLD, "tree 2: it has 'bite' for the treebank's 'bark'"),
        (TREES.replace(" (T c)", ""), GOLD, "tree 4: it ends before the treebank's 'c'"),
        (TREES.replace("(T c)", "(T c) (T d)"), GOLD, "tree 4: it goes on with 'd'"),
        ("(X (X a b) c)", GOLD, r"line 1: .* Write each word as \(TAG word\)"),
        ("(T a)", "1\ta\ta\tNOUN\t_\t_\t0\troot\t_\t_\n", "gold is CoNLL-U"),
        ("1\ta\ta\tNOUN\t_\t_\t0\troot\t_\t_\n", GOLD, "trees is CoNLL-U"),
        ("(X (T a) (T b) (T c))", "(S (N a) (N b) (N c))", "no sentence in .* has a phrase"),
    ],
)
def test_files_that_cannot_be_compared_are_refused(evaluated, trees, gold, message):
    with pytest.raises(InputError, match=message):
        evaluated(trees=trees, gold=gold)


def test_the_tags_of_punctuation_are_known():
    assert all(map(is_punctuation_tag, [",", ".", ":", "``", "''", "-LRB-", "HYPH", "NFP", "PU", "PUNCT", "$,", "$["]))
    assert not any(map(is_punctuation_tag, ["$", "#", "PRP$", "SYM", "POS", "P", "_"]))


@pytest.mark.parametrize(
    ("name", "baseline", "published"),
    [("gum.en.ptb.gz", "right_branching_f1", 43.4), ("keyaki.ja.psd.gz", "left_branching_f1", 32.2)],
)
def test_the_baselines_of_real_treebanks_are_those_of_another_scorer(shared, name, baseline, published):
    gold = [tree for tree in read_trees(shared / "data/treebanks" / name) if len(word_positions(tree)) > 1][:2500]
    assert bracket_scores(gold, gold)[baseline] == pytest.approx(published, abs=0.05)
