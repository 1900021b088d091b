"""The report of a run whose views and derivations are in an earlier form."""

import json
import tarfile
from pathlib import Path

import pytest

from induce.report.page import write_report
from induce.run.folder import RunFolder


def extracted(version, name, folder):
    with tarfile.open(Path(__file__).parents[1] / "released" / version / "runs.tar.xz") as archive:
        archive.extractall(folder, [each for each in archive if each.name.startswith(f"{name}/")], filter="data")
    return RunFolder(folder / name)


def test_a_heat_map_of_constituents_is_shown_with_a_warning_and_derivations_keep_their_lines(tmp_path):
    run = extracted("version_0_2", "finished/samt", tmp_path)
    stored = json.loads((run / "derivations.json").read_bytes())["derivations"]
    assert "line" not in stored[0] and "samt" not in json.loads((run / "views.json").read_bytes())["heat_map"]

    write_report(run)
    page = (run / "report.html").read_text(encoding="utf-8")
    assert 'class="heat"' in page and "This run counted constituents alone" in page
    assert f"The first {len(stored)} show their derivations" in page
    assert page.count("<summary>Derivation</summary>") == len(stored)


@pytest.mark.slow
def test_an_index_of_commonest_labels_is_searched_and_claims_no_more_than_it_has(tmp_path, visit):
    run = extracted("d434f01", "finished/em", tmp_path)
    lines = json.loads((run / "views.json").read_bytes())["index"]
    phrase, label, count = next(line.split("\t") for line in lines if line.startswith("fichier\t"))
    write_report(run)
    page = visit(run / "report.html")
    page.fill("[data-filters=label-rows]", phrase)
    details = page.inner_text("#phrase-details")
    assert f"{label} × {count}" in details and "only its commonest label" in details and "occurrences" not in details
    assert page.inner_text("#label-rows > tr:visible > th") == label
    page.press("#phrase-details .link", "Enter")
    assert page.inner_text("#drawing .phrase") == phrase and "training pairs" in page.inner_text("#sizes")
