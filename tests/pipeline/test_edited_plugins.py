"""An edited plug-in never gets what its old code made: not from the cache, a finished stage or a checkpoint."""

import logging
import os
import re
import sys

import numpy as np
import pytest

from induce.api import InputError
from induce.cluster import checkpoint
from induce.pipeline import scorers
from induce.pipeline.dependencies import _named_files
from induce.run import cache, record
from induce.run.config.plugins import load_plugins
from induce.run.config.user_code import modules_of
from tests.graph.test_encoder import save_bert

MODEL = """
from pathlib import Path
from induce.api.models import EM, scaled

class Powered(EM):
    steps = 0

    def __init__(self, graph, clusters, seeds, backend, table):
        from own_tools import powers
        super().__init__(graph, clusters, seeds, backend)
        self.power = 1.1 * powers.POWER * float(Path(table["file"]).read_text())

    def m_step(self):
        self.steps += 1
        if self.steps == 3 and Path("interrupt").exists():
            raise KeyboardInterrupt
        phrase_factors, row_factors = super().m_step()
        return phrase_factors, scaled(row_factors**self.power)

class Other(Powered):
    def m_step(self):
        return EM.m_step(self)
"""
FEATURE = """
from dataclasses import dataclass
from induce.api.parts import DecoderFeature

@dataclass
class OwnConstant(DecoderFeature):
    starting_weights = {"Constant": 1.0}
    value: float

    @classmethod
    def fit(cls, training):
        return cls(float("nan"))

    def score(self, applications):
        return 0 * applications.rule + self.value
"""
FIT = "model._target_=own_model.Powered", "+model.options.table.file=table.txt", "model.clusters=3", "data.limit=10"
FIT += "model.iterations=4", "stop_after=labels", "cache_dir=cache"
TRANSLATE = "data.limit=10", "data.held_out_limit=1", "model=hiero", "tune.rounds=0", "decoder.models=[]"
EDITS = {
    "own_model.py": ("1.1", "1.3"),
    "own_tools/powers.py": ("1.0", "1.2"),
    "table.txt": ("1.0", "1.2"),
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The working directory, with a model, a module that it imports late, and a file that its options name."""
    (tmp_path / "own_tools").mkdir()
    for name, text in {"own_model.py": MODEL, "own_tools/powers.py": "POWER = 1.0", "table.txt": "1.0"}.items():
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield tmp_path
    for path in tmp_path.rglob("*.py"):
        path.unlink()
    load_plugins([])  # which forgets them
    sys.modules.pop("own_tools", None)


def edit(path, old, new):
    """Change a file and keep its time, as copying may."""
    status, text = path.stat(), path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def cached_stages(caplog):
    return set(re.findall(r"The (\w+) stage comes from", caplog.text))


@pytest.mark.parametrize("name", EDITS)
def test_a_finished_run_is_refused_and_a_new_one_has_the_new_code(home, train_here, caplog, name):
    old = train_here(home / "old", *FIT)
    assert train_here(home / "old", *FIT) == old
    edit(home / name, *EDITS[name])
    with pytest.raises(InputError, match=r"its labels stage has changed .*own_model, own_tools\.powers, table\.txt"):
        train_here(home / "old", *FIT)
    with caplog.at_level(logging.INFO):
        assert train_here(home / "new", *FIT)["cluster/objective"] != old["cluster/objective"]
    assert cached_stages(caplog) == {"data", "graph"}  # which a model cannot shape
    edit(home / name, *EDITS[name][::-1])
    assert train_here(home / "old", *FIT) == old  # so the refusal lost nothing


def test_another_target_under_the_same_name_is_refused(home, train_here):
    train_here(home / "run", *FIT)
    with pytest.raises(InputError, match=r"has changed .*model\._target_"):
        train_here(home / "run", *FIT, "model._target_=own_model.Other")


def test_a_resumed_run_warns_each_time_that_induce_itself_has_changed(home, train_here, monkeypatch, caplog):
    old = train_here(home / "run", *FIT)
    assert train_here(home / "run", *FIT) == old and "has changed" not in caplog.text
    monkeypatch.setattr(record, "source_checksum", lambda: "another")
    for times in (1, 2):
        assert train_here(home / "run", *FIT) == old
        assert caplog.text.count("induce or of a library has changed") == times


@pytest.mark.parametrize("edited", [False, True])
def test_a_checkpoint_serves_only_the_code_that_wrote_it(home, train_here, monkeypatch, caplog, edited):
    monkeypatch.setattr(checkpoint, "INTERVAL", 0)
    (home / "interrupt").touch()
    with pytest.raises(KeyboardInterrupt):
        train_here(home / "run", *FIT, "plugins=own_model.py")
    (home / "interrupt").unlink()
    if edited:
        edit(home / "own_model.py", *EDITS["own_model.py"])
    with caplog.at_level(logging.INFO):
        resumed = train_here(home / "run", *FIT, "plugins=own_model.py")
    assert ("Going on from iteration 2" in caplog.text) != edited
    assert resumed["cluster/objective"] == train_here(home / "fresh", *FIT)["cluster/objective"]


def test_a_failed_run_fits_its_mended_feature_again_and_keeps_its_labels(home, train_here, caplog):
    (home / "own_feature.py").write_text(FEATURE)
    keys = *TRANSLATE, "rescoring.models=[]", "plugins=own_feature.py", "decoder.features=[OwnConstant]"
    with pytest.raises(InputError, match="scored Constant as nan"):
        train_here(home / "run", *keys)
    labelled = (home / "run/labels.npz").stat().st_mtime_ns
    edit(home / "own_feature.py", "nan", "2.0")
    assert "test/bleu" in train_here(home / "run", *keys)
    assert np.load(home / "run/features.npz")["0.value"] == 2 and "its grammar stage has changed" in caplog.text
    assert (home / "run/labels.npz").stat().st_mtime_ns == labelled


def test_a_plugin_that_patches_the_package_is_in_every_key(home, train_here, monkeypatch, caplog):
    monkeypatch.setattr(scorers, "word_classes", scorers.word_classes)  # to be restored
    patch = "from induce.pipeline import scorers\nscorers.word_classes = lambda text, *_: np.arange({}) % 2"
    (home / "own_patch.py").write_text("import numpy as np\n" + patch.format("len(text.vocabulary)"))
    keys = *TRANSLATE, "rescoring.models=[class_lm]", "plugins=own_patch.py", "cache_dir=cache"
    train_here(home / "old", *keys)
    edit(home / "own_patch.py", "% 2", "% 3")
    with caplog.at_level(logging.INFO):
        train_here(home / "new", *keys)
    assert not cached_stages(caplog)
    assert (home / "new/rescoring.npz").read_bytes() != (home / "old/rescoring.npz").read_bytes()


@pytest.mark.parametrize(
    ("source", "imported", "may_patch"),
    [
        ("import json, numpy\nfrom induce.api.parts import Part\nfrom induce import api", set(), False),
        ("import importlib\nimportlib.import_module('own_tools.powers')", {"own_tools.powers"}, False),
        ("def late():\n    import absent, own_tools.deep.a", {"own_tools.deep.a", "own_tools.powers"}, False),
        ("from induce.corpus.align import ALIGNERS", set(), True),
        ("from induce.api.parts import Text\ndef late():\n    Text.of = None", set(), True),
    ],
)
def test_a_plugin_is_the_users_own_modules_that_it_imports(home, source, imported, may_patch):
    (home / "own_tools/deep").mkdir()
    (home / "own_tools/deep/a.py").write_text("from .. import powers")
    (home / "own_plugin.py").write_text(source)
    load_plugins(["own_plugin.py"])
    found = modules_of("own_plugin")
    assert found.keys() == {"own_plugin", *imported} and found["own_plugin"].may_patch == may_patch


def test_options_that_name_no_input_are_not_read(home):
    (home / "lists").mkdir()
    (home / "lists/a").write_text("a")
    options = ["/", ".", "", "~nobody at all", "x" * 5000, "a\0", 3, None, str(home), {"words": ["lists"]}]
    [(name, before)] = _named_files(options, home / "run")
    edit(home / "lists/a", "a", "b")
    assert name == "lists" and dict(_named_files(options, home / "run"))[name] != before


def test_a_shipped_word_list_is_in_every_key(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "CONF", tmp_path)
    keys = set()
    for words in ("en: [not]", "en: [never]"):
        (tmp_path / "negation.yml").write_text(words)
        keys.add(cache.source_checksum.__wrapped__())
    assert len(keys) == 2


@pytest.mark.slow
def test_an_encoder_is_known_by_its_content(tmp_path, train_here, caplog):
    save_bert(folder := tmp_path / "bert", layers=1)
    save_bert(tmp_path / "other", seed=1, layers=1)
    keys = f"graph.encoder={folder}", f"cache_dir={tmp_path}/cache", "data.limit=5", "model.clusters=2"
    keys += "model.iterations=1", "stop_after=labels"
    train_here(tmp_path / "old", *keys)
    status = (weights := folder / "model.safetensors").stat()
    assert weights.write_bytes((tmp_path / "other" / weights.name).read_bytes()) == status.st_size
    os.utime(weights, ns=(status.st_atime_ns, status.st_mtime_ns))
    with pytest.raises(InputError, match=r"the content of graph\.encoder has changed"):
        train_here(tmp_path / "old", *keys)
    with caplog.at_level(logging.INFO):
        train_here(tmp_path / "new", *keys)
    assert cached_stages(caplog) == {"data", "graph"}
