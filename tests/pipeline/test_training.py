"""Whole jobs: their settings, their refusals, and resuming."""

import errno
import json
import pickle
from multiprocessing import active_children
from pathlib import Path

import numpy as np
import pytest

from induce.decode.chart.decoder import ChartDecoder
from induce.decode.lm.arpa import read_arpa
from induce.decode.search import OutputRequest
from induce.errors import InputError
from induce.formats.text import read_lines
from induce.localise.opening import open_translator
from induce.run.folder import RunFolder

pytestmark = pytest.mark.slow

QUICK = ["model.iterations=5", "tune.rounds=1", "tune.nbest=10", "decoder.pop_limit=10", "device=cpu"]
RESULTS = ["spans.txt.gz", "clusters.tsv", "grammar.gz", "lm.arpa.gz", "weights.txt", "rescoring.txt", "test.hyp"]


def translator_of(run):
    return open_translator(RunFolder(run))


def contents(folder, names=None):
    paths = [folder / name for name in names] if names else folder.rglob("*")
    return {path.name: path.read_bytes() for path in paths if path.is_file() and path.name != ".lock"}


@pytest.fixture
def corpus(tmp_path, write_corpus):
    return [*write_corpus(tmp_path / "corpus", pairs=60, held_out=5), *QUICK]


def test_workers_change_no_result(tmp_path, train_here, write_corpus):
    settings = [*write_corpus(tmp_path / "corpus", pairs=300), *QUICK]
    for name in ("dev.xx", "dev.en"):  # enough words to be shared out
        (tmp_path / "corpus" / name).write_text((tmp_path / "corpus" / name).read_text() * 14)
    for workers in (1, 2):
        train_here(tmp_path / str(workers), *settings, f"workers={workers}")
    assert contents(tmp_path / "1", RESULTS) == contents(tmp_path / "2", RESULTS)

    # A translator's workers last from group to group and from call to call, and end with a call that is abandoned.
    translator, lines = translator_of(tmp_path / "1"), list(read_lines(tmp_path / "corpus/dev.xx"))

    def lists(groups, workers):
        found = translator.translate_stream(groups, OutputRequest(3, True, True), workers)
        return [(each.lines, each.nbest.features.tolist(), each.nbest.trees, each.nbest.sources) for each in found]

    alone, others = lists([lines[:8]], 1), set(active_children())
    assert lists([lines, [], lines[:3], lines[3:4]], 2) == alone * 14 + alone[:4]
    started = set(active_children()) - others
    assert lists([lines[:8]], 2) == alone
    assert len(started) == 2 and started == set(active_children()) - others
    next(translator.translate_stream([lines[:1], lines], OutputRequest(), 2))
    assert not started & set(active_children())


def test_stopping_after_each_stage_ends_as_an_unbroken_run(tmp_path, train_here, corpus):
    train_here(tmp_path / "whole", *corpus)
    run = tmp_path / "stages"
    for stage, made, not_made in [
        ("graph", "graph.txt.gz", "spans.txt.gz"),
        ("labels", "spans.txt.gz", "grammar.gz"),
        ("grammar", "grammar.gz", "weights.txt"),
    ]:
        earlier = train_here(run, *corpus, f"stop_after={stage}")
        assert (run / made).exists() and not (run / not_made).exists()
        with pytest.raises(InputError, match="stopped before"):
            translator_of(run)
    assert train_here(run, *corpus, "workers=1").items() > earlier.items()
    assert contents(run, RESULTS) == contents(tmp_path / "whole", RESULTS)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_break_at_any_write_resumes_to_the_same_result(tmp_path, train_here, corpus, monkeypatch, fault):
    settings = [*corpus, "data.limit=15", "tune.sentences=2"]
    train_here(tmp_path / "whole", *settings)
    breaks = 0

    def failing(finish):
        def write(*arguments):
            if next(writes) == 0:
                raise fault
            return finish(*arguments)

        return write

    # A write ends when its file, or its folder of arrays, takes its name.
    monkeypatch.setattr(Path, "replace", failing(Path.replace))
    monkeypatch.setattr(Path, "rename", failing(Path.rename))
    for allowed in range(40):  # each attempt gets one write further than the last
        writes = iter(range(allowed, -99, -1))
        try:
            train_here(tmp_path / "broken", *settings)
            break
        except type(fault):
            breaks += 1
            assert not list((tmp_path / "broken").rglob(".*partial"))
    assert breaks >= 7
    assert contents(tmp_path / "broken", RESULTS) == contents(tmp_path / "whole", RESULTS)
    assert not (tmp_path / "broken/error.txt").exists()


