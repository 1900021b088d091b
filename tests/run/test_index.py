"""A run's `index/` makes it open quickly, and never changes a translation."""

import errno
import gzip
import pickle
import shutil

import numpy as np
import pytest

from induce.api import Run
from induce.decode.lm.arpa import read_arpa
from induce.errors import InputError
from induce.formats.storage.archive import read_arrays, write_arrays
from induce.formats.storage.mapped import MappedArrays, write_mapped
from induce.formats.text import read_lines, write_lines
from induce.run import checksums
from induce.run.folder import RunFolder
from induce.run.index import Index
from induce.systems import sampling

DAMAGE = {
    "deleted": lambda path: path.unlink(),
    "emptied": lambda path: path.write_bytes(b""),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:-3]),
    "bad header": lambda path: path.write_bytes(path.read_bytes().replace(b"{", b"(")),
    "another type": lambda path: path.write_bytes(path.read_bytes().replace(b"<i8", b">i8").replace(b"u1", b"i1")),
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


def test_zeros_in_the_middle_of_a_large_table_are_noticed(index, tmp_path, caplog):
    write_lines(tmp_path / "text.gz", [str(2**20)])
    index.write()
    with (tmp_path / "index/n/a.b.npy").open("r+b") as file:
        file.seek(2**22)
        file.write(bytes(8))
    assert (index.open()["a.b"] == np.arange(2**20)).all() and "damaged" in caplog.text
    index.write()
    assert isinstance(index.open(), MappedArrays) and (index.open()["a.b"] == np.arange(2**20)).all()


def test_a_large_file_is_checked_whole_unless_its_reader_does_that(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "QUICK_BYTES", 0)
    monkeypatch.setattr(checksums, "_TAIL_BYTES", 200)
    write_lines(tmp_path / "a.json", ["1" + " " * 999])
    write_arrays(tmp_path / "a.npz", {"hierarchy": np.arange(999)})
    for name, place in (("a.json", 0), ("a.npz", -30)):  # the second is in a name of the zip file's directory
        entry, content = checksums.entry_of(tmp_path / name), bytearray((tmp_path / name).read_bytes())
        assert checksums.is_intact(tmp_path / name, entry, thorough=False)
        content[place] ^= 2
        (tmp_path / name).write_bytes(content)
        assert not checksums.is_intact(tmp_path / name, entry, thorough=False)


def test_a_language_model_is_read_up_to_its_checksum(tmp_path):
    text = b"\\data\\\nngram 1=1\n\\1-grams:\n-1 a\n\\end\\\n"
    (tmp_path / "lm.gz").write_bytes(gzip.compress(text, 0).replace(b"-1 a", b"-2 a"))
    with pytest.raises(InputError, match="CRC"):
        read_arpa(tmp_path / "lm.gz")


def test_a_write_that_runs_out_of_room_names_the_cause(tmp_path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**16, limits[1]))
    try:
        with pytest.raises(OSError, match="too large") as failure:
            write_mapped(tmp_path / "m", {"a": np.arange(2**16)})
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert failure.value.errno == errno.EFBIG and not list(tmp_path.iterdir())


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
