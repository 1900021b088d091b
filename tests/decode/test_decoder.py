import math
import random
from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest

from induce.corpus.text.text import Text
from induce.decode.batch import Batch
from induce.decode.chart import decoder as decoder_module
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import OutputRequest, SearchSettings
from tests.decode.definitions import count_derivations, sentence_score
from tests.decode.grammars import random_rules, rule_line, splits


def translations(grammar, sentence, weights, lm=None, count=1000, **settings):
    decoder = ChartDecoder(grammar, lm, SearchSettings(**settings), sentence)
    return decoder.search([decoder.match(sentence)], weights, OutputRequest(count))[0]


def enumerate_derivations(rules, sentence, weights, span_limit, pass_through):
    """How many derivations give each pair of a string and a score without the language model."""

    @cache
    def derive(label, start, end):
        found = Counter()
        if pass_through and label == "X" and end == start + 1:
            found[(sentence[start],), weights["PassThrough"]] += 1
        for parent, source, gaps, target, cost in rules:
            for spans in splits(sentence, source, start, end) if parent == label and end - start <= span_limit else ():
                for children in product(*(derive(gap, *span).items() for gap, span in zip(gaps, spans, strict=True))):
                    words = sum(((word,) if isinstance(word, str) else children[word][0][0] for word in target), ())
                    score = weights["Cost"] * cost + sum(score for (_, score), _ in children)
                    found[words, round(score, 9)] += math.prod(ways for _, ways in children)
        return found

    @cache
    def glued(end):
        found = Counter({((), 0): 1} if end == 0 else {})
        for cut, label in product(range(end), "XY"):
            for ((before, a), m), ((after, b), n) in product(glued(cut).items(), derive(label, cut, end).items()):
                found[before + after, round(a + b + weights["Glue"] * (cut > 0), 9)] += m * n
        return found

    return glued(len(sentence))


@pytest.mark.parametrize("seed", range(40))
def test_without_pruning_search_equals_brute_force(grammar_of, seed):
    generator = random.Random(seed)
    rules = random_rules(generator, "XY" if seed % 2 else "X")
    sentence = generator.choices("ab", k=generator.randint(2, 4))
    text = Text.of(generator.choices("wxya", k=generator.randint(1, 6)) for _ in range(30))
    model = estimate(text, generator.randint(1, 5))
    names = ("Cost", "Glue", "PassThrough", "WordPenalty", "LanguageModel_OOV")
    weights = {name: round(generator.uniform(-1, 0.5), 3) for name in names} | {"LanguageModel": 0.8}
    settings = {"span_limit": generator.choice([2, 3, 15]), "pass_through": seed % 4 < 3}
    derivations = enumerate_derivations(rules, sentence, weights, **settings)
    best = {}
    for words, score in derivations:
        score += weights["LanguageModel"] * sentence_score(model, words) - weights["WordPenalty"] * len(
            words
        ) / math.log(10)
        score += weights["LanguageModel_OOV"] * sum(word not in model.ids for word in words)
        best[words] = max(score, best.get(words, -math.inf))

    grammar = grammar_of([rule_line(*rule) for rule in rules])
    decoder = ChartDecoder(grammar, NgramScorer(model), SearchSettings(pop_limit=0, **settings), sentence)
    graph = decoder.parse(decoder.match(sentence)[0].prepared)
    assert (count_derivations(graph, decoder.rules) if graph else 0) == derivations.total()
    found = decoder.search([decoder.match(sentence)], weights, OutputRequest(300))[0]
    assert len(set(map(tuple, found.translations))) == len(found.translations) == min(300, len(best))
    assert found.scores == pytest.approx(sorted(best.values(), reverse=True)[:300], abs=1e-4)
    assert found.scores == pytest.approx([best[tuple(words)] for words in found.translations], abs=1e-4)
    assert found.features @ [weights[name] for name in decoder.feature_names] == pytest.approx(found.scores)

    narrow = translations(grammar, sentence, weights, NgramScorer(model), pop_limit=1, **settings)
    assert bool(narrow.translations) == bool(best), "pruning must not lose every parse"


