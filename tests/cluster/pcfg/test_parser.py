"""A fitted PCFG with random probabilities, against enumeration."""

import subprocess
import sys
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from induce.cluster.gold import parses
from induce.cluster.pcfg import parser as module
from induce.cluster.pcfg.lexicon import Lexicon, normalised
from induce.cluster.pcfg.parser import Parser
from induce.cluster.stored import load_labeller, save_labeller
from induce.corpus.text.spans import Spans, all_spans
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.treebanks.trees import projected

N, T = 2, 2
TRAINING = Text.of([["a", "b", "A", "rare"], ["b", ",", "a", ","]])


@pytest.fixture(scope="module")
def parser():
    lexicon, random = Lexicon.fit(normalised(TRAINING), 2, (0,)), np.random.default_rng(0)
    left, right = random.dirichlet([1] * N + [4] * T, (2, N))
    used = np.isin(np.arange(len(lexicon.frequencies)), lexicon.of_words)
    emissions = random.dirichlet(np.where(used, 3, 1e-3), T) + 1e-9
    return Parser(lexicon, random.dirichlet([3] * (N + T)), left, right, emissions)


def derivations(parser, words):
    """Return the probability of each labelled tree of a sentence, as {((start, end), symbol), ...}."""
    terminals, in_class = parser.lexicon.terminals(Text.of([words]))

    def over(i, j):
        if j - i == 1:
            return [(N + tag, {((i, j), N + tag)}, parser.emissions[tag, terminals[i]]) for tag in range(T)]
        return [
            (top, {((i, j), top)} | one | other, parser.left[top, a] * parser.right[top, b] * p * q)
            for k in range(i + 1, j)
            for (a, one, p), (b, other, q), top in product(over(i, k), over(k, j), range(N))
        ]

    return {frozenset(tree): parser.root[top] * p * np.exp(in_class.sum()) for top, tree, p in over(0, len(words))}


def symbols_of(tree):
    return frozenset((span, int(name[1:])) for span, name in tree.categories.items())


SENTENCES = [["b"], ["a", "unseen", ",", "rare"], ["B", "a"], ["a", "b", "b"]]


def test_probabilities_trees_and_posteriors_equal_those_of_enumeration(parser):
    text = Text.of(SENTENCES)
    for words, by_risk, viterbi in zip(SENTENCES, parser.parse(text), parser.parse(text, "viterbi"), strict=True):
        every, marginals = derivations(parser, words), np.zeros((5, 5, N + T))
        for tree, probability in every.items():
            for span, symbol in tree:
                marginals[span][symbol] += probability
        assert by_risk.log_probability == pytest.approx(np.log(sum(every.values())))
        assert symbols_of(viterbi.tree) == max(every, key=every.get)
        least_risk = max(every, key=lambda tree: sum(marginals[span].sum() for span, _ in tree))
        assert symbols_of(by_risk.tree) == {(span, marginals[span].argmax()) for span, _ in least_risk}

        spans = all_spans(own := Text.of([words]), 9)
        expected = marginals[spans.start, spans.end]
        np.testing.assert_allclose(parser.posteriors(own, spans), expected / expected.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("words", [["a"], ["a", "b"]])
def test_sampled_parses_follow_the_posterior(parser, words):
    every = derivations(parser, words)
    counts = Counter(symbols_of(each.tree) for each in parser.parse(Text.of([words] * 4000), "sample"))
    for tree, probability in every.items():
        assert counts[tree] / 4000 == pytest.approx(probability / sum(every.values()), abs=0.025)


def test_generated_sentences_are_as_frequent_as_they_are_probable(parser):
    counts = Counter(tuple(tree.leaves) for tree in parser.generate(6000))
    sentences = [words for length in (1, 2) for words in product("ab,", repeat=length)]
    expected = np.exp([each.log_probability for each in parser.parse(Text.of(sentences))])
    np.testing.assert_allclose([counts[words] / 6000 for words in sentences], expected, atol=0.012)


def test_a_grammar_that_never_stops_is_refused(parser, monkeypatch):
    monkeypatch.setattr(module, "_MOST_DRAWS", 3)
    endless = np.eye(N, N + T)
    with pytest.raises(InputError, match="seldom ends"):
        list(Parser(parser.lexicon, endless[0], endless, endless, parser.emissions).generate(1))


def test_the_words_of_a_class_and_its_unknown_word_share_its_probability():
    text = Text.of([[f"w{number % 300}", "x", f"v{number}"] for number in range(500)])
    lexicon = Lexicon.fit(normalised(text), 10, (0,))
    terminals, logs = lexicon.terminals(Text.of([[word] for word in [*lexicon.words, "unseen"]]))
    assert np.exp(logs[terminals == terminals[-1]]).sum() == pytest.approx(1)
    assert lexicon.names[terminals[1]] == "x" and logs[1] == 0


def test_a_long_sentence_is_labelled_in_windows_that_hold_each_span(parser, monkeypatch):
    monkeypatch.setattr(module, "LONGEST", 6)
    words = list("abba,aab,bbab")
    spans = all_spans(text := Text.of([["a"], words]), 3)
    found = parser.posteriors(text, spans)
    for row, (start, end) in enumerate(zip(spans.start[1:] - 1, spans.end[1:] - 1, strict=True), 1):
        first = min(start // 3 * 3, len(words) - 6)
        alone = Spans(np.array([start - first]), np.array([end - first]))
        np.testing.assert_allclose(found[row], parser.posteriors(Text.of([words[first : first + 6]]), alone)[0])


def test_a_grammar_that_never_saw_punctuation_parses_the_words_alone(parser):
    lexicon = Lexicon.fit(normalised(Text.of([["a", "b", "c"] * 2])), 2, (0,))
    bare = replace(parser, lexicon=lexicon)
    marked, plain, only, empty = bare.parse(Text.of([list("(a,bc)"), list("abc"), list("?!"), []]))
    assert marked.log_probability == plain.log_probability and marked.tree.leaves == list("(a,bc)")
    assert projected(marked.tree, [1, 3, 4]).keys() == plain.tree.categories.keys()
    assert (0, 6) in marked.tree.categories and marked.tree.tags[2] == "PUNCT"
    assert only.tree.categories.keys() == {(0, 1), (1, 2), (0, 2)} and not empty.tree.categories


def test_opening_a_stored_model_imports_neither_numba_nor_torch():
    code = "import sys, induce.cluster.stored; print({'numba', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_stored_parser_parses_alike(parser):
    text = Text.of(SENTENCES)
    assert load_labeller(save_labeller(parser)).parse(text) == parser.parse(text)


def test_a_sentence_whose_parse_is_known_is_not_parsed_again(parser):
    text = Text.of([["a", "b"], ["b", "new", "a"], [], ["a", "b"]])
    fresh = list(parses(parser, text))
    marked = [replace(found, log_probability=1.0) for found in fresh]
    assert fresh == parser.parse(text) and list(parses(parser, text, marked)) == marked
    assert list(parses(parser, text, marked[:1])) == [marked[0], *fresh[1:3], marked[3]]
