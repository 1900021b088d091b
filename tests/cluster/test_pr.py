from functools import partial

import numpy as np
import pytest
import torch

from induce.arrays import offsets_of
from induce.cluster.em import EM
from induce.cluster.fit import fit
from induce.cluster.kernels.projection import Nodes, one_by_one, project
from induce.cluster.pr import PR
from tests.cluster.graphs import BACKENDS, EXACT, FUSED, random_graph

pytestmark = pytest.mark.slow


def convex_solution(p, count, penalties):
    """SLSQP on the primal, with a variable for each maximum. Returns the value and q."""
    edges, clusters = p.shape
    costs, ceilings = [], []
    for node, sigma in penalties:
        ceilings.append(np.kron(np.eye(node.max() + 1)[node], np.eye(clusters)))
        costs += [sigma] * ceilings[-1].shape[1]
    costs, size, weights = np.array(costs), p.size, count.repeat(clusters)
    above = np.zeros((len(penalties) * size, size + len(costs)))
    column = size
    for number, block in enumerate(ceilings):
        above[number * size : (number + 1) * size, :size] = -np.eye(size)
        above[number * size : (number + 1) * size, column : column + block.shape[1]] = block
        column += block.shape[1]
    sums = np.hstack([np.kron(np.eye(edges), np.ones(clusters)), np.zeros((edges, len(costs)))])

    def value(x):
        logs = np.log(x[:size] / p.ravel())
        return weights @ (x[:size] * logs) + costs @ x[size:], np.append(weights * (logs + 1), costs)

    start = np.full(size + len(costs), 1 / clusters)
    optimize = pytest.importorskip("scipy.optimize")
    constraints = [optimize.LinearConstraint(above, 0, np.inf), optimize.LinearConstraint(sums, 1, 1)]
    found = optimize.minimize(
        value, start, jac=True, bounds=[(1e-9, 1)] * len(start), constraints=constraints, tol=1e-12
    )
    return found.fun, found.x[:size].reshape(p.shape)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("sigma", "context_sigma"), [(0.3, 0), (4, 0), (100, 0), (0, 2), (1.5, 1)])
def test_the_e_step_and_the_objective_agree_with_a_convex_solver(sigma, context_sigma, backend):
    graph = random_graph(20, 7, 3)
    assert graph.count.max() > 1
    model = PR(graph, 3, [(1, 0)], backend, sigma, context_sigma, rounds=300)
    noise = np.random.default_rng(0).random(model.row_sums.shape)
    model._next_row_sums.copy_(model.row_sums.new_tensor(0.05 + noise))  # far from the uniform start
    model.step()
    phrase, rows = (table[0].double().cpu().numpy() for table in model.factors())
    row, slots = model.merged.phrase[graph.phrase], model.edges.rows[model.merged.edge]  # of each edge
    joint = (phrase / phrase.sum(axis=1, keepdims=True))[row] * rows[slots].prod(axis=1)
    penalties = [pair for pair in ((graph.phrase, sigma), (graph.context, context_sigma)) if pair[1]]
    value, q = convex_solution(joint / joint.sum(axis=1, keepdims=True), graph.count, penalties)
    snapshot = model.snapshot()
    expected = (graph.count @ np.log(joint.sum(axis=1)) - value) / graph.count.sum()
    assert snapshot.objective[0] == pytest.approx(expected, abs=1e-4)
    assert snapshot.duality_gap[0] < 1e-3
    sums = np.zeros(phrase.shape)
    np.add.at(sums, row, graph.count[:, None] * q)
    np.testing.assert_allclose(model._next_phrase_sums[0].cpu(), sums, atol=5e-3)


@pytest.mark.parametrize("clusters", [3, 25])
@pytest.mark.parametrize("sigma", [0.01, 3.0, 100.0, 1e5])
@pytest.mark.parametrize("kernel", ["fused", pytest.param("triton", marks=pytest.mark.slow)])
def test_a_compiled_projection_equals_the_plain_one(kernel, sigma, clusters):
    """Peaked posteriors and uneven counts take the shifts far from their start, and some edges far under a ceiling."""
    rng, sizes = np.random.default_rng(0), np.array([1, 2, 5, 8, 70])
    device = torch.device("cuda" if kernel == "triton" and torch.cuda.is_available() else "cpu")
    arrays = np.arange(len(sizes)).repeat(sizes), offsets_of(sizes), 10 ** rng.uniform(-1, 2, sizes.sum())
    nodes = Nodes(*(torch.as_tensor(array, device=device) for array in arrays), sigma)
    scores = 15 * rng.standard_normal((1, sizes.sum(), clusters), np.float32)
    log_p = torch.as_tensor(scores, device=device).log_softmax(dim=2)
    if kernel == "triton":
        compiled = pytest.importorskip("induce.cluster.kernels.gpu_projection").TritonProjection(nodes)
    else:
        compiled = FUSED.projection(nodes, clusters)
    shifts = nodes.count.new_zeros(2, 1, sizes.sum())
    found, expected = compiled(log_p, shifts[0], 6), one_by_one(project, nodes)(log_p, shifts[1], 6)
    np.testing.assert_allclose(found.exp().cpu(), expected.exp().cpu(), atol=1e-5)
    np.testing.assert_allclose(shifts[0].cpu(), shifts[1].cpu(), atol=1e-5)


@pytest.mark.parametrize(("sigma", "context_sigma"), [(3, 0), (100, 0), (0, 3)])
def test_the_fused_solver_gives_the_float64_fit(sigma, context_sigma):
    start, graph = partial(PR, sigma=sigma, context_sigma=context_sigma), random_graph(900, 200, 12)
    found, expected = (fit(start, graph, backend, 11, 8, 2).last for backend in (FUSED, EXACT))
    assert found.figures(1) == pytest.approx(expected.figures(1), rel=1e-5, abs=1e-5)


def test_with_sigma_zero_it_is_em():
    graph = random_graph()
    em, pr = (fit(model, graph, FUSED, 4, 20) for model in (EM, lambda *start: PR(*start, sigma=0)))
    assert pr.last.objective == pytest.approx(em.last.objective, rel=1e-9)
    assert np.array_equal(pr.labels, em.labels)


def test_the_penalty_makes_phrases_use_fewer_labels():
    graph = random_graph(2000, 60, 10)
    em, pr = (len(set(zip(graph.phrase, fit(model, graph, FUSED, 6).labels, strict=True))) for model in (EM, PR))
    assert pr < em / 2
