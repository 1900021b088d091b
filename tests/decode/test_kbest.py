"""K-best lists of pruned forests, against keeping each hypothesis's best strings in a dictionary."""

import heapq
import random
from itertools import product

import pytest

from induce.corpus.text.text import Text
from induce.decode.chart import decoder as decoder_module
from induce.decode.chart import kbest
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import OutputRequest, SearchSettings
from tests.decode.grammars import random_rules, rule_line

COUNT = 12
WEIGHTS = {"Cost": -1, "LanguageModel": 0.7, "PassThrough": -2, "Glue": -0.3}


def plain_lists(forest, rules):
    """For each sentence, the score of each of its best strings."""
    strings = {0: {(): 0.0}}

    def best_of(found):
        return dict(heapq.nlargest(COUNT, found.items(), key=lambda item: item[1]))

    for head, rule, tails, score in zip(forest.head, forest.rule, forest.tails.T, forest.score, strict=True):
        own, found = score - sum(max(strings[tail].values()) for tail in tails), strings.setdefault(head, {})
        for children in product(*(best_of(strings[tail]).items() for tail in tails)):
            gaps, words = iter(children), ()
            for symbol in rules.symbols[rules.offsets[rule] : rules.offsets[rule + 1]]:
                words += next(gaps)[0] if symbol < 0 else (rules.target_words[symbol],)
            total = own + sum(score for _, score in children)
            found[words] = max(total, found.get(words, total))
    return [strings[goal] for [goal] in forest.goals]


@pytest.fixture
def search(grammar_of, monkeypatch):
    def lists_and_plain_lists(seed):
        draw, plain = random.Random(seed), []
        grammar = grammar_of([rule_line(*rule) for rule in random_rules(draw, "X")])
        lm = NgramScorer(estimate(Text.of(draw.choices("wxyz", k=5) for _ in range(30)), 3))
        decoder = ChartDecoder(grammar, lm, SearchSettings(6), "ab")
        matches = [decoder.match(draw.choices("ab", k=length)) for length in (1, 9, 4)]

        def both(forest, rules, count):
            plain.extend(plain_lists(forest, rules))
            return kbest.best_derivations(forest, rules, count)

        monkeypatch.setattr(decoder_module, "best_derivations", both)
        return zip(decoder.search(matches, WEIGHTS, OutputRequest(COUNT)), plain, strict=True)

    return lists_and_plain_lists


def assert_starts(found, plain):
    assert found.scores == pytest.approx(sorted(plain.values(), reverse=True)[: len(found.scores)])
    assert found.scores == pytest.approx([plain[tuple(words)] for words in found.translations])
    assert len(set(map(tuple, found.translations))) == len(found.scores)


@pytest.mark.parametrize("sidetracks", [1, 600])
@pytest.mark.parametrize("seed", range(6))
def test_a_list_is_exact_from_any_first_margin(search, monkeypatch, seed, sidetracks):
    monkeypatch.setattr(kbest, "_FIRST_SIDETRACKS", sidetracks)
    for found, plain in search(seed):
        assert len(found.scores) == min(COUNT, len(plain))
        assert_starts(found, plain)


@pytest.mark.parametrize("budget", [0, 150])
def test_a_spent_budget_only_shortens_a_list(search, monkeypatch, budget):
    for name, value in {"_FIRST_SIDETRACKS": 1, "_LEAST_BUDGET": budget, "_BUDGET_PER_WORD": 0}.items():
        monkeypatch.setattr(kbest, name, value)
    lists = [pair for seed in range(4) for pair in search(seed)]
    for found, plain in lists:
        assert found.translations
        assert_starts(found, plain)
    assert any(len(found.scores) < min(COUNT, len(plain)) for found, plain in lists)
