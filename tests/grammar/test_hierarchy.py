import numpy as np

from induce.corpus.occurrences import Labelling
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.grammar.hierarchy import label_hierarchy
from induce.grammar.preferences import MAX_COLUMNS, Preferences


def test_labels_with_like_contexts_join_first_and_levels_nest():
    labels = np.arange(180) % 18
    text = Text.of([f"left{label % 2}", "word", f"right{label % 6}"] for label in labels)
    fine, coarse = label_hierarchy(
        Labelling.numbered(labels, 18), text, Spans(text.offsets[:-1] + 1, text.offsets[1:] - 1)
    )
    assert fine.tolist() == list(range(6)) * 3
    assert coarse.tolist() == [0, 1] * 9


def test_the_rarest_of_many_labels_share_a_column():
    preferences = Preferences.of_corpus(Labelling.numbered(np.arange(300).repeat(np.arange(300)), 300))
    assert len(preferences.prior) == MAX_COLUMNS and preferences.names[0] == "X299" and preferences.names[-1] == "X"
    assert set(preferences.columns[:170]) == {MAX_COLUMNS - 1}
