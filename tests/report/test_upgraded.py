"""The report of a run whose views and derivations are in their earliest form."""

import json
import tarfile
from pathlib import Path

from induce.report.page import write_report
from induce.run.folder import RunFolder


def test_a_heat_map_of_constituents_is_shown_with_a_warning_and_derivations_keep_their_lines(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/version_0_2/runs.tar.xz") as archive:
        own = [member for member in archive if member.name.startswith("finished/samt/")]
        archive.extractall(tmp_path, own, filter="data")
    run = RunFolder(tmp_path / "finished/samt")
    stored = json.loads((run / "derivations.json").read_bytes())["derivations"]
    assert "line" not in stored[0] and "samt" not in json.loads((run / "views.json").read_bytes())["heat_map"]

    write_report(run)
    page = (run / "report.html").read_text(encoding="utf-8")
    assert 'class="heat"' in page and "This run counted constituents alone" in page
    assert f"The first {len(stored)} show their derivations" in page
    assert page.count("<summary>Derivation</summary>") == len(stored)
