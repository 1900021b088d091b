"""A run's `index/` makes it open quickly, and never changes a translation."""

import pickle
import shutil

import numpy as np
import pytest

from induce.api import Run
from induce.formats.storage.archive import read_arrays
from induce.formats.storage.mapped import MappedArrays, write_mapped
from induce.formats.text import read_lines, write_lines
from induce.run.folder import RunFolder
from induce.run.index import Index
from induce.systems import sampling

DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-3]),
    "bad header": lambda path: path.write_bytes(path.read_bytes().replace(b"{", b"(")),
    "pickled": lambda path: np.save(path, np.array([Index], object)),
}


@pytest.fixture
def index(tmp_path):
    write_lines(tmp_path / "text.gz", ["12"])
    index = Index(
        RunFolder(tmp_path), "n", ["text.gz"], lambda: {"a.b": np.arange(int(*read_lines(tmp_path / "text.gz")))}
    )
    index.write()
    assert isinstance(index.open(), MappedArrays)
    return index


@pytest.mark.parametrize("name", ["a.b.npy", "stamp.npy"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_is_done_without_and_then_restored(index, tmp_path, damage, name):
    DAMAGE[damage](tmp_path / "index/n" / name)
    assert type(index.open()) is dict and len(index.open()["a.b"]) == 12
    index.write()
    assert isinstance(index.open(), MappedArrays) and index.open()["a.b"].tolist() == list(range(12))


def test_an_index_follows_its_source(index, tmp_path):
    write_lines(tmp_path / "text.gz", ["13"])
    assert len(index.open()["a.b"]) == 13


def test_a_failed_write_leaves_the_old_index_and_nothing_else(index, tmp_path):
    with pytest.raises(ValueError, match="pickle"):
        write_mapped(tmp_path / "index/n", {"good": np.ones(3), "bad": np.array([Index], object)})
    assert [path.name for path in (tmp_path / "index").iterdir()] == ["n"] and isinstance(index.open(), MappedArrays)


def test_mapped_arrays_go_to_a_worker_by_name(tmp_path):
    write_mapped(tmp_path / "m", {"large": np.arange(10**5), "empty": np.zeros(0), "a/b": np.array("kind")})
    sent = pickle.dumps(MappedArrays(tmp_path / "m"))
    assert len(sent) < 1000 and pickle.loads(sent)["large"][-1] == 10**5 - 1
    assert str(pickle.loads(sent)["a/b"]) == "kind"


@pytest.mark.slow
@pytest.mark.parametrize("system", ["scfg", "statistical_ebmt"])
def test_a_sampled_run_translates_as_tested_with_or_without_it(tmp_path, train_here, write_corpus, monkeypatch, system):
    keys = *write_corpus(tmp_path / "corpus", 100), f"system={system}", "tune.rounds=0", "grammar.samples=1"
    with monkeypatch.context() as patch:
        patch.setattr(sampling, "EXACT_WORDS", 10)
        assert train_here(tmp_path / "run", *keys, "model=hiero")["test/bleu"] > 10
    assert sampling.stored_limit(read_arrays(tmp_path / "run/corpus.npz"))
    lines, tested = (list(read_lines(tmp_path / name)) for name in ("corpus/test.xx", "run/test.hyp"))
    files = sorted((tmp_path / "run/index").rglob("*"))
    assert Run(tmp_path / "run").translate(lines) == tested
    shutil.rmtree(tmp_path / "run/index")
    assert Run(tmp_path / "run").translate(lines) == tested and not (tmp_path / "run/index").exists()
    train_here(tmp_path / "run", *keys, "model=hiero")
    assert sorted((tmp_path / "run/index").rglob("*")) == files
