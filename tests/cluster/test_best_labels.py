from itertools import product

import numpy as np
import pytest

from induce.cluster.best_labels import BestLabels
from induce.cluster.fit import fit
from induce.cluster.merging import merge
from induce.corpus.text.spans import Phrases, all_spans
from induce.corpus.text.text import Text
from induce.graph.headedness import is_head_final
from induce.metrics.labels import contingency, many_to_one
from tests.cluster.graphs import BACKENDS, FUSED
from tests.cluster.models import planted

pytestmark = pytest.mark.slow


def test_planted_categories_are_recovered():
    phrases = planted()
    labels, single = fit(BestLabels, phrases, FUSED, 8, 5).labels, phrases.spans.lengths == 1
    truth = np.array(["danv".index(word[0]) for word in phrases.text.vocabulary])[phrases.text.tokens]
    assert many_to_one(contingency(truth, labels[single])) > 98
    assert not set(labels[single]) & set(labels[~single])


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_objective_is_the_sum_over_all_state_sequences(backend):
    text = Text.of([["a", "b"], ["b", "c", "a"], [], ["c"], ["a", "b", "b"]] * 3)
    result = fit(BestLabels, Phrases(text, all_spans(text, 2)), backend, 3, 1)
    model = BestLabels(Phrases(text, all_spans(text, 2)), 3, [(1, 0)], backend)
    emissions, transitions = (table[0].cpu().numpy() + 1e-7 for table in (model._emitted, model._followed))
    emissions, transitions = emissions / emissions.sum(axis=0), transitions / transitions.sum(axis=1, keepdims=True)
    total = 0.0
    for words in filter(None, text):
        paths = np.array(list(product(range(len(transitions) - 1), repeat=len(words))))
        padded = np.pad(paths, ((0, 0), (1, 1)), constant_values=-1)
        emitted = emissions[model._vocabulary.numbers(words), paths].prod(axis=1)
        total += np.log(emitted @ transitions[padded[:, :-1], padded[:, 1:]].prod(axis=1))
    assert result.last.objective[0] == pytest.approx(total / len(text.tokens), rel=1e-5)


def test_the_objective_never_falls_and_restarts_are_independent():
    curve, phrases = [], planted(100)
    both = fit(BestLabels, phrases, FUSED, 5, 12, 2, watch=lambda _, now: curve.append(now.objective))
    assert np.diff(curve, axis=0).min() > -1e-6
    alone = BestLabels(phrases, 5, [(1, 1)], FUSED)
    for _ in range(12):
        alone.step()
    assert alone.snapshot().objective[0] == pytest.approx(both.last.objective[1], rel=1e-6)


@pytest.mark.parametrize("clusters", [1, 2, 3, 500])
def test_any_number_of_labels_works(clusters):
    phrases = planted(10)
    result = fit(BestLabels, phrases, FUSED, clusters, 3)
    assert np.isfinite(list(result.last.figures(0).values())).all()
    assert 0 <= result.labels.min() <= result.labels.max() < clusters


def test_the_edge_with_the_function_words_is_found():
    text = planted().text
    assert not is_head_final(text)
    assert is_head_final(Text.of(["«", *words[::-1], "."] for words in text))


def test_rows_of_the_same_proportions_merge_first():
    counts = np.array([[9, 1, 0], [0, 5, 5], [90, 10, 0], [0, 1, 1], [1, 0, 30]])
    assert merge(counts, 3).tolist() == [0, 1, 0, 1, 2]
    assert merge(counts, 9).tolist() == [0, 1, 2, 3, 4]
