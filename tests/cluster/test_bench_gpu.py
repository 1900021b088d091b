"""`make bench-gpu` and `make test-gpu` run from the checkout, with only torch, Triton, NumPy, Numba and pytest."""

import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
import torch
from packaging.requirements import Requirement

from benchmarks.synthetic import zipf_corpus
from induce.corpus.occurrences import find_occurrences
from induce.graph.graph import build_graph

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("make"), reason="needs make")]

ROOT = Path(__file__).resolve().parents[2]


def link_into(folder, name, extras=()):
    """Link the files of an installed package, and of those that pip would install with it."""
    package = distribution(name)
    for top in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (folder / top).is_symlink():
            (folder / top).symlink_to(package.locate_file(top))
    for needed in map(Requirement, package.requires or ()):
        if not needed.marker or any(needed.marker.evaluate({"extra": extra}) for extra in ("", *extras)):
            link_into(folder, needed.name, needed.extras)


@pytest.fixture
def make_bare(tmp_path):
    """Run a target of make with only the four packages and any others that are named. Returns its output."""
    pytest.importorskip("triton")

    def run(target, arguments, *packages):
        for name in ("torch", "triton", "numpy", "numba", *packages):
            link_into(tmp_path, name)
        absent = "induce", "hydra", "hypothesis", "playwright", "psutil", "scipy", "tqdm", "regex", "yaml"
        assert not any((tmp_path / name).exists() for name in absent)
        settings = {
            "PYTHON": f"{sys.executable} -S",  # without its own site-packages
            "VENV": tmp_path / "absent",
            "ARGS": arguments,
        }
        command = ["make", target, *(f"{name}={value}" for name, value in settings.items())]
        environment = os.environ | {"PYTHONPATH": str(tmp_path), "MAKEFLAGS": "", "TANAKA": ""}
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert not settings["VENV"].exists()
        return done.stdout

    return run


def test_the_gpu_benchmark_runs_with_four_packages_and_no_corpus(make_bare, tmp_path):
    device = "cuda" if torch.cuda.is_available() else "cpu"  # where conftest.py has chosen Triton's interpreter
    sizes = "--pairs 2 --edges 200 --iterations 1 --nonterminals 3 --widths 8"
    printed = make_bare("bench-gpu", f"--device {device} {sizes} --output {tmp_path}/tables.md")
    assert (output := (tmp_path / "tables.md").read_text()) in printed
    models = "EM", "VB", "PR", "PitmanYor", "AgreeDirection", "AgreeLanguage", "BestLabels", "PhraseLabels"
    for row in (*models, "16 restarts", "3 nonterminals", "Width 8, 1,024 positions", "2 pairs"):
        assert f"\n| {row} | " in output
    assert int(re.search(r"\| EM on (\d+) edges, enlarged \| .*% of the bandwidth", output)[1]) >= 200


def test_the_gpu_tests_start_with_those_and_pytest(make_bare):
    assert "2 passed" in make_bare(
        "test-gpu", "-p no:cacheprovider -k 'too_large_for_memory or triton_streams'", "pytest"
    )


def test_make_test_gpu_has_each_file_with_a_case_for_a_gpu():
    listed = subprocess.run(["make", "-n", "test-gpu"], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    files = (ROOT / "tests").rglob("test_*.py")
    having = {
        str(path.relative_to(ROOT)) for path in files if re.search(r"\nfrom .*(BACKENDS|NO_GPU)", path.read_text())
    }
    assert having == set(re.findall(r"tests/\S+", listed))


def test_the_synthetic_graph_is_of_tanakas_size():
    corpus = zipf_corpus()
    graph = build_graph(corpus, find_occurrences(corpus, 10))[0]
    assert (graph.counts.shape[0], len(graph.count)) == pytest.approx((247_758, 407_924), rel=0.15)
