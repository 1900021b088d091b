"""Each model through the whole labelling stage."""

import numpy as np
import pytest

from induce.errors import InputError
from induce.formats.text import read_lines
from induce.run.folder import RunFolder
from induce.systems.labeller import RunLabeller
from tests.cluster.models import FITTED
from tests.grids import pairwise_grid

pytestmark = pytest.mark.slow


@pytest.fixture
def corpus(tmp_path, write_corpus):
    quick = ["model.clusters=8", "model.iterations=12", "graph.classes=8", "stop_after=labels", "device=cpu"]
    return [*write_corpus(tmp_path / "corpus", pairs=100), *quick]


@pytest.mark.parametrize("model", [*FITTED, "random", "hiero"])
def test_labels_are_the_same_without_trees(tmp_path, train_here, corpus, model):
    scored = train_here(tmp_path / "a", f"+experiment={model}", *corpus, "model.restarts=2")
    assert {"cluster/many_to_one", "cluster/v_measure", "cluster/phrase_entropy"} <= scored.keys()
    assert ("cluster/duality_gap" in scored) == (model == "pr")
    assert (scored["cluster/conditional_entropy"] < 2) == (model in FITTED)
    (tmp_path / "corpus/train.en.trees").unlink()
    assert "cluster/v_measure" not in train_here(tmp_path / "b", f"model={model}", *corpus, "model.restarts=2")
    assert (tmp_path / "a/spans.txt.gz").read_bytes() == (tmp_path / "b/spans.txt.gz").read_bytes()


@pytest.mark.parametrize(("model", "labels"), [("pos", {"[NN]", "[DT-NN]"}), ("samt", {"[NN]", "[NP]", "[PP]"})])
def test_supervised_labels_translate_and_need_trees(tmp_path, train_here, shuffled_control, corpus, model, labels):
    settings = [f"+experiment={model}", *corpus, "stop_after=null", "tune.rounds=0"]
    metrics = train_here(tmp_path / "a", *settings)
    control = shuffled_control(100, 8, f"+experiment={model}", "tune.rounds=0", "device=cpu")
    assert metrics["test/bleu"] > control["test/bleu"] + 30
    assert metrics["cluster/conditional_entropy"] == pytest.approx(0)
    assert labels <= {rule.split()[0] for rule in read_lines(tmp_path / "a/grammar.gz")}
    with pytest.raises(InputError, match="fits nothing"):
        RunLabeller.open(RunFolder(tmp_path / "a"))
    (tmp_path / "corpus/train.en.trees").unlink()
    with pytest.raises(InputError, match=r"data\.trees"):
        train_here(tmp_path / "b", *settings)


@pytest.mark.parametrize("model", FITTED)
def test_every_graph_works_or_is_refused_with_the_reason(tmp_path, train_here, corpus, model):
    units = ["words", "classes"]
    for number, (side, window, *chosen) in enumerate(pairwise_grid(["target", "source", "both"], [1, 2], units, units)):
        keys = f"side={side}", f"window={window}", f"phrase_units={chosen[0]}", f"context_units={chosen[1]}"
        settings = [f"model={model}", *corpus, "data.limit=12", "model.iterations=1", "kernel=reference"]
        settings += [f"graph.{key}" for key in keys]
        refused = {"agree_language": side != "both", "best_labels": side == "both" or "classes" in chosen}
        if refused.get(model):
            with pytest.raises(InputError, match=f"model={model} "):
                train_here(tmp_path / str(number), *settings)
            continue
        assert np.isfinite(train_here(tmp_path / str(number), *settings)["cluster/objective"])
        [spans] = RunLabeller.open(RunFolder(tmp_path / str(number))).label(["the zebra nyu"])
        assert len(spans) == 6 and all(1 / 8 <= span.probability <= 1 + 1e-6 for span in spans)


@pytest.mark.parametrize(
    "settings",
    [
        "model=em graph.window=2",
        "model=vb graph.side=source",
        "model=agree_direction graph.context_units=classes",
        "model=em graph.phrase_units=classes",
        "model=best_labels",
        "model=phrase_labels",
        "model=phrase_labels graph.side=source",
        "model=em graph.slots=[class8@left,suffix2@last,state6@right2,length]",
        "model=agree_direction graph.slots=[class8@left,shape@first,word@right]",
    ],
)
def test_training_text_gets_its_training_labels(tmp_path, train_here, corpus, settings):
    train_here(tmp_path / "run", *corpus, *settings.split())
    name, column = ("train.xx", 0) if "source" in settings else ("train.en", 2)
    labelled = RunLabeller.open(RunFolder(tmp_path / "run")).label(read_lines(tmp_path / "corpus" / name))
    same = []
    for spans, line in zip(labelled, read_lines(tmp_path / "run/spans.txt.gz"), strict=True):
        given = {(str(span.start), str(span.end)): span.label for span in spans}
        rows = (entry.replace(":", "-").split("-") for entry in line.split())
        same += [given[row[column], row[column + 1]] == row[4] for row in rows]
    assert np.mean(same) > 0.995  # all but ties


@pytest.mark.parametrize("model", FITTED)
def test_an_unseen_word_is_labelled_by_its_context(tmp_path, train_here, corpus, model):
    train_here(tmp_path / "run", *corpus, f"model={model}", "model.iterations=30", "model.restarts=3")
    lines = ["the zebra will see the dog .", "the cat will see the dog .", "the cat will zebra the dog ."]
    noun, known, verb = RunLabeller.open(RunFolder(tmp_path / "run")).label(lines, max_length=1)
    assert noun[1].label == known[1].label != verb[3].label
