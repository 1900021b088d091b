"""`data=text`, `graph.text`, `data.gold` and `model.clusters=auto`, through the pipeline."""

import json
import random

import pytest

from induce.api import PhraseClusterer, PhraseGraph, Run
from induce.corpus.sample import sample_corpus
from induce.errors import InputError
from induce.formats.text import read_lines, write_lines

pytestmark = pytest.mark.slow

PAIRS = sample_corpus()["train"]
QUICK = "model=phrase_labels", "model.clusters=12", "device=cpu"
SCORES = "conditional_entropy", "many_to_one", "v_measure", "phrase_entropy", "scored_occurrences"


@pytest.fixture
def text(tmp_path):
    write_lines(tmp_path / "text.txt", [pair.target for pair in PAIRS[:150]])
    write_lines(tmp_path / "gold.mrg", [pair.tree for pair in PAIRS[150:200]])
    return [*QUICK, "data=text", f"data.train={tmp_path}/text.txt", "data.tokenized=true", "graph.max_phrase_length=3"]


@pytest.fixture
def without_contexts(tmp_path, train_here, text):
    """The metrics of a control, whose training sentences have their words shuffled."""
    generator, sentences = random.Random(0), [pair.target.split() for pair in PAIRS[:150]]
    write_lines(tmp_path / "shuffled.txt", [" ".join(generator.sample(words, len(words))) for words in sentences])
    keys = f"data.train={tmp_path}/shuffled.txt", f"data.gold={tmp_path}/gold.mrg"
    return train_here(tmp_path / "control", *text, *keys)


def test_gold_scores_new_sentences_and_changes_no_label(tmp_path, train_here, text, without_contexts):
    plain, scored = (
        train_here(tmp_path / "a", *text),
        train_here(tmp_path / "b", *text, f"data.gold={tmp_path}/gold.mrg"),
    )
    for name in ("spans.txt.gz", "model.npz"):
        assert (tmp_path / "a" / name).read_bytes() == (tmp_path / "b" / name).read_bytes()
    assert scored.keys() - plain.keys() == {f"gold/{name}" for name in SCORES}
    assert scored["gold/many_to_one"] > 70 and plain["cluster/held_out_likelihood"] < 0
    assert scored["gold/many_to_one"] > without_contexts["gold/many_to_one"] + 20
    assert "phrase entropy" in (tmp_path / "b/report.html").read_text(encoding="utf-8")

    graph = PhraseGraph.from_text(read_lines(tmp_path / "text.txt"))
    fitted = PhraseClusterer("phrase_labels", n_clusters=12, held_out=True, device="cpu").fit(graph)
    assert fitted.evaluate(tmp_path / "gold.mrg") == {name: scored[f"gold/{name}"] for name in SCORES}
    assert fitted.held_out_likelihood_ == plain["cluster/held_out_likelihood"]


def test_a_treebank_as_text_gives_the_labels_of_its_words_alone(tmp_path, train_here, text):
    write_lines(tmp_path / "trees.mrg", [pair.tree for pair in PAIRS[:150]])
    train_here(tmp_path / "a", *text)
    scored = train_here(tmp_path / "b", *text, f"data.train={tmp_path}/trees.mrg", f"data.gold={tmp_path}/trees.mrg")
    assert (tmp_path / "a/spans.txt.gz").read_bytes() == (tmp_path / "b/spans.txt.gz").read_bytes()
    for name in SCORES:
        assert scored[f"gold/{name}"] == pytest.approx(scored[f"cluster/{name}"], rel=0.01)


def test_raw_text_is_tokenised_and_gold_is_spelled_as_it_was(tmp_path, train_here, text, without_contexts):
    gold = f"data.gold={tmp_path}/gold.mrg"
    tokenised = train_here(tmp_path / "a", *text, gold)
    write_lines(tmp_path / "text.txt", [pair.target.capitalize().replace(" .", ".") for pair in PAIRS[:150]])
    raw = train_here(tmp_path / "b", *text, gold, "data.tokenized=false", "data.target=en")
    assert raw["gold/scored_occurrences"] == tokenised["gold/scored_occurrences"] and raw["gold/many_to_one"] > 70
    assert raw["gold/many_to_one"] > without_contexts["gold/many_to_one"] + 20
    [spans] = Run(tmp_path / "b").label(["The cat will see the dog."], max_length=1)
    assert len(spans) == 7 and spans[1].label == spans[5].label != spans[3].label
    with pytest.raises(InputError, match="data=text"):
        Run(tmp_path / "b").translate(["a"])


