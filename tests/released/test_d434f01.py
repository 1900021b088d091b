"""Runs made on raw text by d434f01 and d5f31fd give what those commits gave. README.md says how they were made."""

import csv
import json
import shutil
import tarfile
from dataclasses import asdict
from pathlib import Path

import pytest
from sacrebleu import sentence_chrf

from induce.api import PhraseClusterer, Run
from induce.formats.cdec.weights import read_weights
from induce.localise.opening import open_translator
from induce.run.folder import RunFolder
from tests.released.comparing import assert_same_row, close_to, lines_of, numbers_of

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
COMMITS = "d434f01", "d5f31fd"
INPUTS = HERE / "d434f01/inputs"


def expected_of(commit, name):
    return json.loads((HERE / commit / f"expected/{name}.json").read_bytes())


FINISHED = {
    f"{commit}/finished/{name}": expected
    for commit in COMMITS
    for name, expected in expected_of(commit, "finished").items()
}
UNFINISHED, CLUSTERERS = expected_of("d434f01", "unfinished"), expected_of("d434f01", "clusterers")
# d5f31fd had no safeguards, and left words of these lines in English.
REFERENCES = {
    "Save the <b>selected page</b>.": "Enregistrer la <b>page sélectionnée</b>.",
    "CLOSE THE EMPTY FILE": "FERMER LE FICHIER VIDE",
    "Delete The Selected Page": "Supprimer la page sélectionnée",
    "&Close the document": "&Fermer le document",
}
# Both commits left the English mark in this number, which a French reader takes for a decimal comma.
MENDED = {"The folder has 2,750 lines.": "Le dossier has 2\u00a0750 lignes."}


def finished_with(result):
    return [name for name, expected in FINISHED.items() if result in expected]


def snapshot(folder):
    """Return each path's content and time. A folder's time shows even a file that was made and then deleted."""
    paths = folder, *folder.rglob("*")
    return {path: (path.is_file() and hash(path.read_bytes()), path.stat().st_mtime_ns) for path in paths}


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    for commit in COMMITS:
        with tarfile.open(HERE / commit / "runs.tar.xz") as archive:
            archive.extractall(folder / commit, filter="data")
    return folder


@pytest.fixture
def runs(extracted):
    """The folder of both commits' runs. A test that changes or adds a file in it fails."""
    before = snapshot(extracted)
    yield extracted
    assert snapshot(extracted) == before


@pytest.fixture
def train_again(command, runs, tmp_path):
    """Repeat the training command on a copy of a run. Returns the copy, and its metrics before and after."""

    def train(name, keys):
        shutil.copytree(INPUTS, tmp_path / "inputs")
        run = shutil.copytree(runs / name, tmp_path / "run")
        before = json.loads((run / "metrics.json").read_bytes())
        command("train", *keys.split(), "hydra.run.dir=run", cwd=tmp_path)
        return run, before, json.loads((run / "metrics.json").read_bytes())

    return train


@pytest.mark.parametrize("name", FINISHED)
def test_a_run_translates_its_test_set_and_harder_lines(runs, name):
    expected = FINISHED[name]["test"] | FINISHED[name]["translate"]
    for (line, before), now in zip(expected.items(), Run(runs / name).translate(list(expected)), strict=True):
        if line in MENDED:
            assert now == MENDED[line]
        elif name.startswith("d5f31fd") and line in REFERENCES:
            assert sentence_chrf(now, [REFERENCES[line]]).score >= sentence_chrf(before, [REFERENCES[line]]).score
        else:
            assert now == before


@pytest.mark.parametrize("name", finished_with("confidence"))
def test_a_run_gives_the_same_confidences(runs, name):
    """The safeguards leave other k-best lists, which moves an estimate a little.

    A negated line has lost the rivals that dropped its negation, so it may be much surer.
    """
    stored = json.loads((runs / name / "confidence.json").read_bytes())
    assert stored["terms"] and asdict(open_translator(RunFolder(runs / name)).estimator) == stored
    expected = {line: confidence for line, confidence in FINISHED[name]["confidence"].items() if line not in MENDED}
    found = Run(runs / name).translate_with_confidence(list(expected))
    for (line, before), (_, now) in zip(expected.items(), found, strict=True):
        assert before - 0.1 <= now <= (1 if "cannot" in line else before + 0.1), line


@pytest.mark.parametrize("name", finished_with("glossary"))
def test_a_run_obeys_a_glossary_as_it_did(runs, name):
    expected = FINISHED[name]["glossary"]
    assert Run(runs / name, glossary=INPUTS / "glossary.tsv").translate(list(expected)) == list(expected.values())


