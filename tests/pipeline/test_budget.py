"""A run under a memory budget: what spills, what is left behind, and what is refused."""

import errno
import tempfile
from types import SimpleNamespace

import pytest

from induce import piecewise, spill
from induce.corpus import align
from induce.decode import batch, workers
from induce.decode.on_demand import OnDemandDecoder
from induce.errors import InputError
from induce.pipeline import room
from induce.run.folder import RunFolder
from induce.systems import sampling, scfg
from induce.systems.by_name import system_of

pytestmark = pytest.mark.slow

QUICK = "tune.rounds=0", "model.iterations=3", "model.clusters=4", "workers=1", "rescoring.models=[]"
TINY = "memory_gigabytes=0.0001"
VARYING = {"checksums.json", "run.json", "metrics.json", "report.html"}  # they hold times, or the budget


def contents(run):
    files = (path for path in run.rglob("*") if path.is_file() and "tensorboard" not in path.parts)
    return {str(path.relative_to(run)): path.read_bytes() for path in files if path.name not in VARYING}


def figures(metrics):
    return {key: value for key, value in metrics.items() if not key.startswith("time/") and "seconds" not in key}


@pytest.fixture
def spilled(monkeypatch):
    """The folder of each file that spills."""
    folders, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(
        spill, "tempfile", SimpleNamespace(TemporaryFile=lambda dir: folders.append(dir) or make(dir=dir))
    )
    return folders


@pytest.mark.parametrize("keys", [["model=em"], ["model=vb", "graph.side=both", "grammar.labels=soft"]], ids=str)
def test_neither_the_budget_nor_the_size_of_a_block_changes_a_byte(
    tmp_path, train_here, write_corpus, monkeypatch, spilled, keys
):
    keys = [*write_corpus(tmp_path / "corpus", 80, 3), *QUICK, *keys]
    whole = train_here(tmp_path / "whole", *keys)
    assert not spilled
    monkeypatch.setattr(piecewise, "_BLOCK", 97)
    for name in ("built", "cached"):
        found = train_here(tmp_path / name, *keys, TINY, f"cache_dir={tmp_path / 'cache'}")
        assert figures(found) == figures(whole)
        assert contents(tmp_path / name) == contents(tmp_path / "whole")
        assert spilled.count(tmp_path / name) > 50


@pytest.mark.parametrize("labels", ["hard", "soft"])
def test_a_large_corpus_over_the_budget_is_decoded_on_demand_to_the_same_bytes(
    tmp_path, train_here, write_corpus, monkeypatch, labels
):
    keys = [*write_corpus(tmp_path / "corpus", 80, 6), *QUICK, "tune.rounds=1", f"grammar.labels={labels}"]
    groups, search = [], OnDemandDecoder.search_pieces
    monkeypatch.setattr(OnDemandDecoder, "search_pieces", lambda *given: groups.append(given[1]) or search(*given))
    monkeypatch.setattr(sampling, "EXACT_WORDS", 10)
    monkeypatch.setattr(scfg, "WORDS_AT_ONCE", 12)
    whole = train_here(tmp_path / "whole", *keys)
    assert not groups
    assert figures(train_here(tmp_path / "small", *keys, TINY)) == figures(whole)
    assert contents(tmp_path / "small") == contents(tmp_path / "whole")
    assert 0 < max(map(len, groups)) < 6


def test_workers_decode_on_demand_to_the_same_bytes(tmp_path, train_here, write_corpus, monkeypatch):
    keys = [*write_corpus(tmp_path / "corpus", 80, 6), *QUICK, TINY]
    sent, pack = [], workers.packed
    monkeypatch.setattr(workers, "packed", lambda thing: sent.append(type(thing)) or pack(thing))
    monkeypatch.setattr(batch, "WORDS_PER_WORKER", 1)
    monkeypatch.setattr(sampling, "EXACT_WORDS", 10)
    monkeypatch.setattr(scfg, "WORDS_AT_ONCE", 12)
    monkeypatch.setattr(scfg, "_BYTES_A_PROCESS", 1)
    train_here(tmp_path / "one", *keys)
    train_here(tmp_path / "two", *keys, "workers=2")
    assert OnDemandDecoder in sent
    assert contents(tmp_path / "two") == contents(tmp_path / "one")