def test_a_folder_with_another_run_or_in_use_is_left_alone(tmp_path, train_here, corpus):
    run, settings = tmp_path / "run", [*corpus, "model=hiero", "stop_after=labels"]
    train_here(run, *settings)
    before = contents(run)
    with pytest.raises(InputError, match="seed was 1, and is now 2"):
        train_here(run, *settings, "seed=2")
    with RunFolder(run).locked(), pytest.raises(InputError, match="another job"):
        train_here(run, *settings)
    source = tmp_path / "corpus/train.xx"
    source.write_text(source.read_text().replace("ka", "ko"))
    with pytest.raises(InputError, match=r"content of train\.source"):
        train_here(run, *settings)
    assert contents(run) == before


def test_a_users_own_files_are_not_overwritten(tmp_path, train_here, corpus):
    (tmp_path / "weights.txt").write_text("mine")
    with pytest.raises(InputError, match=r"would overwrite its weights\.txt"):
        train_here(tmp_path, *corpus)
    assert (tmp_path / "weights.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("train.en", lambda text: text + "one more\n", r"train\.xx has 60 lines but .*train\.en has 61"),
        ("test.en", lambda text: text + "one more\n", r"test\.xx has 5 lines"),
        ("train.xx-en.align", lambda text: "0-99 " + text, "line 1: alignment link 0-99 is out of range"),
        ("train.en.trees", lambda text: text.replace("(. .)", "(. !)"), "line 1: the tree does not match"),
        ("dev.en", None, r"dev\.en"),
        ("extra.txt", None, r"extra\.txt"),
        ("extra.txt", lambda text: "", r"extra\.txt is empty"),
    ],
)
def test_a_bad_file_is_refused_before_anything_is_written(tmp_path, train_here, corpus, name, change, message):
    extra, path = tmp_path / "corpus/extra.txt", tmp_path / "corpus" / name
    extra.write_text("more text\n")
    path.write_text(change(path.read_text())) if change else path.unlink()
    with pytest.raises(InputError, match=message):
        train_here(tmp_path / "run", *corpus, f"lm.text={extra}")
    assert contents(tmp_path / "run") == {}


def test_extra_text_and_a_ready_language_model(tmp_path, train_here, corpus):
    settings = [*corpus, "model=hiero", "stop_after=grammar"]
    (tmp_path / "extra").write_text("the zebra sleeps .\n")
    train_here(tmp_path / "a", *settings, f"lm.text=[{tmp_path / 'extra'}]", "lm.order=3")
    model = read_arpa(tmp_path / "a/lm.arpa.gz")
    assert model.order == 3 and {"zebra", "cat"} <= model.ids.keys()
    train_here(tmp_path / "b", *settings, f"lm.file={tmp_path / 'a/lm.arpa.gz'}")
    assert sorted(read_lines(tmp_path / "b/lm.arpa.gz")) == sorted(read_lines(tmp_path / "a/lm.arpa.gz"))
    assert {line.split()[0] for line in read_lines(tmp_path / "b/grammar.gz")} == {"[X]"}


def test_a_written_concordance_clusters_as_its_corpus_does(tmp_path, train_here, corpus):
    train_here(tmp_path / "a", *corpus, "stop_after=graph")
    direct = train_here(tmp_path / "a", *corpus, "stop_after=labels")
    ready = train_here(tmp_path / "b", *QUICK, f"graph.file={tmp_path / 'a/graph.txt.gz'}")
    sizes = [f"graph/{name}" for name in ("occurrences", "phrases", "contexts", "edges")]
    assert [ready[size] for size in sizes] == [direct[size] for size in sizes]
    assert sum(line.count(" Z=X") for line in read_lines(tmp_path / "b/edges.txt.gz")) == ready["graph/edges"]


