import csv

import numpy as np
import pytest

from induce.decode.chart.decoder import ChartDecoder
from induce.decode.lm.arpa import read_arpa
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import OutputRequest, SearchSettings
from induce.formats.cdec.weights import read_weights
from induce.formats.text import read_lines
from induce.grammar.text_format import read_grammar
from tests.decode.definitions import count_derivations, sentence_score

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def oracle(shared):
    folder = shared / "oracles/decoder"
    sentences = [line.split() for line in read_lines(folder / "input.ja")]
    rows = list(csv.DictReader(read_lines(folder / "expected.tsv"), delimiter="\t", quoting=csv.QUOTE_NONE))
    weights, model = read_weights(folder / "weights.txt"), read_arpa(folder / "lm.arpa.gz")
    return read_grammar(folder / "grammar.gz"), weights, model, sentences, rows


def test_forests_and_best_scores_without_the_language_model(oracle):
    grammar, weights, _, sentences, rows = oracle
    decoder = ChartDecoder(grammar, None, SearchSettings(), [word for sentence in sentences for word in sentence])
    for sentence, row in zip(sentences, rows, strict=True):
        pieces = decoder.match(sentence)
        derivations = count_derivations(decoder.parse(pieces[0].prepared), decoder.rules)
        assert derivations == pytest.approx(float(row["derivations"]), rel=1e-5)
        best = decoder.search([pieces], weights | {"WordPenalty": 0}, OutputRequest())[0].scores[0]
        assert best == pytest.approx(float(row["best_without_lm"]), abs=1e-4)


def test_search_is_as_good_as_cdec_at_pop_limit_200(oracle):
    grammar, weights, model, sentences, rows = oracle
    decoder = ChartDecoder(
        grammar, NgramScorer(model), SearchSettings(200), [word for line in sentences for word in line]
    )
    found = [decoder.search([decoder.match(sentence)], weights, OutputRequest())[0] for sentence in sentences]
    assert np.mean([best.scores[0] for best in found]) >= np.mean([float(row["best_pop_200"]) for row in rows])
    same = 0
    for best, row in zip(found, rows, strict=True):
        theirs = row["translation_pop_5000"].split()
        assert sentence_score(model, theirs) == pytest.approx(float(row["lm_log10_pop_5000"]), abs=1e-4)
        lm_value = best.features[0, decoder.feature_names.index("LanguageModel")]
        assert lm_value == pytest.approx(sentence_score(model, best.translations[0]), abs=1e-4)
        same += best.translations[0] == theirs and abs(best.scores[0] - float(row["best_pop_5000"])) < 1e-4
    assert same >= 15


def test_australia(shared):
    folder = shared / "oracles/australia"
    decoder = ChartDecoder(read_grammar(folder / "grammar.gz"), None, SearchSettings(200, 10, False), [])
    pieces = decoder.match(next(read_lines(folder / "input.zh")).split())
    weights = read_weights(folder / "weights.txt")
    assert count_derivations(decoder.parse(pieces[0].prepared), decoder.rules) == pytest.approx(3.79555e28, rel=1e-5)
    assert decoder.search([pieces], weights | {"WordPenalty": 0}, OutputRequest())[0].scores[0] == pytest.approx(
        -12.7893, abs=1e-4
    )
    assert decoder.search([pieces], weights, OutputRequest())[0].scores[0] == pytest.approx(5.53053, abs=1e-4)


def test_a_sentence_gets_the_same_list_alone_and_beside_others(oracle):
    grammar, weights, model, sentences, _ = oracle
    decoder = ChartDecoder(
        grammar, NgramScorer(model), SearchSettings(30), [word for line in sentences for word in line]
    )
    matches = [decoder.match(sentence) for sentence in sentences]
    for pieces, together in zip(matches, decoder.search(matches, weights, OutputRequest(20)), strict=True):
        [alone] = decoder.search([pieces], weights, OutputRequest(20))
        assert (alone.translations, alone.scores.tolist()) == (together.translations, together.scores.tolist())
