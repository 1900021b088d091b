"""The commands as a user runs them."""

import json
import re
import shutil
import subprocess
import sys
import threading

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from induce.cli.command import quoted
from induce.formats.alignments.pharaoh import check_alignment, parse_alignment
from induce.formats.text import read_lines

pytestmark = pytest.mark.slow

QUICK = ["model.iterations=8", "tune.rounds=1", "tune.nbest=10", "decoder.pop_limit=20", "device=cpu"]
METRICS = {
    *(f"graph/{name}" for name in ("occurrences", "phrases", "contexts", "edges")),
    *(f"cluster/{name}" for name in ("log_likelihood", "objective", "posterior_entropy", "conditional_entropy")),
    *(f"test/{name}" for name in ("bleu", "chrf", "precision", "recall", "wer", "ser", "signature")),
    *(f"time/{stage}" for stage in ("data", "graph", "labels", "lm", "grammar", "tune", "rescoring", "test")),
    *("cluster/seconds_per_iteration", "dev/bleu"),
}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, command, write_corpus):
    """A finished run that was then moved, its training files deleted, with its test set."""
    home = tmp_path_factory.mktemp("home")
    corpus = home / "données (1), v=2"
    printed = command("train", "+experiment=em", *write_corpus(corpus), *QUICK, cwd=home)
    [made] = (home / "outputs").iterdir()
    assert json.loads(printed) == json.loads((made / "metrics.json").read_text())
    for name in ("test.xx", "test.en"):
        shutil.copy(corpus / name, home)
    shutil.rmtree(corpus)
    return made.rename(home / "moved run")


def test_the_run_folder(trained, shuffled_control):
    record, metrics = (json.loads((trained / name).read_text()) for name in ("run.json", "metrics.json"))
    assert (record["format"], record["device"], record["kernel"], record["seed"]) == (2, "cpu", "fused", 1)
    assert record["config"]["model"]["name"] == "em"
    assert "induce." not in json.dumps(record["config"])
    assert {"torch", "induce"} <= record["versions"].keys()
    assert {"train.source", "train.links", "test.references"} <= record["checksums"].keys()
    assert metrics.keys() >= METRICS
    assert metrics["test/bleu"] > shuffled_control(150, 8, "+experiment=em", *QUICK)["test/bleu"] + 30
    spans = list(read_lines(trained / "spans.txt.gz"))
    assert len(spans) == 150
    assert all(re.fullmatch(r"\d+-\d+-\d+-\d+:X\d+", span) for span in " ".join(spans).split())
    assert len(" ".join(spans).split()) == metrics["graph/occurrences"]
    assert len(list(read_lines(trained / "clusters.tsv"))) == 1 + 25


def test_tensorboard_has_the_curves_and_every_metric(trained):
    metrics = json.loads((trained / "metrics.json").read_text())
    events = EventAccumulator(str(trained / "tensorboard")).Reload()
    for tag in ("cluster/log_likelihood", "cluster/posterior_entropy", "cluster/conditional_entropy"):
        assert [point.step for point in events.Scalars(tag)] == list(range(1, 9))
    for tag in ("dev/signature", "test/signature"):
        assert metrics.pop(tag).encode() in events.Tensors(f"{tag}/text_summary")[-1].tensor_proto.string_val[0]
    assert {tag: events.Scalars(tag)[-1].value for tag in metrics} == pytest.approx(metrics, rel=1e-5)
    assert "clusters/text_summary" in events.Tags()["tensors"]
    assert events.PluginTagToContent("hparams")


def test_a_sentence_alone_gives_its_line_of_the_test_output(trained, command):
    sources, expected = list(read_lines(trained.parent / "test.xx")), list(read_lines(trained / "test.hyp"))
    for number in (0, 5):
        assert command("translate", f"run={trained}", stdin=sources[number]) == expected[number] + "\n"
    saved_on_windows = "\ufeff" + "\r\n".join([*sources[::-1], "", "猫 <s>"])
    output = command("translate", f"run={trained}", stdin=saved_on_windows, env={"PYTHONIOENCODING": "ascii"})
    assert output.split("\n") == [*expected[::-1], "", "猫 <s>", ""]


def test_without_search_models_the_runs_cdec_files_give_its_first_pass_as_k_best_lists(
    command, train_here, write_corpus, tmp_path_factory, tmp_path
):
    trained = tmp_path_factory.mktemp("plain") / "run"
    train_here(trained, "+experiment=em", "decoder.models=[]", *write_corpus(trained.parent), *QUICK)
    files = {"grammar.file": "grammar.gz", "weights.file": "weights.txt", "lm.file": "lm.arpa.gz"}
    arguments = [f"{key}={trained / name}" for key, name in files.items()]
    arguments += [f"input={trained.parent / 'test.xx'}", "output=k best", "nbest=5", "decoder.pop_limit=20"]
    assert command("translate", *arguments, cwd=tmp_path) == ""
    assert [path.name for path in tmp_path.iterdir()] == ["k best"]
    rows = [line.split(" ||| ") for line in read_lines(tmp_path / "k best")]
    assert [row[0] for row in rows] == [str(number) for number in range(8) for _ in range(5)]
    first_pass = command("translate", f"run={trained}", arguments[1], arguments[3])
    assert [row[1] for row in rows[::5]] == first_pass.splitlines()
    weights = dict(line.split() for line in read_lines(trained / "weights.txt"))
    for _, _, features, score in rows:
        values = [feature.split("=") for feature in features.split()]
        assert sum(float(weights[name]) * float(value) for name, value in values) == pytest.approx(
            float(score), abs=1e-3
        )