def test_ten_lines_with_more_clusters_than_edges_run_to_the_end(tmp_path, train_here, write_corpus):
    settings = [*write_corpus(tmp_path / "corpus", pairs=10, held_out=2), *QUICK]
    metrics = train_here(tmp_path / "run", *settings, "model.clusters=500", "kernel=reference")
    assert metrics["graph/edges"] < 500
    assert all(read_lines(tmp_path / "run/test.hyp"))
    assert json.loads((tmp_path / "run/run.json").read_text())["kernel"] == "reference"


def test_raw_text_alone_gives_a_run_that_takes_and_gives_raw_text(tmp_path, train_here, write_corpus):
    write_corpus(tmp_path, pairs=400)
    sides = [
        [line.replace(" .", ".").capitalize() for line in read_lines(tmp_path / f"train.{code}")]
        for code in ("xx", "en")
    ]
    (tmp_path / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in zip(*sides, strict=True)))
    settings = ["data=files", f"data.train={tmp_path / 'pairs.tsv'}", "data.source=xx", "data.target=en", *QUICK]
    run = tmp_path / "run"
    unsplit = train_here(run, *settings, "model=hiero", "stop_after=labels")
    metrics = train_here(run, *settings, "model=hiero")
    assert "tok:13a" in metrics["test/signature"] and metrics["test/bleu"] > 30
    assert metrics["graph/occurrences"] != unsplit["graph/occurrences"]
    aligned, true = (
        [set(line.split()) for line in read_lines(path)]
        for path in (run / "links.txt.gz", tmp_path / "train.xx-en.align")
    )
    assert len(aligned) == 400
    diagonal = [{f"{i}-{i}" for i in range(len(links))} for links in aligned]  # as many links, made without a model
    right, right_by_position = (sum(map(len, map(set.intersection, each, true))) for each in (aligned, diagonal))
    assert right > 2 * right_by_position
    [found] = translator_of(run).translate(["Nyu ka wof ka o miru ra."], OutputRequest())
    assert found.best == "The cat will see the dog."


def test_a_damaged_or_newer_run_is_refused_and_never_unpickled(tmp_path, train_here, corpus):
    run = tmp_path / "run"
    train_here(run, *corpus, "model=hiero")
    np.savez(run / "corpus.npz", links=np.array([print], object))
    for content in ((run / "corpus.npz").read_bytes(), pickle.dumps([1]), b""):
        (run / "corpus.npz").write_bytes(content)
        with pytest.raises(InputError, match=r"cannot read .*corpus\.npz"):
            translator_of(run)
    (run / "run.json").write_text('{"format": 3}')
    with pytest.raises(InputError, match="format 3"):
        translator_of(run)


SOFT, BACKOFF = {"LabelFit", "LabelClash"}, {"Backoff1", "Backoff2", "BackoffGeneric"}


@pytest.mark.parametrize(
    ("settings", "features"),
    [
        ("+experiment=best", {*SOFT, "SpanCategory"}),
        ("+experiment=best model=random", {*SOFT, "SpanCategory"}),
        ("model=em grammar.labels=backoff rescoring.models=[]", BACKOFF),
        ("model=samt grammar.labels=soft", SOFT),
        ("model=samt grammar.labels=backoff", BACKOFF),
        ("model=hiero grammar.labels=backoff", {"BackoffGeneric"}),
        ("model=em graph.side=source grammar.input_labels=pruning", {"SpanFit"}),
        ("+experiment=best graph.side=source grammar.input_labels=features", {*SOFT, "SpanCategory", "SpanFit"}),
    ],
)
def test_every_use_of_labels_has_its_features_and_translates_every_line_alone_as_in_the_test_set(
    tmp_path, train_here, command, shuffled_control, corpus, settings, features
):
    control = shuffled_control(60, 5, "+experiment=best", *QUICK)
    assert train_here(tmp_path / "run", *corpus, *settings.split())["test/bleu"] > control["test/bleu"] + 30
    nbest = command("translate", f"run={tmp_path / 'run'}", f"input={tmp_path / 'corpus/test.xx'}", "nbest=10")
    # An n-best list leaves out the features that are 0.
    assert {name for name in (*SOFT, *BACKOFF, "SpanCategory", "SpanFit") if f" {name}=" in nbest} == features
    lines = [*read_lines(tmp_path / "corpus/test.xx"), "", "zebra ( |||", "ka " * 150]
    found = list(
        translator_of(tmp_path / "run").translate_stream([[line] for line in lines], OutputRequest(1, True, True), 1)
    )
    assert [each.best for each in found[:-1]] == [*read_lines(tmp_path / "run/test.hyp"), "", "zebra ( |||"]
    assert found[-1].best


