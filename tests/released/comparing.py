"""Reading what a released version gave, and comparing it with today's."""

import itertools
import json

import pytest
from sacrebleu.metrics.bleu import BLEU

from induce.metrics.translation import tokenizer_in


def close_to(expected):
    return pytest.approx(expected, rel=1e-4, abs=1e-5)


def lines_of(path):
    return path.read_text(encoding="utf-8").splitlines()


def numbers_of(pairs, separator):
    return {name: float(value) for name, value in (pair.split(separator) for pair in pairs)}


def assert_same_row(row, released, home, baseline):
    """Check a row of `induce.compare`. The released p was from a one-sided test, so the exact one takes its place."""
    assert {column: row[column] for column in released if column != "p"} == {
        column: cell for column, cell in released.items() if column != "p"
    }
    if "p" in released and row["name"] == baseline:
        assert row["p"] == ""
    elif "p" in released:
        assert float(row["p"]) == pytest.approx(exact_p(home / baseline, home / row["name"]), abs=0.015)


def exact_p(one, other):
    """Return the share of all ways to exchange two runs' translations that part their BLEU as far as it is."""
    references = list(zip(*json.loads((one / "test.json").read_bytes())["references"], strict=True))
    signature = json.loads((one / "metrics.json").read_bytes())["test/signature"]
    bleu = BLEU(tokenize=tokenizer_in(signature), force=True, references=references)
    pairs = map(dict.fromkeys, zip(lines_of(one / "test.hyp"), lines_of(other / "test.hyp"), strict=True))
    scores = [bleu.corpus_score(lines, None).score for lines in itertools.product(*pairs)]
    gaps = [abs(first - second) for first, second in zip(scores, reversed(scores), strict=True)]
    return sum(gap >= gaps[0] - 1e-9 for gap in gaps) / len(gaps)
