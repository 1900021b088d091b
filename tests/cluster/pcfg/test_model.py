"""Inducing a PCFG."""

import logging
import random
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from induce.api import PhraseClusterer, PhraseGraph, Run
from induce.api.parts import Evidence
from induce.cluster import checkpoint as checkpoint_module
from induce.cluster.backend import HOST, Backend
from induce.cluster.checkpoint import Checkpoint
from induce.cluster.fit import fit
from induce.cluster.pcfg.brackets import best_trees
from induce.cluster.pcfg.learner import Learner
from induce.cluster.pcfg.model import Pcfg
from induce.corpus.text.spans import Phrases, all_spans
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.run.config.clustering import PcfgConfig
from tests.cluster.fake_gpu import GPU, fake_gpu
from tests.cluster.graphs import FUSED
from tests.cluster.models import planted

pytestmark = pytest.mark.slow

BRIEF = {"restart_steps": 8, "steps": 8, "batch": 8}


def fitted(phrases, backend=FUSED, clusters=4, restarts=2, watch=None, checkpoint=None, **keys):
    start = partial(Pcfg, **PcfgConfig(iterations=4, **BRIEF | keys).keywords())
    return fit(start, phrases, backend, clusters, 4, restarts, 1, watch, checkpoint, labels=3 * clusters)


def phrases_of(sentences):
    text = Text.of(sentences)
    return Phrases(text, all_spans(text, 3))


def constituents(parser, words):
    (parse,) = parser.parse(Text.of([words]))
    return {" ".join(words[start:end]) for start, end in parse.tree.categories if 1 < end - start < len(words)}


def planted_sentences(count):
    """Draw from a recursive grammar. A word's first letter is its tag."""
    rules = {"S": ["N V ."], "N": ["d n", "d n", "d a n", "i", "i", "N P"], "V": ["v N", "v P", "v N P"], "P": ["p N"]}
    draw, sizes = random.Random(0), {"d": 2, "p": 3, "i": 4, "a": 10, "n": 30, "v": 20}

    def words(symbol):
        if symbol in rules:
            return [word for child in draw.choice(rules[symbol]).split() for word in words(child)]
        return [f"{symbol}{draw.randrange(sizes[symbol])}" if symbol in sizes else symbol]

    return [words("S") for _ in range(count)]


def test_planted_phrases_are_found_with_the_full_stop_above_them_and_a_label_of_their_own():
    phrases = phrases_of(planted_sentences(600))
    result = fitted(phrases, clusters=12, restarts=3, restart_steps=500, steps=160, batch=16)
    found = constituents(result.labeller, ["d0", "n1", "v2", "p0", "d1", "n3", "."])
    assert found == {"d0 n1", "d1 n3", "p0 d1 n3", "v2 p0 d1 n3", "d0 n1 v2 p0 d1 n3"}
    tags = np.array([word[0] for word in phrases.text.vocabulary])[phrases.text.tokens[phrases.spans.start]]
    single = phrases.spans.lengths == 1
    assert (result.labels[single] >= 12).all() and (result.labels[~single] < 12).all()
    assert set(result.labels[single & (tags == "n")]).isdisjoint(result.labels[single & (tags == "d")])


class Pairs(Evidence):
    """Favours the first two words of a sentence and its last two."""

    def scores(self, training, spans):
        room = training.words.text.room[spans.start]
        return 5.0 * (spans.lengths == 2) * (room % 2 == 0)


class Faulty(Evidence):
    def scores(self, training, spans):
        return np.full(len(spans.start), np.nan)


def test_a_plugin_steers_the_trees():
    phrases = phrases_of([list("abcd")] * 20)
    result = fitted(phrases, clusters=8, evidence=["Pairs"], restart_steps=40, steps=60)
    assert constituents(result.labeller, list("abcd")) == {"a b", "c d"}
    for kind, message in (("Faulty", "Faulty must give a number"), ("egde", "Choose from: .*edge")):
        with pytest.raises(InputError, match=message):
            fitted(phrases, evidence=[kind])


