"""K-best lists of a line of dots, where countless derivations spell a few strings."""

import pytest

from induce.corpus.text.text import Text
from induce.decode.chart import kbest
from induce.decode.chart.decoder import ChartDecoder
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.scorer import NgramScorer
from induce.decode.search import OutputRequest, SearchSettings
from induce.decode.stack.decoder import StackDecoder
from tests.decode.test_stacks import table_of

DOTS = ["."] * 90
LINE = ["Chapter", "9", *DOTS, "5"]
WEIGHTS = {"Cost": -1.0, "PassThrough": -0.01, "Distortion": -1.0}
LM = NgramScorer(estimate(Text.of([["Chapitre", "9", *DOTS, "5"]]), 4))
# Each dot that is dropped costs 1, and leaving the first word as it is costs 0.51.
PHRASES = [(["Chapter"], ["Chapitre"], -0.5), ([".", "."], ["."], 1)] + [(DOTS[:n], DOTS[:n], 0) for n in range(1, 6)]
EXPECTED = [[word, "9", *DOTS[dropped:], "5"] for dropped in range(45) for word in ("Chapitre", "Chapter")]
GAPPED = ["[X,1] . ||| [1] .", ". [X,1] ||| . [1]", "[X,1] . [X,2] ||| [1] . [2]"]


def fifty_best(decoder):
    [found] = decoder.search([decoder.match(LINE)], WEIGHTS, OutputRequest(50))
    assert found.features @ [WEIGHTS.get(name, 0) for name in decoder.feature_names] == pytest.approx(found.scores)
    return found.translations


def test_the_chart_decoder_lists_the_start_of_the_exact_list_within_its_budget(grammar_of, monkeypatch):
    ranked, rank = [], kbest._best_distinct
    monkeypatch.setattr(
        kbest, "_best_distinct", lambda groups, *rest: ranked.append(len(groups)) or rank(groups, *rest)
    )
    rules = [f"[X] ||| {' '.join(source)} ||| {' '.join(target)} ||| Cost={cost}" for source, target, cost in PHRASES]
    rules += [f"[X] ||| {sides} ||| Cost=0" for sides in GAPPED]
    found = fifty_best(ChartDecoder(grammar_of(rules), LM, SearchSettings(), LINE))
    assert len(found) >= 10
    assert found == EXPECTED[: len(found)]
    assert sum(ranked) <= kbest._LEAST_BUDGET + kbest._BUDGET_PER_WORD * 50 * len(LINE)


def test_the_stack_decoder_fills_its_list():
    found = fifty_best(StackDecoder(table_of(PHRASES), LM, SearchSettings(), LINE))
    assert len(set(map(tuple, found))) == 50
    assert found[:6] == EXPECTED[:6]  # its stacks are pruned, so later ones may be missed
