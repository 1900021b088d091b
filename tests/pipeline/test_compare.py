import csv
import json
import math
import shutil
import statistics

import matplotlib
import pytest

from induce.cli.compare import compare
from induce.errors import InputError
from induce.formats.tables import csv_lines
from induce.metrics.translation import Scorer
from induce.report.comparison import Comparison, grouped
from induce.report.comparison_plots import trends
from induce.report.plots import Plot, Point, Series
from induce.report.results import Result
from induce.run.config.scoring import CompareConfig

pytestmark = pytest.mark.slow

QUICK = ["tune.rounds=0", "decoder.pop_limit=5", "rescoring.models=[]", "model.iterations=2"]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory, write_corpus, train_here):
    home = tmp_path_factory.mktemp("sweep")
    corpus = write_corpus(tmp_path_factory.mktemp("corpus"), 30, 30)
    for number, settings in enumerate(
        ["model=hiero", "model=random", "model=random seed=2", "model=em stop_after=labels"]
    ):
        train_here(home / str(number), *corpus, *QUICK, *settings.split())
    shutil.copytree(home / "0", home / "cut short")
    (home / "cut short/metrics.json").write_text("{}")
    (home / "broken").mkdir()
    (home / "broken/error.txt").write_text("OSError: no space\n")
    return home


def rows_of(capsys, **keys):
    compare(CompareConfig(format="csv", **keys))
    return list(csv.DictReader(capsys.readouterr().out.splitlines()))


def test_seeds_share_a_row_and_bad_runs_are_named(sweep, capsys, caplog):
    hiero, random, em = rows_of(capsys, runs=str(sweep))
    scores = [json.loads((sweep / name / "metrics.json").read_text())["test/bleu"] for name in "12"]
    assert [(row["model"], row["runs"]) for row in (hiero, random, em)] == [
        ("hiero", "1"),
        ("random", "2"),
        ("em", "1"),
    ]
    assert (random["name"], random["folders"]) == ("random", "1, 2")
    assert random["BLEU"] == f"{statistics.mean(scores):.2f} ± {statistics.stdev(scores):.2f}"
    assert hiero["p"] == em["BLEU"] == "" and 0 < float(random["p"]) <= 1 and "seed" not in hiero
    assert "broken failed: OSError: no space" in caplog.text and "cut short is unfinished" in caplog.text


def test_without_hiero_the_first_row_is_the_baseline_and_the_log_has_the_answer(sweep, capsys, caplog, tmp_path):
    (poor := tmp_path / "poor").write_text("the\n" * 30)
    with caplog.at_level("INFO"):
        _, row = rows_of(capsys, runs=str(sweep / "1"), hypotheses=str(poor))
    assert row["p"] == row["p of chrF"] == "0.0001"
    assert (
        "on 30 test sentences. It is the baseline" in caplog.text
        and "is unlikely to be noise: p = 0.0001" in caplog.text
    )


def test_other_systems_files_are_rows(sweep, capsys, tmp_path):
    same, poor = shutil.copy(sweep / "1/test.hyp", tmp_path), tmp_path / "poor"
    poor.write_text("the\n" * 30)
    rows = rows_of(capsys, runs=[str(sweep / "0")], baseline=str(sweep / "1"), hypotheses=[same, str(poor)])
    assert (rows[2]["BLEU"], rows[2]["p"], rows[3]["p"]) == (rows[1]["BLEU"], "1.000", "0.0001")
    poor.write_text("the\n")
    with pytest.raises(InputError, match="poor has 1 lines"):
        rows_of(capsys, runs=str(sweep), hypotheses=str(poor))


def test_different_test_sets_are_refused(sweep, capsys, tmp_path):
    other = shutil.copytree(sweep / "1", tmp_path / "other")
    (other / "test.json").write_text((other / "test.json").read_text().replace("the", "a", 1))
    with pytest.raises(InputError, match="different test sets"):
        rows_of(capsys, runs=[str(sweep), str(other)])


def test_text_stays_text():
    rows = [list("abcdef"), ["<script>", "=1+1", "a|b", "_x_y_", "&", "-1.5"]]
    assert "<script>, =1+1,a|b,_x_y_,&,-1.5" in csv_lines(rows)


def test_a_run_stores_the_translations_of_each_score(sweep):
    run = Result.read(sweep / "1")
    for metric in ("dev/bleu", "dev/first_pass_bleu", "test/bleu", "test/first_pass_bleu"):
        references = run.held_out(metric.partition("/")[0]).references
        assert Scorer(references, run.tokenizer).scores(run.lines(metric)).bleu == run.metrics[metric]


