"""The SCFG decoder with every source-context model, against all derivations, scored from definitions."""

import math
import random
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

from induce.corpus.sample import sample_corpus
from induce.corpus.text.text import Text
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.extra_phrases import ExtraPhrases
from induce.decode.search import OutputRequest, SearchSettings
from induce.grammar.rules import NONTERMINAL
from tests.decode.grammars import splits
from tests.scorers.source_context.definitions import Definitions

SOURCES = [row.source.split() for row in sample_corpus()["dev"]]


@pytest.fixture(scope="module")
def system(system_with_models):
    return system_with_models("+experiment=best", "model.clusters=4")


def rules_of(grammar):
    """Each rule's source, its target as (a word, its links) or (None, the gap), and its counts of categories."""
    for rule in range(len(grammar)):
        source = [
            None if each == NONTERMINAL else grammar.source_words[each]
            for each in grammar.patterns[grammar.pattern[rule]]
        ]
        places = range(*grammar.target_offsets[rule : rule + 2])
        symbols = [(int(grammar.target_symbols[at]), int(grammar.target_links[at])) for at in places]
        target = [(grammar.target_words[each], links) if each >= 0 else (None, -1 - each) for each, links in symbols]
        yield source, target, grammar.preferences.counts[grammar.preferences.rows[rule, 0]]


def best_scores(grammar, source_context, sentence, weights):
    """The best score of each translation."""
    defined, rules, prior = Definitions(source_context, sentence), list(rules_of(grammar)), grammar.preferences.prior
    deletable = source_context.span_probabilities(sentence).unaligned >= 0.1

    def worth(values):
        return sum(weights.get(name, 0) * value for name, value in values.items())

    def applied(start, end, source, gaps, target, counts):
        symbols, position, remaining = [], start, iter(gaps)
        for word in source:
            symbols.append([position] if word else list(range(*next(remaining))))
            position = symbols[-1][-1] + 1
        bits = [1 << symbol for symbol, word in enumerate(source) if not word]
        values = defined.of_rule(
            start, end, symbols, [(word, links if word else bits[links]) for word, links in target]
        )
        if counts is None:
            values["WordlessSwap"] = 1
        else:
            expected = np.exp(defined.reading.category[defined.row[start, end]])
            values["SpanCategory"] = math.log10(expected @ ((counts + prior) / (counts.sum() + 1) / prior))
        return worth(values)

    def best_of(pairs):
        return dict(sorted(pairs, key=lambda pair: pair[1]))

    @cache
    def derive(start, end):
        found = []
        if end == start + 1:
            found.append(((sentence[start],), worth(defined.of_rule(start, end, [], [(sentence[start], 1)]))))
        for source, target, counts in [*rules, ([None, None], [(None, 1), (None, 0)], None)]:
            for gaps in splits(sentence, source, start, end):
                own = applied(start, end, source, gaps, target, counts)
                for children in product(*(derive(*gap).items() for gap in gaps)):
                    words = sum(((word,) if word else children[gap][0] for word, gap in target), ())
                    found.append((words, own + sum(score for _, score in children)))
        for word, rest in ((start, (start + 1, end)), (end - 1, (start, end - 1))):
            if end > start + 1 and deletable[word]:
                chance = defined.reading.order[defined.row[word, word + 1], 0] / math.log(10)
                own = worth(Counter(Deletion=1, DeletionChance=chance))
                found += [(words, score + own) for words, score in derive(*rest).items()]
        return best_of(found)

    @cache
    def glued(end):
        pairs = (pair for cut in range(1, end) for pair in product(glued(cut).items(), derive(cut, end).items()))
        return best_of([*derive(0, end).items(), *((one[0] + two[0], one[1] + two[1]) for one, two in pairs)])

    return glued(len(sentence))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_without_pruning_search_equals_brute_force(system, seed):
    draw, stored = random.Random(seed), system.source_context()
    # Every other word may be deleted, whatever the network says.
    source_context = replace(
        stored,
        span_probabilities=lambda words: stored.span_probabilities(words)._replace(unaligned=np.arange(len(words)) % 2),
    )
    sentences = [words[start : start + draw.randint(3, 5)] for start, words in enumerate(draw.sample(SOURCES, 2))]
    grammar = system._extractor().extract(Text.of(sentences), 15)
    decoder = ChartDecoder(
        grammar, None, SearchSettings(0), Text.of(sentences).vocabulary, source_context=source_context
    )
    weights = {
        name: draw.uniform(-1, 1) for name in decoder.feature_names[decoder.feature_names.index("WordlessSwap") :]
    }
    lists = decoder.search(list(map(decoder.match, sentences)), weights, OutputRequest(30))
    for sentence, found in zip(sentences, lists, strict=True):
        best = best_scores(grammar, source_context, sentence, weights)
        assert found.scores == pytest.approx(sorted(best.values(), reverse=True)[:30], abs=1e-4)
        assert found.scores == pytest.approx([best[tuple(words)] for words in found.translations], abs=1e-4)
        assert found.scores == pytest.approx(
            found.features @ [weights.get(n, 0) for n in decoder.feature_names], abs=1e-4
        )
        for words in draw.sample(sorted(best), 3):  # forced decoding reaches far down the list
            assert decoder.force(sentence, words, weights).best.scores == pytest.approx([best[words]], abs=1e-4)


@pytest.mark.slow
def test_pruned_search_finishes_each_sentence_as_it_would_alone(system):
    sentences = [*SOURCES[:4], [], ["zebra"], SOURCES[0] * 20]
    decoder = system.open(system.language_model(), SearchSettings(20, beam=4), None)(sentences, ExtraPhrases())
    weights = system.first_weights()
    together = decoder.search(list(map(decoder.match, sentences)), weights, OutputRequest(5))
    for sentence, found in zip(sentences, together, strict=True):
        [alone] = decoder.search([decoder.match(sentence)], weights, OutputRequest(5))
        assert found.translations and found.translations == alone.translations
        assert np.array_equal(found.features, alone.features)


@pytest.mark.slow
def test_an_unknown_word_is_never_deleted(system):
    known, unknown, _ = system.source_context().span_probabilities(["ka", "zebra", "ra"]).unaligned
    assert known > 0 == unknown
