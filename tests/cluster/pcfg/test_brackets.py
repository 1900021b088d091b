"""Unlabelled trees, against enumeration, and the punctuation that is attached to them."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.cluster.pcfg import brackets
from induce.cluster.pcfg.punctuation import Words, is_punctuation
from induce.corpus.text.spans import all_spans
from induce.corpus.text.text import Text


def binary_trees(start, end):
    if end - start == 1:
        return [frozenset({(start, end)})]
    splits = range(start + 1, end)
    return [a | b | {(start, end)} for k in splits for a in binary_trees(start, k) for b in binary_trees(k, end)]


def pairs(spans):
    return list(zip(spans.start.tolist(), spans.end.tolist(), strict=True))


def test_the_best_tree_has_the_highest_sum_of_all():
    text = Text.of(["w"] * length for length in (3, 1, 0, 7, 2, 5))
    spans = all_spans(text, 9)
    scores = np.random.default_rng(0).normal(size=len(spans.start))
    of = dict(zip(pairs(spans), scores, strict=True))
    bounds = [(start, end) for start, end in zip(text.offsets, text.offsets[1:], strict=False) if end > start]
    best = [max(binary_trees(*own), key=lambda tree: sum(map(of.get, tree))) for own in bounds]
    assert set(pairs(spans[brackets.best_trees(text.lengths, scores)])) == set().union(*best)


def test_trees_are_drawn_in_proportion_to_their_weights():
    spans, draws = pairs(all_spans(Text.of([["w"] * 5]), 5)), 20_000
    random = np.random.default_rng(0)
    scores = random.normal(size=len(spans))
    trees = binary_trees(0, 5)
    weights = np.exp([sum(scores[spans.index(span)] for span in tree) for tree in trees])
    drawn = brackets.sampled_trees(np.full(draws, 5), np.tile(scores, draws), random).reshape(draws, -1)
    counts = Counter(frozenset(spans[each] for each in np.flatnonzero(row)) for row in drawn)
    np.testing.assert_allclose([counts[tree] / draws for tree in trees], weights / weights.sum(), atol=0.01)


@pytest.mark.parametrize("token", [",", "...", "``", "''", "-LRB-", "「", "。", "،", "।", "￭,", "—"])
def test_a_mark_of_any_script_is_punctuation(token):
    assert is_punctuation(token)


@pytest.mark.parametrize("token", ["a", "'s", "%", "&", "$", "3.5", "e.g.", "ー", "+"])
def test_a_token_that_is_read_aloud_is_a_word(token):
    assert not is_punctuation(token)


def test_a_hyphen_makes_no_break():
    words = Words.of(Text.of([["a", "long", "-", "term", "plan", ",", "then"], ["("], ["(", "yes", ")", "no"]]))
    assert np.flatnonzero(words.breaks).tolist() == [0, 4, 5, 6, 7]


def test_marks_attach_high_and_an_opening_one_to_the_right():
    words = Words.of(Text.of([["“", "so", ",", "we", "said", "(", "twice", ")", "”"]]))
    spans = all_spans(words.text, 9)
    tree = spans[np.array([pair in {(0, 4), (1, 4), (1, 3)} for pair in pairs(spans)]) | (spans.lengths == 1)]
    phrases = {" ".join(words.tokens[0][i:j]) for i, j in pairs(words.with_punctuation(tree)) if j > i + 1}
    whole = "“ so , we said ( twice ) ”"
    assert phrases == {"so ,", "we said", "( twice", "we said ( twice", whole[2:-4], whole[:-4], whole[:-2], whole}


@given(st.lists(st.lists(st.sampled_from("ab,(“)-"), max_size=6), min_size=1, max_size=3), st.integers(0, 99))
def test_any_tree_of_words_becomes_a_binary_tree_of_tokens_with_the_same_constituents(sentences, seed):
    words = Words.of(Text.of([*own[: seed % 4], "w", *own[seed % 4 :]] for own in sentences))
    spans = all_spans(words.text, 9)
    tree = spans[brackets.sampled_trees(words.text.lengths, np.zeros(len(spans.start)), np.random.default_rng(seed))]
    found, offsets = set(pairs(words.with_punctuation(tree))), words.tokens.offsets.tolist()
    for start, end in itertools.pairwise(offsets):
        assert {span for span in found if start <= span[0] < end} in binary_trees(start, end)
    assert set(pairs(words.in_tokens(tree))) <= found
