"""Forced decoding, against every derivation of small grammars."""

import math
import random
from collections import Counter
from itertools import product

import numpy as np
import pytest

from induce.corpus.text.text import Text
from induce.decode.chart import intersection
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.scorer import NgramScorer
from induce.decode.on_demand import OnDemandDecoder
from induce.decode.search import OutputRequest, SearchSettings
from induce.systems.forcing import TokenizedPair, force
from induce.systems.search import Search
from tests.decode.definitions import count_derivations, sentence_score
from tests.decode.grammars import random_rules, rule_line, splits
from tests.decode.test_decoder import enumerate_derivations
from tests.decode.test_labels import Case


def some_of(strings, generator):
    return generator.sample(sorted(strings), min(len(strings), 6))


@pytest.mark.parametrize("seed", range(30))
def test_the_best_derivation_and_the_missing_words_equal_brute_force(grammar_of, seed):
    generator = random.Random(seed)
    rules, sentence = random_rules(generator, "XY" if seed % 2 else "X"), generator.choices("ab", k=1 + seed % 4)
    model = estimate(Text.of(generator.choices("wxya", k=4) for _ in range(30)), 3)
    weights = {name: round(generator.uniform(-1, 0.5), 3) for name in ("Cost", "Glue", "PassThrough")}
    weights |= {"LanguageModel": 0.8}
    limit, passes = generator.choice([2, 3, 15]), seed % 3 > 0
    best, ways = {}, Counter()
    for (words, score), count in enumerate_derivations(rules, sentence, weights, limit, passes).items():
        best[words] = max(score, best.get(words, -math.inf))
        ways[words] += count
    spans = [(i, j) for i, j in product(range(5), repeat=2) if j <= len(sentence) and 0 < j - i <= limit]
    given = {word for rule in rules if any(splits(sentence, rule[1], *span) for span in spans) for word in rule[3]}
    given |= set(sentence * passes)

    grammar = grammar_of([rule_line(*rule) for rule in rules])
    decoder = ChartDecoder(grammar, NgramScorer(model), SearchSettings(0, limit, passes), "ab")
    reachable = some_of(best, generator)
    others = [(), *(words[::-1] for words in reachable), *(words[1:] for words in reachable)]
    others += [tuple(generator.choices("wxyzab", k=length)) for length in range(1, 5)]
    for words in reachable + others:
        found = decoder.force(sentence, words, weights)
        assert found.best.translations == [list(words)] * (words in best) and not found.is_skipped
        assert found.missing == tuple(dict.fromkeys(word for word in words if word not in given))
        if words in best:
            assert found.best.scores == pytest.approx([best[words] + 0.8 * sentence_score(model, words)], abs=1e-4)
            total = found.best.features @ [weights.get(name, 0) for name in found.feature_names]
            assert total == pytest.approx(found.best.scores)

    # The intersection has each derivation of the reference once.
    matched, table = decoder.prepare(sentence), decoder.rules
    for words in reachable:
        reference = np.array(list(map(table.target_words.index, words)), int)
        graph = intersection.intersect(
            decoder.parse(matched), table, table.rules_of(matched.matches.pattern), reference
        )
        assert count_derivations(graph, table.ungrouped()) == ways[words]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("mode", "input_labels"), [("hard", "pruning"), ("backoff", None), ("soft", "features")])
def test_label_features_and_their_states_equal_brute_force(grammar_of, mode, input_labels, seed):
    case = Case(grammar_of, seed, mode, input_labels)
    best, decoder = case.brute_force(), ChartDecoder(case.grammar, case.lm, SearchSettings(0), case.sentence, case.use)
    for words in some_of(best, random.Random(seed)):
        assert decoder.force(case.sentence, words, case.weights).best.scores == pytest.approx([best[words]], abs=1e-4)


def test_a_reference_gets_its_own_tree_and_links_and_search_is_as_before(grammar_of):
    rules = ["[N] ||| a ||| x ||| F=0 ||| 0-0", "[N] ||| b ||| y ||| F=0 ||| 0-0"]
    rules += [
        "[NP] ||| [N,1] de [N,2] ||| [1] of [2] ||| F=2 ||| 1-1",
        "[NP] ||| [N,1] de [N,2] ||| [2] 's [1] ||| F=1",
    ]
    sentence, weights = ["a", "de", "b"], {"F": 1}
    decoder = ChartDecoder(grammar_of(rules), None, SearchSettings(0), sentence)
    found = decoder.force(sentence, ["y", "'s", "x"], weights).best
    assert (found.trees, found.sources) == (["(NP:0-3 (N:2-3 y) 's (N:0-1 x))"], [((2,), (), (0,))])
    assert decoder.search([decoder.match(sentence)], weights, OutputRequest())[0].translations == [["x", "of", "y"]]


def test_empty_long_and_repetitive_pairs(grammar_of, monkeypatch):
    decoder = ChartDecoder(grammar_of(["[X] ||| a ||| x", "[X] ||| a ||| x x"]), None, SearchSettings(0), "a")
    assert decoder.force([], [], {}).best.translations == [[]]
    assert decoder.force([], ["x"], {}).missing == ("x",)
    assert decoder.force(["a"] * 100, ["x"] * 150, {}).best.translations == [["x"] * 150]
    assert decoder.force(["a"] * 101, ["x"] * 150, {}).is_skipped and decoder.force(["a"], ["x"] * 401, {}).is_skipped
    monkeypatch.setattr(intersection, "_MOST_CANDIDATES", 1000)
    assert decoder.force(["a"] * 100, ["x"] * 150, {}).is_skipped


def test_rules_that_are_extracted_on_demand_give_the_same(grammar_of):
    grammar = grammar_of(["[X] ||| a ||| x ||| F=1", "[X] ||| a ||| y ||| F=2"])
    on_demand = OnDemandDecoder(lambda _: ChartDecoder(grammar, None, SearchSettings(0), "a"), 250)
    pairs = [TokenizedPair(["a"] * 90, [word] * 90) for word in "xyzx"]
    found = force(Search(lambda *_: on_demand, {"F": 1}), pairs, workers=1)
    assert [each.best.scores.tolist() for each in found] == [[90], [180], [], [90]]
