"""`make bench-gpu` runs from the checkout, with a Python that has torch, Triton, NumPy and Numba and nothing else."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from benchmarks.synthetic import zipf_corpus
from induce.corpus.occurrences import find_occurrences
from induce.graph.graph import build_graph

pytestmark = pytest.mark.slow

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


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
def test_the_gpu_benchmark_runs_with_four_packages_and_no_corpus(tmp_path):
    pytest.importorskip("triton")
    for name in ("torch", "triton", "numpy", "numba"):
        link_into(tmp_path, name)
    assert not any((tmp_path / name).exists() for name in ("induce", "hydra", "psutil", "tqdm", "regex", "yaml"))
    settings = {
        "PYTHON": f"{sys.executable} -S",  # without its own site-packages
        "VENV": tmp_path / "absent",
        "ARGS": "--device cpu --pairs 2 --edges 50 --iterations 1 --nonterminals 3",
    }
    command = ["make", "bench-gpu", *(f"{name}={value}" for name, value in settings.items())]
    environment = os.environ | {"PYTHONPATH": str(tmp_path), "TRITON_INTERPRET": "1", "MAKEFLAGS": "", "TANAKA": ""}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    models = "EM", "VB", "PR", "PitmanYor", "AgreeDirection", "AgreeLanguage", "BestLabels", "PhraseLabels"
    for row in (*models, "16 restarts", "3 nonterminals"):
        assert f"\n| {row} | " in done.stdout
    assert not settings["VENV"].exists()


def test_the_synthetic_graph_is_of_tanakas_size():
    corpus = zipf_corpus()
    graph = build_graph(corpus, find_occurrences(corpus, 10))[0]
    assert (graph.counts.shape[0], len(graph.count)) == pytest.approx((247_758, 407_924), rel=0.15)
