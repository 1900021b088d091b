"""The whole grammar and its summary, against the definitions of test_extract.py."""

import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from induce.corpus.occurrences import Labelling, find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.grammar import whole
from induce.grammar.rules import concatenate
from induce.grammar.summary import Order, summarize
from induce.grammar.text_format import format_rules
from tests.grammar.extractors import extractor_of
from tests.grammar.test_extract import MAX_LENGTH, brute_force, random_pairs, rules_of


def extractor_for(pairs, generator, samples=10**6, names="ABC"):
    corpus = ParallelCorpus.of(*zip(*pairs, strict=True))
    occurrences = find_occurrences(corpus, MAX_LENGTH)
    labels = generator.choices(range(len(names)), k=len(occurrences))
    return extractor_of(corpus, occurrences, Labelling(list(names), np.array(labels)), MAX_LENGTH, samples, 1), labels


def lines_of(extractor):
    return sorted(line for part in whole.whole_grammar(extractor) for line in format_rules(part))


@pytest.mark.parametrize(("seed", "at_once"), [(0, 2**16), (1, 8), (2, 1)])
def test_in_batches_of_any_size_it_has_each_rule_of_the_corpus_once(monkeypatch, seed, at_once):
    monkeypatch.setattr(whole, "_MATCHES_AT_ONCE", at_once)
    pairs = random_pairs(generator := random.Random(seed), 8)
    extractor, labels = extractor_for(pairs, generator)
    expected, found = brute_force(pairs, labels), rules_of(concatenate(list(whole.whole_grammar(extractor))))
    assert found.keys() == expected.keys()
    for rule, features in expected.items():
        assert found[rule] == pytest.approx(features, abs=2e-4), rule


@pytest.mark.parametrize("anchors", [0, 10])
def test_with_sampling_it_has_the_very_rules_that_are_extracted_for_an_input(monkeypatch, anchors):
    monkeypatch.setattr(whole, "_MATCHES_AT_ONCE", 50)
    pairs = random_pairs(generator := random.Random(3), 40)
    extractor, _ = extractor_for(pairs, generator, samples=3)
    extractor = replace(extractor, matcher=replace(extractor.matcher, anchors=anchors))
    assert lines_of(extractor) == sorted(format_rules(extractor.extract(extractor.index.phrases.source, 15)))


def test_min_count_keeps_the_rules_of_so_many_matches_and_changes_no_feature():
    links = [(0, 0), (1, 1), (2, 2)]
    pairs = [(list("abc"), list("xyz"), links)] * 2 + [(list("ade"), list("wuv"), links)]
    extractor, _ = extractor_for(pairs, random.Random(0), names="A")
    every = lines_of(extractor)
    # "a [X]" has two instances in the last pair, which are one match.
    twice = [line for line in every if not set("wuv") & set(line.split(" ||| ")[2].split())]
    assert lines_of(replace(extractor, min_count=2)) == twice and 0 < len(twice) < len(every)
    assert lines_of(replace(extractor, min_count=3)) == []


def test_min_count_is_of_the_corpus_and_not_of_the_sample():
    extractor, _ = extractor_for([(["a"], ["x"], [(0, 0)])] * 9, random.Random(0), samples=2, names="A")
    assert [len(lines_of(replace(extractor, min_count=count))) for count in (9, 10)] == [1, 0]


def symbols(side):
    return tuple(symbol for number, words in side.parts for symbol in ([number] if number else words))


@pytest.mark.parametrize("seed", range(3))
def test_the_summary_has_the_grammars_shares_and_real_examples(seed):
    pairs = random_pairs(generator := random.Random(seed), 10)
    extractor, labels = extractor_for(pairs, generator)
    lhs_shares, shares, fillers = {}, Counter(), Counter()
    for (f, e, (lhs, *children)), features in brute_force(pairs, labels).items():
        label, share = "ABC"[lhs], 10 ** -features["RuleGivenLHS"]
        lhs_shares[label] = 10 ** -features["LHS"]
        shares[label, f, e] += share
        for number, child in enumerate(children):
            fillers[label, f, e, number, "ABC"[child]] += share
            fillers[label, "ABC"[child]] += share

    summary = summarize(extractor.index, MAX_LENGTH, 1)
    assert {each.label: each.share for each in summary.categories} == pytest.approx(lhs_shares)
    for category in summary.categories:
        label, rules = category.label, [rule for own in category.rules for rule in own]
        assert sum(category.order_shares) == pytest.approx(1)
        assert max(rule.share for rule in rules) == pytest.approx(max(shares[key] for key in shares if key[0] == label))
        filled = sum(fillers[label, child] for child in "ABC")
        assert dict(category.fillers) == pytest.approx({child: fillers[label, child] / filled for child in "ABC"})
        for rule in rules:
            key = label, symbols(rule.source), symbols(rule.target)
            assert rule.share == pytest.approx(shares[key])
            for number, own in enumerate(rule.fillers):
                assert all(share * rule.share == pytest.approx(fillers[*key, number, z]) for z, share in own.labels)
            for side, sentence in zip((rule.source, rule.target), pairs[rule.pair - 1], strict=False):
                shown = [*side.before, *(word for _, words in side.parts for word in words), *side.after]
                assert "".join(shown).strip("…") in "".join(sentence)


def test_the_summary_tells_how_each_rule_reorders():
    pairs = [(["n", "de", "m"], ["M", "of", "N"], [(0, 2), (1, 1), (2, 0)]), (list("ab"), list("AB"), [(0, 0), (1, 1)])]
    extractor, _ = extractor_for(pairs, random.Random(0), names="X")
    [category] = summarize(extractor.index, MAX_LENGTH, 1).categories
    orders = {symbols(rule.source): order for order in Order for rule in category.rules[order]}
    assert {source for source in orders if orders[source] == Order.MONOTONE} == {("a", 1), (1, "b")}
    assert {source for source in orders if orders[source] == Order.SWAPPED} == {(1, "de", 2)}
    assert orders["de", 1] == orders[1, "de"] == orders["n", 1, "m"] == Order.MOVED
    assert orders["n", "de"] == Order.PHRASE_PAIR


def test_the_summary_counts_matches_and_ranks_the_phrases_that_fill_a_nonterminal():
    pairs = [([noun, "no"], ["of", noun.upper()], [(0, 1), (1, 0)]) for noun in "abbcccdddd"]
    extractor, _ = extractor_for(pairs, random.Random(0), names="X")
    rule = summarize(extractor.index, MAX_LENGTH, 1).categories[0].rules[Order.MOVED][0]
    assert (symbols(rule.source), symbols(rule.target), rule.matches) == ((1, "no"), ("of", 1), 10)
    assert rule.fillers[0].phrases == [["d"], ["c"], ["b"]]
