"""Several processes: torchrun, Hydra's launchers and Optuna, and a job that is killed."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT), "TQDM_DISABLE": "1"}
QUICK = ["model.iterations=3", "model.clusters=8", "device=cpu", "workers=1"]
ENTROPY = "cluster/conditional_entropy"
TRANSLATING = ["tune.rounds=2", "tune.nbest=5", "decoder.pop_limit=5"]


def torchrun(*arguments, cwd, fails=False):
    line = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d"]
    line += ["--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1", *map(str, arguments)]
    done = subprocess.run(line, cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True, timeout=280)
    assert bool(done.returncode) == fails, done.stderr
    return done


def test_two_processes_give_one_processs_fit_for_every_model(tmp_path):
    torchrun("-m", "tests.cluster.two_processes", tmp_path, cwd=tmp_path)
    assert (tmp_path / "em600").exists()


# The second process may open no file of the corpus or the run. It says what it searches, or fails in its second search.
WATCHED = """
import itertools, os, runpy, sys
from induce.decode.chart.decoder import ChartDecoder
from induce.errors import InputError

search, searches, failing = ChartDecoder.search, itertools.count(1), sys.argv.pop(1) == "failing"

def watched(self, sentences, *more):
    if next(searches) == 2 and failing:
        raise InputError("the second process failed")
    print("the second process searched", len(sentences), file=sys.stderr)
    return search(self, sentences, *more)

def refuse(event, arguments):
    assert event != "open" or not {"outputs", "pairs"} & set(str(arguments[0]).split(os.sep)), arguments

if os.environ["RANK"] == "1":
    ChartDecoder.search = watched
    sys.addaudithook(refuse)
runpy.run_module("induce.train", run_name="__main__")
"""


def test_torchrun_writes_one_run_folder_and_shares_the_decoding_when_it_resumes_too(tmp_path, write_corpus, train_here):
    settings = [*write_corpus(tmp_path / "pairs", 60, 5), *QUICK, *TRANSLATING, "rescoring.depth=5", "cache_dir=null"]
    (tmp_path / "watched.py").write_text(WATCHED)
    failed = torchrun("watched.py", "failing", *settings, cwd=tmp_path, fails=True)
    assert "induce.train: the second process failed" in failed.stderr
    [run] = (tmp_path / "outputs").iterdir()
    assert "the second process failed" in (run / "error.txt").read_text()

    resumed = torchrun("watched.py", "working", *settings, f"hydra.run.dir={run}", cwd=tmp_path)
    assert resumed.stderr.count("the second process searched 2") >= 2  # dev and test
    metrics, alone = json.loads(resumed.stdout), train_here(tmp_path / "alone", *settings)
    assert metrics["cluster/log_likelihood"] == pytest.approx(alone["cluster/log_likelihood"], rel=1e-5)
    for name in ("weights.txt", "rescoring.txt", "derivations.json", "test.hyp"):
        assert (run / name).read_text() == (tmp_path / "alone" / name).read_text()


@pytest.mark.parametrize("launcher", ["joblib hydra.launcher.n_jobs=2", "submitit_local"])
def test_a_launcher_runs_a_sweep_past_a_failed_job(command, tmp_path, launcher):
    sweep = ["-m", *f"hydra/launcher={launcher}".split(), "graph.window=3,1", "data.limit=20", "stop_after=labels"]
    assert "graph.window=3" in command("train", *sweep, *QUICK, f"hydra.sweep.dir={tmp_path}", fails=True)
    assert "graph.window=3" in (tmp_path / "0/error.txt").read_text()
    assert (tmp_path / "1/spans.txt.gz").exists()
    assert list(tmp_path.glob("1/tensorboard/graph.window=1/events*"))
    assert "<bdi>graph.window=1</bdi></h1>" in (tmp_path / "1/report.html").read_text("utf-8")
    logs = [path.read_text() for path in tmp_path.glob(".submitit/*/*.out")]
    assert sorted("completed successfully" in log for log in logs) == ([False, True] if "submitit" in launcher else [])


def test_a_sweep_under_torchrun_is_refused(command):
    assert "not a sweep" in command("train", "-m", "seed=1,2", env={"TORCHELASTIC_RUN_ID": "0"}, fails=True)


def test_the_slurm_launcher_requeues(command):
    settings = yaml.safe_load(command("train", "hydra/launcher=slurm", "--cfg", "hydra", "-p", "hydra.launcher"))
    assert settings["max_num_timeout"] > 0 and settings["_target_"].endswith("SlurmLauncher")


def test_optuna_searches_past_failed_jobs_for_the_lowest_entropy(command, tmp_path):
    search = ["hydra/sweeper=search", "hydra.sweeper.n_trials=6", "hydra.sweeper.sampler.seed=1"]
    search += [f"objective={ENTROPY}", "graph.window=choice(1,2,3)", "data.limit=20", "stop_after=labels"]
    command("train", "-m", *search, *QUICK, f"hydra.sweep.dir={tmp_path}")
    best = yaml.safe_load((tmp_path / "optimization_results.yaml").read_text())["best_value"]
    entropies = [json.loads(path.read_text())[ENTROPY] for path in tmp_path.glob("*/metrics.json")]
    assert best == min(entropies) < max(entropies)
    assert list(tmp_path.glob("*/error.txt"))


# Dies, with no chance to clean up, just before a file with the given name takes its place, after some skips.
KILLED = """
import os, pathlib, runpy, signal, sys
from induce.cluster import checkpoint

