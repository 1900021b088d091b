import math
import random
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

from induce.corpus.occurrences import Labelling, Occurrences, find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.sample import sample_corpus
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.alignments.pharaoh import parse_alignment
from induce.grammar.extract import FEATURES
from induce.grammar.instances import PhraseIndex
from induce.grammar.text_format import format_rules
from induce.grammar.totals import tally_instances
from tests.grammar.extractors import extractor_of

MAX_LENGTH = 6


def random_pairs(generator, size):
    pairs = []
    for _ in range(size):
        source = generator.choices("abc", k=generator.randint(1, 8))
        target = generator.choices("xyz", k=max(1, len(source) + generator.randint(-1, 1)))
        order = sorted(range(len(target)), key=lambda place: place + generator.gauss(0, 1.2))
        links = {(i, j) for i, j in enumerate(order[: len(source)]) if generator.random() < 0.85}
        pairs.append((source, target, sorted(links | {(generator.randrange(len(source)), order[0])})))
    return pairs


def phrases_of(source, target, links):
    return [
        (i, j, k, m)
        for i, j in combinations(range(len(source) + 1), 2)
        for k, m in combinations(range(len(target) + 1), 2)
        if max(j - i, m - k) <= MAX_LENGTH
        and all((i <= a < j) == (k <= b < m) for a, b in links)
        and {i, j - 1} <= {a for a, _ in links}
        and {k, m - 1} <= {b for _, b in links}
    ]


def side(words, start, end, gaps):
    """The symbols of words[start:end] with gaps as their numbers, and the positions of its words."""
    kept = [at for at in range(start, end) if not any(low <= at < high for low, high in gaps)]
    symbols = {at: words[at] for at in kept} | {low: number for number, (low, _) in enumerate(gaps, 1)}
    return tuple(symbols[at] for at in sorted(symbols)), tuple(kept)


def lexical_table(pairs):
    counts = defaultdict(Counter)
    for given, words, links in pairs:
        for at, word in enumerate(words):
            for cause in [given[i] for i, j in links if j == at] or [None]:
                counts[cause][word] += 1
    return counts


def lexical_cost(table, given, words, links, positions):
    cost = 0
    for at in positions:
        causes = [given[i] for i, j in links if j == at] or [None]
        cost -= math.log10(np.mean([table[cause][words[at]] / table[cause].total() for cause in causes]))
    return cost


def skeleton_of(pattern):
    first = 1 if isinstance(pattern[0], int) else 0
    last = -1 if isinstance(pattern[-1], int) else None
    return pattern[first:last]


def count_matches(pattern, words, max_span):
    skeleton = skeleton_of(pattern)
    terminals = [(at, symbol) for at, symbol in enumerate(skeleton) if isinstance(symbol, str)]
    return sum(
        places[-1] - places[0] < max_span
        and all(words[place] == symbol for place, (_, symbol) in zip(places, terminals, strict=True))
        and all((b - a == 1) == (y[0] - x[0] == 1) for (a, x), (b, y) in pairwise(zip(places, terminals, strict=True)))
        for places in combinations(range(len(words)), len(terminals))
    )


def brute_force(pairs, labels):
    """Every rule of the corpus as (f, e, labels), with its features, straight from their definitions."""
    swapped = [(target, source, [(j, i) for i, j in links]) for source, target, links in pairs]
    tables = lexical_table(pairs), lexical_table(swapped)
    labels, by_match, lexical = iter(labels), defaultdict(list), defaultdict(list)
    for number, (source, target, links) in enumerate(pairs):
        phrases = {phrase: next(labels) for phrase in phrases_of(source, target, links)}
        for parent in phrases:
            inside = [other for other in phrases if parent[0] <= other[0] and other[1] <= parent[1]]
            for gaps in (gaps for size in range(3) for gaps in combinations(inside, size)):
                if len(gaps) == 2 and gaps[0][1] >= gaps[1][0]:
                    continue
                f, f_words = side(source, *parent[:2], [gap[:2] for gap in gaps])
                e, e_words = side(target, *parent[2:], [gap[2:] for gap in gaps])
                if len(f) <= 5 and any(i in f_words for i, _ in links):
                    by_match[f, number, f_words].append((f, e, tuple(phrases[span] for span in (parent, *gaps))))
                    costs = (
                        lexical_cost(tables[0], *pairs[number], e_words),
                        lexical_cost(tables[1], *swapped[number], f_words),
                    )
                    lexical[f, e].append(costs)
    count = Counter()
    for rules in by_match.values():
        for f, e, names in rules:
            unnumbered = tuple(0 if isinstance(symbol, int) else symbol for symbol in e)
            for key in (("rule", f, e, names), ("fe", f, e), ("f", f), ("e", unnumbered), ("lhs", names[0]), "all"):
                count[key] += 1 / len(rules)
    grammar = {}
    for f, e, names in {rule for rules in by_match.values() for rule in rules}:
        rule, fe, count_f, lhs = count["rule", f, e, names], count["fe", f, e], count["f", f], count["lhs", names[0]]
        count_e = count["e", tuple(0 if isinstance(symbol, int) else symbol for symbol in e)]
        grammar[f, e, names] = {
            "EgivenF": -math.log10(fe / count_f),
            "FgivenE": -math.log10(fe / count_e),
            "Coherence": -math.log10(count_f / sum(count_matches(f, pair[0], MAX_LENGTH) for pair in pairs)),
            "LexEgivenF": min(cost for cost, _ in lexical[f, e]),
            "LexFgivenE": min(cost for _, cost in lexical[f, e]),
            "RuleGivenLHS": -math.log10(rule / lhs),
            "LHS": -math.log10(lhs / count["all"]),
            "LabelsGivenEF": -math.log10(rule / fe),
            "CountEF": math.log10(1 + fe),
            "CountF": math.log10(1 + count_f),
            "IsSingletonFE": float(fe < 1.001),
            "IsSingletonF": float(count_f < 1.001),
            "RuleCount": 1,
        }
    return grammar


