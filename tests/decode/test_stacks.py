"""The stack decoder against an enumeration of every derivation."""

import math
import random

import numpy as np
import pytest

from induce.corpus.text.text import Text
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import OutputRequest, SearchSettings
from induce.decode.stack.decoder import StackDecoder
from induce.grammar.phrase_table import PhraseTable
from tests.decode.definitions import sentence_score

WEIGHTS = {
    "Cost": -1.0,
    "LanguageModel": 1.3,
    "LanguageModel_OOV": -0.4,
    "WordPenalty": -0.7,
    "PhrasePenalty": -0.2,
    "PassThrough": -1.5,
    "Distortion": -0.1,
}


def table_of(entries):
    source, target = (Text.of(entry[side] for entry in entries) for side in (0, 1))
    costs = np.array([entry[2] for entry in entries], np.float32)
    return PhraseTable.plain(source, target, np.ones(len(target.tokens), np.uint32), {"Cost": costs}, "phrase")


def case(seed, longest=5):
    draw = random.Random(seed)
    entries = [
        (
            draw.choices("abc", k=draw.randint(1, 3)),
            draw.choices("wxyz", k=draw.randint(1, 3)),
            draw.randint(1, 32) / 8,
        )
        for _ in range(12)
    ]
    model = estimate(Text.of(draw.choices("wxyz", k=draw.randint(1, 6)) for _ in range(25)), draw.choice([2, 3, 4]))
    return entries, model, [draw.choices("abcd", [3, 3, 3, 1], k=draw.randint(1, longest)) for _ in range(4)]


def brute_force(entries, model, sentence, limit, pass_through):
    best = {}
    choices = [(source, target, -cost) for source, target, cost in entries]
    choices += [([word], [word], WEIGHTS["PassThrough"]) for word in set(sentence) if pass_through]

    def extend(left, last, words, score):
        if not left:
            score += WEIGHTS["WordPenalty"] * -len(words) / math.log(10)
            if model:
                score += WEIGHTS["LanguageModel"] * sentence_score(model, words)
                score += WEIGHTS["LanguageModel_OOV"] * sum(word not in model.ids for word in words)
            best[words] = max(best.get(words, -math.inf), score)
        for start in left:
            for source, target, value in choices:
                end = start + len(source)
                allowed = abs(start - last) <= limit and (start == min(left) or end - min(left) <= limit)
                if allowed and sentence[start:end] == source and left >= set(range(start, end)):
                    step = value + WEIGHTS["PhrasePenalty"] + WEIGHTS["Distortion"] * abs(start - last)
                    extend(left - set(range(start, end)), end, words + tuple(target), score + step)

    extend(frozenset(range(len(sentence))), 0, (), 0.0)
    return best


def search(entries, model, sentences, settings, wanted):
    words = [word for sentence in sentences for word in sentence]
    decoder = StackDecoder(table_of(entries), model and NgramScorer(model), settings, words)
    return decoder.search(list(map(decoder.match, sentences)), WEIGHTS, wanted), decoder.feature_names


@pytest.mark.parametrize("seed", range(24))
def test_without_pruning_search_equals_brute_force(seed):
    entries, model, sentences = case(seed)
    limit, pass_through, model = [0, 2, 3, 9][seed % 4], seed % 3 > 0, model if seed % 5 else None
    lists, names = search(entries, model, sentences, SearchSettings(0, 15, pass_through, limit), OutputRequest(40))
    for sentence, found in zip(sentences, lists, strict=True):
        expected = brute_force(entries, model, sentence, limit, pass_through)
        assert found.scores == pytest.approx(sorted(expected.values(), reverse=True)[:40], abs=1e-4)
        assert found.scores == pytest.approx([expected[tuple(words)] for words in found.translations], abs=1e-4)
        assert found.scores == pytest.approx(found.features @ [WEIGHTS.get(name, 0) for name in names], abs=1e-4)
        assert len(set(map(tuple, found.translations))) == len(found.translations)


@pytest.mark.parametrize("pop_limit", [1, 8, 200])
def test_pruned_search_finishes_each_sentence_as_it_would_alone(pop_limit):
    entries, model, sentences = case(pop_limit, longest=40)
    sentences, settings = [*sentences, [], ["a", "b", "."] * 90], SearchSettings(pop_limit)
    together, _ = search(entries, model, sentences, settings, OutputRequest(5))
    for sentence, found in zip(sentences, together, strict=True):
        [alone], _ = search(entries, model, [sentence], settings, OutputRequest(5))
        assert found.translations == alone.translations and len(found.translations)
        assert (found.features == alone.features).all()


def test_future_costs_keep_the_hard_word_first_in_a_beam_of_one():
    entries = [(["a"], ["x"], 9.0), (["b"], ["y"], 0.0)]
    [found], _ = search(entries, None, [["a", "b"]], SearchSettings(1, pass_through=False), OutputRequest())
    assert found.translations == [["x", "y"]]


def test_a_derivation_shows_its_phrases_and_links_in_target_order():
    model = estimate(Text.of([["z", "x", "y"]] * 9), 3)
    entries = [(["a", "b"], ["x", "y"], 0.0), (["c"], ["z"], 0.0)]
    [found], _ = search(entries, model, [["a", "b", "c"]], SearchSettings(), OutputRequest(links=True, trees=True))
    assert (found.trees, found.sources) == (["(phrase:2-3 z) (phrase:0-2 x y)"], [((2,), (0,), (0,))])


def test_deletions_never_leave_a_sentence_empty():
    entries = [(["a"], [], 0.0), (["long"], [], 0.0), (["long"], ["x"], 2.0)]
    [found], _ = search(entries, None, [["a", "long"]], SearchSettings(pass_through=False), OutputRequest())
    assert found.translations == [["x"]]


def test_without_pass_through_a_sentence_of_unknown_words_has_no_translation():
    entries, model, _ = case(0)
    [found], _ = search(entries, model, [["q", "r"]], SearchSettings(pass_through=False), OutputRequest(3, True, True))
    assert found.translations == []