def test_a_line_in_gives_a_line_out_before_the_input_ends(trained):
    line = [sys.executable, "-m", "induce.translate", f"run={trained}", "derivations=true"]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.start()
        for source, expected in zip(
            read_lines(trained.parent / "test.xx"), read_lines(trained / "test.hyp"), strict=True
        ):
            process.stdin.write(f"{source}\n".encode())
            process.stdin.flush()
            translation, tokens, tree, links = process.stdout.readline().decode().split(" ||| ")
            assert (translation, tokens) == (expected, source)
            assert re.sub(r"\(\S+ |\)", "", tree) == expected
            check_alignment(parse_alignment(links), len(source.split()), len(expected.split()))
        errors = process.communicate(b"\xff\n")[1].decode()
        watchdog.cancel()
    assert process.returncode == 1 and "standard input, line 9" in errors and "Traceback" not in errors


def test_label_takes_new_text(trained, command):
    lines = command("label", f"run={trained}", stdin="\ufeffthe cat\r\n\r\nzebras =1+1 <s>").split("\n")
    assert [re.sub(r":X\d+", "", line) for line in lines] == ["0-1 0-2 1-2", "", "0-1 0-2 0-3 1-2 1-3 2-3", ""]
    table = command("label", f"run={trained}", "format=table", "max_length=1", stdin="zebras =1+1").splitlines()
    assert [row.split("\t")[-1] for row in table] == ["phrase", "zebras", " =1+1"]


def test_evaluate_gives_the_runs_scores(trained, command):
    references = f"references=[{trained.parent / 'test.en'}]"
    scores = json.loads(command("evaluate", f"hypotheses={trained / 'test.hyp'}", references, "tokenize=none"))
    metrics = json.loads((trained / "metrics.json").read_text())
    assert {f"test/{name}": value for name, value in scores.items()}.items() <= metrics.items()


def test_translating_does_not_import_torch():
    check = "import sys, induce.cli.translate, induce.cli.label;"
    check += "sys.exit('torch' in sys.modules or 'numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("name", ["train", "translate", "label", "parse", "evaluate", "compare"])
def test_help_and_cfg_write_nothing(command, tmp_path, name):
    keys = {"train": "stop_after", "translate": "nbest", "label": "max_length", "evaluate": "references"}
    key = (keys | {"parse": "sample", "compare": "runs"})[name]
    assert key in command(name, "--help", cwd=tmp_path)
    assert key in command(name, "--cfg", "job", cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train model.clustres=3", "clustres"),
        ("train model.clusters=many", "many is neither a whole number nor auto"),
        ("train model.iterations=many", "many.*Integer"),
        ("train model.clusters=0", "model.clusters=0 is out of range"),
        ("train graph.side=left", "target, source, both"),
        ("train +experiment=nope", "nope.*hiero"),
        ("train +surprise=1", "surprise"),
        ("train +model.sigmas=1", "no key model.sigmas"),
        ("train seed", "seed"),
        ("train device=cuda:99", "device=cpu would run"),
        ("translate", "run=FOLDER"),
        ("translate run=nowhere", "nowhere is not a run folder"),
        ("translate run=x input=a output=a", "would overwrite an input"),
        ("translate run=x output=no/such/file", "folder that exists"),
        ("compare runs=.", "no finished run"),
        ("evaluate hypotheses=nothing references=nothing", "cannot read nothing"),
    ],
)
def test_a_mistake_ends_in_one_message_and_leaves_nothing(command, tmp_path, line, message):
    assert re.search(message, command(*line.split(), fails=True, cwd=tmp_path))
    assert not list(tmp_path.glob("outputs/*"))


def test_evaluate_refuses_files_of_different_lengths(command, tmp_path):
    (tmp_path / "a").write_text("x\ny\n")
    (tmp_path / "b").write_text("x\n")
    assert "a has 2 lines but b has 1" in command(
        "evaluate", "hypotheses=a", "references=[a,b]", fails=True, cwd=tmp_path
    )


def test_a_failed_job_records_its_cause_and_the_sweep_goes_on(command, tmp_path):
    sweep = ["-m", "+experiment=em", "model=hiero", "graph.window=3,1", "data.limit=20", "stop_after=labels"]
    assert "graph.window=3" in command("train", *sweep, f"hydra.sweep.dir={tmp_path}", fails=True)
    assert "graph.window=3" in (tmp_path / "0/error.txt").read_text()
    assert (tmp_path / "1/spans.txt.gz").exists()


@pytest.mark.parametrize(
    ("typed", "sweep", "expected"),
    [
        ("data.dir=données", False, "data.dir='données'"),
        ("input=a (1).txt", False, "input='a (1).txt'"),
        ("run=model=em,seed=1", False, "run='model=em,seed=1'"),
        ("run=1.10", False, "run='1.10'"),
        ("references=[é,b]", False, "references=['é',b]"),
        ("data.dir=é,b", True, "data.dir='é',b"),
        ("seed=range(1,4)", True, "seed=range(1,4)"),
        ("data.columns=[1,2]", False, "data.columns=[1,2]"),
        ("stop_after=null", False, "stop_after=null"),
    ],
)
def test_values_need_no_quotes(typed, sweep, expected):
    assert quoted(typed, sweep) == expected


def test_a_command_that_has_loaded_triton_ends_in_silence():
    """Triton's bindings list every object of theirs that Python has not freed by the end."""
    pytest.importorskip("triton")
    script = "import runpy, triton.language; runpy.run_module('induce.translate', run_name='__main__')"
    ended = subprocess.run([sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True)
    assert ended.stderr == ""
