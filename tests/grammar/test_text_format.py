import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.corpus.occurrences import Labelling, find_occurrences
from induce.corpus.parallel import ParallelCorpus
from induce.errors import InputError
from induce.grammar.text_format import format_rules, read_grammar, write_grammar
from tests.grammar.extractors import extractor_of


def read(tmp_path, text):
    (tmp_path / "grammar").write_bytes(text.encode())
    return read_grammar(tmp_path / "grammar")


@pytest.mark.parametrize(
    "line",
    [
        "[S] ||| [A,1] de [B,2] ||| [B,2] of [A,1] ||| PhraseModel_0=0.5 PhraseModel_1=-2\n",
        "[S] ||| [A] de [B] ||| [2] of [1] ||| 0.5 -2 |||\n",
        "\ufeff# a comment\r\n\r\n[S]  |||\t[A,1] de [B,2] ||| [2] of [1] ||| 5e-1 -2.0 ",
    ],
)
def test_cdec_spellings_of_one_rule(tmp_path, line):
    expected = "[S] ||| [A,1] de [B,2] ||| [B,2] of [A,1] ||| PhraseModel_0=0.5 PhraseModel_1=-2.0"
    assert list(format_rules(read(tmp_path, line))) == [expected]


def test_words_and_labels_that_look_like_markup_come_back(tmp_path):
    words = ["|||", "[X]", "[X,1]", "[1]", "\\[X]", "<s>", "{0}", "}", "%1", "#", "[", "]", "a\u00a0b"]
    names = ["S", "X", ",", "A/B", "%2C", "[", "{1}"]
    corpus = ParallelCorpus.of([words], [words[::-1]], [[(at, at) for at in range(len(words))]])
    occurrences = find_occurrences(corpus, 4)
    labels = np.arange(len(occurrences)) % len(names)
    grammar = extractor_of(corpus, occurrences, Labelling(names, labels), 4, 300, 1).extract(corpus.source, 15)
    write_grammar(tmp_path / "grammar.gz", grammar)
    again = read_grammar(tmp_path / "grammar.gz")
    assert sorted(again.source_words) == sorted(again.target_words) == sorted(words)
    assert sorted(again.label_names) == sorted(names)

    def fields(rules):
        return sorted(sorted(line.split(" ")) for line in format_rules(rules))

    assert fields(again) == fields(grammar)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a ||| b ||| 0.5", r"expected \[LHS\]"),
        ("[X] |||  ||| b", r"expected \[LHS\]"),
        ("[X] ||| a [X,2] ||| [2]", "must be nonterminal 1"),
        ("[X] ||| a [X,1] ||| b", "use each"),
        ("[X] ||| a [X,1] ||| [1] [1]", "use each"),
        ("[X] ||| a [X,1] ||| [Y,1]", "no nonterminal"),
        ("[X] ||| [X] a [X] b [X] ||| [1] [2] [3]", "limit of 2"),
        ("[S] ||| [X,1] ||| [1]", "one nonterminal alone"),
        ("[X] ||| a ||| b ||| F=0,5", "not a number"),
        ("[X] ||| a ||| b ||| F=inf", "not a number"),
        ("[X] ||| a ||| b ||| " + "1 " * 257, "limit of 256"),
        ("[X] ||| " + "a " * 65 + "||| b", "limit of 64"),
        ("[X] ||| a ||| b ||| 1 ||| 0-1", "link 0-1 is out of range"),
    ],
)
def test_refusals_name_the_line(tmp_path, line, message):
    with pytest.raises(InputError, match=f"grammar, line 2: .*{message}"):
        read(tmp_path, f"[X] ||| a ||| b\n{line}\n")


TOKENS = st.sampled_from(["|||", "[X]", "[X,1]", "[X,2]", "[1]", "[2]", "[0]", "[,1]", "[]", "a", "F=1", "=", "1"])
FIELD = st.lists(TOKENS | st.text(max_size=3), max_size=3).map(" ".join)


@given(FIELD, FIELD, FIELD)
def test_any_line_gives_a_grammar_that_can_be_written_or_our_error(tmp_path, source, target, features):
    try:
        grammar = read(tmp_path, f"[X] ||| {source} ||| {target} ||| {features}")
    except InputError:
        return
    assert len(read(tmp_path, "\n".join(format_rules(grammar)))) == len(grammar)
