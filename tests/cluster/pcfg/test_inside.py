"""The two tuned paths, held to the plain one."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.random_pcfg import TABLES, converted, random_batch, with_gradients
from induce.cluster.pcfg import chart, fused, inside
from induce.cluster.pcfg.batch import word_spans
from tests.cluster.fake_gpu import GPU, fake_gpu, tensors_in
from tests.cluster.graphs import NO_GPU

TUNED = ["fused", "triton"]


def extreme_batch(lengths, size):
    """Return a float32 batch whose probabilities and scores reach the ends of their ranges."""
    batch, generator = random_batch(lengths, size, 6, dtype=torch.float32), torch.Generator().manual_seed(0)

    def among(table, *values):
        return torch.tensor(values)[torch.randint(len(values), table.shape, generator=generator)]

    emissions = among(batch.emissions, 0, 0, 1e-42, 1e-25, 1e-9, 1e4)
    emissions[1] = 0
    rules, root = among(batch.rules, 1e-7, 1e-7, 1e-7, 1), among(batch.root, 1e-7, 1)
    return replace(batch, emissions=emissions, rules=rules, root=root, scores=among(batch.scores, -30.0, 0, 10))


@pytest.mark.parametrize("kernel", TUNED)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-10), (torch.float32, 1e-4)])
@pytest.mark.parametrize(("lengths", "size"), [([5, 2, 13, 7, 13, 3], 11), ([2], 1), ([4, 4], 16), ([2, 9], 35)])
def test_a_tuned_path_equals_the_plain_one(kernel, dtype, tolerance, lengths, size):
    exact = random_batch(lengths, size, 5)
    batch = converted(exact, lambda table: table.to(dtype))
    for function in (with_gradients, inside.posteriors):
        for found, expected in zip(function(batch, kernel), function(exact, "reference"), strict=True):
            torch.testing.assert_close(found, expected.to(dtype), rtol=tolerance, atol=tolerance / 100)


@pytest.fixture(scope="module")
def long_batch():
    """Return an extreme batch with 200 words in a sentence, and its posteriors in float64."""
    batch = extreme_batch([200, 3], 3)
    return batch, inside.posteriors(converted(batch, torch.Tensor.double), "reference")


@pytest.mark.parametrize("kernel", ["reference", *TUNED])
def test_nothing_underflows_at_200_words(kernel, long_batch):
    batch, exact = long_batch
    found = inside.posteriors(batch, kernel)
    torch.testing.assert_close(found.log_likelihoods, exact.log_likelihoods.float(), rtol=1e-5, atol=0)
    tolerance = 1e-2 if kernel == "reference" else 1e-4  # the plain path's logs, in the thousands, are float32
    for table, expected in zip(found[1:], exact[1:], strict=True):
        torch.testing.assert_close(table, expected.float(), rtol=0, atol=tolerance)
    assert all(table.isfinite().all() for table in with_gradients(batch, kernel))


def test_an_extreme_grammar_gives_whole_trees():
    batch = extreme_batch([40, 3], 3)
    for symbols in (chart.best_trees(batch), chart.sampled_trees(batch, 0)):
        assert (symbols >= 0).sum() == 79 + 5


def test_the_labels_of_a_very_unlikely_span_can_be_normalised_in_float64():
    batch = random_batch([6], 3, 4)
    usual = inside.posteriors(batch, "reference").labelled[2]
    batch.scores[2] = -300
    rare = fused.posteriors(batch.lengths, *(getattr(batch, name).numpy() for name in TABLES)).labelled[2]
    np.testing.assert_allclose(rare / rare.sum(), usual / usual.sum())


@pytest.mark.parametrize("kernel", ["reference", *TUNED])
def test_the_scores_of_single_words_are_ignored(kernel):
    batch = random_batch([4, 3], 3, 2)
    changed = replace(batch, scores=batch.scores.index_fill(0, torch.from_numpy(word_spans(batch.lengths)), 7))
    assert inside.log_likelihood(changed, kernel) == inside.log_likelihood(batch, kernel)


@pytest.mark.parametrize("flushed", [False, True])
def test_the_floating_point_state_is_left_as_it_was(flushed):
    if not torch.set_flush_denormal(flushed):
        pytest.skip("this processor cannot flush denormal numbers")
    try:
        with inside.flushed_denormals():
            assert sys.float_info.min / 2 == 0
        with_gradients(random_batch([4], 3, 2), "fused")
        assert (sys.float_info.min / 2 == 0) == flushed
    finally:
        torch.set_flush_denormal(False)


@pytest.mark.parametrize(("lengths", "message"), [([1, 4], "two words or more"), ([5], r"need \(5, 15\)")])
def test_lengths_that_do_not_fit_the_tables_are_refused(lengths, message):
    batch = random_batch([2, 3], 3, 2)
    with pytest.raises(ValueError, match=message):
        replace(batch, lengths=np.array(lengths))
    with pytest.raises(ValueError, match=message):
        fused.posteriors(np.array(lengths), *(getattr(batch, name).numpy() for name in TABLES))


def test_the_fused_path_takes_no_sentences():
    found = fused.posteriors(np.zeros(0, int), np.ones((0, 2)), np.ones((5, 6)), np.ones(3), np.zeros(0))
    assert [table.shape for table in found] == [(0,), (0,), (0, 3), (0, 2)]


def test_the_fused_path_does_not_import_torch():
    program = "import sys, induce.cluster.pcfg.fused; assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def cost_on_gpu(function, lengths, size=3):
    """Return the calls and the waits of a function of a batch on the fake GPU, where it must give the same result."""
    pytest.importorskip("triton")
    batch = random_batch(lengths, size, 4, dtype=torch.float32)
    expected = function(batch, "triton")
    with fake_gpu() as gpu:
        batch = converted(batch, lambda table: table.to(GPU).requires_grad_())
        gpu.calls = gpu.syncs = 0
        found = function(batch, "triton")
        calls, syncs = gpu.calls, gpu.syncs
        assert all(table.is_cuda for table in tensors_in(found))
    torch.testing.assert_close(found, expected, rtol=0, atol=0)
    return calls, syncs


@pytest.mark.parametrize("function", [inside.log_likelihood, inside.posteriors])
def test_a_gpu_is_never_waited_for_and_its_calls_depend_on_the_longest_sentence_alone(function):
    calls, syncs = cost_on_gpu(function, [10, 4])
    assert syncs == 0
    assert cost_on_gpu(function, [2, 10, 7, 3, 10, 9], size=20) == (calls, 0)
    assert cost_on_gpu(function, [20, 4])[0] - calls <= 10 * 55  # views included


def test_memory_on_a_gpu_grows_with_the_square_of_the_length():
    pytest.importorskip("triton")
    words, size = 60, 32
    with fake_gpu() as gpu:
        batch = converted(random_batch([words] * 2, size, 4, dtype=torch.float32), lambda table: table.to(GPU))
        gpu.most_bytes = 7 * 2 * words**2 * size * 4  # a vector for each split would take 10 in place of the 7
        assert inside.log_likelihood(batch, "triton").isfinite()


@NO_GPU
@pytest.mark.parametrize("kernel", ["reference", "triton"])
def test_a_real_gpu_gives_the_results_of_the_host(kernel):
    exact = random_batch([5, 2, 13, 7, 13, 3], 11, 5)
    batch = converted(exact, torch.Tensor.cuda)
    for function in (with_gradients, inside.posteriors):
        torch.testing.assert_close(function(batch, kernel), function(exact, "reference"), check_device=False)
    assert chart.best_trees(batch).tolist() == chart.best_trees(exact).tolist()
