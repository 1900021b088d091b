"""What a plug-in model is told when its scores, labels or posteriors are unusable, or when it has no likelihood."""

import json
from dataclasses import dataclass, replace

import numpy as np
import pytest

from induce.api import InputError, PhraseClusterer, PhraseGraph, Run
from induce.api.models import EM
from induce.api.parts import Labeller, Labelling
from induce.cli.train import objective_value

GRAPH = PhraseGraph.from_text(["a b c", "a c", "d b"])
SMALL = "data.limit=20", "stop_after=labels", "model.name=mine", "model.clusters=3", "model.iterations=5"


class Diverging(EM):
    steps = 0

    def step(self):
        super().step()
        self.steps += 1
        if self.steps == 3:
            self.row_sums[-1] = np.nan


class Altered(EM):
    def __init__(self, graph, clusters, seeds, backend, change=""):
        super().__init__(graph, clusters, seeds, backend)
        self.change = change

    def snapshot(self):
        found, scores = super().snapshot(), ("objective", "log_likelihood", "posterior_entropy")
        changes = {
            "none": dict.fromkeys(scores),
            "zeros": dict.fromkeys(scores, np.zeros(1)),
            "infinite": {"log_likelihood": np.full(1, -np.inf)},
            "scalar": {"objective": -1.0},
            "nan_labels": {"labels": found.labels * np.nan},
            "large_labels": {"labels": found.labels + 3},
        }
        return replace(found, **changes[self.change])


@dataclass
class Undefined(Labeller):
    def posteriors(self, text, spans):
        return np.full((len(spans.start), 3), np.nan)


class Unsmoothed(EM):
    def labeller(self, restart):
        return Undefined()


def nan_baseline(target, clusters, seed):
    return Labelling(["X"], target.spans.start * np.nan)


def model_file(folder, name, change=None):
    keys = {"_target_": f"{__name__}.{name}", "name": "mine", "options": {"change": change} if change else {}}
    (folder / "mine.yaml").write_text(json.dumps(keys))
    return str(folder / "mine.yaml")


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("Diverging", None, "model=mine gave .*log_likelihood = nan.* at iteration 3"),
        ("Altered", "infinite", "model=mine gave log_likelihood = -inf at iteration 1"),
        ("Altered", "scalar", r"model=mine gave its objective the shape \(\) at iteration"),
        ("Altered", "nan_labels", "model=mine gave labels that are no clusters at iteration"),
        ("Altered", "large_labels", "integers from 0 to 2"),
        ("Unsmoothed", None, "labeller Undefined of model=mine gave posteriors that are NaN"),
    ],
)
def test_a_faulty_model_is_named_with_its_first_bad_iteration(tmp_path, train_here, name, change, message):
    options = [f"+model.options.change={change}"] if change else []
    with pytest.raises(InputError, match=message):
        train_here(tmp_path / "run", f"model._target_={__name__}.{name}", *options, *SMALL)
    assert (tmp_path / "run/error.txt").exists() and not (tmp_path / "run/model.npz").exists()
    with pytest.raises(InputError, match=message):
        PhraseClusterer(model_file(tmp_path, name, change), n_clusters=3, max_iter=5).fit(GRAPH)


def test_one_restart_with_nan_is_not_taken_for_the_best(tmp_path):
    with pytest.raises(InputError, match="iteration 3 of restart 1"):
        PhraseClusterer(model_file(tmp_path, "Diverging"), n_clusters=3, n_init=2).fit(GRAPH)


def test_a_baseline_must_give_labels(tmp_path, train_here):
    with pytest.raises(InputError, match=r"model=mine must give each of the .* occurrences an integer from 0 to 0"):
        train_here(tmp_path, f"model._target_={__name__}.nan_baseline", *SMALL)


@pytest.mark.parametrize("change", ["none", "zeros"])
def test_a_model_with_no_likelihood_reports_none_and_cannot_win_a_search(tmp_path, train_here, caplog, change):
    keys = f"model._target_={__name__}.Altered", f"+model.options.change={change}"
    metrics = train_here(tmp_path / "run", *keys, *SMALL)
    assert "model=mine gave no log-likelihood at iteration 5" in caplog.text
    assert "cluster/log_likelihood" not in metrics and len(Run(tmp_path / "run").label(["the cat"])[0]) == 3
    for key in ("cluster/log_likelihood", "cluster/objective"):
        with pytest.raises(InputError, match=f"objective={key} is not among the run's figures, with model=mine"):
            objective_value(metrics, key, "mine")
    assert objective_value(metrics, "cluster/held_out_likelihood", "mine") < 0
    PhraseClusterer(model_file(tmp_path, "Altered", change), n_clusters=3).fit(GRAPH).save(tmp_path / "model")
    assert PhraseClusterer.load(tmp_path / "model").log_likelihood_ is None
