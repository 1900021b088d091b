"""The suffix array and the search around anchors, against a scan of the corpus."""

import random
from collections import defaultdict
from itertools import combinations, groupby

import numpy as np
import pytest

from induce.corpus import suffix_array
from induce.corpus.suffix_array import SuffixArray
from induce.corpus.text.text import Text
from induce.grammar import matches
from induce.grammar.matches import Matcher
from induce.grammar.skeletons import skeletons_of, symbols_in


def random_text(seed, sentences, words="aaabbcd"):
    draw = random.Random(seed)
    return Text.of(draw.choices(words, k=draw.randint(0, 9)) for _ in range(sentences))


def scanned(text, max_span):
    """The positions of every match, by the shape and the words of its skeleton."""
    found = defaultdict(set)
    for start, end in zip(text.offsets[:-1].tolist(), text.offsets[1:].tolist(), strict=True):
        for at in (at for size in range(1, 6) for at in combinations(range(start, end), size)):
            shape = tuple(len(list(run)) for _, run in groupby(np.subtract(at, range(len(at)))))
            if symbols_in(shape) <= 5 and at[-1] - at[0] < max_span:
                found[shape, tuple(text.tokens[list(at)].tolist())].add(at)
    return found


def matched(matcher, query, max_span):
    """By skeleton, its sampled matches and its estimated count."""
    found = {}
    for skeletons in skeletons_of(query, matcher.corpus, max_span):
        drawn, counts = matcher.sample(skeletons)
        for row in np.flatnonzero(counts):
            positions = set(map(tuple, drawn.positions[:, drawn.skeleton == row].T.tolist()))
            found[skeletons.shape, tuple(skeletons.words[:, row].tolist())] = positions, counts[row]
    return found


@pytest.mark.parametrize(("seed", "corpus_span", "query_span"), [(0, 6, 8), (1, 3, 9), (2, 9, 5), (3, 1, 9)])
def test_every_match_is_found_in_pieces_of_any_size(seed, corpus_span, query_span, monkeypatch):
    monkeypatch.setattr(suffix_array, "_SORTED_TOGETHER", 10**seed)
    monkeypatch.setattr(matches, "_ANCHORED_TOGETHER", 10**seed)
    corpus = random_text(seed, 30)
    query = random_text(seed + 10, 4, "aabbcde").numbered_as(corpus)
    wanted = scanned(query, query_span)
    expected = {key: (at, len(at)) for key, at in scanned(corpus, corpus_span).items() if key in wanted}
    assert expected == matched(Matcher(SuffixArray.of(corpus, 5), corpus_span, 10**6, 0, 1), query, query_span)


def test_a_sample_of_anchors_keeps_rare_skeletons_whole_and_estimates_the_rest():
    corpus = random_text(0, 1500, "a" * 40 + "b" * 30 + "c")
    query, rare = Text.of(["abacbab"]).numbered_as(corpus), corpus.ids["c"]
    exact, sampled = (matched(Matcher(SuffixArray.of(corpus, 5), 8, 10**6, most, 1), query, 8) for most in (0, 400))
    assert exact.keys() == sampled.keys() and exact != sampled
    for (shape, words), (positions, count) in sampled.items():
        assert positions <= exact[shape, words][0]
        assert positions == exact[shape, words][0] or rare not in words
        assert count == pytest.approx(exact[shape, words][1], rel=0.25 if len(shape) > 1 else 0)
