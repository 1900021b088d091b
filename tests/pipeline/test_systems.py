"""Every system, from a corpus to a run that translates."""

import json
import logging
import shutil

import polib
import pytest

from induce.decode.search import OutputRequest
from induce.errors import InputError
from induce.formats.cdec.weights import read_weights
from induce.formats.text import read_lines
from induce.localise.opening import open_translator
from induce.run.folder import RunFolder
from induce.systems.by_name import SYSTEMS
from induce.systems.opening import Overrides

pytestmark = pytest.mark.slow

QUICK = "data.limit=300", "data.held_out_limit=10", "tune.rounds=1", "tune.nbest=10", "workers=1"
MESSAGES = [
    ("Open the file", "Ouvrir le fichier"),
    ("Close the file", "Fermer le fichier"),
    ("Close the file", "Clore le fichier"),
    ("Close the file", "Clore le fichier"),
    ("Open %s", "Ouvrir %s"),
    ("Close %d windows", "Fermer toutes les fenêtres"),
    ("Save the effect", "Enregistrer l'effet"),
    ("word " * 120 + "end.", "mot " * 120 + "fin."),
]


def translated(run, lines, files=None):
    translator = open_translator(RunFolder(run), files)
    return [found.best for found in translator.translate(lines, OutputRequest())]


@pytest.fixture(scope="module")
def messages(tmp_path_factory):
    path = tmp_path_factory.mktemp("messages") / "pairs.tsv"
    path.write_text("".join(f"{source}\t{target}\n" for source, target in MESSAGES), encoding="utf-8")
    return [
        "data=files",
        "data.source=en",
        "data.target=fr",
        *(f"data.{part}={path}" for part in ("train", "dev", "test")),
    ]


@pytest.mark.parametrize("system", [name for name in SYSTEMS if name not in ("scfg", "transformer")])
def test_a_moved_run_translates_as_it_was_tested_and_answers_every_line(
    train_here, shuffled_control, tmp_path, caplog, system
):
    keys = f"+experiment={system}", *QUICK, "data.repeats=0.2"
    with caplog.at_level(logging.INFO):
        metrics = train_here(tmp_path / "run", *keys)
    assert ("No marker list for the source: induced" in caplog.text) == (system not in ("word", "phrase", "fuzzy"))
    assert metrics["table/entries"] > 0 and metrics["test/precision"] > 40
    control = shuffled_control(300, 10, *keys)
    if system == "fuzzy":  # which reads no alignment, so this shows that the control differs in nothing else
        assert metrics["test/bleu"] == control["test/bleu"]
    else:
        assert metrics["test/precision"] > control["test/precision"] + 5
        assert metrics["test/bleu"] > control["test/bleu"] + 10 or system == "ebmt"  # which cannot reorder
    assert metrics["repeats/ser"] <= 80 or system not in ("ebmt", "statistical_ebmt", "fuzzy")
    assert train_here(tmp_path / "run", *keys) == metrics

    run = shutil.move(tmp_path / "run", tmp_path / "moved")
    for name in ("test", "repeats"):
        sources = json.loads((run / f"{name}.json").read_text())["sources"]
        assert translated(run, sources) == list(read_lines(run / f"{name}.hyp"))
    odd = ["o", "unseen ||| ( [X]", "nyu ka . " * 80, ""]
    assert [bool(line) for line in translated(run, odd)] == [True, True, True, False]
    assert "unseen" in translated(run, odd[1:2])[0]


@pytest.mark.parametrize(
    "keys",
    ["system=ebmt", "system=fuzzy", *(f"system=statistical_ebmt ebmt.data={d}" for d in ("both", "ebmt", "smt"))],
)
def test_a_training_sentence_gets_its_most_frequent_stored_translation(train_here, messages, tmp_path, keys):
    train_here(tmp_path, *messages, *keys.split(), "tune.rounds=1")
    stored = dict(MESSAGES)
    if keys != "system=fuzzy":  # which composes nothing
        assert "%d" not in stored.pop("Close %d windows") and "%d" in translated(tmp_path, ["Close %d windows"])[0]
    assert translated(tmp_path, list(stored)) == list(stored.values())


