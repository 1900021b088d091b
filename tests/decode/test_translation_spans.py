"""Where rules apply when a model says which spans are units."""

import numpy as np

from induce.decode.chart.decoder import ChartDecoder
from induce.decode.chart.translation_spans import SpanProbabilities
from induce.decode.search import OutputRequest, SearchSettings
from induce.decode.source_context import SourceContext


def translations(grammar_of, rules, sentence, units, unaligned=(), **settings):
    def probabilities(words):
        table = np.zeros((len(words) + 1, len(words) + 1))
        for span in units:
            table[span] = 1
        return SpanProbabilities(table, np.isin(words, unaligned))

    grammar = grammar_of([f"[X] ||| {rule}" for rule in rules])
    decoder = ChartDecoder(
        grammar,
        None,
        SearchSettings(**settings),
        sentence,
        source_context=SourceContext(span_probabilities=probabilities),
    )
    [found] = decoder.search([decoder.match(list(sentence))], {}, OutputRequest(50))
    return {"".join(words) for words in found.translations}


def test_only_units_are_swapped_and_they_may_pass_the_span_limit(grammar_of):
    rules = ["a b ||| a b", "c d ||| c d"]
    assert translations(grammar_of, rules, "abcd", [(0, 2), (2, 4)], span_limit=2) == {"abcd", "bacd", "abdc", "badc"}
    assert "cdab" in translations(grammar_of, rules, "abcd", [(0, 2), (2, 4), (0, 4)], span_limit=2)


def test_a_gap_at_the_end_of_a_rule_may_pass_the_span_limit(grammar_of):
    rules, units = ["a b ||| A", "c d ||| C", "[X] v [X] ||| [2] V [1]"], [(0, 2), (3, 5)]
    assert "CVA" in translations(grammar_of, rules, "abvcd", [*units, (0, 5)], span_limit=2)
    assert "CVA" not in translations(grammar_of, rules, "abvcd", units, span_limit=2)


def test_a_word_that_tends_to_have_no_link_may_be_deleted_but_never_all_words(grammar_of):
    assert translations(grammar_of, ["a ||| a"], "xay", [], ["x"]) == {"xay", "ay"}
    assert translations(grammar_of, ["a ||| a"], "xx", [], ["x"]) == {"xx", "x"}
