"""What every model of a graph must do. `plain_*` are the models' equations, in float64 and with no care for speed."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from induce.cluster.agreement import AgreeLanguage
from induce.cluster.backend import Backend
from induce.cluster.fit import fit
from induce.cluster.vb import VB
from induce.graph.graph import Graph
from induce.metrics.labels import contingency, many_to_one
from tests.cluster.graphs import BACKENDS, EXACT, FUSED, planted_graph, random_graph
from tests.cluster.models import MODELS, sides
from tests.cluster.special import digamma, gammaln, logsumexp

pytestmark = pytest.mark.slow

every_model = pytest.mark.parametrize("name", MODELS)


def counts_by(values, weights):
    index = np.unique(values, return_inverse=True)[1]
    table = np.zeros((index.max() + 1, weights.shape[1]))
    np.add.at(table, index, weights)
    return table, index


def features(name, graph):
    """Each feature's value for each edge, and the axis along which its table is a distribution."""
    words = [(column[graph.context], 0) for view in graph.views for column in view.context.T]
    if name == "agree_language":
        return [*((view.phrase[graph.phrase], 1) for view in graph.views), *words]
    found = [(graph.phrase, 1), *words]
    if name == "agree_direction":
        phrases = [graph.views[0].phrases[phrase] for phrase in graph.views[0].phrase[graph.phrase]]
        found += [(graph.context, 1), *(([phrase[end] for phrase in phrases], 0) for end in (0, -1))]
    return found


def plain_step(name, graph, posterior, prior=0.1):
    """An M-step from `posterior`. Returns the objective and the next posterior."""
    joint, objective = 0, 0
    for values, axis in features(name, graph):
        table, index = counts_by(values, posterior * graph.count[:, None])
        if name == "vb":
            a, size = table + prior, table.shape[axis]
            logs = digamma(a) - digamma(a.sum(axis, keepdims=True))
            objective -= (gammaln(a.sum(axis)) - gammaln(size * prior) + size * gammaln(prior)).sum()
            objective -= ((a - prior) * logs - gammaln(a)).sum()
        else:
            logs = np.log(table / table.sum(axis, keepdims=True)) / (2 if name.startswith("agree") else 1)
        joint = joint + logs[index]
    log_z = logsumexp(joint, axis=1)
    return (objective + graph.count @ log_z) / graph.count.sum(), np.exp(joint - log_z[:, None])


def posterior_of(model, graph):
    phrase, rows = (table.double().cpu() for table in model.factors())
    phrase, rows = model.by_graph_phrase(phrase, rows)[0].numpy(), rows[0].numpy()
    slots = model.edges.rows[model.merged.edge]
    if isinstance(model, AgreeLanguage):
        slots = slots[:, :-1]
    else:
        phrase = phrase[model.merged.phrase]
    joint = phrase[graph.phrase] * rows[slots].prod(axis=1)
    return joint / joint.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", ["em", "vb", "agree_direction", "agree_language"])
def test_the_objective_equals_its_equations(name, backend):
    graph = random_graph(sides=sides(name))
    model = MODELS[name](graph, 3, [(1, 0)], backend)
    posterior = posterior_of(model, graph)
    for _ in range(8):
        model.step()
        expected, posterior = plain_step(name, graph, posterior)
        snapshot = model.snapshot()
        assert snapshot.objective[0] == pytest.approx(expected, rel=1e-5)
    entropy = -graph.count @ (posterior * np.log(posterior)).sum(axis=1) / graph.count.sum()
    assert snapshot.posterior_entropy[0] == pytest.approx(entropy, rel=1e-3)


@pytest.mark.parametrize("backend", BACKENDS)
@every_model
def test_the_objective_never_falls(name, backend):
    curve, graph = [], random_graph(600, 150, 12, sides(name))
    fit(MODELS[name], graph, backend, 5, 40, 2, watch=lambda _, now: curve.append(now.objective))
    assert np.diff(curve, axis=0).min() > -5e-6
    assert (curve[-1] > curve[0] + 0.01).all()


@every_model
def test_planted_clusters_are_recovered(name):
    graph, truth = planted_graph(sides=sides(name))
    result = fit(MODELS[name], graph, FUSED, 3, 40, 4)
    assert result.best == result.last.objective.argmax()
    assert many_to_one(contingency(truth, result.labels)) > 98


@every_model
def test_a_batch_of_restarts_equals_them_one_by_one(name):
    graph, seeds = random_graph(200, sides=sides(name)), [(1, 0), (1, 1), (1, 2)]
    models = [MODELS[name](graph, 4, part, FUSED) for part in (seeds, *([seed] for seed in seeds))]
    for model in models * 10:
        model.step()
    batch, *singles = (model.snapshot() for model in models)
    assert batch.objective == pytest.approx([single.objective[0] for single in singles], rel=1e-9)
    assert torch.equal(batch.labels, torch.cat([single.labels for single in singles]))


@every_model
def test_workers_change_no_bit(name):
    graph = random_graph(40_000, 8000, 200, sides(name), scale=0.1)
    one, two = (fit(MODELS[name], graph, Backend.choose("cpu", workers=n), 7, 4, 2).last for n in (1, 3))
    assert np.array_equal(one.objective, two.objective) and np.array_equal(one.labels, two.labels)


@pytest.mark.parametrize("name", ["em", "vb"])
def test_an_edge_of_count_n_is_n_edges_of_count_one(name):
    graph = random_graph()
    edge = np.arange(len(graph.count)).repeat(graph.count.astype(int))
    indices = torch.from_numpy(np.stack([graph.phrase[edge], np.arange(len(edge))]))
    ones = torch.sparse_coo_tensor(indices, torch.ones(len(edge), dtype=torch.float64), check_invariants=True)
    apart = Graph(ones.coalesce(), (replace(graph.views[0], context=graph.views[0].context[graph.context[edge]]),))
    merged, single = (fit(MODELS[name], each, EXACT, 3, 15) for each in (graph, apart))
    assert merged.last.objective == pytest.approx(single.last.objective, rel=1e-9)
    assert np.array_equal(merged.labels[edge], single.labels)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(("clusters", "scale"), [(1, 1), (500, 1), (500, 1e9), (4, 1e9), (4, 1e-6)])
@every_model
def test_extreme_sizes_stay_finite(name, clusters, scale, backend):
    result = fit(MODELS[name], random_graph(sides=sides(name), scale=scale), backend, clusters, 12)
    assert np.isfinite(list(result.last.figures(0).values())).all()
    assert 0 <= result.labels.min() <= result.labels.max() < clusters
    assert all(np.isfinite(array).all() for array in result.labeller.to_arrays().values())


def test_tiny_priors_do_not_underflow():
    start, graph = partial(VB, phrase_prior=1e-6, context_prior=1e-6), random_graph()
    fused, exact = (fit(start, graph, backend, 500, 1).last.objective for backend in (FUSED, EXACT))
    assert fused == pytest.approx(exact, rel=1e-4)
    assert np.isfinite(fit(start, graph, FUSED, 500, 10).last.objective).all()
