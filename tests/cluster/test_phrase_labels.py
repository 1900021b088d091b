"""The mixtures of slots against their equations, and what `phrase_labels` makes of them."""

import numpy as np
import pytest
import torch

from induce.cluster.backend import Backend
from induce.cluster.fit import fit
from induce.cluster.merging import match
from induce.cluster.mixture import SMOOTHING, Design, Mixture, WeightedPlace
from induce.cluster.phrase_labels import PhraseLabels
from induce.corpus.text.spans import Phrases, all_spans
from induce.corpus.text.text import Text
from induce.graph.graph import Graph
from induce.metrics.labels import contingency, many_to_one
from tests.cluster.graphs import BACKENDS, FUSED
from tests.cluster.models import planted, slot_graph
from tests.cluster.special import logsumexp, softmax

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def phrases():
    return planted()


@pytest.fixture(scope="module")
def graph_and_edges(phrases):
    return slot_graph(phrases, PhraseLabels.default_slots)


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_mixture_equals_its_equations(backend):
    rng = np.random.default_rng(0)
    count = rng.integers(1, 5, 70).astype(float)
    places = [WeightedPlace(rng.integers(9, size=70), rng.integers(4, size=(9, n)), rng.random(n)) for n in (3, 1)]
    design = Design(places, count)
    counts = rng.random((len(design.weights), 3))
    mixture = Mixture(design, counts[None], backend)
    columns = [column for place in places for column in place.values[place.combination].T]
    has_value = [column[:, None] == np.unique(column) for column in columns]  # for each slot, [edges, values]
    weights = np.concatenate([place.weights for place in places])

    # The first posterior is from the random counts, and every later one from the equations alone.
    logs = mixture.m_step()[0].cpu().numpy()
    curve = []
    for _ in range(8):
        posterior = softmax(np.hstack(has_value) @ logs, axis=1)
        tables = [values.T @ (count[:, None] * posterior) + SMOOTHING for values in has_value]
        logs = np.vstack([weight * np.log(each / each.sum(0)) for weight, each in zip(weights, tables, strict=True)])
        joint = np.hstack(has_value) @ logs
        mixture.step()
        objective, found = mixture.describe()
        curve.append(count @ (logsumexp(joint, axis=1) - np.log(3)) + SMOOTHING * logs.sum())
        assert float(objective[0]) == pytest.approx(curve[-1], rel=1e-5)
    assert np.diff(curve).min() > 0
    assert found.labels[0].tolist() == joint.argmax(axis=1).tolist()


def test_planted_categories_of_words_and_of_phrases_are_recovered(phrases, graph_and_edges):
    graph, edge = graph_and_edges
    labels, text, spans = fit(PhraseLabels, graph, FUSED, 24, 8, 2).labels[edge], phrases.text, phrases.spans
    tags = "".join(text.vocabulary[token][0] for token in text.tokens)
    truth = np.unique([tags[start:end] for start, end in zip(spans.start, spans.end, strict=True)], return_inverse=True)
    for kind in (spans.lengths == 1, spans.lengths > 1):
        assert many_to_one(contingency(truth[1][kind], labels[kind])) > 95


def test_the_objective_never_falls_and_restarts_are_independent(graph_and_edges):
    curve, graph = [], graph_and_edges[0]
    both = fit(PhraseLabels, graph, FUSED, 5, 10, 2, watch=lambda _, now: curve.append(now.objective))
    assert np.diff(curve, axis=0).min() > -5e-6
    alone = PhraseLabels(graph, 5, [(1, 1)], FUSED)
    for _ in range(10):
        alone.step()
    assert alone.snapshot().objective[0] == pytest.approx(both.last.objective[1], rel=1e-9)
    assert torch.equal(alone.snapshot().labels[0], both.last.labels[1])


def test_workers_change_no_bit(graph_and_edges):
    one, two = (fit(PhraseLabels, graph_and_edges[0], Backend.choose("cpu", workers=n), 7, 4).last for n in (1, 3))
    assert np.array_equal(one.objective, two.objective) and np.array_equal(one.labels, two.labels)


@pytest.mark.parametrize("longest", [1, 3])
@pytest.mark.parametrize("clusters", [1, 2, 3, 7, 25])
def test_every_label_is_used(phrases, clusters, longest):
    graph, _ = slot_graph(Phrases(phrases.text, all_spans(phrases.text, longest)), PhraseLabels.default_slots)
    assert set(fit(PhraseLabels, graph, FUSED, clusters, 12).labels) == set(range(clusters))


@pytest.mark.parametrize(("clusters", "scale"), [(100, 1), (100, 1e9), (4, 1e9), (4, 1e-6)])
def test_extreme_sizes_stay_finite(clusters, scale):
    graph, _ = slot_graph(planted(5))
    result = fit(PhraseLabels, Graph(graph.counts * scale, graph.views), FUSED, clusters, 4)
    assert np.isfinite(list(result.last.figures(0).values())).all()
    assert 0 <= result.labels.min() <= result.labels.max() < clusters
    assert all(np.isfinite(array).all() for array in result.labeller.to_arrays().values() if array.dtype.kind == "f")


def test_the_stored_labeller_repeats_training_and_labels_any_new_span(phrases, graph_and_edges):
    stored = pytest.importorskip("induce.cluster.stored")  # it needs the whole installation
    graph, edge = graph_and_edges
    result = fit(PhraseLabels, graph, FUSED, 8, 5)
    labeller = stored.load_labeller(result.labeller.save())
    assert (labeller.label(phrases.text, phrases.spans)[0] == result.labels[edge]).mean() > 0.999
    new = Text.of([["d0", "n99", "v1", "d1", "a2", "Ω", "n3"], ["?"]])
    posteriors = labeller.posteriors(new, all_spans(new, 7))
    assert posteriors.shape == (29, 8) and posteriors.sum(axis=1) == pytest.approx(1)


def test_rows_of_the_same_proportions_are_matched_first():
    first, second = np.array([[9, 1, 0], [0, 5, 5]]), np.array([[1, 0, 30], [0, 2, 3], [90, 10, 0]])
    assert [match(first, second, pairs).tolist() for pairs in range(3)] == [[-1, -1, -1], [-1, -1, 0], [-1, 1, 0]]