def test_labels_forbid_does_not_cat_and_hiero_allows_it(grammar_of):
    rules = ["[VP] ||| ne [V,1] pas ||| does not [V,1]", "[N] ||| chat ||| cat", "[V] ||| mange ||| eat"]
    labelled = grammar_of(rules)
    hiero = grammar_of([rule.replace("VP", "X").replace("V", "X").replace("N", "X") for rule in rules])

    def output(grammar, line):
        return [" ".join(words) for words in translations(grammar, line.split(), {}, pass_through=False).translations]

    assert output(labelled, "ne mange pas") == output(hiero, "ne mange pas") == ["does not eat"]
    assert output(labelled, "ne chat pas") == []
    assert output(hiero, "ne chat pas") == ["does not cat"]


def test_unknown_and_markup_words_pass_through(grammar_of):
    sentence = ["a", "<s>", "[X,1]", "|||", "</s>", "<unk>"]
    lm = NgramScorer(estimate(Text.of([["x"]]), 3))
    found = translations(grammar_of(["[S] ||| a ||| x"]), sentence, {"PassThrough": -1}, lm)
    assert found.translations[0] == ["x", *sentence[1:]]


def test_an_empty_sentence_gives_an_empty_translation(grammar_of):
    assert translations(grammar_of(["[X] ||| a ||| x"]), [], {}).translations == [[]]


def test_a_long_line_goes_in_bounded_pieces_cut_at_full_stops(grammar_of):
    grammar = grammar_of(["[X] ||| a ||| x ||| Cost=1", "[X] ||| a ||| y ||| Cost=2"])
    sentence = (["a"] * 69 + ["."]) * 3 + ["a"] * 250
    decoder = ChartDecoder(grammar, None, SearchSettings(), sentence)
    pieces = decoder.match(sentence)
    assert [piece.length for piece in pieces] == [70, 70, 70, decoder_module.MAX_PIECE, 100, 50]
    found = decoder.search([pieces], {"Cost": -1, "PassThrough": -5}, OutputRequest(4))[0]
    assert found.translations[0] == [word.replace("a", "x") for word in sentence]
    assert [words.count("y") for words in found.translations] == [0, 1, 1, 1]
    assert found.scores.tolist() == [-457 - 15, -473, -473, -473]


def test_workers_and_repeated_rounds_change_nothing(grammar_of):
    generator = random.Random(1)
    grammar = grammar_of([rule_line(*rule) for rule in random_rules(generator, "XY")])
    lm = NgramScorer(estimate(Text.of(generator.choices("wxyz", k=5) for _ in range(30)), 3))
    sentences = [generator.choices("ab", k=10) for _ in range(105)] + [[]]
    weights = {"Cost": -1, "LanguageModel": 1, "PassThrough": -3}
    with Batch(sentences, ChartDecoder(grammar, lm, SearchSettings(5), "ab"), 1) as batch:
        alone = list(batch.translate(weights, OutputRequest(3)))
    with Batch(sentences, ChartDecoder(grammar, lm, SearchSettings(5), "ab"), 2) as batch:
        first = list(batch.translate(weights, OutputRequest(3), first=13))  # before any match is kept
        other = list(batch.translate(weights | {"Cost": 1}, OutputRequest(3)))
        shared = list(batch.translate(weights, OutputRequest(3)))
    assert [best.translations for best in first] == [best.translations for best in alone[:13]]
    assert [best.translations for best in shared] == [best.translations for best in alone]
    assert [best.translations for best in other] != [best.translations for best in alone]
    assert all(np.array_equal(a.features, b.features) for a, b in zip(alone, shared, strict=True))


def test_a_derivation_shows_its_tree_and_links_in_a_line_of_several_pieces(grammar_of):
    rules = ["[NP] ||| [N,1] de la [N,2] ||| [2] 's ( [1] ||| F=1 ||| 1-1 2-1", "[N] ||| a ||| x ||| F=1 ||| 0-0"]
    grammar = grammar_of([*rules, "[N] ||| b c ||| z y ||| F=1 ||| 0-1 1-0"])
    sentence = ["q"] * 100 + ["a", "de", "la", "b", "c", "."]
    decoder = ChartDecoder(grammar, None, SearchSettings(), sentence)
    [found] = decoder.search([decoder.match(sentence)], {"F": 1}, OutputRequest(links=True, trees=True))
    assert found.translations[0][99:] == ["q", "z", "y", "'s", "(", "x", "."]
    assert found.sources[0][99:] == ((99,), (104,), (103,), (101, 102), (), (100,), (105,))
    assert found.trees[0].endswith("(X:99-100 q) (NP:100-105 (N:103-105 z y) 's -LRB- (N:100-101 x)) (X:105-106 .)")