@pytest.mark.parametrize(("copies", "most"), [(0.5, 1), (3.5, 2), (5.5, None)])
def test_no_more_workers_decode_than_the_budget_has_copies_of_the_rules_for(tmp_path, train_here, copies, most):
    rules = train_here(tmp_path, "data.limit=20", *QUICK, "model=hiero", "stop_after=grammar")["grammar/rules"]
    system = system_of(RunFolder(tmp_path))
    system.config.memory_gigabytes = copies * rules * scfg._BYTES_A_RULE / 2**30
    assert system.most_held_out_decoders(SimpleNamespace(workers=4, sentences=[])) == most


def test_a_disk_that_fills_with_spilled_tables_is_named_and_the_run_resumes(
    tmp_path, train_here, write_corpus, monkeypatch, spilled
):
    keys = [*write_corpus(tmp_path / "corpus", 80, 3), *QUICK, TINY, "stop_after=grammar"]
    train_here(tmp_path / "whole", *keys)
    files, make, run = len(spilled), spill.tempfile.TemporaryFile, tmp_path / "broken"
    for limit in (1, files // 4, files // 2):

        def limited(dir, limit=limit):
            if len(spilled) >= limit:
                raise OSError(errno.ENOSPC, "No space left on device")
            return make(dir)

        spilled.clear()
        monkeypatch.setattr(spill.tempfile, "TemporaryFile", limited)
        with pytest.raises(OSError, match=r"No space left on device, for tables that spill.*broken"):
            train_here(run, *keys)
    monkeypatch.undo()
    train_here(run, *keys[:-2], keys[-1])  # with another budget
    assert contents(run) == contents(tmp_path / "whole")


def test_pieces_that_are_aligned_are_not_aligned_again(tmp_path, train_here, write_corpus, monkeypatch):
    keys = [*write_corpus(tmp_path / "corpus", 60, 3), "data.alignment=auto", "data.aligner=fast_align", *QUICK]
    keys.append("stop_after=graph")
    aligned, align_piece, most = [], align._align_piece, 1

    def counted(*arguments):
        if len(aligned) == most:
            raise KeyboardInterrupt
        aligned.append(len(arguments[0]))
        return align_piece(*arguments)

    words = sum(len((tmp_path / "corpus" / f"train.{side}").read_text().split()) for side in ("xx", "en"))
    monkeypatch.setattr(align, "_PIECE_WORDS", words // 2 + 1)
    monkeypatch.setattr(align, "_align_piece", counted)
    with pytest.raises(KeyboardInterrupt):
        train_here(tmp_path / "run", *keys)
    most = None
    train_here(tmp_path / "run", *keys)
    assert len(aligned) == 2 and sum(aligned) == 60
    assert not (tmp_path / "run" / ".aligning").exists()


@pytest.mark.parametrize("lacking", ["memory", "disk"])
def test_a_corpus_that_cannot_fit_is_refused_before_any_work(tmp_path, train_here, write_corpus, monkeypatch, lacking):
    monkeypatch.setattr(room, "_LEAST_TEXT", 0)
    if lacking == "memory":
        monkeypatch.setattr(room, "allowed_bytes", lambda: 10_000)
    else:
        monkeypatch.setattr(room.shutil, "disk_usage", lambda _: SimpleNamespace(free=10_000))
    with pytest.raises(InputError, match=rf"this corpus needs about .* of {lacking}.*data\.limit"):
        train_here(tmp_path / "run", *write_corpus(tmp_path / "corpus"), "memory_gigabytes=1")
    assert [path.name for path in (tmp_path / "run").iterdir() if path.name != ".lock"] == []


@pytest.mark.parametrize("size", ["0", "-1", "nan", "inf"])
def test_a_budget_is_a_positive_number(tmp_path, train_here, size):
    with pytest.raises(InputError, match="memory_gigabytes"):
        train_here(tmp_path, f"memory_gigabytes={size}")
