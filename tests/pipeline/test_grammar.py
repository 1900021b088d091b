"""`induce.grammar`, and forced decoding with `induce.translate`, on trained runs."""

import gzip
import logging
import re
import shutil
import tarfile
from pathlib import Path

import pytest

from induce.cli.grammar import write_whole_grammar
from induce.cli.translate import translate
from induce.errors import InputError
from induce.formats.text import read_lines
from induce.run.config.commands import FileConfig, TranslateConfig, WholeGrammarConfig
from induce.run.config.train import SearchConfig

pytestmark = pytest.mark.slow

RELEASED = Path(__file__).parents[1] / "released"
PLAIN = "+experiment=em", "model.iterations=5", "model.clusters=5", "rescoring.models=[]", "grammar.samples=20"


@pytest.fixture(scope="module")
def home(tmp_path_factory, train_here, write_corpus):
    """A corpus, a run with hard labels and no other models, its whole grammar, and the same labels used softly."""
    folder = tmp_path_factory.mktemp("home")
    keys = *write_corpus(folder, 60, 6), *PLAIN, "workers=1"
    train_here(folder / "hard", *keys, "tune.rounds=1", "tune.nbest=5")
    train_here(folder / "soft", *keys, "grammar.labels=soft", "stop_after=grammar")
    write_whole_grammar(WholeGrammarConfig(str(folder / "hard"), str(folder / "whole.gz")))
    return folder


