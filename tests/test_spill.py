"""Spilled arrays, and the operations that go through them in blocks, against plain NumPy."""

import mmap
import sys
import time
from contextlib import closing
from operator import add

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce import memory, piecewise, spill
from induce.arrays import group_rows
from induce.decode.workers import Workers
from induce.errors import InputError
from induce.formats.storage.archive import read_arrays, write_arrays
from induce.formats.storage.packed import PackedLines

equal = np.testing.assert_array_equal


@pytest.fixture
def tight(tmp_path, monkeypatch):
    monkeypatch.setattr(piecewise, "_BLOCK", 3)
    with spill.memory_budget(1000, tmp_path):
        yield


def is_mapped(array):
    while isinstance(array, np.ndarray):
        array = array.base
    return isinstance(getattr(array, "obj", array), mmap.mmap)


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 2, 5, 2**31, 2**40])] * 3), max_size=50))
def test_rows_are_grouped_as_numpy_would(tight, rows):
    table = np.array(rows, np.int64).reshape(-1, 3)
    _, first, groups = np.unique(table, axis=0, return_index=True, return_inverse=True)
    for found in (group_rows(table.T), piecewise.grouped(len(table), lambda rows: table[rows].T)):
        equal(found[0], groups.ravel())
        equal(found[1], first)


@given(st.lists(st.integers(0, 20), max_size=50))
def test_blocks_change_no_result_and_no_rounding(tight, values):
    values = np.array(values, np.int32)
    weights = np.random.default_rng(0).random(len(values))
    equal(piecewise.bincount(values, 21, weights), np.bincount(values, weights, 21))
    equal(piecewise.bincount(values, 21), np.bincount(values, minlength=21))
    equal(piecewise.prefix_sums(piecewise.in_blocks(weights), float), np.append(0, weights.cumsum()))
    equal(piecewise.rows_where(lambda each: each > 9, values), np.flatnonzero(values > 9))
    equal(piecewise.first_of_each(values), np.unique(values, return_index=True))


@given(st.lists(st.text(max_size=5), max_size=9))
def test_packed_lines_are_the_same_lines(tight, lines):
    packed = PackedLines.of(lines)
    assert list(packed) == [packed[line] for line in range(len(packed))] == lines
    assert packed[::-2] == lines[::-2]


def test_only_large_arrays_spill_and_no_file_shows(tight, tmp_path):
    small, large = spill.zeros(1), spill.zeros((50, 2), np.int32)
    large[7] = 3
    assert is_mapped(large) and not is_mapped(small) and large.sum() == 6
    assert not list(tmp_path.iterdir())


def test_an_archive_is_read_in_blocks_and_its_damage_still_shows(tight, tmp_path):
    arrays = {"rows": np.arange(60).reshape(3, 20), "columns": np.arange(60.0).reshape(3, 20).T, "word": np.array("a")}
    write_arrays(path := tmp_path / "a.npz", arrays | {"none": np.zeros((0, 2))}, compressed=False)
    np.testing.assert_equal(found := read_arrays(path), arrays | {"none": np.zeros((0, 2))})
    assert is_mapped(found["rows"])
    path.write_bytes(path.read_bytes().replace(np.int64(59).tobytes(), np.int64(58).tobytes()))
    np.savez(pickled := tmp_path / "b.npz", objects=np.array([None] * 99))
    for each in (path, pickled):
        with pytest.raises(InputError, match="cannot read"):
            read_arrays(each)


def mapped(folder):
    return sum(each.rss for each in psutil.Process().memory_maps() if each.path.startswith(str(folder)))


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of mapped pages")
def test_a_process_holds_no_mapped_pages_while_its_workers_have_the_budget(tmp_path, monkeypatch):
    monkeypatch.setattr(spill, "_ARRAYS_IN_BUDGET", 2**40)
    with spill.memory_budget(2**40, tmp_path), closing(Workers(10)) as workers:
        array = spill.zeros(2**18)
        array[:] = 5
        assert mapped(tmp_path) == array.nbytes
        assert [(total, mapped(tmp_path)) for total in workers.map(add, [1, 2], 2)] == [(11, 0), (12, 0)]
        assert (array == 5).all()


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's count of mapped pages")
def test_pages_over_the_budget_are_released_and_keep_their_content(tmp_path):
    with spill.memory_budget(2**20, tmp_path):
        array = spill.zeros(2**21)
        array[:] = 5
        deadline = time.monotonic() + 30
        while mapped(tmp_path) > array.nbytes // 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        assert mapped(tmp_path) <= array.nbytes // 2
        assert (array == 5).all()


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/slurm/job/step\n", {"slurm/job/step/memory.max": "max\n", "slurm/job/memory.max": "4096\n"}),
        ("0::/\n", {"memory.max": "4096\n"}),
        ("5:cpu:/a\n4:memory:/docker/b\n0::/\n", {"memory/memory.limit_in_bytes": "4096\n", "a/memory.max": "1\n"}),
    ],
)
def test_a_cgroups_limit_is_what_is_allowed(tmp_path, monkeypatch, membership, files):
    for name, text in (files | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.allowed_bytes() == 4096 and memory.available_bytes() == 0
