import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.corpus.text.splitting import Splitter, whole_words
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer

STEMS = [first + second for first in ("ta", "ki", "mu", "so", "ve") for second in ("lo", "ra", "nu")]
COUNTS = dict.fromkeys(STEMS, 5) | {stem + "ssa": 1 for stem in STEMS} | {"kuva": 40, "tiedosto": 90, "tiedostossa": 30}
SPLITTER = Splitter.learn(COUNTS | {"kuvatalo": 500, "Rivi": 9, "2024": 9})
LINES = [f"{word.title()} {word}." for word, count in COUNTS.items() for _ in range(count)]


@pytest.mark.parametrize(
    ("word", "pieces"),
    [
        ("kuvatiedosto", "kuva￭ tiedosto"),
        ("Rivitiedostoja", "Rivi￭ tiedostoja"),
        ("talossa", "talo ￭ssa"),
        ("kuvassa", "kuva ￭ssa"),
        *((word, word) for word in ("tiedostossa", "kuvatalo", "KuvaTiedosto", "kuva2024", "zebrassa", "İkuvassa")),
    ],
)
def test_compounds_and_rare_forms_are_split(word, pieces):
    assert SPLITTER.split([word]) == pieces.split()


@given(st.lists(st.sampled_from([*COUNTS, "Kuva", "ssa", " ", " ", ". ", "-", "%1", "猫", "'"]), max_size=12))
def test_a_line_comes_back_whole_and_so_do_its_words(parts):
    line = " ".join("".join(parts).split())
    stored = Tokenizers(target=WordTokenizer.fit("fi", LINES, True)[0]).to_json()
    tokenizer = Tokenizers.from_json(json.loads(json.dumps(stored))).target
    assert tokenizer.line(tokenizer.tokens(line)) == line
    plain = WordTokenizer("fi").tokens(line)
    assert whole_words(SPLITTER.split(plain))[0] == plain


def test_only_a_text_with_many_forms_is_split_unasked():
    rich = [f"{one}{two}{three} on" for one in STEMS for two in STEMS for three in STEMS[:5]]
    assert WordTokenizer.fit("fi", rich, None)[0].splitter
    assert not WordTokenizer.fit("fi", LINES * 10, None)[0].splitter
    assert not WordTokenizer.fit("ja", [f"{line} {'猫' * 30}" for line in rich], None)[0].splitter