def rules_of(grammar):
    rules = {}
    for rule in range(len(grammar)):
        gaps = iter((1, 2))
        f = tuple(
            next(gaps) if word < 0 else grammar.source_words[word] for word in grammar.patterns[grammar.pattern[rule]]
        )
        symbols = grammar.target_symbols[grammar.target_offsets[rule] : grammar.target_offsets[rule + 1]].tolist()
        e = tuple(-symbol if symbol < 0 else grammar.target_words[symbol] for symbol in symbols)
        names = tuple(label for label in grammar.labels[rule].tolist() if label >= 0)
        rules[f, e, names] = dict(zip(grammar.feature_names, grammar.features[rule].tolist(), strict=True))
    assert len(rules) == len(grammar)
    return rules


@pytest.mark.parametrize("seed", range(12))
def test_rules_and_features_equal_brute_force(seed):
    generator = random.Random(seed)
    pairs = random_pairs(generator, 10)
    corpus = ParallelCorpus.of(*zip(*pairs, strict=True))
    occurrences = find_occurrences(corpus, MAX_LENGTH)
    labels = generator.choices(range(1 + seed % 3), k=len(occurrences))
    extractor = extractor_of(corpus, occurrences, Labelling(["A", "B", "C"], np.array(labels)), MAX_LENGTH, 10**6, 1)
    expected = brute_force(pairs, labels)
    found = rules_of(extractor.extract(corpus.source, 15))
    assert found.keys() == expected.keys()
    for rule, features in expected.items():
        assert found[rule] == pytest.approx(features, abs=2e-4), rule

    sentence = generator.choices("abcd", k=7)
    usable = {rule for rule in expected if count_matches(rule[0], sentence, 4)}
    assert rules_of(extractor.extract(Text.of([sentence]), 4)).keys() == usable


@pytest.mark.parametrize("seed", range(4))
def test_soft_rules_are_hieros_with_the_label_counts_of_the_hard_ones(seed):
    generator = random.Random(seed)
    pairs = random_pairs(generator, 10)
    corpus = ParallelCorpus.of(*zip(*pairs, strict=True))
    occurrences = find_occurrences(corpus, MAX_LENGTH)
    labels = np.array(generator.choices(range(3), k=len(occurrences)))
    expected = defaultdict(lambda: np.zeros((3, 3)))
    for (f, e, names), features in brute_force(pairs, labels).items():
        expected[f, e][range(len(names)), names] += (10 ** features["CountEF"] - 1) * 10 ** -features["LabelsGivenEF"]
    hiero = extractor_of(corpus, occurrences, Labelling(["X"], 0 * labels), MAX_LENGTH, 10**6, 1)
    soft = extractor_of(corpus, occurrences, Labelling(["A", "B", "C"], labels), MAX_LENGTH, 10**6, 1, False, True)
    soft = soft.extract(corpus.source, 15)
    assert rules_of(soft) == rules_of(hiero.extract(corpus.source, 15))
    for (f, e, _), rows in zip(rules_of(soft), soft.preferences.rows, strict=True):
        np.testing.assert_allclose(soft.preferences.counts[rows], expected[f, e], atol=1e-4)


def test_rules_keep_their_word_links():
    corpus = ParallelCorpus.of(
        [["ne", "va", "pas", "ici"]], [["does", "not", "go"]], [[(0, 0), (0, 1), (1, 2), (2, 1)]]
    )
    occurrences = find_occurrences(corpus, 10)
    extractor = extractor_of(corpus, occurrences, Labelling(["X"], np.zeros(len(occurrences), int)), 10, 9, 1)
    rules = [line.split(" ||| ") for line in format_rules(extractor.extract(corpus.source, 9))]
    links = {"va": "0-0", "ne va pas": "0-0 0-1 1-2 2-1", "ne [X,1] pas": "0-0 0-1 2-1"}
    assert {rule[1]: rule[4] for rule in rules} == links


