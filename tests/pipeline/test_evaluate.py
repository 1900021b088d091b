"""`induce.evaluate labels=FILE gold=TREEBANK`."""

import json

import pytest

from induce.cli.evaluate import evaluate
from induce.cli.label import label
from induce.corpus.sample import sample_corpus
from induce.errors import InputError
from induce.formats.text import write_lines
from induce.run.config.commands import LabelConfig
from induce.run.config.scoring import EvaluateConfig

TREES = "(S (NP (D The) (N cat)) (V sat))\n(S (N dogs) (P -LRB-))\n"
SPANS = "0-1:a 0-2:a 1-2:b 1-3:c:d 2-3:-e\n0-1:b 0-2:a 1-2:-e\n"
HEADINGS = "line\tstart\tend\tlabel\tprobability\tphrase\n"
ROWS = ["1,0,1,a,1,the", "1,0,2,a,1,the cat", "1,1,2,b,1,cat", "1,1,3,c:d,1,cat sat", "1,2,3, -e,1,sat"]
ROWS += ["2,0,1,b,1,dogs", "2,0,2,a,1,dogs (", "2,1,2,-e,1,("]
TABLE = HEADINGS + "".join(row.replace(",", "\t") + "\n" for row in ROWS)


@pytest.mark.parametrize(
    "content",
    [
        SPANS,
        "\ufeff" + SPANS.replace(" ", "\t").replace("\n", " \r\n") + "\r\n",
        TABLE,
        "\ufeff\n" + TABLE.replace("label", "Label").replace("\tb\t", '\t"b"\t').replace("\n", "\r\n\t\t\r\n"),
        "label\tend\tstart\tline\n" + "".join("\t".join(row.split(",")[3::-1]) + "\n" for row in ROWS[::-1]),
    ],
)
def test_both_formats_give_the_scores_that_are_worked_out_by_hand(evaluated, content, caplog):
    # a is D, NP and S; b is N twice; -e is V and P. 1-3 is no constituent.
    expected = {"conditional_entropy": (3 * 1.5849625 + 2) / 7, "many_to_one": 400 / 7, "phrase_entropy": 0}
    expected |= {"scored_occurrences": 7, "labels": 4, "max_length": 2, "v_measure": 76.3418}
    assert evaluated(gold=TREES, labels=content) == pytest.approx(expected, rel=1e-4) and not caplog.text


def test_max_length_leaves_out_longer_spans_and_unlabelled_spans_are_counted(evaluated, caplog):
    scores = evaluated(gold=TREES, labels=SPANS, max_length=1)
    assert (scores["many_to_one"], scores["labels"], scores["max_length"], caplog.text) == (80, 3, 1, "")
    assert evaluated(gold=TREES, labels="0-1:a 0-2:b\n\n")["scored_occurrences"] == 2
    assert "6 spans of up to 2 words have no label" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n\n", "labels no span"),
        ("0-1:a\n", "1 lines for the treebank's 2 sentences"),
        (SPANS + "0-1:a\n", "line 3: there is no sentence 3"),
        ("0-1:a\n0-3:a\n", "line 2: the span 0-3 ends after the 2 words"),
        ("0-0:a\n\n", "line 1: the span 0-0 is empty"),
        ("0-1:a\n0-1:a 0-1:b\n", "line 2: a span is labelled a second time"),
        ("DET NOUN VERB\n", "'DET' is not a labelled span"),
        ("0-1-0-1:X1\n", "is not a labelled span"),
        (TABLE.replace(HEADINGS, ""), "line 1: there is no heading line"),
        (HEADINGS + "0\t0\t1\ta\n", "line 2: there is no sentence 0"),
        (HEADINGS + "1\t0\tone\ta\n", "line 2: a row needs"),
        (HEADINGS + "1\t1\t2\ta\t1\tsat\n", "is 'sat', but 'cat' in the treebank"),
    ],
)
def test_labels_that_do_not_fit_the_treebank_are_refused(evaluated, content, message):
    with pytest.raises(InputError, match=message):
        evaluated(gold=TREES, labels=content)


@pytest.mark.parametrize("keys", ["", "labels", "gold hypotheses", "labels gold hypotheses references"])
def test_keys_come_in_their_pairs(keys):
    with pytest.raises(InputError, match="labels=FILE and gold=TREEBANK"):
        EvaluateConfig(**dict.fromkeys(keys.split(), "file")).check()


@pytest.mark.slow
def test_a_runs_labels_get_the_scores_of_its_training(tmp_path, train_here, capsys):
    gold, labels = str(tmp_path / "gold"), str(tmp_path / "labels")
    write_lines(tmp_path / "gold", [row.tree for row in sample_corpus()["train"][100:130]])
    keys = "model=em", "model.iterations=3", "data.limit=60", "stop_after=labels", f"data.gold={gold}"
    metrics = train_here(tmp_path / "run", *keys)
    expected = {name.removeprefix("gold/"): score for name, score in metrics.items() if name.startswith("gold/")}
    for name in ("spans", "table"):
        label(LabelConfig(run=str(tmp_path / "run"), input=gold, output=labels, format=name))
        evaluate(EvaluateConfig(labels=labels, gold=gold))
        scores = json.loads(capsys.readouterr().out)
        del scores["labels"], scores["max_length"]
        assert scores == pytest.approx({name: expected[name] for name in scores}) and len(scores) == 5
