import logging

import pytest
from omegaconf import OmegaConf

from induce.corpus.dataset import HeldOut
from induce.corpus.split import draw_repeats
from induce.errors import InputError
from induce.formats.text import write_lines
from induce.pipeline.data import prepare_dataset, read_inputs
from induce.run.config.data import DataConfig

TEXT = {"train.en": ["A b.", "c"], "train.fr": ["x", "y z"]}
LINKED = TEXT | {"train.en-fr.align": ["1-0", "0-1"]}
LINKS = [[1, 0], [2, 2]]  # as positions in the whole text
GIZA = {
    "a.A3.final": [
        *("# Sentence pair (1) source length 2", "x", "NULL ({ }) A ({ }) b. ({ 1 })"),
        *("# Sentence pair (2) source length 1", "y z", "NULL ({ }) c ({ 1 2 })"),
    ],
    "b.A3.final": [
        *("# Sentence pair (2) source length 2", "c", "NULL ({ }) y ({ 1 }) z ({ })"),
        *("# Sentence pair (1) source length 1", "A b.", "NULL ({ 1 }) x ({ 2 })"),
    ],
}


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(files, need_held_out=False, seed=1, **keys):
        for name, lines in files.items():
            write_lines(tmp_path / name, lines)
        config = DataConfig(**{"dir": ".", "source": "en", "target": "fr"} | keys)
        inputs = read_inputs(config, seed, need_held_out)
        return prepare_dataset(inputs, config, seed, 1, tmp_path / "saved.align")

    return load


@pytest.mark.parametrize(
    ("files", "keys"),
    [
        (LINKED, {}),
        (TEXT | {"train.fr-en.align.gz": ["0-1", "1?0"]}, {}),
        (LINKED | {"train.en-fr.align": ["0-0", "0-0"], "mine": ["1-0", "0p1"]}, {"alignment": "mine"}),
        ({"both": ["A b. ||| x ||| 1-0", "c|||y z|||0-1"]}, {"train": "both"}),
        (
            {"both.txt": ["A b.\tx", "c\ty z"], "mine": ["1-0", "0-1"]},
            {"train": "both.txt", "alignment": "mine"},
        ),
        (
            {"one": ["A b. ||| x ||| 1-0"], "two.en": ["c"], "two.fr": ["y z"], "two.en-fr.align": ["0-1"]},
            {"train": OmegaConf.create(["one", "two"])},
        ),
    ],
)
def test_text_with_links_is_taken_as_it_is(load, files, keys):
    dataset = load(files, **keys)
    assert list(dataset.train.source) == [["A", "b."], ["c"]]
    assert dataset.train.links.tolist() == LINKS
    assert dataset.aligned_links is None
    assert dataset.tokenizers.detokenize(["a", "."], "") == "a ."


@pytest.mark.parametrize("names", [list(GIZA), list(GIZA)[::-1]])
def test_giza_files_are_symmetrised_in_either_order(load, names):
    assert load(TEXT | GIZA, alignment=names).train.links.tolist() == [[1, 0], [2, 1], [2, 2]]


def test_skipped_pairs_keep_their_places_and_share_a_warning(load, caplog):
    lines = ["a |||", "a b c ||| x ||| 0-0", "a ||| x |||", "b ||| y ||| 0-0", "c ||| z ||| 0-0"]
    dataset = load({"both": lines}, train="both", max_length=2, limit=4)
    assert list(dataset.train.target) == [[], [], [], ["y"]]
    assert [record.message for record in caplog.records if record.levelno == logging.WARNING] == [
        "Skipped 3 of 4 training pairs: 1 with an empty side, 1 over data.max_length=2 words, 1 with an empty alignment"
    ]


def test_a_failed_parse_is_left_unscored(load):
    syntax = load(LINKED | {"train.fr.trees": ["(())", "( (S (A y) (B z)))"]}).syntax
    assert [syntax.names[tag] if tag >= 0 else None for tag in syntax.tags] == [None, "A", "B"]


def test_several_references(load):
    dataset = load(LINKED | {"test.en": ["a", "b"], "test.fr0": ["x", "y"], "test.fr1.gz": ["z", ""]})
    assert dataset.test.references == [["x", "z"], ["y", ""]]
    assert dataset.dev is None


def test_ten_raw_lines_are_enough_and_saved_links_are_reused(load, tmp_path):
    files = {"tm.csv": ["en,fr", *(f"The cat {n} saw the dog.,Le chat {n} a vu le chien." for n in range(10))]}
    dataset = load(files, True, train="tm.csv")
    assert len(dataset.dev.sources) == len(dataset.test.sources) == 1
    tokens = max(dataset.train.target)
    assert tokens[:2] == ["le", "chat"]
    assert dataset.tokenizers.detokenize(tokens, "") == f"Le chat {tokens[2]} a vu le chien."
    assert len(dataset.aligned_links) == 10
    saved = ["0-1" if line else "" for line in dataset.aligned_links]
    assert list(load({"saved.align": saved}, True, train="tm.csv").aligned_links) == saved
    with pytest.raises(InputError, match="Delete it"):
        load({"saved.align": saved[1:]}, True, train="tm.csv")