@pytest.mark.parametrize("side", ["source", "target"])
def test_every_token_of_conllu_counts_in_either_language(tmp_path, train_here, write_corpus, side):
    sentences = [getattr(pair, side).split() for pair in PAIRS[200:220]]
    rows = [[f"{n}\t{word}\t_\t{word[0]}\t_\t_\t_\t_\t_\t_" for n, word in enumerate(each, 1)] for each in sentences]
    write_lines(tmp_path / "gold.conllu", ["\n".join(each) + "\n" for each in rows])
    keys = *write_corpus(tmp_path / "corpus", 60), *QUICK, "stop_after=labels", f"graph.side={side}"
    metrics = train_here(tmp_path / "run", *keys, f"data.gold={tmp_path}/gold.conllu")
    assert metrics["gold/scored_occurrences"] == sum(map(len, sentences)) and "gold/phrase_entropy" not in metrics


def test_a_parallel_run_adds_text_and_translates(tmp_path, train_here, write_corpus, shuffled_control):
    write_lines(tmp_path / "more.txt", [pair.target.replace("cat", "zebra") for pair in PAIRS[:300]])
    keys = *write_corpus(tmp_path / "corpus", 100), *QUICK, "tune.rounds=0", "grammar.labels=soft"
    metrics = train_here(tmp_path / "run", *keys, f"graph.text={tmp_path}/more.txt")
    control = shuffled_control(100, 8, *QUICK, "tune.rounds=0", "grammar.labels=soft")
    assert metrics["test/bleu"] > control["test/bleu"] + 30
    assert len(list(read_lines(tmp_path / "run/spans.txt.gz"))) == 100
    zebra, cat = Run(tmp_path / "run").label(["zebra", "cat"])
    assert zebra[0].label == cat[0].label
    # Where a verb should stand, only the added text can show that it is a noun.
    train_here(tmp_path / "plain", *keys, "stop_after=labels")
    for name, is_noun in (("run", True), ("plain", False)):
        [spans] = Run(tmp_path / name).label(["the cat will zebra the dog ."], max_length=1)
        assert (spans[3].label == spans[1].label) == is_noun
    write_lines(tmp_path / "more.txt", ["other text"])
    with pytest.raises(InputError, match=r"graph\.text"):
        train_here(tmp_path / "run", *keys, f"graph.text={tmp_path}/more.txt")


@pytest.mark.parametrize("dev", [False, True])
def test_auto_records_its_choice_and_a_finished_run_is_left_alone(tmp_path, train_here, text, dev):
    keys = [*text, "model.clusters=auto", "graph.max_phrase_length=1", *[f"data.dev={tmp_path}/gold.mrg"] * dev]
    metrics = train_here(tmp_path / "run", *keys)
    assert 4 <= metrics["cluster/clusters"] == len(list(read_lines(tmp_path / "run/clusters.tsv"))) - 1 <= 16
    assert json.loads((tmp_path / "run/run.json").read_text())["config"]["model"]["clusters"] == "auto"
    assert train_here(tmp_path / "run", *keys) == metrics


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("data.train=null", "data.train=FILE"),
        ("data.tokenized=null", "data.target=CODE"),
        ("data.gold=absent.conllu", "absent.conllu"),
        ("graph.text=absent.txt", "absent.txt"),
        ("graph.side=both", "one language"),
        ("system=phrase", "system=phrase"),
        ("stop_after=grammar", "no translations"),
        ("data.test=more.txt", "data.gold"),
        ("model=random model.clusters=auto", "Give a number"),
        ("model=best_labels graph.slots=[length]", "has no slots"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(tmp_path, train_here, text, keys, message):
    with pytest.raises(InputError, match=message):
        train_here(tmp_path / "run", *text, *keys.split())
    assert not (tmp_path / "run/run.json").exists()
