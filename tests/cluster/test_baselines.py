import numpy as np
import pytest

from induce.api import InputError, Run
from induce.cluster.baselines import Target, pos, random, random_phrases, samt
from induce.corpus.syntax import Syntax
from induce.corpus.text.spans import Phrases, all_spans
from induce.corpus.text.text import Text
from induce.formats.treebanks.trees import parse_tree

TREE = "(ROOT (S (NP (DT the) (JJ big) (JJ old) (NN cat)) (VP (VBD sat) (PP (IN on) (NP (PRP it)))) (. .)))"


def labelled(baseline):
    tree = parse_tree(TREE)
    text = Text.of([tree.leaves, ["no", "parse"]])
    spans, words = all_spans(text, 8), [word for sentence in text for word in sentence]
    found = baseline(Target(text, spans, Syntax.of(text, [tree, None])), 3, 1)
    return {" ".join(words[i:j]): found.names[k] for i, j, k in zip(spans.start, spans.end, found.labels, strict=True)}


def test_pos_takes_the_tags_at_both_ends():
    expected = {"it": "PRP", "big old": "JJ-JJ", "cat sat on": "NN-IN", "no": "X", "no parse": "X"}
    assert labelled(pos).items() >= expected.items()


def test_samt_names_spans_that_are_not_constituents():
    expected = {"it": "NP", "on it": "PP", "sat on": "VBD+IN", "the big old": "NP/NN", "big old cat": "NP\\DT"}
    assert labelled(samt).items() >= (expected | {"old cat sat": "X", "no parse": "X"}).items()


def test_random_labels_are_seeded():
    assert labelled(random) == labelled(random)
    assert set(labelled(random).values()) == {"X0", "X1", "X2"}


def test_the_control_gives_a_phrase_type_one_label_with_the_real_frequencies():
    words = np.random.default_rng(0).integers(40, size=(2000, 3))
    text = Text.of([f"w{word}" for word in row] for row in words)
    phrases = Phrases(text, spans := all_spans(text, 2), 1)
    real = np.where(spans.lengths == 1, 0, 1 + 2 * (text.tokens[spans.start] < 10))  # no phrase has the label 2
    first, again, other = (random_phrases(phrases, real, 4, seed).labels for seed in (1, 1, 2))
    types = [tuple(text.tokens[start:end]) for start, end in zip(spans.start, spans.end, strict=True)]
    assert len(set(zip(types, first, strict=True))) == len(set(types))
    assert np.bincount(first) == pytest.approx(np.bincount(real), abs=int(np.bincount(text.tokens).max()))
    assert 2 not in first and (first == again).all() and (first != other).any()
    assert (first == real).mean() < 0.6  # 0.46 by chance


@pytest.mark.slow
def test_the_control_has_the_frequencies_of_phrase_labels_and_keeps_no_model(tmp_path, train_here):
    keys, counts, entropy = ("data.limit=150", "model.clusters=4", "stop_after=labels"), {}, {}
    for model in ("phrase_labels", "random_phrases"):
        metrics = train_here(tmp_path / model, f"model={model}", *keys, "graph.slots=[class8@first,class8@right]")
        counts[model] = np.bincount(np.load(tmp_path / model / "labels.npz")["labels"]) / metrics["graph/occurrences"]
        entropy[model] = metrics["cluster/conditional_entropy"]
    assert counts["random_phrases"] == pytest.approx(counts["phrase_labels"], abs=0.04)
    assert abs(counts["phrase_labels"] - 0.25).max() > 0.08  # so uniform draws would fail
    assert entropy["random_phrases"] > entropy["phrase_labels"] and "cluster/log_likelihood" not in metrics
    with pytest.raises(InputError, match="model=random_phrases fits nothing that could label new text"):
        Run(tmp_path / "random_phrases").label(["the cat"])
