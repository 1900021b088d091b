from induce.cluster.baselines import Target, pos, random, samt
from induce.corpus.syntax import Syntax
from induce.corpus.text.spans import all_spans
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
