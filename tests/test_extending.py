"""The plug-ins of docs/development.md, from outside the checkout; and what happens when one is missing or wrong."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from induce.api import InputError, PhraseClusterer, PhraseGraph, Run
from induce.run.config.plugins import load_plugins

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[1]
SECTION = (ROOT / "docs/development.md").read_text(encoding="utf-8").split("\n## Extending induce\n")[1]
BLOCKS = re.findall(r"```(\w+)\n(.*?)```", SECTION, re.DOTALL)
SOURCE = "nyu ka wof ka o miru ra ."


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    """A folder with the files of the examples. Each block has its name in a comment."""
    folder = tmp_path_factory.mktemp("home")
    for language, text in BLOCKS:
        if language != "sh":
            path = folder / re.search(r"^# (\S+)$", text, re.MULTILINE)[1]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    return folder


def shell(home, script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT), "TQDM_DISABLE": "1"}
    done = subprocess.run(["bash", "-ec", script], cwd=home, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def example(home, run):
    """Run the commands that make a run. Returns what the last one printed."""
    [script] = [text for language, text in BLOCKS if language == "sh" and f"run.dir={run}" in text]
    return shell(home, script).rpartition("\n}\n")[2]


@pytest.mark.slow
def test_a_clustering_model(home, train_here):
    assert len(example(home, "annealed-run").split()) == 6
    run = Run(home / "annealed-run")
    assert run.config["model"]["options"] == {"start": 0.8} and run.metrics["cluster/conditional_entropy"] < 1
    control = train_here(home / "random-run", "model=random", "stop_after=labels")
    assert run.metrics["cluster/conditional_entropy"] < control["cluster/conditional_entropy"] / 2


@pytest.mark.slow
def test_a_model_with_its_own_labeller(home, command):
    labels = dict(entry.split(":") for entry in example(home, "first-run").split())
    assert labels["0-1"] == labels["0-3"] != labels["1-3"]
    # The folder names the file, and the file is at hand. Still it is not imported.
    assert json.loads((home / "first-run/run.json").read_text())["config"]["plugins"] == "first_word.py"
    message = command("label", "run=first-run", stdin="the cat", cwd=home, fails=True)
    assert "the labeller 'FirstWordLabeller' is missing" in message and "plugins=" in message
    [spans] = Run(home / "first-run", plugins=home / "first_word.py").label(["the cat"])
    assert spans[0].label == labels["0-1"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "feature", "missing"),
    [("boundaries", "StartsPhrase", "decoder feature 'Boundaries'"), ("length", "LengthRatio", "model 'LengthRatio'")],
)
def test_a_feature_of_either_pass(home, tmp_path, command, name, feature, missing):
    best, run = example(home, f"{name}-run").splitlines()[0], home / f"{name}-run"
    assert re.fullmatch(r"the cat will (see|watch) the dog \.", best.split(" ||| ")[1])  # `miru` means both
    assert float(re.search(rf"{feature}=(\S+)", best)[1])
    assert f"{missing} is missing" in command("translate", f"run={run}", stdin=SOURCE, cwd=home, fails=True)
    # Enough words for worker processes, in a folder from which they could not import the file.
    sources = json.loads((run / "test.json").read_text())["sources"] * 12
    (tmp_path / "input").write_text("\n".join(sources))
    keys = f"run={run}", f"plugins={home / name}.py", f"input={tmp_path / 'input'}", "workers=2"
    assert command("translate", *keys) == (run / "test.hyp").read_text() * 12


def test_the_api_builds_a_model_from_the_same_file(home, tmp_path):
    load_plugins([str(home / "annealed.py"), str(home / "first_word.py")])
    graph, models = PhraseGraph.from_text(["a b c", "a c", "d b"]), home / "conf/model"
    plain = PhraseClusterer("em", n_clusters=2, max_iter=3).fit(graph)
    annealed = PhraseClusterer(str(models / "annealed.yaml"), n_clusters=2, max_iter=3)
    assert annealed.fit(graph).objective_ != pytest.approx(plain.objective_)
    assert annealed.set_params(model_params={"start": 1}).fit(graph).objective_ == pytest.approx(plain.objective_)
    PhraseClusterer(str(models / "first_word.yaml"), n_clusters=2).fit(graph).save(tmp_path / "model.npz")
    assert PhraseClusterer.load(tmp_path / "model.npz").predict([("", "a b", ""), ("", "z", "")]).tolist() == [0, 1]


def test_a_model_file_may_extend_a_shipped_one_and_write_numbers_as_hydra_reads_them(tmp_path):
    (tmp_path / "sparse.yaml").write_text("defaults: [vb, _self_]\nname: sparse\nphrase_prior: 1e-3\n")
    graph = PhraseGraph.from_text(["a b c", "a c", "d b"])
    expected = PhraseClusterer("vb", n_clusters=2, model_params={"phrase_prior": 0.001}).fit(graph).objective_
    assert PhraseClusterer(str(tmp_path / "sparse.yaml"), n_clusters=2).fit(graph).objective_ == expected


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("plugins=absent.py", "there is no such file"),
        ("plugins=absent.module", "neither a .py file nor a module"),
        ("plugins={folder}/random.py", "another module called random"),
        ("plugins={folder}/my-parts.py", "cannot be the name of a module"),
        ("model._target_=absent.Model", "cannot be imported.*plugins=FILE"),
        ("+model.options.size=3", "model.options does not fit EM.*'size'"),
        ("decoder.features=[Absent]", "decoder feature 'Absent' is missing"),
        ("rescoring.models=[absent]", "reranking model 'absent' is missing. Choose from:.*lexicon"),
        ("+rescoring.options.lexicon.size=3", "rescoring.options.lexicon does not fit.*'size'"),
        ("+rescoring.options.lexicon=3", "must hold keys"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_written(tmp_path, train_here, keys, message):
    for name in ("random.py", "my-parts.py"):
        (tmp_path / name).write_text("raise AssertionError")
    with pytest.raises(InputError, match=message):
        train_here(tmp_path / "run", keys.format(folder=tmp_path))
    assert not list((tmp_path / "run").iterdir())


def test_a_run_is_not_resumed_with_other_options(home, tmp_path, train_here):
    keys = f"plugins={home}/annealed.py", "model._target_=annealed.Annealed", "data.limit=20", "stop_after=labels"
    train_here(tmp_path, *keys)
    with pytest.raises(InputError, match=r"model\.options\.growth was not set, and is now 2"):
        train_here(tmp_path, *keys, "+model.options.growth=2")


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [("Own", "[[0.0]]", "shape"), ("Own", "pairs.sentence * float('nan')", "NaN"), ("Glue", "pairs.sentence", "taken")],
)
def test_a_faulty_second_pass_model_is_named(tmp_path, train_here, name, values, message):
    kind = f"faulty_{message}"
    (tmp_path / f"{kind}.py").write_text(
        f"from induce.api.parts import SecondPassModel\nclass {kind}(SecondPassModel):\n"
        f"    starting_weights = {{'{name}': 1}}\n    def features(self, pairs): return {values}\n"
    )
    keys = "data.limit=30", "data.held_out_limit=2", "tune.rounds=0", "model=hiero", f"rescoring.models=[{kind}]"
    with pytest.raises(InputError, match=f"reranking model {kind} .*{message}"):
        train_here(tmp_path / "run", f"plugins={tmp_path / kind}.py", *keys)


def test_parts_need_no_torch(home):
    shell(home, "python -c \"import sys, length, boundaries; assert not {'torch', 'numba'} & sys.modules.keys()\"")