def test_input_labels_need_a_source_side_model(tmp_path, train_here, corpus):
    for settings in (["model=em"], ["model=random", "graph.side=source"]):
        with pytest.raises(InputError, match=r"graph\.side=source"):
            train_here(tmp_path / "run", *corpus, *settings, "grammar.input_labels=features")


def test_explore_says_what_it_read_and_shows_what_it_learned(tmp_path, train_here, write_corpus, caplog):
    corpus = write_corpus(tmp_path / "corpus", pairs=60)
    with caplog.at_level("INFO"):
        train_here(tmp_path / "run", "+experiment=explore", *corpus, "data.max_length=12", "data.held_out_limit=3")
    for expected in ("Read 60 pairs", "over data.max_length=12", "Training on", "X24 "):
        assert expected in caplog.text
    assert [line[13:] for line in caplog.text.splitlines() if line.startswith("translation: ")] == list(
        read_lines(tmp_path / "run/test.hyp")
    )
    assert len(list(read_lines(tmp_path / "run/test.hyp"))) == 3


def test_an_input_that_appears_later_is_another_run(tmp_path, train_here, corpus):
    settings, trees = [*corpus, "model=hiero", "stop_after=labels"], tmp_path / "corpus/train.en.trees"
    trees.rename(tmp_path / "aside")
    train_here(tmp_path / "run", *settings)
    (tmp_path / "aside").rename(trees)
    with pytest.raises(InputError, match=r"train\.trees was not given before"):
        train_here(tmp_path / "run", *settings)


def test_a_lost_file_is_made_again_with_all_that_follows_from_it(tmp_path, train_here, corpus):
    run = tmp_path / "run"
    train_here(run, *corpus)
    whole = contents(run, [*RESULTS, "test.json", "model.npz"])
    for lost in ("model.npz", "lm.arpa.gz", "weights.txt", "test.json"):
        (run / lost).unlink()
        (run / "test.hyp").write_text("from the file that was lost\n")
        train_here(run, *corpus)
        assert contents(run, whole) == whole
    (run / "spans.txt.gz").unlink()
    assert "test/bleu" not in train_here(run, *corpus, "stop_after=labels")


def test_split_seed_gives_every_seed_one_test_set(tmp_path, train_here, write_corpus):
    settings = [*write_corpus(tmp_path / "corpus", pairs=100), *QUICK, "model=hiero", "rescoring.models=[]"]
    for code in ("xx", "en"):
        (tmp_path / f"corpus/test.{code}").unlink()
    for name, seeds in {"a": "seed=1", "b": "seed=2", "c": "seed=2 data.split_seed=1"}.items():
        train_here(tmp_path / name, *settings, *seeds.split())
    a, b, c = (contents(tmp_path / name, ["test.json"]) for name in "abc")
    assert a == c != b


def test_a_dev_set_that_cannot_be_improved_tunes_to_the_end(tmp_path, train_here, corpus):
    (tmp_path / "corpus/dev.xx").write_text("zebra\n")
    (tmp_path / "corpus/dev.en").write_text("okapi\n")
    assert train_here(tmp_path / "run", *corpus, "model=hiero")["dev/bleu"] == 0


def test_reranking_is_tuned_alike_on_kept_lists_and_on_new_ones(tmp_path, train_here, corpus, monkeypatch):
    asked, search = [], ChartDecoder.search
    monkeypatch.setattr(ChartDecoder, "search", lambda *given: asked.append(given[-1].count) or search(*given))
    run, settings = tmp_path / "run", [*corpus, "rescoring.models=[order]", "rescoring.depth=4", "workers=1"]
    settings.append("tune.nbest=20")
    train_here(run, *settings)
    assert [count for count in asked if count > 1] == [20, 20, 4]  # two rounds on dev, and then test
    whole = contents(run, RESULTS)
    (run / "rescoring.txt").unlink()
    asked.clear()
    train_here(run, *settings)
    assert asked == [20, 4]
    assert contents(run, RESULTS) == whole
