"""Triton, streaming and checkpoints leave a fit as it is. Without a GPU, Triton runs in its interpreter."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from induce.cluster import backend as backend_module
from induce.cluster import checkpoint as checkpoint_module
from induce.cluster.backend import HOST, Backend, triton_problem
from induce.cluster.checkpoint import Checkpoint
from induce.cluster.fit import fit
from induce.cluster.kernels.interface import Edges
from induce.errors import InputError
from tests.cluster.graphs import EXACT, FUSED, NO_GPU
from tests.cluster.models import ALL_MODELS, data_for

pytestmark = pytest.mark.slow

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")
every_model = pytest.mark.parametrize("name", ALL_MODELS)


def assert_same_fit(name, backend, occurrences, iterations):
    data = data_for(name, occurrences)
    found, expected = (fit(ALL_MODELS[name], data, each, 3, iterations, 2) for each in (backend, EXACT))
    for restart in range(2):
        assert found.last.figures(restart) == pytest.approx(expected.last.figures(restart), rel=1e-5, abs=1e-5)


@NO_GPU
@every_model
def test_triton_gives_the_float64_fit(name):
    """Without a GPU, test_fake_gpu.py makes the same fits in Triton's interpreter."""
    pytest.importorskip("triton")
    assert_same_fit(name, Backend(DEVICE, "triton"), 40, 2)


@every_model
@pytest.mark.parametrize("kernel", ["fused", "reference", pytest.param("triton", marks=NO_GPU)])
def test_streaming_gives_the_whole_fit(name, kernel):
    assert_same_fit(name, Backend(HOST if kernel == "fused" else DEVICE, kernel, block_edges=37), 300, 6)


def test_triton_streams():
    pytest.importorskip("triton")
    assert_same_fit("vb", Backend(DEVICE, "triton", block_edges=20), 40, 2)


@every_model
def test_a_fit_goes_on_from_its_checkpoint_bit_for_bit(name, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint_module, "INTERVAL", 0)
    arguments, seen = (ALL_MODELS[name], data_for(name, 300), FUSED, 4), []
    fit(*arguments, 5, 2, checkpoint=Checkpoint(tmp_path / "fit"))
    resumed = fit(
        *arguments, 9, 2, watch=lambda number, _: seen.append(number), checkpoint=Checkpoint(tmp_path / "fit")
    )
    whole = fit(*arguments, 9, 2)
    assert seen == [5, 6, 7, 8, 9]
    assert resumed.last.figures(1) == whole.last.figures(1) and torch.equal(resumed.last.labels, whole.last.labels)


def test_triton_compiles_for_ampere_and_hopper_with_64_bit_offsets_and_no_spills(tmp_path):
    pytest.importorskip("triton")
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path)}
    command = [sys.executable, "-m", "tests.cluster.compile_triton", str(tmp_path)]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_the_fused_kernel_reaches_past_two_to_the_31():
    """Only the pages that are touched take memory."""
    from induce.cluster.kernels.loops import expect_block

    far = 2**31 // 8 + 5
    try:
        factors = np.zeros((far + 1, 8), np.float32)
    except MemoryError:
        pytest.skip("the system will not reserve 8 GB")
    factors[far, :2], sums = [1, 3], np.full((2, 8), 32.0)
    edges = np.array([far]), np.array([[0, 1]], np.int32), np.array([8.0])
    expect_block(((0,), (0, 0)), 0, 1, *edges, factors, np.ones((2, 8), np.float32), sums)
    assert factors[far, :2].tolist() == (sums[1, :2] - 32).tolist() == [2, 6]


def test_triton_sums_do_not_depend_on_the_order_of_tiles():
    pytest.importorskip("triton")
    generator = np.random.default_rng(0)
    count, factors, sums = 10 ** generator.uniform(-6, 6, (8, 32)), generator.random((8, 32, 3)), []
    for order in (slice(None), generator.permutation(8)):
        kernel = Backend(DEVICE, "triton").kernel(
            Edges.of(np.arange(256), count[order].ravel(), [np.zeros(256, int)]), 1, 3
        )
        table = kernel.phrase_table().copy_(torch.tensor(factors[order].reshape(1, -1, 3)))
        sums.append(kernel.expect(table, torch.ones(1, 1, 3, dtype=torch.float64, device=DEVICE)))
    assert torch.equal(*sums)


def test_a_missing_broken_or_wrong_triton_is_noticed(monkeypatch):
    gpu = pytest.importorskip("induce.cluster.kernels.gpu")
    assert triton_problem(DEVICE, 5) is None
    assert "at most" in triton_problem(DEVICE, 2000)
    monkeypatch.setattr(gpu.TritonKernel, "_launch", lambda *_: torch.zeros(2, 1, 2, device=DEVICE))
    assert "differs" in triton_problem(DEVICE, 5)
    monkeypatch.setattr(gpu.TritonKernel, "_launch", lambda *_: 1 / 0)
    assert "ZeroDivisionError" in triton_problem(DEVICE, 5)
    monkeypatch.setitem(sys.modules, gpu.__name__, None)
    assert "not installed" in triton_problem(DEVICE, 5)


def test_a_gpu_without_triton_gets_the_reference_and_a_warning(monkeypatch, caplog):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "get_arch_list", list)  # or a CUDA build of torch would ask the driver
    monkeypatch.setitem(sys.modules, "induce.cluster.kernels.gpu", None)
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert Backend.choose() == Backend(torch.device("cuda:1"), "reference")
    assert "reference kernel on cuda:1" in caplog.text
    monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
    with pytest.raises(InputError, match="on one GPU"):
        Backend.choose("cuda:0")


def test_a_graph_larger_than_the_gpu_streams_and_one_larger_than_the_host_is_refused(monkeypatch):
    monkeypatch.setattr(backend_module, "free_bytes", lambda device: 2**37 if device == HOST else 2**33)
    backend = Backend(torch.device("cuda"), "triton")
    assert backend.with_room(10**6, 10**5, 10**6, 2, 25) == backend
    streamed = backend.with_room(10**8, 10**5, 2 * 10**8, 2, 25)
    assert streamed.home == HOST and replace(streamed, block_edges=None) == backend
    with pytest.raises(InputError, match=r"8\.0 GB on cuda and 128\.0 GB on cpu.* is 500, and can be about 295 "):
        backend.with_room(10**8, 10**5, 2 * 10**8, 2, 500)