@pytest.mark.parametrize("name", ["markdown", "latex", "csv", "html"])
def test_a_table_of_dev_scores_is_the_same_whatever_the_test_set_gave(sweep, tmp_path, caplog, monkeypatch, name):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "0")  # with the salt, it makes equal plots into equal files
    monkeypatch.setitem(matplotlib.rcParams, "svg.hashsalt", "")
    runs = [shutil.copytree(sweep / each, tmp_path / each) for each in "012"]
    metrics, output = ["cluster/conditional_entropy", "dev/bleu"], tmp_path / "table"

    def shown():
        caplog.clear()
        with caplog.at_level("INFO", "induce"):
            compare(CompareConfig(runs=list(map(str, runs)), metrics=metrics, format=name, output=str(output)))
        return output.read_text("utf-8"), caplog.messages

    before = shown()
    for number, run in enumerate(runs):
        scores = json.loads((run / "metrics.json").read_text())
        scores |= {key: float(number) for key in scores if key.startswith("test/") and key != "test/signature"}
        (run / "metrics.json").write_text(json.dumps(scores))
        (run / "test.hyp").write_text(f"{number}\n" * 30)
        (run / "test.json").write_text(json.dumps({"sources": [str(number)] * 30, "references": [["x"]] * 30}))
    assert shown() == before and "p of dev BLEU" in before[0] and "on 30 dev sentences" in before[1][0]


def test_hypotheses_need_a_test_score(sweep, capsys):
    with pytest.raises(InputError, match="translations of the test set"):
        rows_of(capsys, runs=str(sweep), hypotheses=str(sweep / "1/test.hyp"), metrics=["dev/bleu"])


def test_a_run_that_stored_no_dev_translations_has_no_dev_p(sweep, capsys, caplog, tmp_path):
    old = shutil.copytree(sweep / "1", tmp_path / "old", ignore=shutil.ignore_patterns("dev.*", "*.first_pass.hyp"))
    with caplog.at_level("INFO"):
        _, row = rows_of(capsys, runs=[str(sweep / "0"), str(old)], metrics=["dev/bleu", "test/bleu"])
    assert row["dev BLEU"] and row["p"] and "p of dev BLEU" not in row and "Not tested: dev BLEU." in caplog.text


def test_a_baselines_labels_are_counted_whatever_its_settings_say(sweep, capsys, caplog):
    with caplog.at_level("INFO"):
        rows_of(capsys, runs=[str(sweep / "0"), str(sweep / "3")], metrics=["cluster/conditional_entropy"])
        assert "not ranked by H(S|Z): the runs have different numbers of labels" in caplog.text
        assert "best" not in caplog.text
        rows_of(capsys, runs=[str(sweep / "1"), str(sweep / "3")], metrics=["cluster/conditional_entropy"])
        assert "em has the best H(S|Z)" in caplog.text


@pytest.mark.parametrize("stored", [0.0, None, math.nan, math.inf])
def test_a_run_with_no_likelihood_is_not_the_best(sweep, capsys, caplog, tmp_path, stored):
    other = shutil.copytree(sweep / "3", tmp_path / "other")
    for name, change in (
        ("metrics.json", lambda metrics: metrics.update({"cluster/log_likelihood": stored})),
        ("run.json", lambda record: record["config"]["model"].update(iterations=1)),
    ):
        change(content := json.loads((other / name).read_text()))
        (other / name).write_text(json.dumps(content))
    with caplog.at_level("INFO"):
        rows_of(capsys, runs=[str(other), str(sweep / "3")], metrics=["cluster/log_likelihood"], names=["no", "yes"])
    assert "Only yes has a log-likelihood" in caplog.text


def test_names_must_be_as_many_as_the_rows(sweep, capsys):
    with pytest.raises(InputError, match="the rows are: hiero; random; em"):
        rows_of(capsys, runs=str(sweep), names=["Ours"])


def test_a_mistyped_metric_is_named(sweep, capsys, caplog):
    rows_of(capsys, runs=str(sweep), metrics=["test/belu", "test/chrf"])
    assert "No run has test/belu in" in caplog.text


def test_plots_have_a_point_for_each_row_and_a_line_across_sizes(sweep, capsys, tmp_path, train_here):
    data = json.loads((sweep / "0/run.json").read_text())["config"]["data"]
    keys = [f"data.{key}={data[key]}" for key in ("dir", "source", "target")]
    small = train_here(tmp_path / "small", "data=files", *keys, *QUICK, "model=hiero", "data.limit=12")
    runs = [sweep / "0", sweep / "1", sweep / "2", tmp_path / "small"]
    rows_of(capsys, runs=list(map(str, runs)), plots=str(tmp_path / "plots"))
    assert {path.name: path.read_bytes()[1:4] for path in (tmp_path / "plots").iterdir()} == {
        f"{name}.{kind}": kind.upper().encode()
        for name in ("scores", "entropy_bleu", "phrase_entropy_bleu", "size_bleu")
        for kind in ("pdf", "png")
    }
    results = list(map(Result.read, runs))
    comparison = Comparison(grouped(results), ["large", "control", "small"], ["test/bleu"], 0)
    plots, bleu = trends(comparison), [result.metrics["test/bleu"] for result in results]
    assert dict(plots["size_bleu"].series) == {
        "small → large": [(12, bleu[3], 0), (30, bleu[0], 0)],
        "control": [(30, statistics.mean(bleu[1:3]), statistics.stdev(bleu[1:3]))],
    }
    assert plots["entropy_bleu"].series[-1] == ("small", [(small["cluster/conditional_entropy"], bleu[3], 0)])


def test_a_legend_keeps_names_that_matplotlib_would_hide_or_typeset():
    drawn = Plot("x", "y", [Series(name, [Point(1, 2, 0)]) for name in ("_a", r"$\nonsense$")]).render("svg").decode()
    assert ">_a<" in drawn and r"$\nonsense$" in drawn
