"""Threshold pruning, and the slacks that narrow it."""

import random
from functools import cache

import numpy as np
import pytest

from induce.corpus.text.text import Text
from induce.decode.chart.beams import Limits, node_slacks
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.chart.parser import side_by_side
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import OutputRequest, SearchSettings
from tests.decode.grammars import random_rules, rule_line

WEIGHTS = {"Cost": -1, "LanguageModel": 0.7, "PassThrough": -2}


@pytest.fixture
def decoder_of(grammar_of):
    def make(seed, labels, **settings):
        draw = random.Random(seed)
        grammar = grammar_of([rule_line(*rule) for rule in random_rules(draw, labels)])
        lm = NgramScorer(estimate(Text.of(draw.choices("wxyz", k=5) for _ in range(30)), 3))
        return ChartDecoder(grammar, lm, SearchSettings(**settings), "ab")

    return make


def lists(decoder, lines=("abbabaab", "ba", "aabab"), weights=WEIGHTS):
    found = decoder.search([decoder.match(line) for line in lines], weights, OutputRequest(20))
    return [(each.translations, each.scores.tolist()) for each in found]


@pytest.mark.parametrize("seed", range(6))
def test_a_slack_is_the_loss_of_the_best_derivation_with_the_node(decoder_of, seed):
    decoder = decoder_of(seed, "XY")
    graph, scores = decoder.parse(decoder.match("abbab")[0].prepared), decoder.rules.ranked(WEIGHTS).group_estimates
    edges = {}
    for level in graph.levels:
        for head, group, tails in zip(level.first_node + level.head, level.group, level.tails.T, strict=True):
            edges.setdefault(head, []).append((scores[group], *tails))

    @cache
    def best(node, wanted=None):
        """The score of the node's best derivation, of those that hold the `wanted` one."""
        if wanted in (None, node):
            return max((own + best(one) + best(two) for own, one, two in edges.get(node, [])), default=0)
        ways = [(own, one, two) for own, *tails in edges.get(node, []) for one, two in (tails, tails[::-1])]
        return max((own + best(one, wanted) + best(two) for own, one, two in ways), default=-np.inf)

    [goal] = graph.goals
    expected = [best(goal) - best(goal, node) for node in range(1, graph.node_count)]
    assert node_slacks(graph, [scores[level.group] for level in graph.levels])[1:] == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(4))
def test_a_wide_beam_with_room_for_all_prunes_nothing(decoder_of, seed):
    lines = ["abbab", "ba"]
    assert lists(decoder_of(seed, "X", beam=1e6, pop_limit=10**12), lines) == lists(
        decoder_of(seed, "X", pop_limit=0), lines
    )


def test_limits_fall_with_slack_and_glue_has_more():
    slacks, is_glue = np.array([0, 0, 6, 14, np.inf]), np.array([True, False, False, False, False])
    limits = Limits.by_slack(slacks, is_glue, pop_limit=200, beam=8, lm_weight=2)
    assert limits.counts.tolist() == [400, 100, 50, 20, 4]
    assert limits.widths.tolist() == [16, 16, 10, 4, 4]
    assert Limits.by_slack(slacks, is_glue, pop_limit=1, beam=8, lm_weight=2).counts.tolist() == [2, 1, 1, 1, 1]


def test_the_glue_nodes_are_those_that_glue_rules_build(decoder_of):
    decoder = decoder_of(0, "XY")
    graph = side_by_side([decoder.parse(decoder.match(line)[0].prepared) for line in ("abbab", "ba")])
    glue_groups = range(decoder.rules.first_glue, decoder.rules.last_glue + 1)
    for level in graph.levels:
        assert (graph.is_glue[level.first_node + level.head] == np.isin(level.group, glue_groups)).all()


@pytest.mark.parametrize("seed", range(8))
def test_a_narrow_beam_loses_no_parse_and_no_sentence_affects_another(decoder_of, seed):
    lines = ["abbabaab", "ba", "aabab", "b"]
    narrow, plain = (decoder_of(seed, "XY", beam=beam, pass_through=seed % 2) for beam in (0.3, 0))
    together = lists(narrow, lines)
    assert [bool(found) for found, _ in together] == [bool(found) for found, _ in lists(plain, lines)]
    assert together == [lists(narrow, [line])[0] for line in lines]


def test_a_beam_needs_pruning_and_a_weighted_language_model(decoder_of):
    narrow, plain, without_lm = decoder_of(0, "X", beam=0.1), decoder_of(0, "X"), WEIGHTS | {"LanguageModel": 0}
    assert lists(narrow) != lists(plain)
    assert lists(narrow, weights=without_lm) == lists(plain, weights=without_lm)
    assert lists(decoder_of(0, "X", beam=0.1, pop_limit=0), ["aba"]) == lists(decoder_of(0, "X", pop_limit=0), ["aba"])


@pytest.mark.parametrize("seed", range(12))
def test_a_line_with_one_hypothesis_for_each_tail_is_pruned_alone_as_in_a_batch(decoder_of, seed):
    decoder, lines = decoder_of(seed, "X", beam=3, pop_limit=8), ["abbabaab", "a", "b", "ab", "ba", "aa", "bb", "aba"]
    assert lists(decoder, lines) == [lists(decoder, [line])[0] for line in lines]
