"""The network's shortcuts, each against the plain way."""

import itertools

import numpy as np
import pytest
import torch

from induce.scorers.transformer.batch import COPY, END, PADDING
from induce.scorers.transformer.loss import CrossEntropy
from induce.scorers.transformer.network import Dropout, Network
from induce.scorers.transformer.optimiser import _orthogonalised
from induce.scorers.transformer.search import beam_search, forced


@pytest.fixture(scope="module")
def network():
    torch.manual_seed(0)
    return Network(vocabulary=12, outputs=7, width=16, layers=2).eval().requires_grad_(False)


def states(network, source, target):
    return network(torch.tensor([source]), torch.tensor([target])).states[0]


def test_pairs_that_share_a_row_do_not_see_each_other(network):
    first, second = ([7, 8, END], [4, 5, 6, END]), ([9, 10, 11, 7, END], [6, END])
    packed = states(network, [*first[0], *second[0], PADDING], [*first[1], *second[1], PADDING, PADDING])
    torch.testing.assert_close(packed[:6], torch.cat([states(network, *first), states(network, *second)]))


def test_decoding_word_by_word_gives_the_states_of_the_whole(network):
    source, target, past, steps = [7, 8, 9, END], [4, 6, 5, 4, END], None, []
    encoded = network.encode(torch.tensor([source]))
    for previous in [END, *target[:-1]]:
        decoded = network.decode(torch.tensor([[previous]]), encoded, past)
        past = decoded.past
        steps.append(decoded.states[0, 0])
    torch.testing.assert_close(torch.stack(steps), states(network, source, target))


def test_a_wide_beam_finds_what_trying_every_short_translation_does(network):
    source = np.array([[7, 9, END]])

    def best(targets):
        table = np.array([[*each, END] + [PADDING] * (30 - len(each)) for each in targets])
        return list(targets[forced(network, source, table)[0].argmax()])

    every = [each for length in range(1, 5) for each in itertools.product((4, 5, 6), repeat=length)]
    assert best(beam_search(network, source, 100)[0]) == best(every)


def test_no_sentence_of_a_batch_changes_anothers_translations(network):
    sources = np.array([[7, END, PADDING, PADDING], [8, 9, 10, END], [11, 7, END, PADDING]])
    assert beam_search(network, sources, 3) == [beam_search(network, own[own > 0][None], 3)[0] for own in sources]


@pytest.mark.parametrize("copies", [0, 1, 9])
@pytest.mark.parametrize("beam", [1, 4])
def test_every_translation_copies_as_many_words_as_its_source_has(network, copies, beam):
    [found] = beam_search(network, np.array([[7, *[COPY] * copies, END]]), beam)
    assert {each.count(COPY) for each in found} == {copies} and all(found)


def test_dropout_keeps_the_mean_and_varies_its_mask():
    torch.manual_seed(0)
    dropout, ones = Dropout(), torch.ones(100, 100)
    dropout.redraw(0.25, ones.numel(), ones.device, ones.dtype)
    first, second = dropout(ones), dropout(ones)
    assert first.mean() == pytest.approx(1, abs=0.03) and (first == 0).float().mean() == pytest.approx(0.25, abs=0.02)
    assert not first.equal(second) and dropout.eval()(ones) is ones


@pytest.mark.parametrize("shape", [(16, 32), (32, 16)])
def test_muon_steps_have_singular_values_near_one(shape):
    matrices = torch.randn(3, *shape, generator=torch.Generator().manual_seed(0))
    values = torch.linalg.svdvals(_orthogonalised(matrices))
    assert values.min() > 0.6 and values.max() < 1.25


def test_the_cross_entropy_has_torchs_value_and_its_smoothed_gradient():
    logits = torch.randn(5, 7, generator=torch.Generator().manual_seed(0), requires_grad=True)
    target = torch.tensor([3, PADDING, 6, END, 3])
    own = CrossEntropy.apply(logits, target, 0.1)
    plain, smoothed = (
        torch.nn.functional.cross_entropy(logits, target, ignore_index=PADDING, reduction="sum", label_smoothing=share)
        for share in (0.0, 0.1)
    )
    torch.testing.assert_close(own, plain)
    torch.testing.assert_close(*(torch.autograd.grad(loss / 4, logits) for loss in (own, smoothed)))
