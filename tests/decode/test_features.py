"""Decoder features as a user writes them, against an enumeration of every derivation."""

import random
from dataclasses import dataclass
from functools import cache
from itertools import permutations, product
from typing import NamedTuple

import numpy as np
import pytest

from induce.corpus.text.text import Text
from induce.decode.batch import Batch
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.features.interface import DecoderFeature
from induce.decode.features.labels import LabelUse
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import OutputRequest, SearchSettings
from induce.decode.stack.decoder import StackDecoder
from induce.errors import InputError
from induce.grammar.phrase_table import PhraseTable
from tests.decode.definitions import sentence_score
from tests.decode.grammars import random_rules, rule_line, splits


def span_value(sentence, start, end):
    return (sentence[start:end].count("a") + 0.37 * start) / (end - start) + 0.1 * len(sentence)


@dataclass
class SpanScores(DecoderFeature):
    """Stateless. It reads the sentence, the rule's target words and the spans of its gaps."""

    word: str = "x"

    @property
    def starting_weights(self):
        return {"WordInSpan": 0.5, "GapSpans": -0.5}

    def prepare(self, sentence):
        table = np.zeros((len(sentence), len(sentence) + 1))
        for start, end in zip(*np.triu_indices(len(sentence) + 1, 1), strict=True):
            table[start, end] = span_value(sentence, start, end)
        return table

    def prepare_rules(self, rules):
        return rules.sum_over_target_words([word == self.word for word in rules.target_words])

    def score(self, applications):
        table, sentence = applications.sentence_data, applications.sentence
        span, gaps = applications.span, applications.gaps
        first, second = table[sentence, gaps.start, gaps.end] * ~applications.is_glue
        return table[sentence, span.start, span.end] * applications.rule_data[applications.rule], first + 3 * second


class Height(DecoderFeature):
    """Stateful. The state is the height of the derivation, which no single rule tells."""

    @property
    def starting_weights(self):
        return {"Imbalance": 0.3}

    def state(self, applications):
        return applications.child_states.max(axis=0) + 1

    def score(self, applications):
        first, second = applications.child_states
        return np.sin(first + 2.5 * second)


class FirstChild(DecoderFeature):
    """Stateful. The state is the width of the span but for its first gap, which a parent scores."""

    @property
    def starting_weights(self):
        return {"FirstWidth": 0.1}

    def state(self, applications):
        return applications.span.lengths - applications.gaps.lengths[0]

    def score(self, applications):
        return applications.child_states[0] ** 2


class Tree(NamedTuple):
    words: tuple
    values: np.ndarray  # of NAMES
    height: int
    width: int  # but for the first gap


NAMES = ["Cost", "PassThrough", "Glue", "WordInSpan", "GapSpans", "Imbalance", "FirstWidth"]


def every_derivation(rules, sentence):
    def apply(span, gaps, children, target, own, glue=False):
        words = sum(((word,) if isinstance(word, str) else children[word].words for word in target), ())
        heights = [*(child.height for child in children), 0, 0]
        in_gaps = sum(scale * span_value(sentence, *gap) for scale, gap in zip((1, 3), gaps, strict=False))
        values = [*own, span_value(sentence, *span) * target.count("x"), 0 if glue else in_gaps]
        values += [np.sin(heights[0] + 2.5 * heights[1]), children[0].width ** 2 if children else 0]
        width = span[1] - span[0] - (gaps[0][1] - gaps[0][0] if gaps else 0)
        return Tree(words, np.array(values) + sum(child.values for child in children), max(heights) + 1, width)

    @cache
    def derive(start, end):
        found = [apply((start, end), [], [], [sentence[start]], [0, 1, 0])] if end == start + 1 else []
        for _, source, _, target, cost in rules:
            for gaps in splits(sentence, source, start, end):
                for children in product(*(derive(*gap) for gap in gaps)):
                    found.append(apply((start, end), gaps, children, target, [cost, 0, 0]))
        return found

    @cache
    def glued(end):
        found = [apply((0, end), [(0, end)], [tree], [0], [0, 0, 0], True) for tree in derive(0, end)]
        for cut in range(1, end):
            for pair in product(glued(cut), derive(cut, end)):
                found.append(apply((0, end), [(0, cut), (cut, end)], pair, [0, 1], [0, 0, 1], True))
        return found

    whole = 0, len(sentence)
    return [apply(whole, [whole], [tree], [0], [0, 0, 0], True) for tree in glued(len(sentence))]


def language_model(generator):
    return estimate(Text.of(generator.choices("wxyzab", k=4) for _ in range(30)), 3)


