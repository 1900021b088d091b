import gzip

import numpy as np
import pytest
import torch

from induce.api import InputError, PhraseClusterer, PhraseGraph, Run
from induce.corpus.sample import sample_corpus
from tests.cluster.models import FITTED

pytestmark = pytest.mark.slow

PAIRS = sample_corpus()["train"][:300]
COLUMNS = [[getattr(pair, role) for pair in PAIRS] for role in ("source", "target", "links")]
TRIPLES = [
    ("the", "cat", "will see"),
    ("a", "zebra", "."),
    ("will", "see", "the"),
    ("", "we", "can"),
    ("<s>", "we", "can"),
]
ONE = torch.ones(1, 1).to_sparse()


@pytest.mark.parametrize("model", FITTED)
def test_each_model_fits_predicts_and_is_saved(tmp_path, model):
    graph = PhraseGraph.from_parallel(*COLUMNS, side="both" if model == "agree_language" else "target")
    fitted = PhraseClusterer(model, n_clusters=np.int64(12), max_iter=8, device="cpu").fit(graph)
    assert fitted.labels_.shape == graph.counts.values().shape and len(set(fitted.labels_)) > 3
    fitted.save(tmp_path / "model")
    loaded = PhraseClusterer.load(tmp_path / "model")
    assert loaded.get_params() == fitted.get_params() and (loaded.labels_ == fitted.labels_).all()
    assert (loaded.log_likelihood_, loaded.objective_) == (fitted.log_likelihood_, fitted.objective_)
    predicted = loaded.predict(TRIPLES)
    assert (predicted == fitted.predict(TRIPLES)).all() and predicted[3] == predicted[4]
    posteriors = loaded.predict_proba(TRIPLES)
    assert posteriors.shape == (5, 12) and posteriors.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert model == "best_labels" or (posteriors.argmax(axis=1) == predicted).all()  # it takes the likeliest state
    assert loaded.predict_proba([]).shape == (0, 12)


@pytest.mark.parametrize("verbose", [False, True])
def test_it_is_silent_unless_asked_for_progress(verbose, monkeypatch, capfd):
    bars = []
    monkeypatch.setattr("tqdm.tqdm", lambda items, desc, **style: bars.append(desc) or items)
    graph = PhraseGraph.from_parallel(COLUMNS[0][:30], COLUMNS[1][:30])
    PhraseClusterer("phrase_labels", n_clusters=4, slots=["state4@first", "class4@left"], verbose=verbose).fit(graph)
    assert bool(bars) == verbose and capfd.readouterr() == ("", "")


@pytest.mark.parametrize("model", ["em", "phrase_labels"])
def test_more_text_teaches_words_that_the_pairs_lack(model):
    more = [line.replace("cat", "zebra") for line in COLUMNS[1]]
    graph = PhraseGraph.from_parallel(*COLUMNS, text=more)
    fitted = PhraseClusterer(model, n_clusters=8, n_init=3).fit(graph)
    assert fitted.labels_.shape == graph.counts.values().shape and "zebra" not in graph.phrases
    zebra, cat = fitted.predict([("qq", "zebra", "qq"), ("qq", "cat", "qq")])  # the context says nothing
    assert zebra == cat


def test_phrase_labels_takes_a_users_tensor():
    text = PhraseGraph.from_text(COLUMNS[1], max_phrase_length=2)
    graph = PhraseGraph.from_coo(text.counts, text.phrases, [name.split(" <PHRASE> ") for name in text.contexts])
    fitted = PhraseClusterer("phrase_labels", n_clusters=10).fit(graph)
    noun, unseen, verb = fitted.predict([("a", "cat", "."), ("a", "zebra", "."), ("will", "see", "the")])
    assert set(fitted.labels_) == set(range(10)) and noun == unseen != verb
    with pytest.raises(InputError, match="lacks the slot word@left2"):
        fitted.set_params(slots=["word@left2"]).fit(graph)


def test_the_api_fits_what_the_command_fits(train_here, tmp_path):
    keys = "model=pr", "model.sigma=5", "model.iterations=5", "data.limit=300", "stop_after=labels", "seed=2"
    metrics = train_here(tmp_path, *keys, "device=cpu")
    model = PhraseClusterer().set_params(
        model="pr", max_iter=5, random_state=2, model_params={"sigma": 5}, device="cpu"
    )
    assert model.fit(PhraseGraph.from_parallel(*COLUMNS)).log_likelihood_ == metrics["cluster/log_likelihood"]
    span = Run(tmp_path).label(["the zebra will\r\n"], max_length=1)[0][1]
    assert (span.phrase, span.label) == ("zebra", f"X{model.predict([('the', 'zebra', 'will')])[0]}")


