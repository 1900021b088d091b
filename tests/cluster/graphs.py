"""Small graphs and backends for the tests. Most have at most 8 clusters, so that they share compiled loops."""

import numpy as np
import pytest
import torch

from induce.cluster.backend import Backend
from induce.corpus.text.text import Text
from induce.graph.graph import merge_occurrences
from induce.graph.view import View

FUSED = Backend.choose("cpu")
EXACT = Backend(torch.device("cpu"), "reference", dtype=torch.float64)
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
BACKENDS = [
    pytest.param(FUSED, id="fused"),
    pytest.param(Backend.choose("cpu", "reference"), id="reference"),
    pytest.param(Backend(torch.device("cuda"), "reference"), id="cuda", marks=NO_GPU),
    pytest.param(Backend(torch.device("cuda"), "triton"), id="triton", marks=NO_GPU),
]


def view_of(phrase, context):
    """Phrase p is two words, each of which it shares with a neighbour."""
    distinct, phrase = np.unique(phrase, return_inverse=True)
    phrases = Text.of([f"a{number // 2}", f"b{(number + 1) // 2}"] for number in distinct)
    return View(phrases, phrase, [f"w{number}" for number in range(context.max() + 1)], context + 2)


def random_graph(occurrences=60, phrases=25, words=5, sides=1, scale=1.0, seed=0):
    rng = np.random.default_rng(seed)
    views = [
        view_of((phrases * rng.random(occurrences) ** 3).astype(int), rng.integers(words, size=(occurrences, 2)))
        for _ in range(sides)
    ]
    return merge_occurrences(views, rng.integers(1, 5, occurrences) * scale)[0]


def planted_graph(clusters=3, sides=1):
    """Each cluster has its own phrases, and all but a few of its context words. Returns each edge's too."""
    rng = np.random.default_rng(0)
    truth = rng.integers(clusters, size=900)

    def view():
        owner = np.where(rng.random((900, 2)) < 0.03, rng.integers(clusters, size=(900, 2)), truth[:, None])
        return view_of(truth * 10 + rng.integers(6, size=900), owner * 4 + rng.integers(4, size=(900, 2)))

    graph, edge = merge_occurrences([view() for _ in range(sides)])
    labels = np.empty(len(graph.count), int)
    labels[edge] = truth
    return graph, labels