def search(decoder, sentences, weights, count):
    return decoder.search([decoder.match(sentence) for sentence in sentences], weights, OutputRequest(count))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("features", "with_lm", "unweighted"),
    [
        ([SpanScores()], True, ""),
        ([Height()], False, ""),
        ([Height(), SpanScores(), FirstChild()], True, ""),
        ([FirstChild(), Height(), SpanScores()], False, "Imbalance"),
    ],
    ids=["stateless", "stateful", "all", "one with no weight"],
)
def test_without_pruning_search_equals_brute_force(grammar_of, features, with_lm, unweighted, seed):
    generator = random.Random(seed)
    rules, model = random_rules(generator, "X"), language_model(generator)
    sentences = [generator.choices("ab", k=length) for length in (3, 1, 4, 2)]
    own_names = [name for feature in features for name in feature.starting_weights]
    names = NAMES[:3] + own_names
    weights = {name: generator.uniform(-1, 1) for name in names if name != unweighted}
    weights["LanguageModel"] = 0.8 * with_lm
    grammar, lm = grammar_of([rule_line(*rule) for rule in rules]), NgramScorer(model) if with_lm else None
    decoder = ChartDecoder(grammar, lm, SearchSettings(0), "ab", features=features)
    assert decoder.feature_names[-len(own_names) :] == own_names

    for sentence, found in zip(sentences, search(decoder, sentences, weights, 60), strict=True):
        scores, values, lm_score = {}, {}, cache(lambda words: sentence_score(model, words))
        for tree in every_derivation(rules, sentence):
            score = tree.values @ [weights.get(name, 0) for name in NAMES]
            score += weights["LanguageModel"] * lm_score(tree.words)
            scores[tree.words] = max(score, scores.get(tree.words, -np.inf))
            values.setdefault(tree.words, []).append(tree.values[[NAMES.index(name) for name in names]])
        assert found.scores == pytest.approx(sorted(scores.values(), reverse=True)[:60], abs=1e-4)
        assert found.scores == pytest.approx([scores[tuple(words)] for words in found.translations], abs=1e-4)
        assert found.scores == pytest.approx(found.features @ [weights.get(name, 0) for name in decoder.feature_names])
        columns = [decoder.feature_names.index(name) for name in names]
        for words, row in zip(found.translations, found.features[:, columns], strict=True):
            assert abs(values[tuple(words)] - row).max(axis=1).min() < 1e-4, "the values are those of a derivation"


@pytest.mark.parametrize("seed", range(4))
def test_the_stack_decoder_with_a_feature_equals_brute_force(seed):
    generator = random.Random(seed)
    entries = [(generator.choices("ab", k=1 + n % 2), generator.choices("xy", k=2)) for n in range(6)]
    source, target = (Text.of(side) for side in zip(*entries, strict=True))
    table = PhraseTable.plain(source, target, np.ones(len(target.tokens), np.uint32), {}, "phrase")
    sentences = [generator.choices("ab", k=length) for length in (2, 3, 1)]
    decoder = StackDecoder(table, None, SearchSettings(0), "ab", features=[SpanScores()])
    assert decoder.feature_names[-3:] == ["WordInSpan", "GapSpans", "Distortion"]

    def segmentations(sentence, start):
        if start == len(sentence):
            yield []
            return
        for words, translation in [*entries, (sentence[start : start + 1],) * 2]:
            if sentence[start : (end := start + len(words))] == words:
                step = translation, span_value(sentence, start, end) * translation.count("x")
                yield from ([step, *rest] for rest in segmentations(sentence, end))

    for sentence, found in zip(sentences, search(decoder, sentences, {"WordInSpan": 1}, 30), strict=True):
        best = {}
        for steps in (order for each in segmentations(sentence, 0) for order in permutations(each)):
            words = tuple(word for translation, _ in steps for word in translation)
            best[words] = max(sum(value for _, value in steps), best.get(words, 0))
        assert found.scores == pytest.approx(sorted(best.values(), reverse=True)[:30], abs=1e-4)
        assert found.features[:, -3] == pytest.approx([best[tuple(words)] for words in found.translations], abs=1e-4)


@pytest.fixture
def pruned(grammar_of):
    """Makes decoders that have the built-in backoff features too, and a small beam."""
    generator = random.Random(1)
    grammar = grammar_of([rule_line(*rule) for rule in random_rules(generator, "XY")])
    lm, use = NgramScorer(language_model(generator)), LabelUse("backoff", np.zeros((1, 2), np.int64))
    return lambda *features: ChartDecoder(grammar, lm, SearchSettings(4), "ab", use, features)