checkpoint.INTERVAL, replace, (name, skip) = 0, pathlib.Path.replace, sys.argv.pop(1).split(":")
skips = iter(range(int(skip), -1, -1))

def dying(self, target):
    if name in target.name and not next(skips):
        os.kill(os.getpid(), signal.SIGKILL)
    return replace(self, target)

pathlib.Path.replace = dying
runpy.run_module("induce.train", run_name="__main__")
"""


def test_a_job_killed_in_each_stage_ends_as_an_unbroken_one(tmp_path, write_corpus, train_here):
    settings = [*write_corpus(tmp_path / "corpus", 40, 3), *QUICK, *TRANSLATING, f"cache_dir={tmp_path / 'cache'}"]
    logs = ""
    for place in (
        "data-:0",
        "graph-:0",
        "fit.npz:1",
        "lm.arpa:0",
        "grammar.gz:0",
        "tune-:1",
        "rescoring.txt:0",
        "test.hyp:0",
    ):
        line = [sys.executable, "-c", KILLED, place, *settings, f"hydra.run.dir={tmp_path / 'killed'}"]
        done = subprocess.run(line, env=ENVIRONMENT, capture_output=True, text=True)
        assert done.returncode == -signal.SIGKILL, done.stderr
        logs += done.stderr
    assert "Going on from iteration 1" in logs
    train_here(tmp_path / "killed", *settings)
    train_here(tmp_path / "whole", *settings[:-1])
    assert {path.name for path in (tmp_path / "killed").iterdir()} == {
        path.name for path in (tmp_path / "whole").iterdir()
    }
    for name in ("spans.txt.gz", "weights.txt", "rescoring.txt", "test.hyp"):
        assert (tmp_path / "killed" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_search_resumes_and_names_no_best_number_of_labels_and_one_that_only_fails_says_so(command, tmp_path):
    search = ["hydra/sweeper=search", "hydra.sweeper.n_trials=2", f"objective={ENTROPY}", *QUICK]
    search += ["model.clusters=range(2,99)", "data.limit=20", "stop_after=labels", f"hydra.sweep.dir={tmp_path}"]
    search.remove("model.clusters=8")
    line = [sys.executable, "-m", "induce.train", "-m", *search]
    first = subprocess.run(line, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True, check=True)
    assert first.stdout == command("train", "hydra.mode=MULTIRUN", *search)
    reason = "the runs have different numbers of labels, and more labels score better"
    assert f"The trials are not ranked by {ENTROPY}: {reason}" in first.stderr and "Best" not in first.stderr
    outcome = yaml.safe_load((tmp_path / "optimization_results.yaml").read_text())
    assert outcome == {"name": "optuna", "not_ranked": reason}
    assert "every trial" in command("train", "-m", *search, "graph.window=3", fails=True)


def test_an_experiment_file_can_ask_for_a_sweep_and_a_swept_launcher_gets_a_warning(tmp_path):
    (tmp_path / "experiment").mkdir()
    files = {"own": "defaults: [override /hydra/launcher: joblib]", "many": "hydra: {mode: MULTIRUN}"}
    for name, text in files.items():
        (tmp_path / f"experiment/{name}.yaml").write_text(f"# @package _global_\n{text}")
    for keys, said in (
        ("-m +experiment=own,em", "joblib in a swept experiment file is ignored"),
        ("+experiment=many seed=1,2", "Job 1 failed"),
    ):
        line = [sys.executable, "-m", "induce.train", "--config-dir", ".", *keys.split(), "graph.window=3"]
        errors = subprocess.run(line, cwd=tmp_path, env=ENVIRONMENT, capture_output=True, text=True).stderr
        assert said in errors and "Error executing job" not in errors
