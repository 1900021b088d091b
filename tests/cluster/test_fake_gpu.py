"""Fitting on the fake GPU of fake_gpu.py: its results, its calls and syncs, and its failures."""

import tempfile
from contextlib import ExitStack
from functools import cache, partial

import numpy as np
import pytest
import torch

from induce.cluster import backend as backend_module
from induce.cluster import checkpoint as checkpoint_module
from induce.cluster.backend import HOST, Backend
from induce.cluster.checkpoint import Checkpoint
from induce.cluster.em import EM
from induce.cluster.fit import fit
from induce.cluster.gpus import gpu_problem
from induce.cluster.hmm import Hmm
from induce.cluster.hmm_blocks import own_blocks
from induce.cluster.pr import PR
from induce.cluster.shard import Shard
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.pipeline.processes import joined_backend
from induce.run.config.train import TrainConfig
from tests.cluster.fake_gpu import GPU, fake_gpu
from tests.cluster.graphs import EXACT, FUSED, random_graph
from tests.cluster.models import ALL_MODELS, data_for

pytest.importorskip("triton")
pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="the other tests run on the GPU itself")

REFERENCE, TRITON = Backend(GPU, "reference"), Backend(GPU, "triton")
V100, A100, H100 = (7, 0), (8, 0), (9, 0)
TRIED_ONCE = cache(backend_module.triton_problem)  # the interpreter takes seconds for a trial


def text_of_lengths(lengths):
    generator = np.random.default_rng(0)
    return Text.of([f"w{word}" for word in generator.integers(12, size=length)] for length in lengths)


def cost_of(gpu, *actions):
    """Run the actions, and return their numbers of GPU calls and host syncs."""
    gpu.calls = gpu.syncs = 0
    for action in actions:
        action()
    return gpu.calls, gpu.syncs


def test_the_fake_gpu_refuses_and_counts_as_a_gpu_would():
    with fake_gpu() as gpu:
        there, here = torch.ones(3, device=GPU), torch.ones(3)
        assert (there + 1)[1:].device == GPU and there.cpu().numpy().tolist() == [1, 1, 1]
        for mistake in (there.numpy, lambda: np.asarray(there), lambda: there + here, lambda: there[here.long()]):
            with pytest.raises((TypeError, RuntimeError), match="cuda:0"):
                mistake()
        assert cost_of(gpu, lambda: (there * 2).sum(), lambda: here * 2) == (2, 0)
        waits = there.cpu, there.nonzero, lambda: bool(there[0]), lambda: there[there > 0], lambda: here.to(GPU)
        assert [cost_of(gpu, wait)[1] for wait in waits] == [1] * len(waits)