WEIGHTS = {"Cost": -1, "LanguageModel": 1, "PassThrough": -3, "Backoff1": -0.5}


def test_a_feature_with_no_weight_changes_no_search_but_has_values(pruned):
    sentences = [list("abbabaab"), list("ab" * 60)]
    plain, more = (search(decoder, sentences, WEIGHTS, 20) for decoder in (pruned(), pruned(Height())))
    for without, found in zip(plain, more, strict=True):
        assert (found.translations, found.scores.tolist()) == (without.translations, without.scores.tolist())
        assert np.array_equal(found.features[:, :-1], without.features) and found.features[:, -1].all()


def test_stored_features_give_the_same_lists_in_workers_as_alone(pruned):
    generator, features = random.Random(2), [SpanScores("y"), Height()]
    sentences = [generator.choices("ab", k=generator.randint(8, 14)) for _ in range(100)] + [[]]
    weights = WEIGHTS | {name: weight for feature in features for name, weight in feature.starting_weights.items()}
    with Batch(sentences, pruned(*(DecoderFeature.load(feature.save()) for feature in features)), 2) as batch:
        shared = list(batch.translate(weights, OutputRequest(3)))
    for sentence, found in list(zip(sentences, shared, strict=True))[::10]:
        [alone] = search(pruned(*features), [sentence], weights, 3)
        assert found.translations == alone.translations and np.array_equal(found.features, alone.features)


def feature_with(**members):
    usual = {"starting_weights": {"Mine": 1}, "score": lambda self, given: np.ones(len(given))}
    return type("Mistaken", (DecoderFeature,), usual | members)()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"starting_weights": {}}, "needs starting_weights"),
        ({"starting_weights": ["Mine"]}, "needs starting_weights"),
        ({"starting_weights": {"My score": 1}}, "'My score'. Use one word"),
        ({"starting_weights": {"Mine": float("nan")}}, "starts Mine at nan"),
        ({"starting_weights": {"Cost": 1}}, "Cost, as the system already does"),
        ({"starting_weights": {"Backoff1": 1}}, "Backoff1, as the system already does"),
        ({"starting_weights": {"Imbalance": 1}}, "Imbalance, as Height already does"),
        ({"starting_weights": {"Mine": 1, "Other": 1}}, r"the shape \(\d+,\) from score. It must be \(2, \d+\)"),
        ({"score": DecoderFeature.score}, "needs a method score"),
        ({"score": lambda self, given: None}, "returned None from score"),
        ({"score": lambda self, given: 1.0}, r"the shape \(\) from score"),
        ({"score": lambda self, given: [np.ones(len(given)), 0]}, "rows of different lengths from score"),
        ({"score": lambda self, given: np.full(len(given), -np.inf)}, "scored Mine as -inf"),
        ({"score": lambda self, given: np.full(len(given), np.nan)}, "scored Mine as nan"),
        ({"state": lambda self, given: np.ones(len(given))}, "float64 .* from state"),
        ({"state": lambda self, given: given.child_states}, r"\(2, \d+\) from state"),
        ({"prepare": lambda self, sentence: {"words": 1}}, "type object from prepare"),
        ({"prepare": lambda self, sentence: None if len(sentence) == 1 else [1]}, "same number of axes"),
    ],
)
def test_a_mistake_in_a_feature_is_named(pruned, members, message):
    with pytest.raises(InputError, match=f"the decoder feature Mistaken .*{message}"):
        search(pruned(Height(), feature_with(**members)), [["a", "b"], ["a"]], {"Mine": 1}, 1)


def test_a_feature_cannot_write_to_the_arrays_of_the_search(pruned):
    def score(self, applications):
        end = applications.span.end
        end -= 1
        return end

    with pytest.raises(ValueError, match="read-only"):
        search(pruned(feature_with(score=score)), [["a"]], {"Mine": 1}, 1)


def test_the_stack_decoder_refuses_a_state():
    table = PhraseTable.plain(Text.of([["a"]]), Text.of([["x"]]), np.ones(1, np.uint32), {}, "phrase")
    with pytest.raises(InputError, match="Height has a state"):
        StackDecoder(table, None, SearchSettings(), "a", features=[Height()])


def test_a_feature_that_learns_nothing_takes_its_options_in_its_constructor():
    assert SpanScores.fit(None, word="z") == SpanScores("z")
    with pytest.raises(InputError, match="unexpected keyword argument 'letter'"):
        SpanScores.fit(None, letter="z")


def test_a_config_cannot_name_a_built_in_feature():
    with pytest.raises(InputError, match="'SoftLabels' is missing"):
        DecoderFeature.of_kind("SoftLabels")
