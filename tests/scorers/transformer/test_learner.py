"""Updates on each device. A GPU's are replayed from a recording."""

import pytest
import torch

from benchmarks.random_pairs import SENTENCE, new_learner, random_pairs
from induce.cluster.backend import HOST, Backend
from induce.errors import InputError
from induce.run.config.transformer import TransformerConfig
from induce.scorers.transformer.search import beam_search
from tests.cluster.graphs import NO_GPU

GPU, WORDS = torch.device("cuda", 0), 20
DEVICES = [pytest.param(HOST, id="cpu"), pytest.param(GPU, id="cuda", marks=NO_GPU)]


def learner_on(device, positions=200, **keys):
    settings = TransformerConfig(**{"width": 32, "layers": 1, "precision": "fp32"} | keys)
    return new_learner(settings, random_pairs(positions, WORDS), WORDS, device)


@pytest.mark.parametrize("device", DEVICES)
def test_it_learns_to_copy(device):
    learner = learner_on(device, learning_rate=0.02)
    for seed in range(120):
        learner.update(random_pairs(200, WORDS, seed), 1 - seed / 120)
    sources = random_pairs(200, WORDS, 1000).source[:, :SENTENCE]
    assert [found[0] for found in beam_search(learner.network.eval(), sources, 1)] == sources[:, :-1].tolist()


@pytest.mark.parametrize("device", DEVICES)
def test_each_update_has_dropout_of_its_own_which_the_seed_decides(device):
    learner, batch = learner_on(device, word_dropout=0), random_pairs(200, WORDS)

    def losses():
        learner.prepare([batch], 7)
        return [learner.update(batch, 0).item() for _ in range(4)]

    first = losses()
    assert len(set(first)) == 4 and losses() == first


@NO_GPU
def test_replays_of_several_shapes_follow_their_batches_and_rates_as_the_cpu_does():
    def losses(device):
        learner = learner_on(device, dropout=0, word_dropout=0)
        batches = [random_pairs((200, 80, 40)[seed % 3], WORDS, seed) for seed in range(12)]
        return torch.stack([learner.update(batch, number / 20) for number, batch in enumerate(batches)]).cpu()

    torch.testing.assert_close(losses(GPU), losses(HOST), rtol=1e-4, atol=0)


@NO_GPU
def test_a_replay_never_waits_for_the_gpu():
    learner, batch = learner_on(GPU, precision="auto"), random_pairs(200, WORDS)
    first, _ = learner.update(batch, 1), learner.update(batch, 1)
    torch.cuda.set_sync_debug_mode("error")
    try:
        last = learner.update(batch, 1)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert last < first


@NO_GPU
@pytest.mark.parametrize("updates", [0, 1], ids=["at once", "while recording"])
def test_a_full_gpu_ends_in_one_message_and_can_be_used_again(updates):
    backend, batch = Backend(GPU, "triton"), random_pairs(100_000, WORDS)
    with pytest.raises(InputError, match="cuda:0 ran out of memory"), backend.in_use("Lower it"):
        learner = learner_on(GPU)
        for _ in range(updates):
            learner.update(batch, 1)
        backend.release()
        torch.cuda.set_per_process_memory_fraction(
            (torch.cuda.memory_reserved() + 2**26) / torch.cuda.mem_get_info()[1]
        )
        try:
            learner.update(batch, 1)
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
    assert learner_on(GPU).update(batch, 1).isfinite()
