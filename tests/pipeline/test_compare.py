import csv
import json
import shutil
import statistics

import pytest

from induce.cli.compare import compare
from induce.errors import InputError
from induce.formats.tables import TABLE_FORMATS
from induce.report.comparison import grouped
from induce.report.comparison_plots import trends
from induce.report.plots import Plot, Point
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
    assert row["p"] == row["p of chrF"] == "0.001"
    assert (
        "on 30 test sentences. It is the baseline" in caplog.text
        and "is unlikely to be noise: p = 0.001" in caplog.text
    )


def test_other_systems_files_are_rows(sweep, capsys, tmp_path):
    same, poor = shutil.copy(sweep / "1/test.hyp", tmp_path), tmp_path / "poor"
    poor.write_text("the\n" * 30)
    rows = rows_of(capsys, runs=[str(sweep / "0")], baseline=str(sweep / "1"), hypotheses=[same, str(poor)])
    assert (rows[2]["BLEU"], rows[2]["p"], rows[3]["p"]) == (rows[1]["BLEU"], "1.000", "0.001")
    poor.write_text("the\n")
    with pytest.raises(InputError, match="poor has 1 lines"):
        rows_of(capsys, runs=str(sweep), hypotheses=str(poor))


def test_different_test_sets_are_refused(sweep, capsys, tmp_path):
    other = shutil.copytree(sweep / "1", tmp_path / "other")
    (other / "test.json").write_text((other / "test.json").read_text().replace("the", "a", 1))
    with pytest.raises(InputError, match="different test sets"):
        rows_of(capsys, runs=[str(sweep), str(other)])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("markdown", r"| \<script\> | =1+1 | a\|b | \_x_y\_ | \& | -1.5 |"),
        ("csv", "<script>, =1+1,a|b,_x_y_,&,-1.5"),
        ("latex", r"\textless{}script\textgreater{} & =1+1 & a\textbar{}b & \_x\_y\_ & \& & -1.5 \\"),
    ],
)
def test_text_stays_text(name, expected):
    assert expected in TABLE_FORMATS[name]([list("abcdef"), ["<script>", "=1+1", "a|b", "_x_y_", "&", "-1.5"]])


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
    plots, bleu = trends(grouped(results)), [result.metrics["test/bleu"] for result in results]
    assert plots["size_bleu"].series == {
        "hiero": [(30, bleu[0], 0), (12, bleu[3], 0)],
        "random": [(30, statistics.mean(bleu[1:3]), statistics.stdev(bleu[1:3]))],
    }
    assert plots["entropy_bleu"].series["data.limit=12 hiero"] == [(small["cluster/conditional_entropy"], bleu[3], 0)]


def test_a_legend_keeps_names_that_matplotlib_would_hide_or_typeset():
    drawn = Plot("x", "y", {"_a": [Point(1, 2, 0)], r"$\nonsense$": [Point(2, 1, 0)]}).render("svg").decode()
    assert "<!-- _a -->" in drawn and r"$\nonsense$" in drawn
