"""Exact and near matches, corrections, glossaries and confidence."""

import json

import pytest

from induce.api import Run
from induce.errors import InputError

pytestmark = pytest.mark.slow


@pytest.fixture(params=["system=scfg", "system=phrase"])
def run(request, trained):
    return trained(request.param)


def test_a_correction_is_given_back_and_its_phrases_are_used(run):
    run = Run(run)
    run.correct("Open the red widget.", "Ouvrir le bidule rouge.")
    run.correct("Delete the selected table.", "Première idée.")
    run.correct("Delete the selected table.", "Bazarder le tableau sélectionné.")
    lines = [
        "Open the  red widget.",
        "Delete the selected table.",
        "You cannot save the widget.",
        "Delete the selected folder.",
    ]
    assert run.translate(lines) == [
        "Ouvrir le bidule rouge.",
        "Bazarder le tableau sélectionné.",
        "Vous ne pouvez pas enregistrer le bidule.",
        "Bazarder le dossier sélectionné.",
    ]
    assert run.translate(lines[::-1]) == run.translate(lines)[::-1]
    with pytest.raises(InputError, match="needs both"):
        run.correct("Open", " ")


def test_a_term_wins_in_any_case_and_the_longest_first(run, tmp_path):
    (tmp_path / "terms.csv").write_text(
        "French;English\nclasseur;File\ngraphique vif;red chart\nGraph;chart\nnon;ope\n"
    )
    lines = ["Open the red file.", "Save the RED CHART.", "You cannot close the <b>chart</b>.", "Open the text."]
    assert Run(run, glossary=tmp_path / "terms.csv").translate(lines) == [
        "Ouvrir le classeur rouge.",
        "Enregistrer le graphique vif.",
        "Vous ne pouvez pas fermer le <b>Graph</b>.",
        "Ouvrir le texte.",
    ]


def test_a_memory_run_repeats_its_pairs_and_dev_and_test_rejoin_once_scored(trained, tmp_path):
    path = trained("data.memory=true", "data.repeats=0.4")
    run, test = Run(path), Run(trained("system=scfg"))
    repeats = json.loads((path / "repeats.json").read_text())
    assert (path / "repeats.hyp").read_text().splitlines()[-2:] == [row[0] for row in repeats["references"][-2:]]
    assert "memory:" not in (path / "derivations.json").read_text()
    assert run.translate_with_confidence(repeats["sources"][:1]) == [(repeats["references"][0][0], 1.0)]
    assert test.translate_with_confidence(repeats["sources"][:1])[0][1] < 1
    [repaired] = run.translate(["Please wait while we save the red table."])
    assert repaired == "Un peu de patience, on sauve le tableau rouge."
    (tmp_path / "more.tsv").write_text("Open the file.\tMontrer le fichier.\n")
    assert Run(path, memory=tmp_path / "more.tsv").translate(["Open the file."]) == ["Montrer le fichier."]


def test_confidence_is_a_column_and_falls_with_unknown_words(run, command):
    rows = [
        line.split("\t")
        for line in command(
            "translate", f"run={run}", "confidence=true", stdin="Open the file.\nZorp qux blib.\n"
        ).splitlines()
    ]
    assert rows[0][0] == "Ouvrir le fichier." and 1 > float(rows[0][1]) > float(rows[1][1]) + 0.2 >= 0.2