def translated(folder, sources, references=None, **keys):
    """The fields of each line that `induce.translate` writes."""
    for name, lines in (("input", sources), ("references", references)):
        if lines is not None:
            (folder / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            keys[name] = str(folder / name)
    config = TranslateConfig(output=str(folder / "output"), workers=1, **keys)
    config.check()
    translate(config)
    return [line.split(" ||| ") for line in read_lines(folder / "output")]


def values(features):
    return {name: float(value) for name, value in (each.split("=") for each in features.split())}


def test_given_back_as_a_file_the_whole_grammar_gives_the_runs_model_scores(home, tmp_path):
    seen = list(read_lines(home / "train.xx"))[:3]
    sources = [*read_lines(home / "test.xx"), *seen, " ".join(seen[0].split()[::-1]), "zebra " + seen[1]]
    own = translated(tmp_path, sources, run=str(home / "hard"), nbest=5)
    names = {"grammar": home / "whole.gz", "weights": home / "hard/weights.txt", "lm": home / "hard/lm.arpa.gz"}
    files = {key: FileConfig(str(path)) for key, path in names.items()}
    for keys in ({"run": str(home / "hard"), "grammar": files["grammar"]}, files | {"decoder": SearchConfig(beam=8)}):
        found = translated(tmp_path, sources, nbest=5, **keys)
        assert [row[:2] for row in found] == [row[:2] for row in own] and len(own) > 4 * len(sources)
        assert [float(row[3]) for row in found] == pytest.approx([float(row[3]) for row in own], abs=1e-4)
        assert [values(row[2]) for row in found] == [pytest.approx(values(row[2]), abs=1e-4) for row in own]
    assert set(read_lines(home / "hard/grammar.gz")) < set(read_lines(home / "whole.gz"))


def test_soft_labels_give_the_grammar_of_the_hard_ones_whatever_the_budget(home, command):
    printed = command("grammar", f"run={home / 'soft'}", "memory_gigabytes=0.001")
    assert printed.encode() == gzip.decompress((home / "whole.gz").read_bytes())
    assert {line.split()[0] for line in printed.splitlines()} == {f"[X{label}]" for label in range(5)}


def test_min_count_prunes(home, tmp_path):
    write_whole_grammar(WholeGrammarConfig(str(home / "hard"), str(tmp_path / "pruned"), min_count=3))
    assert set() < set(read_lines(tmp_path / "pruned")) < set(read_lines(home / "whole.gz"))


def test_a_run_of_the_first_release_has_a_whole_grammar(tmp_path):
    write_whole_grammar(WholeGrammarConfig(str(RELEASED / "format_1/raw"), str(tmp_path / "whole")))
    rules = {line.partition(" ||| EgivenF")[0] for line in read_lines(tmp_path / "whole")}
    assert {line.partition(" ||| EgivenF")[0] for line in read_lines(RELEASED / "format_1/raw/grammar.gz")} < rules


def test_a_run_that_has_no_grammar_is_refused_and_no_file_of_a_run_is_replaced(home, tmp_path):
    def refuses(run, message, output=tmp_path / "whole"):
        with pytest.raises(InputError, match=message):
            write_whole_grammar(WholeGrammarConfig(str(run), str(output)))

    refuses(RELEASED / "format_1/hybrid", "no synchronous grammar.*table.whole=true")
    refuses(home / "hard", "would overwrite", home / "hard/grammar.gz")
    run = shutil.copytree(home / "soft", tmp_path / "run")
    (run / "metrics.json").write_text('{"time/data": 1, "time/labels": 1}')
    refuses(run, "stop_after=grammar")
    (run / "labels.npz").write_bytes(b"")
    refuses(run, "labels.npz: it is damaged")
    assert not (tmp_path / "whole").exists()


def test_forced_decoding_gives_each_derivation_or_the_missing_words_and_the_share(home, tmp_path, caplog):
    run, source = str(home / "hard"), next(read_lines(home / "test.xx"))
    listed = translated(tmp_path, [source], run=run, nbest=3, derivations=True)
    words = listed[0][1].split()
    references = [*(row[1] for row in listed), f"zebra {listed[0][1]} yak", " ".join(words * 9), "", "a"]
    with caplog.at_level(logging.INFO):
        found = translated(tmp_path, [source] * 5 + ["", "ka " * 101], references, run=run)
    assert [row[:2] for row in found] == [[str(number), line] for number, line in enumerate(references)]
    assert [float(row[3]) for row in found[:3]] == pytest.approx([float(row[3]) for row in listed], abs=1e-4)
    assert found[0] == listed[0]
    assert [found[row][2:] for row in (3, 4, 6)] == [["UNREACHABLE", "zebra yak"], ["UNREACHABLE", ""], ["SKIPPED", ""]]
    assert "Reachable: 4 of 6 references (66.7%). References with a word that no rule gives: 1" in caplog.text
    assert "too repetitive to search: 1" in caplog.text


def test_references_as_windows_saves_them_give_the_same_lines(home, tmp_path):
    sources, references = (list(read_lines(home / f"test.{side}"))[:2] for side in ("xx", "en"))
    saved = ["\ufeff" + references[0] + "\r", references[1] + "\r"]
    plain, windows = (translated(tmp_path, sources, lines, run=str(home / "hard")) for lines in (references, saved))
    assert windows == plain and [row[1] for row in plain] == references


def test_forced_decoding_reads_raw_text_as_training_did(tmp_path):
    with tarfile.open(RELEASED / "d434f01/runs.tar.xz") as archive:
        archive.extractall(tmp_path, [each for each in archive if "/finished/best/" in f"/{each.name}"], filter="data")
    [run] = map(str, tmp_path.rglob("best"))
    source = Path(run, "test.json").read_text(encoding="utf-8").split('"')[3]
    [[best]] = translated(tmp_path, [source], run=run, decoder=SearchConfig(safeguards=False))
    plain, marked = translated(tmp_path, [source, f"~{source}"], [best, f"~{best}"], run=run)
    assert plain[1] == best and re.match(r"\(S \(X\d+:", plain[5]) and marked[2:] == plain[2:]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"run": str(RELEASED / "format_1/hybrid")}, "needs a synchronous grammar.*system=hybrid"),
        ({"table": FileConfig("table")}, "needs a synchronous grammar"),
        ({"nbest": 2}, "Leave nbest unset"),
        ({"glossary": "terms.tsv"}, "Leave glossary unset"),
        ({}, "input has 2 lines but .*references has 1"),
    ],
)
def test_what_cannot_be_forced_is_refused(home, tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        translated(tmp_path, ["a", "b"], ["c"], **{"run": str(home / "hard")} | keys)
    assert not (tmp_path / "output").exists()