@pytest.mark.parametrize("name", ALL_MODELS)
@pytest.mark.parametrize(
    "backend",
    [
        pytest.param(REFERENCE, id="reference"),
        pytest.param(Backend(GPU, "reference", block_edges=20), id="streamed"),
        pytest.param(TRITON, id="triton", marks=pytest.mark.slow),
    ],
)
def test_every_model_gives_the_float64_fit_and_leaves_the_gpu_empty(name, backend, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint_module, "INTERVAL", 0)
    monkeypatch.setattr(backend_module, "triton_problem", TRIED_ONCE)
    model, data = ALL_MODELS[name], data_for(name, 40)
    with fake_gpu() as gpu:
        found = fit(model, data, backend, 3, 2, 2, checkpoint=Checkpoint(tmp_path / "fit"))
    assert gpu.calls and gpu.held_at_release == 0
    expected = fit(model, data, EXACT, 3, 2, 2)
    for restart in range(2):
        assert found.last.figures(restart) == pytest.approx(expected.last.figures(restart), rel=1e-5, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("restarts", [1, 3])
def test_an_iteration_of_pr_makes_few_calls_and_waits_only_for_its_scores(restarts):
    with fake_gpu() as gpu:
        model = PR(random_graph(40, 10), 3, [(1, restart) for restart in range(restarts)], TRITON)
        calls, syncs = cost_of(gpu, model.step)
        assert calls <= 200 and syncs == 0
        assert cost_of(gpu, model.snapshot)[1] <= 2


@pytest.mark.slow
def test_an_iteration_of_the_hmm_makes_few_calls_on_sentences_of_every_length():
    with fake_gpu() as gpu:
        calls, syncs = cost_of(gpu, Hmm(text_of_lengths(range(1, 101)), 4, [(1, 0)], TRITON).step)
    assert calls <= 5000 and syncs == 0


@pytest.mark.parametrize("block_edges", [None, 30])
def test_padded_buckets_give_the_counts_and_tags_of_plain_blocks(block_edges):
    text, seeds = text_of_lengths([*range(25), 1, 1, 7, 24]), [(1, 0), (1, 1)]
    plain = Hmm(text, 4, seeds, EXACT)
    with fake_gpu():
        padded = Hmm(text, 4, seeds, Backend(GPU, "reference", dtype=torch.float64, block_edges=block_edges))
    for name in ("_emitted", "_followed", "_likelihood", "_entropy", "_tags"):
        np.testing.assert_allclose(getattr(padded, name), getattr(plain, name), rtol=1e-12, atol=1e-12)


def test_processes_share_out_each_bucket():
    text = text_of_lengths([*range(25), 1, 1, 7, 24])
    with fake_gpu():
        shares = [own_blocks(text, 1, 4, Backend(GPU, "reference", shard=Shard(rank, 3))) for rank in range(3)]
    positions = [torch.cat([block.positions for block in share]).tolist() for share in shares]
    assert sorted(np.concatenate(positions)) == list(range(len(text.tokens)))
    assert min(map(len, positions)) > len(text.tokens) / 4


@pytest.mark.parametrize(
    ("capability", "built_for", "usable"),
    [
        (V100, ["sm_75", "sm_80", "compute_120"], False),
        ((8, 9), ["sm_80", "sm_90a"], True),
        (A100, ["sm_75", "sm_86"], False),
        ((12, 0), ["sm_90", "sm_100"], False),
        ((12, 0), ["sm_90", "compute_90"], True),
        ((10, 3), ["sm_100"], True),
        ((9, 4), ["gfx942"], True),
    ],
)
def test_a_gpu_is_usable_if_torch_has_code_that_it_runs(capability, built_for, usable):
    with fake_gpu([capability], built_for):
        assert (gpu_problem(0) is None) == usable


def test_auto_passes_over_a_gpu_that_torch_has_no_kernels_for(caplog, monkeypatch):
    with fake_gpu([V100]) as gpu:
        assert Backend.choose() == FUSED and not gpu.calls
        assert "Using the CPU" in caplog.text and "compute capability 7.0" in caplog.text
        with pytest.raises(InputError, match=r"no kernels for cuda:0.*device=cpu"):
            Backend.choose("cuda")
    with fake_gpu([V100, H100]):
        assert Backend.choose(clusters=None).device == torch.device("cuda:1")
        monkeypatch.setenv("LOCAL_WORLD_SIZE", "2")
        monkeypatch.setenv("LOCAL_RANK", "1")
        assert Backend.choose(clusters=None).device == HOST


def test_jobs_spread_over_the_usable_gpus_and_one_that_fits_nothing_leaves_them_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    def gpu_of(stack, device="auto"):
        return stack.enter_context(joined_backend(TrainConfig(device=device), will_fit=False)).device.index

    with fake_gpu([H100, V100, A100]) as gpu, ExitStack() as running:
        with ExitStack() as short:
            assert [gpu_of(running), gpu_of(short), gpu_of(running, "cuda")] == [0, 2, 0]
        assert [gpu_of(running, "cuda:0"), gpu_of(running), gpu_of(running)] == [0, 2, 2]
    assert not gpu.calls


def test_a_fit_that_fills_the_gpu_goes_on_streaming(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(checkpoint_module, "INTERVAL", 0)
    graph, seen = random_graph(3000, 1500), []
    with fake_gpu() as gpu:

        def fill_the_gpu(iteration, _):
            seen.append(iteration)
            if iteration == 3:
                gpu.most_bytes = gpu.held()
                torch.cuda.mem_get_info = lambda device: (gpu.most_bytes, 2**33)

        found = fit(EM, graph, REFERENCE, 8, 6, watch=fill_the_gpu, checkpoint=Checkpoint(tmp_path / "fit"))
    assert seen == [1, 2, 3, 4, 5, 6] and "ran out of memory" in caplog.text
    assert found.last.figures(0) == pytest.approx(fit(EM, graph, EXACT, 8, 6).last.figures(0), rel=1e-5)


@pytest.mark.parametrize("name", ["pr", "best_labels", "phrase_labels"])
def test_a_gpu_too_full_even_for_streaming_gives_one_message(name):
    data = data_for(name, 40)
    with fake_gpu() as gpu, pytest.raises(InputError, match=r"cuda:0 ran out of memory.*device=cpu"):
        gpu.most_bytes = 100
        fit(ALL_MODELS[name], data, REFERENCE, 3, 2)


def test_a_fit_tries_the_kernel_at_its_own_number_of_clusters(caplog):
    with fake_gpu():
        assert EM(random_graph(), 2000, [(1, 0)], TRITON).backend.kernel_name == "reference"
    assert "1024 clusters at most" in caplog.text


@pytest.mark.slow
def test_a_projection_that_fails_its_trial_gives_way_to_the_reference(monkeypatch, caplog):
    from induce.cluster.kernels.gpu_projection import TritonProjection

    monkeypatch.setattr(TritonProjection, "__call__", lambda self, log_p, shifts, rounds: log_p)
    start, graph = partial(PR, sigma=3), random_graph(20, 7)
    with fake_gpu():
        found = fit(start, graph, TRITON, 3, 1)
    assert "reference projection" in caplog.text
    assert found.last.objective == pytest.approx(fit(start, graph, EXACT, 3, 1).last.objective, rel=1e-5)


@pytest.mark.parametrize("setting", [("allow_tf32", True), ("fp32_precision", "tf32")])
def test_a_fit_keeps_tf32_out_and_puts_the_callers_setting_back(setting):
    matmul, seen = torch.backends.cuda.matmul, []
    with FUSED.repeatable():  # restores this process's own setting afterwards
        setattr(matmul, *setting)
        fit(EM, random_graph(), FUSED, 3, 1, watch=lambda *_: seen.append(matmul.allow_tf32))
        assert seen == [False] and getattr(matmul, setting[0]) == setting[1]


def test_cudnn_is_kept_from_the_tf32_that_it_uses_by_default():
    with FUSED.repeatable():
        assert not torch.backends.cudnn.allow_tf32
    assert torch.backends.cudnn.allow_tf32