@pytest.mark.parametrize("name", sorted(SYSTEMS.keys() - {"scfg", "transformer"}))
def test_no_feature_of_the_phrase_based_system_starts_at_zero_by_omission(name):
    assert SYSTEMS[name].starting_weights.keys() >= SYSTEMS["phrase"].starting_weights.keys()


def test_fuzzy_gives_the_closest_match(train_here, messages, tmp_path):
    train_here(tmp_path, *messages, "+experiment=fuzzy")
    assert translated(tmp_path, ["Save this effect", "Nothing alike"]) == ["Enregistrer l'effet", "Nothing alike"]


def test_a_written_table_translates_and_trains_as_the_run_does(train_here, command, tmp_path):
    run, keys = tmp_path / "run", ["+experiment=phrase", *QUICK, "rescoring.models=[]"]
    metrics = train_here(run, *keys, "table.whole=true")
    assert len(list(read_lines(run / "phrase-table.gz"))) == metrics["table/entries"]
    files = [f"table.file={run}/phrase-table.gz", f"weights.file={run}/weights.txt", f"lm.file={run}/lm.arpa.gz"]
    sources = json.loads((run / "test.json").read_text())["sources"]
    assert command("translate", *files, stdin="\n".join(sources)) == (run / "test.hyp").read_text()
    assert train_here(tmp_path / "again", *keys, files[0])["test/bleu"] == pytest.approx(metrics["test/bleu"], abs=1)


def test_marker_chunks_are_features_of_the_scfg_system(train_here, tmp_path):
    (tmp_path / "list").write_text("edge: last\nDET: ka sho ane mol\nCASE: o")
    run, keys = tmp_path / "run", ["grammar.markers=true", f"markers.source={tmp_path / 'list'}", "rescoring.models=[]"]
    train_here(run, "+experiment=hiero", *QUICK, *keys)
    (tmp_path / "weights").write_text("RuleOnChunks 1\nGapCrossesChunks -0.5\nPassThrough -9\nRuleCount -3")
    translator = open_translator(RunFolder(run), Overrides(weights=tmp_path / "weights"))
    [found] = translator.translate(["nyu ka"], OutputRequest())
    assert dict(zip(found.feature_names, found.nbest.features[0], strict=True))["RuleOnChunks"] == 1
    assert found.nbest.scores[0] == pytest.approx(-2)
    assert "GapCrossesChunks" in read_weights(run / "weights.txt")


def test_translate_fills_a_po_file_and_keeps_placeholders_and_line_breaks(train_here, command, messages, tmp_path):
    train_here(tmp_path / "run", *messages, "+experiment=ebmt", "tune.rounds=0")
    sources = ["Open %s", " Open the file\\nSave the effect\\n", "Close %d windows"]
    (tmp_path / "in.po").write_text("".join(f'msgid "{source}"\nmsgstr ""\n\n' for source in sources))
    command("translate", "run=run", "input=in.po", "output=in.po", cwd=tmp_path)
    entries = polib.pofile(str(tmp_path / "in.po"))
    assert [entry.msgstr for entry in entries[:2]] == ["Ouvrir %s", " Ouvrir le fichier\nEnregistrer l'effet\n"]
    assert entries[2].msgstr.count("%d") == 1 and all(entry.fuzzy for entry in entries)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("system=ebmt markers.target=absent.yaml", "cannot read absent.yaml"),
        ("system=phrase stop_after=labels", "has no graph and no labels"),
        ("system=hybrid table.file=table", "Use system=phrase"),
        ("system=statistical_ebmt ebmt.data=all", "Choose from"),
    ],
)
def test_bad_keys_are_refused_before_any_work(train_here, tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        train_here(tmp_path, *keys.split())
    assert not (tmp_path / "run.json").exists()
