"""The Transformer as a system, with synthetic pairs, and pooled with a decoder."""

import json
import logging
import shutil

import numpy as np
import pytest

from induce.cli.server.queues import Queue
from induce.cli.server.service import Service
from induce.cli.server.translating import Question, answers
from induce.decode.search import OutputRequest
from induce.formats.storage.archive import read_arrays
from induce.formats.text import read_lines
from induce.localise.opening import open_translator
from induce.localise.user_files import UserFiles
from induce.report.curves import read_curves
from induce.run.config.commands import ServeConfig
from induce.run.folder import RunFolder, board_folder
from induce.scorers.transformer import training
from tests.localise.server.clients import completed

pytestmark = pytest.mark.slow

DATA = "data.limit=400", "data.held_out_limit=12", "tune.rounds=1", "tune.nbest=20", "workers=1"
SMALL = "transformer.width=32", "transformer.layers=1", "transformer.batch_size=256", "transformer.learning_rate=0.03"
KEYS = *DATA, *SMALL, "transformer.average=1", "transformer.precision=fp32"


def translated(run, lines, wanted=None, **user):
    translator = open_translator(RunFolder(run), user=UserFiles(**user))
    return list(translator.translate(lines, wanted or OutputRequest()))


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return f"cache_dir={tmp_path_factory.mktemp('cache')}"


@pytest.fixture(scope="module")
def alone(tmp_path_factory, train_here, cache):
    run = tmp_path_factory.mktemp("alone") / "run"
    metrics = train_here(run, "+experiment=transformer", *KEYS, "transformer.patience=2", cache)
    return shutil.move(run, run.with_name("moved")), metrics


def test_it_learns_to_translate_and_stops_by_its_dev_score(alone):
    run, metrics = alone
    assert metrics["test/bleu"] > 50
    assert metrics["transformer/converged"]
    assert metrics["transformer/checkpoints"] == metrics["transformer/best_checkpoint"] + 2
    [curve] = (each.lines[0] for each in read_curves(board_folder(run, "")) if each.tag == "transformer/dev_bleu")
    assert len(curve) == metrics["transformer/checkpoints"]
    assert max(curve, key=curve.get) == metrics["transformer/best_checkpoint"]
    assert "this score had stopped rising" in (run / "report.html").read_text()


def test_a_moved_run_translates_as_it_was_tested_and_answers_every_line(alone):
    run, _ = alone
    sources = json.loads((run / "test.json").read_text())["sources"]
    assert [each.best for each in translated(run, sources)] == list(read_lines(run / "test.hyp"))
    odd = translated(run, ["o", "ψ ||| ( [X]", "nyu ka . " * 40, ""], OutputRequest(3, trees=True))
    assert [bool(each.best) for each in odd] == [True, True, True, False]
    assert "ψ" in odd[1].best.split()
    assert [each.best for each in translated(run, [". . .", "ψ . 12 φ"])] == [". . .", "ψ . 12 φ"]


def test_a_killed_run_goes_on_to_the_same_weights(train_here, tmp_path, monkeypatch, caplog):
    keys = "+experiment=transformer", *KEYS, "transformer.max_checkpoints=2", "augment=hiero", "stop_after=grammar"
    monkeypatch.setattr(training, "_FEWEST_UPDATES", 1)
    monkeypatch.setattr(training.Checkpoint, "is_due", lambda *_: True)
    with caplog.at_level(logging.INFO):
        metrics = train_here(tmp_path / "whole", *keys, "device=cpu")
    assert caplog.text.index("expect the Transformer to train for") < caplog.text.index("Checkpoint 1")
    assert not metrics["transformer/converged"] and "before its dev score did" in caplog.text
    assert "before it had converged" in (tmp_path / "whole/report.html").read_text()

    batches, asked = training.Trainer.batches, []

    def killed_once(trainer, number):
        asked.append(number)
        if asked == [0, 1]:
            raise KeyboardInterrupt
        return batches(trainer, number)

    monkeypatch.setattr(training.Trainer, "batches", killed_once)
    with pytest.raises(KeyboardInterrupt):
        train_here(tmp_path / "killed", *keys, "device=cpu")
    train_here(tmp_path / "killed", *keys, "device=cpu")
    assert asked == [0, 1, 1]
    np.testing.assert_equal(*(read_arrays(tmp_path / name / "transformer.npz") for name in ("whole", "killed")))


def test_the_controls_put_in_the_same_phrases_as_the_categories(train_here, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "_FEWEST_UPDATES", 1)
    keys, shown = ("+experiment=transformer", *KEYS, "transformer.max_checkpoints=1", "model=em"), {}
    for augment in ("categories", "hiero", "random"):
        train_here(tmp_path / augment, *keys, "data.limit=60", "stop_after=grammar", f"augment={augment}")
        shown[augment] = json.loads((tmp_path / augment / "synthetic.json").read_text())["pairs"]
    inserted, replaced = ([[pair["target"][part] for pair in own] for own in shown.values()] for part in (2, 1))
    assert inserted[0] == inserted[1] == inserted[2]
    assert replaced[0] != replaced[1] != replaced[2]
    assert [len({pair["label"] for pair in own}) > 1 for own in shown.values()] == [True, False, True]
    assert f"<ins>{' '.join(inserted[0][0])}</ins>" in (tmp_path / "categories/report.html").read_text()


@pytest.mark.parametrize("system", ["hiero", "phrase"])
def test_its_translations_are_pooled_with_a_decoders(alone, train_here, cache, tmp_path, system):
    run, limits = tmp_path / "run", ("decoder.distortion_limit=0", "decoder.span_limit=1", "decoder.models=[]")
    keys = f"+experiment={system}", *KEYS, "transformer.patience=2", "rescoring.models=[transformer]", cache
    metrics = train_here(run, *keys, *limits)
    assert (run / "transformer.npz").read_bytes() == (alone[0] / "transformer.npz").read_bytes()
    assert metrics["test/bleu"] > metrics["test/first_pass_bleu"] + 10  # since the decoder cannot reorder

    sources = json.loads((run / "test.json").read_text())["sources"]
    found = translated(run, [*sources, "", "nyu ka . " * 40], OutputRequest(trees=True))
    assert [each.best for each in found[:-2]] == list(read_lines(run / "test.hyp"))
    assert any(each.nbest.trees[0].startswith("(transformer") for each in found)
    assert [bool(each.best) for each in found[-2:]] == [False, True]


def test_a_glossary_term_is_kept(alone, tmp_path):
    run, _ = alone
    source = json.loads((run / "test.json").read_text())["sources"][0]
    (tmp_path / "terms.tsv").write_text(f"{source.split()[0]}\tzebra crossing\n")
    [found] = translated(run, [source], glossary=[str(tmp_path / "terms.tsv")])
    assert found.best.count("zebra crossing") == 1


def test_the_server_explains_a_translation_by_its_alignment(alone):
    run, _ = alone
    service, source = Service(ServeConfig(str(run))), json.loads((run / "test.json").read_text())["sources"][0]
    [found] = completed(answers(Queue(lambda step: step(service)), Question(0, 0, True, False), [source]))
    [segment] = found["segments"]
    assert len(segment["phrases"]) > 2
    for side in ("source", "target"):
        shown = " ".join(phrase[side] for phrase in segment["phrases"]).replace("…", " ")
        assert sorted(shown.split()) == sorted(segment[side].split())
