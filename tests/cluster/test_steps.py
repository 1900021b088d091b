"""The named E-step and M-step, and the subclasses that users write on them."""

import numpy as np
import pytest
import torch

from induce.cluster.em import EM
from induce.cluster.factored import Factored, scaled
from induce.cluster.fit import fit
from tests.cluster.graphs import FUSED, random_graph
from tests.cluster.models import MODELS, sides


class Sharp(EM):
    """A subclass that replaces the whole step, as plug-ins may."""

    def step(self):
        self.expect(self.phrase_sums, scaled(self.probabilities() ** 1.2))


class SharpByItsMStep(EM):
    def m_step(self):
        return self.phrase_sums, scaled(self.probabilities() ** 1.2)


class FactorsAlone(Factored):
    """EM, by the base class's own steps."""

    def factors(self):
        return self.phrase_sums, self.probabilities()

    snapshot = EM.snapshot


@pytest.mark.parametrize("name", MODELS)
def test_a_step_is_an_m_step_and_then_an_e_step(name):
    graph = random_graph(sides=sides(name))
    whole, halves = (MODELS[name](graph, 3, [(1, 0)], FUSED) for _ in range(2))
    curve = []
    for _ in range(5):
        whole.step()
        phrase_factors, row_factors = halves.m_step()
        halves.e_step(phrase_factors.clone(), row_factors.clone())
        curve.append(halves.snapshot().objective)
    assert curve[0] < curve[-1] == whole.snapshot().objective
    assert torch.equal(halves.phrase_sums, whole.phrase_sums) and torch.equal(halves.row_sums, whole.row_sums)


def test_a_subclass_may_replace_the_step_or_the_m_step():
    plain, by_step, by_m_step = (fit(model, random_graph(), FUSED, 3, 10) for model in (EM, Sharp, SharpByItsMStep))
    assert by_step.last.objective == by_m_step.last.objective != plain.last.objective
    assert np.array_equal(by_step.labels, by_m_step.labels)


def test_factors_and_a_snapshot_make_a_model():
    found, expected = (fit(model, random_graph(), FUSED, 3, 10) for model in (FactorsAlone, EM))
    assert found.last.objective == pytest.approx(expected.last.objective, rel=1e-5)


@pytest.mark.parametrize("name", [name for name in MODELS if name != "pitman_yor"])  # which that version lacks
def test_a_checkpoint_has_the_arrays_that_version_0_2_stored(name):
    stored = {"row_sums", "phrase_sums"}
    if name.startswith("pr"):
        stored |= {"shifts0", "q0", "entropy0", "penalty0", "cuts"} | ({"shifts1"} if name == "pr_both" else set())
    assert set(MODELS[name](random_graph(sides=sides(name)), 3, [(1, 0)], FUSED).state().to_arrays()) == stored
