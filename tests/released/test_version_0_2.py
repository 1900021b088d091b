"""Every form that version 0.2 stores gives what that version gave. README.md says how the files were made."""

import csv
import gzip
import json
import shutil
import tarfile
from pathlib import Path

import pytest

from induce.api import PhraseClusterer, Run
from induce.formats.cdec.weights import read_weights
from induce.formats.placeholders import PLACEHOLDER
from tests.released.comparing import assert_same_row, close_to, lines_of, numbers_of

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).parent / "version_0_2"
FINISHED, UNFINISHED, CLUSTERERS = (
    json.loads((FOLDER / f"expected/{name}.json").read_bytes()) for name in ("finished", "unfinished", "clusterers")
)


def finished_with(result):
    return [name for name, expected in FINISHED.items() if result in expected]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """The folder that holds finished/ and unfinished/."""
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(FOLDER / "runs.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture
def copy_of(runs, tmp_path, monkeypatch):
    """Copy a run to a working directory that has the inputs where the run's keys name them."""
    shutil.copytree(FOLDER / "inputs", tmp_path / "inputs")
    monkeypatch.chdir(tmp_path)
    return lambda run: shutil.copytree(runs / run, tmp_path / "run")


@pytest.mark.parametrize("name", finished_with("translate"))
def test_a_run_translates_its_test_sets_and_other_lines(runs, name):
    folder = runs / "finished" / name
    run = Run(folder)
    for test_set in ["test", "repeats"] if "data.repeats" in FINISHED[name]["keys"] else ["test"]:
        sources = json.loads((folder / f"{test_set}.json").read_bytes())["sources"]
        assert run.translate(sources) == lines_of(folder / f"{test_set}.hyp")
    # A line with an unknown word, and training sentences. The raw corpus has one that training skipped.
    expected = FINISHED[name]["translate"]
    for (line, before), now in zip(expected.items(), run.translate(list(expected)), strict=True):
        # On raw text the safeguards now guard placeholders, which may change the words around one.
        guarded = PLACEHOLDER.findall(line) if name in ("vb", "hybrid") else []
        assert PLACEHOLDER.findall(now) == guarded if guarded else now == before


@pytest.mark.parametrize("name", finished_with("nbest"))
def test_a_run_gives_the_same_features_and_derivations(command, runs, name):
    """A stored model may be lost without changing the best translation, but not without changing its features."""
    expected = FINISHED[name]["nbest"]
    keys = f"run={runs / 'finished' / name}", "nbest=2", "derivations=true"
    keys += ("decoder.safeguards=false",) * (name in ("vb", "hybrid"))  # they change lines with placeholders
    output = command("translate", *keys, stdin="\n".join(expected["lines"]))
    for line, released in zip(output.splitlines(), expected["output"], strict=True):
        fields, released_fields = line.split(" ||| "), released.split(" ||| ")
        assert float(fields.pop(3)) == close_to(float(released_fields.pop(3)))
        assert numbers_of(fields.pop(2).split(), "=") == close_to(numbers_of(released_fields.pop(2).split(), "="))
        assert fields == released_fields


@pytest.mark.parametrize("name", finished_with("examples"))
def test_a_run_names_the_same_examples(command, runs, name):
    expected = FINISHED[name]["examples"]
    keys = f"run={runs / 'finished' / name}", "examples=true"
    output = command("translate", *keys, stdin="\n".join(expected["lines"]))
    assert list(map(json.loads, output.splitlines())) == list(map(json.loads, expected["output"]))


@pytest.mark.parametrize("name", finished_with("label"))
def test_a_run_labels_a_new_line(runs, name):
    expected = FINISHED[name]["label"]
    [spans] = Run(runs / "finished" / name).label([expected["line"]], max_length=2)
    assert " ".join(f"{span.start}-{span.end}:{span.label}" for span in spans) == expected["spans"]
    assert [span.probability for span in spans] == close_to(expected["probabilities"])


@pytest.mark.parametrize("name", FINISHED)
def test_the_command_that_made_a_run_finds_it_finished_and_writes_its_report(train_here, copy_of, name):
    run = copy_of(f"finished/{name}")
    stored = json.loads((run / "metrics.json").read_bytes())
    assert train_here(run, *FINISHED[name]["keys"].split()) == stored  # the times too, so no stage ran again
    assert (run / "report.html").exists()


@pytest.mark.parametrize("name", UNFINISHED)
def test_an_unfinished_run_goes_on_to_the_same_end(train_here, copy_of, name):
    """README.md says how this tells a checkpoint that was read from one that was ignored."""
    run, expected = copy_of(f"unfinished/{name}"), UNFINISHED[name]
    metrics = train_here(run, *expected["keys"].split())
    assert {key: metrics[key] for key in expected["metrics"]} == close_to(expected["metrics"])
    if "first_spans" in expected:
        assert gzip.decompress((run / "spans.txt.gz").read_bytes()).decode().splitlines()[:3] == expected["first_spans"]
    if "translations" in expected:
        assert lines_of(run / "test.hyp") == expected["translations"]
        weights = read_weights(run / "weights.txt")
        weights.pop("PartedNumber", None)  # a safeguard of raw text, which that version lacked
        assert weights == close_to(expected["weights"])
    assert not (run / "checkpoints").exists()


def test_runs_are_compared(command, runs):
    chosen = "runs=[finished/phrase,finished/samt,finished/agree_direction]"
    keys = "baseline=finished/phrase", "format=csv", "metrics=[cluster/conditional_entropy,test/bleu]"
    rows = csv.DictReader(command("compare", chosen, *keys, cwd=runs).splitlines())
    for row, released in zip(rows, csv.DictReader(lines_of(FOLDER / "expected/compare.csv")), strict=True):
        assert_same_row(row, released, runs / "finished", "phrase")


@pytest.mark.parametrize("name", CLUSTERERS)
def test_a_saved_clusterer_loads_whole_and_can_be_saved_again(tmp_path, name):
    expected, released = CLUSTERERS[name], FOLDER / f"clusterers/{name}.npz"
    PhraseClusterer.load(released).save(tmp_path / "again.npz")
    for model in map(PhraseClusterer.load, (released, tmp_path / "again.npz")):
        assert {key: model.get_params()[key] for key in expected["params"]} == expected["params"]
        assert " ".join(map(str, model.labels_)) == expected["labels"]
        assert (model.log_likelihood_, model.objective_) == (expected["log_likelihood"], expected["objective"])
        phrases = [tuple(phrase.split("|")) for phrase in expected["phrases"]]
        assert model.predict(phrases).tolist() == expected["predicted"]
