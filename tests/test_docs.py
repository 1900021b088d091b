"""The notebooks and the commands of the README and the tutorial run, and the docs name every key."""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import get_type_hints

import nbclient
import nbformat
import pytest
import yaml

import induce
from induce.api import Run
from induce.cli.schemas import COMMAND_SCHEMAS
from induce.run.config.clustering import MODEL_SCHEMAS

ROOT = Path(__file__).resolve().parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_apis_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec(blocks("docs/reference.md", "python")[0], {})
    assert (tmp_path / "model.npz").exists()


@pytest.mark.slow
def test_the_example_of_span_evidence_runs_and_parsing_does_without_it(tmp_path, command):
    (tmp_path / "names.py").write_text(blocks("docs/trees.md", "python")[0])
    (tmp_path / "text").write_text("we saw New York\nNew York saw us\n" * 10)
    data = "data=text", "data.train=text", "data.tokenized=true", "hydra.run.dir=run"
    brief = "model.clusters=8", "model.restarts=2", "model.iterations=2", "model.restart_steps=40", "model.steps=60"
    command("train", "+experiment=trees", "plugins=names.py", "model.evidence=[Names]", *data, *brief, cwd=tmp_path)
    for tree in Run(tmp_path / "run").parse(["we saw New York", "New York saw us"]):
        assert re.search(r"\(X\d+ \(X\d+ New\) \(X\d+ York\)\)", tree)


@pytest.mark.slow
def test_the_examples_of_an_experiment_file_and_a_model_run(tmp_path, command, write_corpus):
    files = {
        "mine/experiment/urdu.yaml": blocks("docs/reference.md", "yaml")[0],
        "mine/model/sharp.yaml": blocks("docs/development.md", "yaml")[0].replace("induce.cluster.", ""),
        "sharp.py": blocks("docs/development.md", "python")[0],
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    write_corpus(tmp_path / "corpus", 40, 4)
    keys = "+experiment=urdu", "model=sharp", "data.source=xx", "stop_after=labels", "hydra.run.dir=run"
    command("train", "--config-dir", "mine", *keys, cwd=tmp_path)
    config = Run(tmp_path / "run").config
    assert (config["model"]["name"], config["model"]["clusters"], config["grammar"]["labels"]) == ("sharp", 40, "soft")


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("tour", "the cat will see the dog ."),
        ("own_corpus", "Imprimez l'image avec soin."),
        ("sweep", "160 pairs"),
        ("trees", " zebra)"),
    ],
)
@pytest.mark.slow
def test_the_notebook_runs(tmp_path, name, expected):
    notebook = nbformat.read(ROOT / f"notebooks/{name}.ipynb", 4)
    nbclient.execute(notebook, cwd=str(tmp_path), timeout=300)
    assert expected in "".join(output.get("text", "") for cell in notebook.cells for output in cell.get("outputs", []))


@pytest.mark.skipif(not (Path(sys.prefix, "installed").exists() and shutil.which("make")), reason="needs make's .venv")
@pytest.mark.slow
def test_the_readmes_commands_run(tmp_path, write_corpus):
    lines = [line.partition("#")[0].strip() for line in "".join(blocks("README.md", "sh")).splitlines()]
    lines.remove("make test")  # which is running
    lines.remove("make quick")  # a part of it
    lines.remove("tensorboard --logdir outputs")  # in tests/report/test_board.py
    # Small files stand in for the user's corpus, and for the download.
    for folder, language in ((tmp_path / "corpus", "ur"), (tmp_path / "data/tanaka-ja-en", "ja")):
        write_corpus(folder, 40, 4)
        for path in folder.glob("*.xx*"):
            path.rename(path.with_name(path.name.replace("xx", language)))
    shutil.copy(tmp_path / "corpus/test.ur", tmp_path / "input.txt")
    shutil.copy(tmp_path / "corpus/test.en", tmp_path / "english.txt")
    for name, path in (
        (".venv", sys.prefix),
        ("Makefile", ROOT / "Makefile"),
        ("pyproject.toml", ROOT / "pyproject.toml"),
    ):
        (tmp_path / name).symlink_to(path)
    quiet = os.environ | {"MAKEFLAGS": "", "TQDM_DISABLE": "1"}
    script = "\n".join(lines).replace("make ", "make --old-file=.venv/installed ")
    script = script.replace("=trees ", "=trees model.restarts=2 model.restart_steps=10 model.steps=10 ")  # not minutes
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=quiet, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "| em | " in done.stdout and "(ROOT (X" in done.stdout and len(list(tmp_path.rglob("report.html"))) > 3


@pytest.mark.slow
def test_the_tutorials_commands_run(tmp_path, write_corpus):
    # Two files of raw text, with no links and no dev or test set, stand in for the user's corpus.
    write_corpus(tmp_path / "sample", 80)
    (tmp_path / "corpus").mkdir()
    for language, name in (("xx", "train.ur"), ("en", "train.en")):
        lines = (tmp_path / f"sample/train.{language}").read_text().splitlines()
        (tmp_path / "corpus" / name).write_text("".join(line.capitalize().replace(" .", ".") + "\n" for line in lines))
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT), "TQDM_DISABLE": "1"}
    script = "".join(blocks("docs/tutorial.md", "sh"))
    done = subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    table = (tmp_path / "table.tex").read_text()
    heading, *rows = (row for row in table.splitlines() if " & " in row)
    assert heading.startswith("System & first-pass BLEU & BLEU & ") and "p of BLEU & chrF" in heading
    names = ["Hiero (baseline)", "No phrase labels", "Random phrase labels", "Induced phrase labels"]
    assert [row.partition(" & ")[0] for row in rows] == names
    assert all(r" $\pm$ " in row for row in rows) and "over 3 seeds" in table  # the seeds share a row
    models = [Run(tmp_path / f"paper/{name}/0").config["model"]["name"] for name in ("control", "random", "best")]
    assert models == ["hiero", "random_phrases", "phrase_labels"]
    assert "| No phrase labels (baseline) | " in done.stdout and "| Random phrase labels (baseline) | " in done.stdout


def test_links_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], page


def test_the_changelog_and_the_citation_have_this_version():
    assert f"\n## {induce.__version__}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
    assert yaml.safe_load((ROOT / "CITATION.cff").read_bytes())["version"] == induce.__version__


def keys_of(schema, prefix=""):
    for field in fields(schema):
        kind = get_type_hints(schema)[field.name]
        yield from keys_of(kind, f"{prefix}{field.name}.") if is_dataclass(kind) else [prefix + field.name]


def test_every_key_is_in_the_docs():
    named = set(
        re.findall(r"`([\w.]+)`", "".join(path.read_text(encoding="utf-8") for path in (ROOT / "docs").glob("*.md")))
    )
    keys = {key for schema in COMMAND_SCHEMAS.values() for key in keys_of(schema)}
    keys |= {key for schema in MODEL_SCHEMAS.values() for key in keys_of(schema, "model.")}
    assert keys - named == {"data.name", "model.name", "model._target_"}  # the files in conf/ set these