@pytest.fixture(scope="module")
def corpus():
    pairs = sample_corpus()["train"]
    sources, targets = [pair.source.split() for pair in pairs], [pair.target.split() for pair in pairs]
    return ParallelCorpus.of(sources, targets, [parse_alignment(pair.links) for pair in pairs])


def sampling_extractor(corpus, seed):
    occurrences = find_occurrences(corpus, 10)
    return extractor_of(corpus, occurrences, Labelling(["A", "B", "C"], np.arange(len(occurrences)) % 3), 10, 20, seed)


@pytest.mark.parametrize("order", ["shuffled", "longest first", "as found"])
def test_the_order_and_width_of_the_stored_table_make_no_difference(corpus, order):
    table = find_occurrences(corpus, 10)
    names, labels = ["A", "B", "C"], np.arange(len(table)) % 3
    plain = extractor_of(corpus, table, Labelling(names, labels), 10, 20, 1, counts_labels=True)
    rows = {
        "shuffled": np.random.default_rng(1).permutation(len(table)),
        "longest first": np.lexsort((-table.source.end, table.source.start)),
        "as found": np.arange(len(table)),
    }[order]
    spans = [Spans(*np.int32([side.start[rows], side.end[rows]])) for side in (table.source, table.target)]
    stored = Occurrences(table.sentence[rows], *spans)
    built = extractor_of(corpus, stored, Labelling(names, labels[rows]), 10, 20, 1, counts_labels=True)
    # Totals and instances are cached, so those of one order must serve another.
    opened = replace(built, totals=plain.totals)

    sentences = Text.of([corpus.source[0], corpus.source[1]])
    expected = plain.extract(sentences, 15)
    assert len(expected) > 100
    for grammar in (built.extract(sentences, 15), opened.rules(plain.sample_instances(sentences, 15))):
        assert list(format_rules(grammar)) == list(format_rules(expected))
        found, wanted = (each.preferences.counts[each.preferences.rows] for each in (grammar, expected))
        np.testing.assert_array_equal(found, wanted)


def test_the_labels_of_another_table_are_refused(corpus):
    labelling = Labelling(["X"], np.zeros(len(find_occurrences(corpus, 10)), int))
    with pytest.raises(InputError, match="not of this corpus"):
        extractor_of(corpus, find_occurrences(corpus, 3), labelling, 10, 20, 1)


@pytest.mark.parametrize("anchors", [0, 30])
def test_a_sentence_gets_the_same_rules_alone_and_in_company(corpus, anchors):
    extractor, sentences = sampling_extractor(corpus, 1), [corpus.source[number] for number in range(30)]
    extractor = replace(extractor, matcher=replace(extractor.matcher, anchors=anchors))
    together = list(format_rules(extractor.extract(Text.of(sentences), 15)))
    alone = list(format_rules(extractor.extract(Text.of(sentences[7:8]), 15)))
    assert 100 < len(alone) < len(together)
    assert sorted(alone) == sorted(set(alone) & set(together))


def test_a_grammar_holds_only_the_words_of_its_rules(corpus):
    sentence = corpus.source[0]
    grammar = sampling_extractor(corpus, 1).extract(Text.of([sentence]), 15)
    assert set(grammar.source_words) <= set(sentence)
    assert set(grammar.target_symbols.tolist()) - {-1, -2} == set(range(len(grammar.target_words)))
    assert len(grammar.target_words) < len(corpus.target.vocabulary)


def test_samples_are_capped_and_follow_the_seed(corpus):
    sentence = Text.of([corpus.source[0]])
    first, again, other = (sampling_extractor(corpus, seed).extract(sentence, 15) for seed in (1, 1, 2))
    assert first.features[:, list(FEATURES).index("CountF")].max() == pytest.approx(math.log10(21), abs=1e-4)
    assert rules_of(first) == rules_of(again) != rules_of(other)


@pytest.mark.parametrize("sentences", [[], [[]], [["unknown"]]])
def test_input_with_no_known_word_gets_no_rule(corpus, sentences):
    assert len(sampling_extractor(corpus, 1).extract(Text.of(sentences), 15)) == 0


def test_totals_from_a_sample_are_close_to_the_exact_ones(corpus):
    index = PhraseIndex.of(corpus, find_occurrences(corpus, 10))
    labels = index.source_spans.lengths % 3
    exact = tally_instances(index, 10, 1).totals(labels)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("induce.grammar.totals.MAX_INSTANCES", 1)
        sampled = tally_instances(index, 10, 1).totals(labels)
    assert len(sampled.target_keys) < len(exact.target_keys)
    assert sampled.label_counts == pytest.approx(exact.label_counts, rel=0.05)
    frequent = exact.target_keys[exact.target_counts > 300]
    assert sampled.count_of_target(frequent) == pytest.approx(exact.count_of_target(frequent), rel=0.2)
