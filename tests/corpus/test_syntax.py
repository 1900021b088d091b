import pytest

from induce.corpus.sample import sample_corpus
from induce.corpus.syntax import Syntax, pos_categories, samt_categories
from induce.corpus.text.spans import all_spans
from induce.corpus.text.text import Text
from induce.formats.treebanks.trees import parse_tree


def plain_samt(tree, start, end):
    nodes, length = tree.categories, len(tree.leaves)
    if (start, end) in nodes:
        return nodes[start, end]
    tries = [("+", (start, cut), (cut, end)) for cut in range(end - 1, start, -1)]
    tries += [("/", (start, cut), (end, cut)) for cut in range(end + 1, length + 1)]
    tries += [("\\", (cut, end), (cut, start)) for cut in range(start - 1, -1, -1)]
    return next((nodes[a] + sign + nodes[b] for sign, a, b in tries if a in nodes and b in nodes), "X")


def plain_pos(tree, start, end):
    return tree.tags[start] if end - start == 1 else f"{tree.tags[start]}-{tree.tags[end - 1]}"


@pytest.mark.parametrize(("categories", "plain"), [(samt_categories, plain_samt), (pos_categories, plain_pos)])
def test_categories_follow_their_definitions(categories, plain):
    flat = "(S (A a) (B (C c) (D d) (E e) (F (G g) (H h) (I i))) (J j) (K k))"
    trees = [parse_tree(line) for line in [flat, *(row.tree for row in sample_corpus()["train"][:50]), flat]]
    text = Text.of([*(tree.leaves for tree in trees), ["no", "tree"]])
    found = categories(all_spans(text, 100), Syntax.of(text, [*trees, None]))
    expected = [
        plain(tree, start, end)
        for tree in trees
        for start in range(len(tree.leaves))
        for end in range(start + 1, len(tree.leaves) + 1)
    ]
    assert [found.names[label] for label in found.labels] == [*expected, "X", "X", "X"]
