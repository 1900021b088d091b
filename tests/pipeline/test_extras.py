"""What a user may bring besides the pairs, and the keys for languages with many word forms."""

import json

import pytest

from induce.api import Run
from induce.corpus.sample import sample_corpus
from induce.decode.lm.arpa import read_arpa
from induce.errors import InputError
from induce.formats.text import read_lines, write_lines
from tests.decode.definitions import sentence_score

pytestmark = pytest.mark.slow

QUICK = "tune.rounds=0", "workers=1", "model.clusters=4", "data.held_out_limit=4"
PLAIN = "decoder.models=[unknown_words]", "rescoring.models=[]"


@pytest.mark.parametrize("keys", ["model=hiero", "system=phrase"])
def test_a_dictionarys_entries_and_their_forms_are_offered(tmp_path, train_here, command, keys):
    (tmp_path / "words.csv").write_text("en,xx\nzebra,punda\nred panda,ailurus fulgens\n")
    train_here(tmp_path / "run", keys, "data.limit=60", f"data.dictionary={tmp_path / 'words.csv'}", *QUICK, *PLAIN)
    lines = [f"{word} ka wof ka o suki ra ." for word in ("punda", "ailurus fulgens", "qwxhz")]
    found = Run(tmp_path / "run").translate(lines)
    for word, line in zip(("zebra", "red panda", "qwxhz"), found, strict=True):
        assert word in line
    # Which of the two wins is for tuning to say.
    listed = command("translate", f"run={tmp_path / 'run'}", "nbest=20", stdin="pundas ka wof ka o suki ra .")
    assert " zebra " in listed and " pundas " in listed
    model = read_arpa(tmp_path / "run/lm.arpa.gz")
    assert sentence_score(model, ["zebra"]) > sentence_score(model, ["qwxhz"])
    (tmp_path / "words.csv").write_text("en,xx\nzebra,milia\n")
    with pytest.raises(InputError, match=r"dictionary.* has changed"):
        train_here(tmp_path / "run", keys, "data.limit=60", f"data.dictionary={tmp_path / 'words.csv'}", *QUICK, *PLAIN)


def test_each_further_text_gets_its_weight_and_only_a_related_one_shapes_the_classes(tmp_path, train_here):
    write_lines(tmp_path / "near", [row.target for row in sample_corpus()["train"][100:600]])
    write_lines(tmp_path / "far", ["lorem ipsum dolor sit amet"] * 500)
    keys = "model=hiero", "data.limit=30", "rescoring.models=[class_lexicon]", "decoder.models=[]", *QUICK
    both = train_here(tmp_path / "a", *keys, f"lm.text=[{tmp_path / 'far'},{tmp_path / 'near'}]")
    assert both["lm/text_1_weight"] < 0.05 and both["lm/text_2_weight"] > 0.5
    train_here(tmp_path / "b", *keys, f"lm.text={tmp_path / 'far'}")
    train_here(tmp_path / "c", *keys)
    near, far, none = ((tmp_path / name / "rescoring.npz").read_bytes() for name in "abc")
    assert near != far == none


def test_a_run_that_splits_words_gives_and_labels_whole_ones(tmp_path, train_here):
    things = {"kuva": "image", "tiedosto": "file", "rivi": "row", "valikko": "menu", "tyyli": "style"}
    pairs = [(f"Open the {things[one]}.", f"Avaa {one}.") for one in things] * 6
    pairs += [(f"Open the {things[a]} {things[b]}.", f"Avaa {a}{b}.") for a in things for b in things if a != b]
    unseen = pairs.pop()
    for name, rows in (("train", pairs), ("dev", pairs[-3:]), ("test", [unseen])):
        write_lines(tmp_path / f"{name}.tsv", map("\t".join, rows))
    files = [f"data.{name}={tmp_path / name}.tsv" for name in ("train", "dev", "test")]
    keys = "data=files", "data.source=en", "data.target=fi", "data.split_words=target", "grammar.labels=soft"
    train_here(tmp_path / "run", *keys, *files, *QUICK, *PLAIN, "data.stems=[4]", "model.iterations=2")
    assert list(read_lines(tmp_path / "run/test.hyp")) == Run(tmp_path / "run").translate(unseen[:1]) == [unseen[1]]
    [spans] = Run(tmp_path / "run").label(unseen[1:], max_length=1)
    assert [(span.start, span.phrase) for span in spans] == [(0, "Avaa"), (1, "tyylivalikko"), (2, "￭.")]


def test_tuning_for_chrf_is_recorded_and_compared(tmp_path, train_here, command):
    for metric in ("bleu", "chrf"):
        keys = "model=hiero", "data.limit=20", "data.held_out_limit=20", "tune.rounds=1", "tune.nbest=10", "workers=1"
        train_here(tmp_path / metric, *keys, "rescoring.models=[]", f"tune.metric={metric}")
    assert (tmp_path / "bleu/weights.txt").read_text() != (tmp_path / "chrf/weights.txt").read_text()
    assert {"dev/chrf", "test/chrf++"} <= json.loads((tmp_path / "chrf/metrics.json").read_text()).keys()
    table = command("compare", f"runs={tmp_path}", "metrics=[test/chrf,test/chrf++]", "format=csv")
    assert "chrF,chrF++,p of chrF,p of chrF++,chrF low," in table.splitlines()[0]


@pytest.mark.parametrize("key", ["data.stems=4", "data.stems=[0]", "data.split_words=both", "tune.metric=ter"])
def test_a_bad_value_is_named(tmp_path, train_here, key):
    with pytest.raises(InputError, match=key.partition("=")[0]):
        train_here(tmp_path, key)
