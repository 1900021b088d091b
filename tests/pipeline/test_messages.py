"""What a user is told of a limit, and what happens on a machine that is short of something."""

import re
import sys

import numba
import pytest

from induce.api import Run
from induce.cli.command import run_command
from induce.formats.text import write_lines
from induce.jit import compiled

pytestmark = pytest.mark.slow

QUICK = "data=files", "data.source=en", "data.target=fr", "workers=1"


def test_short_segments_an_over_long_pair_and_an_unknown_word(tmp_path, train_here, caplog):
    pairs = [
        "Open it\tOuvrez le",
        "Close it\tFermez le",
        "Save\tEnregistrez",
        "Save it\tEnregistrez le",
        "the end\tla fin",
    ]
    write_lines(tmp_path / "train.tsv", [*pairs, "\t".join(["word " * 201] * 2)])
    write_lines(tmp_path / "held.tsv", pairs)
    files = [
        f"data.{part}={tmp_path / name}.tsv" for part, name in (("train", "train"), ("dev", "held"), ("test", "held"))
    ]
    with caplog.at_level("INFO"):
        metrics = train_here(
            tmp_path / "run", *QUICK, *files, "system=fuzzy", "data.aligner=hmm", "data.max_length=300"
        )
    assert "1 over the aligner's limit of 200 words" in caplog.text and "The test set has no 4-grams" in caplog.text
    assert "5 of 5 test pairs are also in training" in caplog.text
    assert re.findall(r"(?:dev|Test) BLEU ([\d.]+)", caplog.text) == [
        f"{metrics[tag]:.2f}" for tag in ("dev/bleu", "test/bleu")
    ]
    assert Run(tmp_path / "run").translate(["zebra", "the zebra"]) == ["zebra", "la fin"]


def test_running_out_of_memory_is_one_message(monkeypatch):
    def greedy(_):
        raise MemoryError

    monkeypatch.setattr(sys, "argv", ["translate", "hydra/job_logging=none", "hydra/hydra_logging=none"])
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")
    with pytest.raises(SystemExit, match=r"induce\.translate: out of memory\. Lower workers"):
        run_command("translate", greedy)


def test_a_loop_compiles_where_numba_has_no_folder_to_write_to(monkeypatch):
    monkeypatch.setattr(numba.core.caching.CacheImpl, "_locator_classes", [])
    assert compiled(lambda number: number + 1)(1) == 2
