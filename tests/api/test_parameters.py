"""A fitted model's parameters as arrays, and models that are given as classes."""

import sys

import numpy as np
import pytest

from induce.api import InputError, PhraseClusterer, PhraseGraph, Run
from induce.api.models import EM, Backend, scaled
from induce.cluster import parameters
from induce.cluster.vb import VB
from induce.corpus.sample import sample_corpus

SENTENCES = [pair.target for pair in sample_corpus()["train"][:60]]
GRAPH = PhraseGraph.from_text(SENTENCES, max_phrase_length=2)


class Sharp(EM):
    def __init__(self, graph, clusters, seeds, backend, power=1.0):
        super().__init__(graph, clusters, seeds, backend)
        self.power = power

    def m_step(self):
        phrase_factors, row_factors = super().m_step()
        return phrase_factors, scaled(row_factors**self.power)


def row(tables, name, value, table):
    return tables[f"{name}.{table}"][tables[f"{name}.values"].tolist().index(value)]


def test_ems_arrays_are_the_distributions_that_it_fitted(tmp_path):
    PhraseClusterer(n_clusters=4, max_iter=10, device="cpu").fit(GRAPH).save(tmp_path / "model")
    loaded = PhraseClusterer.load(tmp_path / "model")
    tables = loaded.parameters()
    assert sorted(tables["phrase.values"]) == sorted(GRAPH.phrases)

    model = EM(GRAPH._graph, 4, [(1, 0)], Backend.choose("cpu"))
    for _ in range(10):
        model.step()
    names = GRAPH._graph.views[0].context_names()
    for place, (slot, exact) in zip(("left", "right"), model.by_slot(model.probabilities()), strict=True):
        found = [row(tables, f"word@{place}", names[word], "probabilities") for word in np.unique(slot.values)]
        assert np.array(found) == pytest.approx(exact[0].numpy(), rel=0.02, abs=1e-9)  # it is stored in bfloat16

    joint = row(tables, "phrase", "the cat", "weights") * row(tables, "word@left", "<s>", "probabilities")
    joint *= row(tables, "word@right", "will", "probabilities")
    assert joint / joint.sum() == pytest.approx(loaded.predict_proba([("", "the cat", "will")])[0], abs=0.01)


def test_the_mixtures_arrays_give_their_posteriors():
    slots = ["word@left", "suffix2@last", "class4@first", "length"]
    fitted = PhraseClusterer("phrase_labels", n_clusters=6, max_iter=2, slots=slots).fit(GRAPH)
    tables = fitted.parameters()
    the = tables["classes.class4"][tables["classes.words"].tolist().index("the")]
    values = zip(slots, ["<none>", "at", str(the), "2"], strict=True)
    odds = np.exp(sum(row(tables, f"phrases.{slot}", value, "log_weights") for slot, value in values))
    expected = np.bincount(tables["phrases.labels"], odds / odds.sum(), 6)
    assert fitted.predict_proba([("", "the cat", "will")])[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("model", "slots"), [("agree_direction", None), ("em", ["shape@left", "prefix1@right"])])
def test_every_row_has_its_text(model, slots):
    tables = PhraseClusterer(model, n_clusters=3, max_iter=2, slots=slots).fit(GRAPH).parameters()
    names = [key.removesuffix(".values") for key in tables if key.endswith(".values")]
    assert len(names) >= 3
    for name in names:
        values = tables[f"{name}.values"]
        assert all(values) and len(set(values)) == len(values) and tables[f"{name}.weights"].shape == (len(values), 3)


def test_of_too_many_phrases_the_most_frequent_keep_their_text(monkeypatch):
    monkeypatch.setattr(parameters, "_MOST_NAMED", 5)
    values = PhraseClusterer(n_clusters=2, max_iter=1).fit(GRAPH).parameters()["phrase.values"]
    assert len(values) == len(GRAPH.phrases) and "the" in values and 1 < np.count_nonzero(values) <= 5


def test_a_run_gives_the_arrays_of_the_same_fit(tmp_path, train_here):
    train_here(tmp_path, "data.limit=30", "model.clusters=3", "model.iterations=3", "stop_after=labels", "device=cpu")
    columns = [
        [getattr(pair, role) for pair in sample_corpus()["train"][:30]] for role in ("source", "target", "links")
    ]
    fitted = PhraseClusterer(n_clusters=3, max_iter=3, device="cpu").fit(PhraseGraph.from_parallel(*columns))
    np.testing.assert_equal(Run(tmp_path).parameters(), fitted.parameters())


def test_released_models_give_their_arrays(request):
    folder = request.config.rootpath / "tests/released/format_1"
    hmm = Run(folder / "best").parameters()
    assert hmm["emissions"].shape == (len(hmm["words"]), len(hmm["transitions"]) - 1) and "the" in hmm["words"]
    assert PhraseClusterer.load(folder / "clusterer.npz").parameters()["phrase.weights"].sum(axis=1) == pytest.approx(1)


def test_a_class_is_fitted_with_its_keywords_and_saved(tmp_path, monkeypatch):
    keys = {"n_clusters": 3, "max_iter": 4}
    plain = PhraseClusterer("em", **keys).fit(GRAPH).objective_
    assert PhraseClusterer(Sharp, **keys).fit(GRAPH).objective_ == pytest.approx(plain)
    sharp = PhraseClusterer(Sharp, model_params={"power": 2}, **keys).fit(GRAPH)
    assert sharp.objective_ != pytest.approx(plain)
    sharp.save(tmp_path / "model")
    assert PhraseClusterer.load(tmp_path / "model").get_params() == sharp.get_params()

    monkeypatch.delitem(sys.modules, __name__)
    loaded, triples = PhraseClusterer.load(tmp_path / "model"), [("the", "cat", "will"), ("a", "zebra", "")]
    assert loaded.model == f"{__name__}:Sharp" and __name__ not in sys.modules  # a file never causes an import
    assert (loaded.predict_proba(triples) == sharp.predict_proba(triples)).all()


def test_a_keyword_that_only_a_pickle_could_hold_is_refused(tmp_path):
    fitted = PhraseClusterer(Sharp, n_clusters=2, max_iter=1).fit(GRAPH)
    with pytest.raises(InputError, match="cannot save the parameter <built-in function len>"):
        fitted.set_params(model_params={"power": len}).save(tmp_path / "model")


def test_a_class_needs_no_module_that_could_be_imported(tmp_path):
    class Local(EM):
        pass

    PhraseClusterer(Local, n_clusters=2, max_iter=1).fit(GRAPH).save(tmp_path / "model")
    assert PhraseClusterer.load(tmp_path / "model").predict_proba([("the", "cat", "")]).shape == (1, 2)


@pytest.mark.parametrize(
    ("model", "params", "message"),
    [
        (Sharp, {"size": 1}, "does not fit Sharp.*'size'"),
        (VB, {"phrase_prior": -1}, "phrase_prior.*out of range"),
        (dict, None, "is no model"),
        (len, None, "is no model"),
        ("random_phrases", None, "is a baseline"),
    ],
)
def test_what_is_no_model_is_named(model, params, message):
    with pytest.raises(InputError, match=message):
        PhraseClusterer(model, model_params=params).fit(GRAPH)