def test_auto_aligns_despite_links_and_keeps_the_tokens(load):
    dataset = load(LINKED | {"saved.align": ["0-0", "0-0"]}, alignment="auto")
    assert list(dataset.aligned_links) == ["0-0", "0-0"]
    assert dataset.train.source[0] == ["A", "b."]


def test_given_links_win_in_a_mixed_list(load):
    files = LINKED | {"more": ["d ||| w"], "saved.align": ["0-0"] * 3}
    assert list(load(files, train=["train", "more"]).aligned_links) == ["1-0", "0-1", "0-0"]


def test_split_sets_share_no_source_with_training(load, caplog):
    caplog.set_level(logging.INFO)
    lines = [f"{word} {n} ||| x{n} ||| 0-0" for n in range(100) for word in ("a", "A.")]
    first, same, other = (load({"both": lines}, True, seed, train="both") for seed in (1, 1, 2))
    assert first.dev == same.dev != other.dev
    numbers = [{line.split()[1] for line in part.sources} for part in (first.dev, first.test)]
    numbers.append({words[1] for words in first.train.source if words})
    assert list(map(len, numbers)) == [5, 5, 90] and len(set.union(*numbers)) == 100
    assert len(first.train) == 200
    assert "Split off 5 dev and 5 test" in caplog.text and "Skipped" not in caplog.text


@pytest.mark.parametrize(("code", "suffix"), [("False", "no"), ("zh-CN", "zh-CN"), ("pt_BR", "pt_BR")])
def test_language_codes(load, code, suffix):
    files = {name.replace("fr", suffix): lines for name, lines in LINKED.items()}
    assert load(files, target=code).train.links.tolist() == LINKS


def test_checksums_follow_the_text(tmp_path):
    def checksums(content):
        (tmp_path / "both").write_bytes(content)
        return read_inputs(DataConfig(train=str(tmp_path / "both"), source="en", target="fr"), 1, False).checksums

    assert checksums(b"a ||| b\n") == checksums(b"a|||b\r\n") != checksums(b"a ||| c\n")


def test_the_sample_has_every_part(load):
    dataset = load({}, True, name="sample", limit=20)
    assert (len(dataset.train), len(dataset.dev.sources), len(dataset.test.sources)) == (20, 60, 60)
    assert "NP" in dataset.syntax.names


@pytest.mark.parametrize(
    ("files", "keys", "message"),
    [
        ({}, {}, "neither train.en nor"),
        ({"train.en": ["a"]}, {}, "cannot read train.fr"),
        (TEXT | {"train.fr": []}, {}, "train.fr is empty"),
        (TEXT | {"train.fr": ["x"]}, {}, "train.en has 2 lines but train.fr has 1"),
        (TEXT | {"dev.en": ["a"], "dev.fr": ["x", "y"]}, {}, "dev.en has 1 lines but dev.fr has 2"),
        (TEXT | {"dev.fr": ["x"]}, {}, "dev.en"),
        (TEXT | {"train.en-fr.align": ["0-0", "1-0"]}, {}, "align, line 2: .* swapped"),
        (TEXT | {"train.en-fr.align": ["", ""]}, {}, "no training pair"),
        (TEXT | {"train.fr.trees": ["(A x)", "(A y)"]}, {}, "trees, line 2: .* tokenization"),
        (TEXT | GIZA, {"alignment": "a.A3.final"}, "each direction"),
        (
            TEXT | GIZA | {"train.fr": ["x", "y"]},
            {"alignment": list(GIZA)},
            "line 4: these are not the words",
        ),
        (LINKED, {"tokenized": False}, "data.alignment=auto"),
        (TEXT, {"need_held_out": True}, "too few"),
        (TEXT, {"encoding": "klingon"}, "data.encoding"),
        (TEXT, {"aligner": "giza"}, "data.aligner"),
        (TEXT, {"columns": [0, 1]}, "data.columns"),
        (TEXT, {"limit": 0}, "data.limit"),
        (TEXT, {"target": None}, "data.target"),
    ],
)
def test_mistakes_are_named(load, files, keys, message):
    with pytest.raises(InputError, match=message):
        load(files, **keys)


def test_reverse_swaps_the_languages_and_the_links(train_here, write_corpus, tmp_path):
    keys = [*write_corpus(tmp_path / "corpus"), "+experiment=hiero", "stop_after=labels"]
    train_here(tmp_path / "reversed", *keys, "data.reverse=true")
    train_here(tmp_path / "typed", *keys, "data.source=en", "data.target=xx")
    assert (tmp_path / "reversed/spans.txt.gz").read_bytes() == (tmp_path / "typed/spans.txt.gz").read_bytes()


def test_repeats_are_training_pairs_of_the_lengths_that_they_replace():
    test = HeldOut(["a", "bb", "ccc", "dddd"], [["A"], ["B"], ["C"], ["D"]])
    pairs = [("w", "W"), ("xxx", "X"), ("yyyy", ""), ("zzzzz", "Z")]
    assert draw_repeats(test, 0.5, pairs, 1) == HeldOut(["xxx", "zzzzz"], [["X"], ["Z"]])
    assert len(draw_repeats(test, 1.0, pairs, 1).sources) == 3
