import numpy as np
import pytest
import torch

from induce.cluster.backend import Backend
from induce.cluster.kernels.interface import Edges
from induce.errors import InputError
from tests.cluster.graphs import NO_GPU
from tests.cluster.special import entr, logsumexp

pytestmark = pytest.mark.slow

KERNELS = [("cpu", "fused"), ("cpu", "reference"), pytest.param("cuda", "reference", marks=NO_GPU)]
KERNELS += [("cuda" if torch.cuda.is_available() else "cpu", "triton")]  # on a CPU, in its interpreter


def random_edges(slots, rng, small):
    """Phrases of one edge, phrases that cross tiles, and one that is longer than a block."""
    sizes = np.concatenate(
        [rng.choice([1, 1, 1, 2, 31, 32, 33, 70], 25 if small else 900), [100 if small else 17_000], np.ones(13, int)]
    )
    phrase = np.arange(len(sizes)).repeat(sizes)
    return Edges.of(phrase, rng.integers(1, 9, len(phrase)) / 2, list(rng.integers(50, size=(slots, len(phrase)))))


@pytest.mark.parametrize(("device", "name"), KERNELS)
@pytest.mark.parametrize(
    ("slots", "clusters", "scale"), [(2, 1, 1), (2, 25, 1), (4, 8, 1), (5, 3, 1), (4, 5, 1e-12), (2, 5, 1e-25)]
)
def test_a_kernel_equals_plain_float64(device, name, slots, clusters, scale):
    """A small scale, on every other row, takes products below float32's range."""
    rng = np.random.default_rng(slots)
    if name == "triton":
        pytest.importorskip("triton")
    edges = random_edges(slots, rng, small=(device, name) == ("cpu", "triton"))
    factors = rng.random((2, edges.phrase[-1] + 1, clusters), np.float32) + np.float32(0.01)
    rows = rng.random((2, len(edges.row_values), clusters)) + 0.01
    rows[:, ::2] *= scale
    kernel = Backend(torch.device(device), name).kernel(edges, 2, clusters)
    table = kernel.phrase_table().copy_(torch.from_numpy(factors))
    described = kernel.posterior(table, torch.from_numpy(rows).to(device))
    summed = kernel.expect(table, torch.from_numpy(rows).to(device))
    for restart in range(2):
        joint = np.log(factors[restart].astype(float))[edges.phrase] + np.log(rows[restart])[edges.rows].sum(axis=1)
        log_z = logsumexp(joint, axis=1)
        posterior = np.exp(joint - log_z[:, None])
        phrase_sums, row_sums = np.zeros(factors.shape[1:]), np.zeros(rows.shape[1:])
        np.add.at(phrase_sums, edges.phrase, edges.count[:, None] * posterior)
        np.add.at(row_sums, edges.rows, (edges.count[:, None] * posterior)[:, None])
        np.testing.assert_allclose(table[restart].cpu(), phrase_sums, rtol=1e-5)
        np.testing.assert_allclose(summed[restart].cpu(), row_sums, rtol=1e-5)
        assert described.log_normaliser[restart].item() == pytest.approx(edges.count @ log_z, rel=1e-5)
        entropy = edges.count @ entr(posterior).sum(axis=1)
        assert described.entropy[restart].item() == pytest.approx(entropy, rel=1e-5, abs=1e-7 * edges.count.sum())
        chosen = posterior[np.arange(len(posterior)), described.labels[restart].cpu().numpy()]
        np.testing.assert_allclose(chosen, posterior.max(axis=1), rtol=1e-5)


@pytest.mark.parametrize(
    ("device", "kernel", "message"),
    [("gpu", "auto", "Choose auto, cpu"), ("cpu", "fast", "Choose auto, fused"), ("cuda:99", "auto", "device=cpu")],
)
def test_a_backend_that_is_not_there_is_refused(device, kernel, message):
    with pytest.raises(InputError, match=message):
        Backend.choose(device, kernel)


def test_a_fit_too_large_for_memory_is_refused():
    with pytest.raises(InputError, match="can be about"):
        Backend.choose("cpu").with_room(10**9, 10**6, 10**9, 2, 200_000)


def test_a_backend_keeps_to_the_host_memory_that_it_is_given():
    backend = Backend(torch.device("cpu"), "fused", host_bytes=4 * 1000 * 25)
    assert backend.with_room(900, 100, 0, 2, 25) == backend
    with pytest.raises(InputError, match="can be about 25 at most"):
        backend.with_room(900, 100, 0, 2, 26)
