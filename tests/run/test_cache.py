import errno
import logging
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from induce.decode.tune.checkpoints import checkpointed
from induce.run.cache import Cache

pytestmark = pytest.mark.slow


class Builder:
    def __init__(self):
        self.calls = 0

    def __call__(self):
        self.calls += 1
        time.sleep(0.01)
        return {"numbers": np.arange(1000)}


def test_jobs_that_want_one_entry_build_it_once(tmp_path):
    build = Builder()
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: Cache(tmp_path).arrays("stage", [1], build), range(4)))
    assert build.calls == 1 and all(arrays.keys() == {"numbers"} for arrays in found)


def test_any_damage_is_built_again(tmp_path):
    cache = Cache(tmp_path)
    cache.arrays("stage", 1, Builder())
    [entry] = tmp_path.glob("*.stage")
    whole = entry.read_bytes()
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (*range(200), 4000, *range(-200, -1))]
    for content in (b"", whole[:-30], *flipped):
        entry.write_bytes(content)
        assert cache.arrays("stage", 1, lambda: {"numbers": np.arange(1000)})["numbers"].tolist() == list(range(1000))


def test_the_cap_deletes_the_entries_used_longest_ago_and_nothing_else(tmp_path):
    (tmp_path / "mine.stage").write_bytes(bytes(50_000))
    cache, build = Cache(tmp_path, 20_000 / 2**30), Builder()
    for key in (1, 2, 1, 3, 1):
        cache.arrays("stage", key, build)
    assert build.calls == 3 and len(list(tmp_path.glob("*.stage"))) == 3 and (tmp_path / "mine.stage").exists()
    assert len(cache.arrays("large", 0, lambda: {"numbers": np.zeros(10**4)})) == 1
    assert not list(tmp_path.glob("large*"))


def test_a_full_or_unusable_cache_only_warns(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    assert Cache(tmp_path / "file").arrays("stage", 1, Builder())

    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    assert Cache(tmp_path).arrays("stage", 1, Builder())
    assert "without the cache" in caplog.text and "No space left" in caplog.text


def test_tuning_lists_are_decoded_once(tmp_path):
    asked = []

    def translate(weights):
        asked.append(weights)
        return [(["a", "é\n"], np.eye(2) * weights["F"]), ([], np.zeros((0, 2)))]

    for weight in (1.0, 2.0, 1.0):
        (lines, features), nothing = checkpointed(translate, tmp_path / "lists", "tune-")({"F": weight})
        assert (lines, features.tolist(), nothing[0]) == (["a", "é\n"], [[weight, 0], [0, weight]], [])
    assert len(asked) == 2


ALL = {"data", "graph", "lm", "totals", "instances", "lexicon", "spans", "guesser"}


@pytest.fixture(scope="module")
def warm(tmp_path_factory, write_corpus, train_here):
    home = tmp_path_factory.mktemp("warm")
    settings = ["model=hiero", "tune.rounds=0", "decoder.pop_limit=3", "rescoring.depth=2", "model.iterations=2"]
    train_here(home / "run", *write_corpus(home / "corpus", 20, 2), *settings, f"cache_dir={home / 'cache'}")
    return settings, f"cache_dir={home / 'cache'}"


@pytest.mark.parametrize(
    ("change", "stale"),
    [
        ("model=em", set()),
        ("seed=2", {"totals", "instances", "lexicon", "spans", "guesser"}),
        ("graph.window=2", {"graph"}),
        ("graph.max_phrase_length=3", {"graph", "totals", "instances"}),
        ("lm.order=2", {"lm"}),
        ("grammar.samples=2", {"instances"}),
        ("decoder.span_limit=3", {"instances"}),
        ("data.limit=15", ALL),
        ("data.max_length=9", ALL),
        ("data.alignment=auto", ALL - {"lm"}),
        ("test.xx", {"instances"}),
        ("train.xx", ALL - {"lm"}),
    ],
)
def test_a_change_rebuilds_what_it_touches_and_no_more(tmp_path, write_corpus, train_here, warm, caplog, change, stale):
    settings = [*write_corpus(tmp_path / "corpus", 20, 2), *warm[0]]
    if "=" in change:
        settings.append(change)
    else:
        path = tmp_path / "corpus" / change
        path.write_text(path.read_text().replace("ka", "ko", 1))
    with caplog.at_level(logging.INFO):
        train_here(tmp_path / "cached", *settings, warm[1])
    assert set(re.findall(r"The (\w+) stage comes from", caplog.text)) == ALL - stale
    train_here(tmp_path / "plain", *settings)
    for name in ("spans.txt.gz", "clusters.tsv", "grammar.gz", "lm.arpa.gz", "rescoring.npz", "test.hyp"):
        assert (tmp_path / "cached" / name).read_bytes() == (tmp_path / "plain" / name).read_bytes()


def test_a_job_sees_the_warnings_of_the_one_that_built_its_entry(tmp_path, caplog):
    def build():
        logging.getLogger("induce.corpus").warning("Skipped %s", "5% of\nthe pairs")
        return {}

    for builder in (build, None):
        assert Cache(tmp_path).arrays("stage", 1, builder) == {}
    assert caplog.messages == ["Skipped 5% of\nthe pairs"] * 2


def test_git_ignores_the_cache_but_not_a_run_beside_it(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    Cache(tmp_path / "outputs").arrays("data", 1, lambda: {"a": np.ones(3)})
    (tmp_path / "outputs/run.json").write_text("{}")
    assert subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=tmp_path) == b"?? outputs/run.json\n"
