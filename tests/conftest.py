"""Shared fixtures. Each imports what it needs, since `make test-gpu` runs with few packages installed."""

import gc
import json
import os
import random
import shutil
import subprocess
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
import torch

from induce.collector import lasting_imports
from induce.corpus.sample import sample_corpus

ROOT = Path(__file__).resolve().parents[1]
if not torch.cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"  # read when Triton is imported

if find_spec("hypothesis"):
    from hypothesis import HealthCheck, settings

    # Seeded and quick by default; `pytest --hypothesis-profile=fuzz` searches for longer.
    common = {"deadline": None, "database": None, "suppress_health_check": [HealthCheck.function_scoped_fixture]}
    settings.register_profile("quick", derandomize=True, max_examples=60, **common)
    settings.register_profile("fuzz", max_examples=5000, **common)
    settings.load_profile("quick")

if not find_spec("psutil"):  # which tells a fit how much of the host's memory is free
    from induce.cluster import backend

    backend.available_bytes = lambda: os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    with lasting_imports():
        return (yield)


def pytest_collection_modifyitems(items):
    """Start with the docs' commands. They are the longest tests, and at the end would leave the other core idle."""
    items.sort(key=lambda item: item.path.name != "test_docs.py")


@pytest.fixture(scope="module", autouse=True)
def _frozen_heap():
    """Leave what earlier files' tests loaded out of garbage collections, each of which would trace it all again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("INDUCE_SHARED", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip(f"the real corpora and oracles are not at {folder}; set INDUCE_SHARED")
    return folder.resolve()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    names = os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install Chromium, or name it in CHROMIUM")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def msgfmt():
    """Return the errors of `msgfmt -c --use-fuzzy` for the bytes of a PO file, or "" if it passes."""
    if not shutil.which("msgfmt"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("install gettext, which has msgfmt")

    def errors(content):
        done = subprocess.run(["msgfmt", "-c", "--use-fuzzy", "-o", "-", "-"], input=content, capture_output=True)
        return done.stderr.decode(errors="replace") if done.returncode else ""

    return errors


@pytest.fixture(scope="session")
def command(tmp_path_factory):
    """Run `python -m induce.NAME`. It must succeed, or with `fails` end in one message, which is returned."""

    def run(name, *arguments, stdin="", fails=False, **options):
        line = [sys.executable, "-m", f"induce.{name}", *map(str, arguments)]
        options.setdefault("cwd", tmp_path_factory.mktemp("cwd"))
        options["env"] = os.environ | {"TQDM_DISABLE": "1", "PYTHONPATH": str(ROOT)} | options.get("env", {})
        done = subprocess.run(line, input=stdin.encode(), capture_output=True, timeout=300, **options)
        errors = done.stderr.decode()
        assert "Traceback" not in errors and "Error executing job" not in errors
        assert bool(done.returncode) == fails, errors
        return errors.splitlines()[-1] if fails else done.stdout.decode()

    return run


@pytest.fixture
def evaluated(tmp_path, capsys):
    """Run `induce.evaluate` in this process, and return its scores. A key that is given text gets a file of it."""
    from induce.cli.evaluate import evaluate
    from induce.run.config.scoring import EvaluateConfig

    def run(max_length=None, **texts):
        for key, text in texts.items():
            (tmp_path / key).write_bytes(text.encode())
        evaluate(EvaluateConfig(max_length=max_length, **{key: str(tmp_path / key) for key in texts}))
        return json.loads(capsys.readouterr().out)

    return run


@pytest.fixture(scope="session")
def write_corpus():
    """Save the first pairs of the sample as a user's files. Returns the overrides that name them."""

    def write(folder, pairs=150, held_out=8):
        folder.mkdir(parents=True, exist_ok=True)
        for part, rows in sample_corpus().items():
            files = {"xx": "source", "en": "target"}
            files |= {"xx-en.align": "links", "en.trees": "tree"} if part == "train" else {}
            for suffix, role in files.items():
                lines = [getattr(row, role) + "\n" for row in rows[: pairs if part == "train" else held_out]]
                (folder / f"{part}.{suffix}").write_text("".join(lines), encoding="utf-8")
        return ["data=files", f"data.dir={folder}", "data.source=xx", "data.target=en"]

    return write


@pytest.fixture(scope="session")
def shuffled_control(tmp_path_factory, write_corpus, train_here):
    """Train a control on the first pairs of the sample, with each pair's alignment shuffled. Returns the metrics."""

    @cache
    def train(pairs, held_out, *overrides):
        folder, generator, lines = tmp_path_factory.mktemp("control"), random.Random(0), []
        corpus = write_corpus(folder, pairs, held_out)
        for line in (folder / "train.xx-en.align").read_text().splitlines():
            sources, targets = zip(*(link.split("-") for link in line.split()), strict=True)
            lines.append(" ".join(map("{}-{}".format, sources, generator.sample(targets, len(targets)))) + "\n")
        (folder / "train.xx-en.align").write_text("".join(lines))
        return train_here(folder / "run", *corpus, *overrides)

    return train


@pytest.fixture(scope="session")
def train_here():
    """Run `induce.train` in this process, which has torch loaded already. Returns the metrics."""
    from hydra import compose, initialize_config_dir

    from induce.cli.command import CONF, quoted, typed
    from induce.cli.schemas import register_schemas
    from induce.pipeline.training import train

    register_schemas("train")

    def run(folder, *overrides):
        overrides = ("cache_dir=null", *overrides)
        with initialize_config_dir(str(CONF), version_base="1.3"):
            config = typed(compose("train", [quoted(override, False) for override in overrides]))
        folder.mkdir(parents=True, exist_ok=True)
        return train(config, folder)

    return run


@pytest.fixture(scope="session")
def pcfg_run(tmp_path_factory, train_here):
    """A small PCFG, trained on the words of a treebank that has markup in it."""
    home, rows = tmp_path_factory.mktemp("pcfg"), sample_corpus()["train"]
    for name, part in (("train", rows[:100]), ("gold", [row for row in rows[100:130] if len(row.target.split()) > 3])):
        text = "".join(f"{row.tree}\n" for row in part).replace("cat", "<script>throw`ran`</script>")
        (home / f"{name}.trees").write_text(text.replace("(NP ", "($<b>$ "))
    data = f"data.train={home}/train.trees", f"data.gold={home}/gold.trees", f"data.dev={home}/gold.trees"
    sizes = "model.clusters=8", "model.restarts=2", "model.iterations=4", "model.steps=20", "model.restart_steps=6"
    train_here(home / "run", "data=text", *data, "model=pcfg", *sizes)
    return home / "run"