def test_text_alone_gives_nouns_one_cluster_and_verbs_another():
    graph = PhraseGraph.from_text(COLUMNS[1], max_phrase_length=1)
    assert {"cat", "."} <= set(graph.phrases) and "<s> <PHRASE> will" in graph.contexts
    noun, unseen, verb, *_ = PhraseClusterer(n_clusters=10, n_init=3).fit(graph).predict(TRIPLES)
    assert noun == unseen != verb


def test_pairs_without_alignments_are_aligned():
    assert "cat" in PhraseGraph.from_parallel(*COLUMNS[:2]).phrases


@pytest.mark.parametrize("named", [False, True])
def test_labels_follow_the_entries_of_a_users_tensor(named):
    # Two blocks, given out of order, with a repeat, a zero, and a row and a column that are never used.
    entries = [
        (4, 3, 5),
        (0, 0, 4),
        (3, 4, 6),
        (1, 1, 3),
        (0, 1, 5),
        (1, 0, 6),
        (3, 3, 4),
        (4, 4, 3),
        (0, 0, 1),
        (2, 0, 0),
    ]
    *indices, values = zip(*entries, strict=True)
    names = ["z", "y", "x", "w", "v"], [("the", "is"), ("a", "</s>"), ("x", "x"), ("will", "it"), ("<s>", "them")]
    counts = torch.sparse_coo_tensor(indices, values, (5, 5), check_invariants=True)
    graph = PhraseGraph.from_coo(counts, *names[: 2 * named])
    model = PhraseClusterer(n_clusters=2, n_init=3).fit(graph)
    assert graph.counts.values().tolist() == [5, 5, 6, 3, 4, 6, 5, 3] and graph.phrases[3] == ("w" if named else "3")
    assert model.labels_.tolist() in ([0] * 4 + [1] * 4, [1] * 4 + [0] * 4)
    new = [("a", "new", ""), ("will", "new", "it")] if named else [("1", "new", ""), ("3", "new", "")]
    assert model.predict(new).tolist() == model.labels_[[0, -1]].tolist()


def unchecked(indices, values):
    return torch.sparse_coo_tensor(indices, values, (2, 2), check_invariants=False)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: PhraseGraph.from_coo(unchecked([[0], [2]], [1.0])), "out of range"),
        (lambda: PhraseGraph.from_coo(unchecked([[-1], [0]], [1.0])), "out of range"),
        (lambda: PhraseGraph.from_coo(unchecked([[0], [0]], [float("nan")])), "finite and not negative"),
        (lambda: PhraseGraph.from_coo(torch.ones(2, 2)), "to_sparse"),
        (lambda: PhraseGraph.from_coo(ONE, ["a", "b"]), "2 phrases"),
        (lambda: PhraseGraph.from_coo(ONE, ["a"], [("b c", "d")]), "same number of words"),
        (lambda: PhraseGraph.from_coo(ONE, ["a"], ["bc"]), "pair of strings"),
        (lambda: PhraseGraph.from_text("one string"), "list of strings"),
        (lambda: PhraseGraph.from_text([["a", "b"]]), "list of strings"),
        (lambda: PhraseGraph.from_text([" "]), "no words"),
        (lambda: PhraseGraph.from_parallel(["a"], ["b", "c"]), "sources has 1 lines but targets has 2"),
        (lambda: PhraseGraph.from_parallel(["a"], ["b"], ["0-1"]), "links, line 1"),
        (lambda: PhraseClusterer().fit(ONE), "takes a PhraseGraph"),
        (lambda: PhraseClusterer("hiero").fit(PhraseGraph.from_coo(ONE)), "Choose from"),
        (lambda: PhraseClusterer(n_clusters=0).fit(PhraseGraph.from_coo(ONE)), "out of range"),
        (lambda: PhraseClusterer("best_labels").fit(PhraseGraph.from_coo(ONE)), "needs sentences"),
        (lambda: PhraseClusterer(model_params={"sigma": 1}).fit(PhraseGraph.from_coo(ONE)), "has no sigma"),
        (lambda: PhraseClusterer().set_params(clusters=2), "no parameter clusters"),
        (lambda: PhraseClusterer().predict(TRIPLES), "not fitted"),
        (lambda: PhraseClusterer().fit(PhraseGraph.from_coo(ONE)).predict(["cat"]), "triples"),
        (lambda: Run("absent"), "not a run folder"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_loading_never_unpickles(tmp_path):
    np.savez(tmp_path / "model.npz", record=np.array([gzip.GzipFile], object))
    with pytest.raises(InputError, match="cannot read"):
        PhraseClusterer.load(tmp_path / "model.npz")
