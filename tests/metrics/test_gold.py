import numpy as np
import pytest

from induce.corpus.occurrences import find_occurrences
from induce.corpus.syntax import Syntax
from induce.corpus.text.text import Text
from induce.corpus.treebank import Treebank, read_treebank
from induce.formats.treebanks.trees import parse_tree
from induce.metrics.gold import GoldCategories, treebank_scores
from induce.pipeline.data import prepare_dataset, read_inputs
from induce.run.config.data import DataConfig


def treebank(*lines):
    trees = [parse_tree(line) for line in lines]
    text = Text.of(tree.leaves if tree else ["has", "no", "tree"] for tree in trees)
    return Treebank(text, Syntax.of(text, trees))


def one_label(text, spans):
    return np.zeros(len(spans.start), int)


def first_word(text, spans):
    return text.tokens[spans.start]


def test_phrase_entropy_leaves_out_words_whole_sentences_and_failed_parses():
    gold = treebank("(S (NP (D a) (N cat)) (V sat))", "(())")  # which leaves NP and N+V
    scores = treebank_scores(gold, 3, one_label)
    expected = {"conditional_entropy": np.log2(5), "many_to_one": 20, "v_measure": 0, "scored_occurrences": 5}
    assert scores == pytest.approx(expected | {"phrase_entropy": 1})
    assert treebank_scores(gold, 3, first_word)["phrase_entropy"] == 0


def test_a_score_with_no_spans_is_left_out():
    assert treebank_scores(treebank("(())"), 3, one_label) == {}
    assert "phrase_entropy" not in treebank_scores(treebank("(S (NP (D a) (N cat)) (V sat))"), 1, one_label)
    assert "phrase_entropy" not in treebank_scores(treebank("( (D a) (N cat) (V sat))"), 3, one_label)
    assert treebank_scores(treebank("(S (A a) (B b))"), 0, one_label) == {}


def test_single_words_of_conllu_are_scored_on_their_own_tags(tmp_path):
    rows = [(1, "the", "DET", 2), (2, "saw", "NOUN", 3), (3, "saw", "VERB", 0), (4, "the", "DET", 3)]
    (tmp_path / "gold").write_text("".join("{}\t{}\t_\t{}\t_\t_\t{}\t_\t_\t_\n".format(*row) for row in rows))
    scores = treebank_scores(read_treebank(tmp_path / "gold"), 1, first_word)
    assert (scores["many_to_one"], scores["scored_occurrences"]) == (75, 4)


@pytest.mark.slow
def test_tanaka_has_the_known_phrase_entropy(shared):
    config = DataConfig(source="ja", target="en", dir=str(shared / "data/tanaka-ja-en"))
    dataset = prepare_dataset(read_inputs(config, 1, False), config, 1, 1)
    spans = find_occurrences(dataset.train, 10).target
    gold = GoldCategories.of(dataset.train.target, spans, dataset.syntax)
    scores = gold.scores(one_label(dataset.train.target, spans))
    assert ((gold.phrase >= 0).sum(), scores["scored_occurrences"]) == (334_967, 324_556)
    assert (scores["phrase_entropy"], scores["conditional_entropy"]) == pytest.approx((5.79, 4.11), abs=5e-3)
