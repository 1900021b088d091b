"""A run's k-best lists and its splits."""

import json
import re

import pytest

from induce.api import InputError, Run
from induce.formats.cdec.weights import read_weights

LINES = ["nyu ka wof ka o miru ra .", ""]
QUICK = "model=hiero", "stop_after=labels"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "ranking"), [("best", "rescoring.txt"), ("hybrid", "weights.txt")])
def test_kbest_lists_are_those_of_the_command(request, command, name, ranking):
    folder = request.config.rootpath / "tests/released/format_1" / name
    run = Run(folder)
    found, [nothing] = run.nbest(LINES, 3)
    assert [found[0].text, nothing.text] == run.translate(LINES) and 1 < len(found) <= 3
    weights = read_weights(folder / ranking)
    listed = command("translate", f"run={folder}", "nbest=3", "derivations=true", stdin=LINES[0]).splitlines()
    for own, line in zip(found, listed, strict=True):
        _, text, features, score, source, tree, links = line.split(" ||| ")
        assert (own.text, own.derivation, own.source_tokens) == (text, tree, source.split())
        assert " ".join(f"{i}-{j}" for i, j in own.alignment) == links
        assert re.sub(r"\(\S+|\)", "", tree).split() == own.target_tokens
        shown = {key: float(value) for key, value in (each.split("=") for each in features.split())}
        assert {key: value for key, value in own.features.items() if value} == pytest.approx(shown, rel=1e-5)
        total = sum(weights.get(key, 0) * value for key, value in own.features.items())
        assert own.score == pytest.approx(total) == pytest.approx(float(score), rel=1e-5)
    with pytest.raises(InputError, match="k=0"):
        run.nbest(LINES, 0)


def texts(folder):
    return {path.name: path.read_text(encoding="utf-8").splitlines() for path in folder.iterdir()}


def test_splits_are_what_the_run_trained_and_tested_on(tmp_path, write_corpus, train_here):
    corpus = write_corpus(tmp_path / "corpus", 60)
    for path in (*(tmp_path / "corpus").glob("dev.*"), *(tmp_path / "corpus").glob("test.*")):
        path.unlink()
    keys = *corpus, "data.limit=30", "system=fuzzy"
    train_here(tmp_path / "run", *keys)
    train_here(tmp_path / "run", *keys, "write_splits=true")  # a finished run may be asked too
    written = texts(tmp_path / "run/splits")
    assert set(written) == {f"{part}.{side}" for part in ("train", "dev", "test") for side in ("xx", "en")}
    test = json.loads((tmp_path / "run/test.json").read_text())
    assert (written["test.xx"], [[line] for line in written["test.en"]]) == (test["sources"], test["references"])
    whole, held_out = texts(tmp_path / "corpus"), {*written["dev.xx"], *written["test.xx"]}
    pairs = [pair for pair in zip(whole["train.xx"], whole["train.en"], strict=True) if pair[0] not in held_out]
    assert list(zip(written["train.xx"], written["train.en"], strict=True)) == pairs[:30]

    run = Run(tmp_path / "run")
    assert len(run.write_splits(tmp_path / "copy")) == 6 and texts(tmp_path / "copy") == written
    with pytest.raises(InputError, match=r"train\.xx exists, and holds other text"):
        run.write_splits(tmp_path / "corpus")
    assert texts(tmp_path / "corpus") == whole
    (tmp_path / "corpus/train.en").write_text("\n".join(whole["train.en"]).replace("the", "a", 1))
    with pytest.raises(InputError, match=r"train\.target has changed"):
        run.write_splits(tmp_path / "other")


def test_splits_keep_every_reference_and_one_line_for_each_sentence(tmp_path, write_corpus, train_here):
    corpus = write_corpus(tmp_path / "corpus", 10, 2)
    (tmp_path / "corpus/test.en1").write_text("one\u2028line\n\n", encoding="utf-8")
    train_here(tmp_path / "run", *corpus, *QUICK, "write_splits=true")
    assert texts(tmp_path / "run/splits")["test.en1"] == ["one line", ""]


def test_text_of_one_language_has_splits_too(tmp_path, train_here):
    (tmp_path / "text").write_text("A cat.\nA dog.\nA fox.\n")
    train_here(tmp_path / "run", "data=text", f"data.train={tmp_path}/text", "data.target=en", "data.limit=2", *QUICK)
    Run(tmp_path / "run").write_splits(tmp_path / "splits")
    assert texts(tmp_path / "splits") == {"train.en": ["A cat.", "A dog."]}
