"""Merging equivalent phrases changes no fit. A subclass merges none, so it is the plain peer of its parent."""

from functools import partial

import numpy as np
import pytest

from induce.cluster import checkpoint as checkpoint_module
from induce.cluster.agreement import AgreeDirection
from induce.cluster.checkpoint import Checkpoint
from induce.cluster.em import EM
from induce.cluster.equivalence import Equivalence, MergedEdges
from induce.cluster.fit import fit
from induce.cluster.kernels.interface import Edges
from induce.cluster.pr import PR
from induce.cluster.vb import VB
from induce.corpus.text.spans import all_spans
from induce.corpus.text.text import Text
from induce.graph.graph import merge_occurrences
from induce.graph.view import View
from tests.cluster.graphs import EXACT, FUSED

pytestmark = pytest.mark.slow

every_merging_model = pytest.mark.parametrize(
    ("model", "options"), [(EM, {}), (VB, {}), (PR, {"sigma": 3}), (AgreeDirection, {})]
)


def graph_of_rare_phrases():
    words = np.random.default_rng(0).choice(list("abc"), (25, 9))
    text = Text.of(words.tolist())
    return merge_occurrences([View.of(text, all_spans(text, 6), 1)])[0]


def with_and_without_merging(model, options):
    return partial(model, **options), partial(type("Subclass", (model,), {}), **options)


def test_only_phrases_of_one_edge_with_the_same_slots_are_merged():
    edges = Edges.of(
        np.array([0, 1, 1, 2, 3, 4, 5]), np.array([1.0, 1, 1, 2, 1, 1, 1]), [np.array([7, 7, 8, 7, 8, 7, 7])]
    )
    merged = MergedEdges.of(edges, Equivalence.SLOTS, apart=np.arange(7) == 6)
    assert merged.phrase.tolist() == [0, 1, 0, 2, 0, 3] and merged.edge.tolist() == [0, 1, 2, 0, 3, 0, 4]
    assert merged.edges.count.tolist() == [4, 1, 1, 1, 1] and merged.members().tolist() == [3, 1, 1, 1]
    assert MergedEdges.of(edges, Equivalence.SLOTS_AND_COUNT).phrase.tolist() == [0, 1, 2, 3, 0, 0]


@every_merging_model
def test_merging_changes_no_figure_label_or_stored_factor(model, options):
    graph, starts = graph_of_rare_phrases(), with_and_without_merging(model, options)
    merged_rows, plain_rows = (start(graph, 4, [(1, 0)], EXACT).phrase_sums.shape[1] for start in starts)
    assert merged_rows < 0.9 * plain_rows and plain_rows == graph.counts.shape[0]
    merged, plain = (fit(start, graph, EXACT, 4, 15, 2) for start in starts)
    assert merged.last.figures(1) == pytest.approx(plain.last.figures(1), rel=1e-9)
    assert np.array_equal(merged.last.labels, plain.last.labels)
    for name, factor in plain.labeller.factors.items():
        assert np.array_equal(merged.labeller.factors[name].keys, factor.keys)
        assert np.array_equal(merged.labeller.factors[name].table, factor.table)
    assert fit(starts[0], graph, FUSED, 4, 15, 2).last.objective == pytest.approx(plain.last.objective, rel=1e-5)


@every_merging_model
def test_a_checkpoint_with_a_row_for_every_phrase_resumes(model, options, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint_module, "INTERVAL", 0)
    graph, (merging, plain) = graph_of_rare_phrases(), with_and_without_merging(model, options)
    fit(plain, graph, EXACT, 4, 5, seed=2, checkpoint=Checkpoint(tmp_path / "fit"))
    resumed = fit(merging, graph, EXACT, 4, 9, seed=1, checkpoint=Checkpoint(tmp_path / "fit"))
    assert resumed.last.figures(0) == pytest.approx(fit(plain, graph, EXACT, 4, 9, seed=2).last.figures(0), rel=1e-9)