@pytest.mark.parametrize("name", FINISHED)
def test_a_run_gives_the_same_features(command, runs, name):
    """A stored model may be lost without changing the best translation, but not without changing its features."""
    without_beam = FINISHED[name].get("nbest_without_beam")
    expected = without_beam or FINISHED[name]["nbest"]
    output = command(
        "translate",
        f"run={runs / name}",
        *(("nbest=4", "decoder.beam=0") if without_beam else ("nbest=2",)),
        f"decoder.safeguards={name.startswith('d434f01')}",
        stdin=expected["line"],
    )
    for line, released in zip(output.splitlines(), expected["output"], strict=True):
        fields, released_fields = line.split(" ||| "), released.split(" ||| ")
        assert fields[:2] == released_fields[:2]
        assert numbers_of(fields[2].split(), "=") == close_to(numbers_of(released_fields[2].split(), "="))
        assert float(fields[3]) == close_to(float(released_fields[3]))


@pytest.mark.parametrize("name", finished_with("label"))
def test_a_run_labels_a_new_line(runs, name):
    expected = FINISHED[name]["label"]
    [spans] = Run(runs / name).label([expected["line"]], max_length=2)
    assert " ".join(f"{span.start}-{span.end}:{span.label}" for span in spans) == expected["spans"]
    assert [span.probability for span in spans] == close_to(expected["probabilities"])


def test_an_unfinished_run_labels_with_the_command(command, runs):
    """It has the same keys and seed as the finished run, and so the same model."""
    expected = FINISHED["d434f01/finished/best"]["label"]
    output = command("label", f"run={runs / 'd434f01/unfinished/best'}", "max_length=2", stdin=expected["line"])
    assert output.strip() == expected["spans"]


@pytest.mark.parametrize("commit", COMMITS)
def test_runs_are_compared(command, runs, commit):
    output = command("compare", "runs=finished", "format=csv", "metrics=[dev/bleu,test/bleu]", cwd=runs / commit)
    expected = csv.DictReader(lines_of(HERE / commit / "expected/compare.csv"))
    for row, released in zip(csv.DictReader(output.splitlines()), expected, strict=True):
        assert_same_row(row, released, runs / commit / "finished", "best")


@pytest.mark.parametrize("name", FINISHED)
def test_a_read_only_run_opens(runs, tmp_path, name):
    folder, expected = shutil.copytree(runs / name, tmp_path / "run"), FINISHED[name]
    before = snapshot(folder)
    for path in before:
        path.chmod(0o555 if path.is_dir() else 0o444)
    run = Run(folder)
    assert run.translate(list(expected["test"])) == list(expected["test"].values())
    if "label" in expected:
        [spans] = run.label([expected["label"]["line"]], max_length=2)
        assert [span.probability for span in spans] == close_to(expected["label"]["probabilities"])
    assert snapshot(folder) == before  # root can write whatever the mode


@pytest.mark.parametrize("name", ["d434f01/finished/memory", "d5f31fd/finished/em"])
def test_the_command_that_made_a_run_finds_it_finished(train_again, name):
    run, before, after = train_again(name, FINISHED[name]["keys"])
    assert after == before  # the times too, so no stage ran again
    assert Run(run).translate(list(FINISHED[name]["test"])) == list(FINISHED[name]["test"].values())


@pytest.mark.parametrize("name", UNFINISHED)
def test_an_unfinished_run_goes_on_to_the_end_of_a_new_one(train_again, command, tmp_path, name):
    """The safeguards now bar other rules while it is tuned, so its end is no longer the one that d434f01 reached."""
    expected = UNFINISHED[name]
    run, before, after = train_again(f"d434f01/unfinished/{name}", expected["keys"])
    assert f"time/{expected['stop_after']}" in before
    assert {key: after[key] for key in before} == before  # the times too, so no finished stage ran again
    command("train", *expected["keys"].split(), "hydra.run.dir=new", cwd=tmp_path)
    assert lines_of(run / "test.hyp") == lines_of(tmp_path / "new/test.hyp")
    weights, new = (read_weights(folder / "weights.txt") for folder in (run, tmp_path / "new"))
    assert weights == pytest.approx(new, abs=1e-3)  # they follow from networks fitted in float32
    assert weights.keys() >= expected["weights"].keys()


@pytest.mark.parametrize("name", CLUSTERERS)
def test_a_saved_clusterer_loads_whole_and_can_be_saved_again(tmp_path, name):
    expected, released = CLUSTERERS[name], HERE / f"d434f01/clusterers/{name}.npz"
    PhraseClusterer.load(released).save(tmp_path / "again.npz")
    for model in map(PhraseClusterer.load, (released, tmp_path / "again.npz")):
        assert {key: model.get_params()[key] for key in expected["params"]} == expected["params"]
        assert " ".join(map(str, model.labels_)) == expected["labels"]
        assert (model.log_likelihood_, model.objective_) == (expected["log_likelihood"], expected["objective"])
        phrases = [tuple(phrase.split("|")) for phrase in expected["phrases"]]
        assert model.predict(phrases).tolist() == expected["predicted"]
        assert model.predict_proba(phrases).flatten().tolist() == close_to(expected["posteriors"])