@pytest.mark.parametrize("stop", [2, 3, 4])
def test_a_fit_goes_on_from_its_checkpoint_bit_for_bit_on_any_number_of_threads(stop, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint_module, "INTERVAL", 0)
    phrases, seen = planted(40), []

    def interrupt(iteration, snapshot):
        if iteration == stop:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fitted(phrases, watch=interrupt, checkpoint=Checkpoint(tmp_path / "fit"))
    watch, threaded = lambda number, _: seen.append(number), replace(FUSED, workers=2)
    resumed = fitted(phrases, threaded, watch=watch, checkpoint=Checkpoint(tmp_path / "fit"))
    assert seen == list(range(stop, 5))
    np.testing.assert_equal(resumed.labeller.to_arrays(), fitted(phrases).labeller.to_arrays())


def test_the_plain_path_learns_the_same_grammar():
    fused, plain = (fitted(planted(40), Backend(HOST, kernel)).labeller for kernel in ("fused", "reference"))
    np.testing.assert_allclose(fused.left, plain.left, atol=1e-3)
    np.testing.assert_allclose(fused.emissions, plain.emissions, atol=1e-3)


@pytest.mark.parametrize("sentences", [[["a"]], [["!", "?"], ["."]], [[], ["a", "b"], ["."], ["c"]]])
@pytest.mark.parametrize("keys", [{}, {"evidence": []}])
def test_the_smallest_texts_give_a_proper_grammar(sentences, keys):
    parser = fitted(phrases_of(sentences), **keys).labeller
    for table in (parser.root, parser.left, parser.right, parser.emissions):
        np.testing.assert_allclose(table.sum(axis=-1), 1, atol=1e-5)
    assert np.isfinite(parser.parse(Text.of([["new", "words", "."]]))[0].log_probability)


def test_long_sentences_are_counted_and_left_out_but_labelled(caplog):
    phrases = phrases_of([list("abc"), list("abcde" * 50), list("abcdef")])
    with caplog.at_level(logging.INFO):
        assert len(fitted(phrases, max_length=5).labels) == len(phrases.spans.start)
    assert "leaves out 2 sentences" in caplog.text
    with pytest.raises(InputError, match="max_length=2"):
        fitted(phrases, max_length=2)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the GPU is real")
@pytest.mark.parametrize("given_trees", [False, True])
def test_a_step_does_not_wait_for_a_gpu(given_trees):
    pytest.importorskip("triton")
    text = Text.of([list("abcab"), ["a"], list("cab")])
    scores = np.zeros(len(all_spans(text, 9).start))
    given = {"trees": best_trees(text.lengths, scores)} if given_trees else {"scores": scores}
    expected = Learner(text, 4, 1, (1,), FUSED, 5).step(0, text, **given)
    with fake_gpu() as gpu:
        learner = Learner(text, 4, 1, (1,), Backend(GPU, "triton"), 5)
        gpu.syncs = 0
        objective = learner.step(0, text, **given)
        assert gpu.syncs == 0 and objective.is_cuda
        assert objective.item() == pytest.approx(expected.item(), abs=1e-5)


def test_the_estimator_fits_saves_and_predicts(tmp_path):
    graph = PhraseGraph.from_text(" ".join(sentence) for sentence in planted(40).text)
    model = PhraseClusterer("pcfg", n_clusters=4, n_init=2, max_iter=2, model_params=BRIEF).fit(graph)
    model.save(tmp_path / "model.npz")
    phrases = [("", "d0 n1", "v2"), ("d0", "n1 v2", ""), ("d0", "unseen", "v2")]
    found = PhraseClusterer.load(tmp_path / "model.npz").predict_proba(phrases)
    assert found.shape == (3, 12) and model.predict_proba([]).shape == (0, 12)
    np.testing.assert_allclose(found[:, :4].sum(axis=1), [1, 1, 0])
    assert model.predict(phrases).tolist() == found.argmax(axis=1).tolist()


def test_its_labels_make_a_grammar_that_translates(tmp_path, write_corpus, train_here):
    keys = ["model=pcfg", "model.clusters=4", "model.iterations=2", "model.restart_steps=30", "model.steps=30"]
    metrics = train_here(tmp_path / "run", *write_corpus(tmp_path, 100), *keys, "tune.rounds=0", "rescoring.models=[]")
    assert metrics["test/bleu"] > 10
    (spans,) = Run(tmp_path / "run").label([(tmp_path / "test.en").read_text().splitlines()[0]])
    assert all((int(span.label[1:]) >= 4) == (span.end == span.start + 1) for span in spans)
