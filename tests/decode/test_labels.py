"""Backoff, soft and input labels against an enumeration of every derivation."""

import math
import random
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

from induce.corpus.text.text import Text
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.features.labels import LabelUse
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import OutputRequest, SearchSettings
from induce.grammar.preferences import Preferences
from tests.decode.definitions import sentence_score
from tests.decode.grammars import random_rules, rule_line, splits

LABELS = "ABCD"
GROUPS = [{"A": 0, "B": 0, "C": 1, "D": 2}, {"A": 0, "B": 0, "C": 0, "D": 1}]
PRIOR = np.array([0.4, 0.3, 0.2, 0.1])
NAMES = ("Cost", "Glue", "PassThrough", "Backoff1", "Backoff2", "BackoffGeneric")
NAMES += ("LabelFit", "LabelClash", "SpanFit", "GapFit")


class ByPlace:
    def label(self, text, spans):
        return (spans.start + 2 * spans.end) % 4, np.ones(len(spans.start))


class Case:
    def __init__(self, grammar_of, seed, mode, input_labels):
        generator = random.Random(seed)
        self.mode, self.input_labels = mode, input_labels
        self.rules = [(*rule[:4], n / 8) for n, rule in enumerate(random_rules(generator, LABELS))]
        self.sentence = generator.choices("ab", k=generator.randint(2, 4))
        self.model = estimate(Text.of(generator.choices("wxyzab", k=4) for _ in range(30)), 3)
        self.weights = {name: generator.uniform(-1, 1) for name in NAMES} | {"LanguageModel": 0.8 * (seed % 4 > 0)}
        self.lm = NgramScorer(self.model) if seed % 4 else None
        # Counts for the left-hand side and the gaps of each rule. Five of them give whole tenths.
        self.counts = np.random.default_rng(seed).multinomial(5, PRIOR, (len(self.rules), 3))
        grammar = grammar_of([rule_line(*rule) for rule in self.rules])
        number = (8 * grammar.features[:, :1]).round().astype(int)
        rows = (1 + 3 * number + np.arange(3)) * (grammar.labels >= 0)
        counts = np.vstack([np.zeros(4), self.counts.reshape(-1, 4)]).astype(np.float32)
        self.grammar = replace(grammar, preferences=Preferences(rows, counts, np.arange(4), list(LABELS), PRIOR))
        hierarchy = np.array([[level[name] for name in grammar.label_names] for level in GROUPS])
        self.use = LabelUse(mode, hierarchy, ByPlace() if input_labels else None, input_labels == "pruning")

    def search(self, pop_limit, weights=None, use=None, grammar=None):
        decoder = ChartDecoder(
            grammar or self.grammar, self.lm, SearchSettings(pop_limit), self.sentence, use or self.use
        )
        weights = weights or self.weights
        [found] = decoder.search([decoder.match(self.sentence)], weights, OutputRequest(200))
        assert found.features @ [weights.get(name, 0) for name in decoder.feature_names] == pytest.approx(found.scores)
        return found

    def smoothed(self, rule, slot):
        return (self.counts[rule, slot] + PRIOR) / 6

    def gap_score(self, rule, slot, child):
        wanted, given = self.rules[rule][2][slot - 1], None if child is None else self.rules[child][0]
        if self.mode == "hard":
            return 0 if wanted == given else -math.inf
        if self.mode == "backoff":
            shared = [f"Backoff{n}" for n, level in enumerate(GROUPS, 1) if level[wanted] == level.get(given)]
            return 0 if wanted == given else self.weights[[*shared, "BackoffGeneric"][0]]
        if child is None:
            return 0
        both = self.smoothed(rule, slot) * self.counts[child, 0] / 5
        return self.weights["LabelFit"] * math.log10(sum(both / PRIOR)) + self.weights["LabelClash"] * (1 - sum(both))

    def input_score(self, rule, spans):
        labels = [(start + 2 * end) % 4 for start, end in spans]
        parent, source, gaps, *_ = self.rules[rule]
        alike = [
            number
            for number, other in enumerate(self.rules)
            if other[1] == source and (self.mode != "hard" or (other[0], other[2]) == (parent, gaps))
        ]
        if (
            self.input_labels == "pruning"
            and spans[0][1] - spans[0][0] > 1
            and not self.counts[alike, 0, labels[0]].any()
        ):
            return -math.inf
        logs = [math.log10(self.smoothed(rule, slot)[z] / PRIOR[z]) for slot, z in enumerate(labels)]
        return self.weights["SpanFit"] * logs[0] + self.weights["GapFit"] * sum(logs[1:]) if self.input_labels else 0

    def brute_force(self):
        """The best score of each string."""

        @cache
        def derive(start, end):
            found = [((self.sentence[start],), self.weights["PassThrough"], None)] * (end == start + 1)
            for rule, (_, source, _, target, cost) in enumerate(self.rules):
                for spans in splits(self.sentence, source, start, end):
                    own = self.weights["Cost"] * cost + self.input_score(rule, [(start, end), *spans])
                    for children in product(*(derive(*span) for span in spans)):
                        words = sum(((word,) if isinstance(word, str) else children[word][0] for word in target), ())
                        gaps = (score + self.gap_score(rule, n, top) for n, (_, score, top) in enumerate(children, 1))
                        found.append((words, own + sum(gaps), rule))
            return [item for item in found if item[1] > -math.inf]

        glued = [{(): -self.weights["Glue"]}]
        for end in range(1, len(self.sentence) + 1):
            glued.append({})
            for cut in range(end):
                for (before, a), (after, b, _) in product(glued[cut].items(), derive(cut, end)):
                    score = a + b + self.weights["Glue"]
                    glued[end][before + after] = max(score, glued[end].get(before + after, -math.inf))
        lm_weight = self.weights["LanguageModel"]
        return {words: score + lm_weight * sentence_score(self.model, words) for words, score in glued[-1].items()}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("input_labels", [None, "features", "pruning"])
@pytest.mark.parametrize("mode", ["hard", "backoff", "soft"])
def test_without_pruning_search_equals_brute_force(grammar_of, mode, input_labels, seed):
    case = Case(grammar_of, seed, mode, input_labels)
    best, found = case.brute_force(), case.search(0)
    assert found.scores == pytest.approx(sorted(best.values(), reverse=True)[:200], abs=1e-4)
    assert found.scores == pytest.approx([best[tuple(words)] for words in found.translations], abs=1e-4)
    assert case.search(1).translations, "every line gets a translation"


@pytest.mark.parametrize("seed", range(8))
def test_with_label_weights_at_zero_soft_is_hiero_even_with_pruning(grammar_of, seed):
    case = Case(grammar_of, seed, "soft", "features")
    case.sentence *= 3
    weights = {name: case.weights[name] for name in ("Cost", "Glue", "PassThrough", "LanguageModel")}
    hiero = replace(case.grammar, label_names=["X"], labels=case.grammar.labels.clip(max=0), preferences=None)
    soft, plain = case.search(3, weights), case.search(3, weights, LabelUse(), hiero)
    assert (soft.translations, soft.scores.tolist()) == (plain.translations, plain.scores.tolist())
