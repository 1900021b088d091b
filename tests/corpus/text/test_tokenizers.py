import json
import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from induce.corpus.text import tokens as module
from induce.corpus.text.languages import bleu_tokenizer_for
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer
from induce.corpus.text.tokens import GLUE, LOWER, SPACE, tokenize
from induce.formats.text import read_lines, split_tokens

ENGLISH, _ = WordTokenizer.fit("en", ["The cat saw Tom.", "Tom saw the cat. A dog saw a cat."])
CHINESE, _ = WordTokenizer.fit("zh-CN", ["我喜欢猫。"])
FRENCH, _ = WordTokenizer.fit("fr_FR", ["Voir l'image."])


def normal(line):
    return unicodedata.normalize("NFC", " ".join(line.split()))


@pytest.mark.parametrize(
    "word",
    [
        *("xub'ij", "kɔ́", "don’t", "می\u200cخواهم", "हिन्दी", "Sa&ve", "3.14", "1,000", "10:30", "%1", "%s"),
        *("%1$s", "%(name)s", "%NAME", "{name}", "{0}", "$(ARG1)", "${x}", "<b>", "</s>", "<br/>", "&amp;"),
        *("https://example.org/a?b=1&c", "me@example.org", "👩\u200d💻"),
    ],
)
def test_numbers_placeholders_and_addresses_stay_whole(word):
    assert tokenize(f"({word}).") == [f"({GLUE}", word, f"{GLUE})", f"{GLUE}."]


def test_words_have_one_spelling():
    assert ENGLISH.tokens('The "cat" saw Tom.') == ["the", '"￭', "cat", '￭"', "saw", "Tom", "￭."]
    assert ENGLISH.tokens("Tom &Open Ctrl+V") == ["Tom", "&￭", "Open", "Ctrl", "￭+￭", "V"]
    assert FRENCH.tokens("L'image d'aujourd'hui") == ["l'￭", "image", "d'￭", "aujourd'hui"]
    assert CHINESE.tokens("Tom喜欢 ねこ。") == ["Tom", "喜", "欢", SPACE, "ね", "こ", "。"]
    assert tokenize('<a href="x">') == [f'<a{SPACE}href="x">']


def test_sentences_get_their_capitals():
    assert ENGLISH.line(["the", "cat", "￭.", '"￭', "a", "dog", "￭?", "iPhone"]) == 'The cat. "A dog? iPhone'
    assert ENGLISH.tokens("the cat") == [LOWER, "the", "cat"]
    assert WordTokenizer.fit("en", ["all in lower case."])[0].line(["the", "cat"]) == "the cat"


def test_source_tokens_pass_through():
    tokenizers = Tokenizers("13a", CHINESE, ENGLISH)
    assert tokenizers.detokenize(["a", *tokenizers.source_tokens("熊 猫"), "saw", "￭."], "熊 猫") == "A 熊猫 saw."
    line = 'open "a.txt" (<a href="x">%1</a>) at A1:B2'
    tokenizers = Tokenizers("13a", ENGLISH, FRENCH)
    assert tokenizers.detokenize(tokenizers.source_tokens(line), line) == line
    assert tokenizers.detokenize([], "") == ""


PIECES = [
    *f"{GLUE}{SPACE}{LOWER}␛ .?\"'(<>=%$&ßǆİ猫。\u0301\u200d\u00a0",
    "the",
    "The",
    "L'",
    "<a b=",
    "FFED",
]


@given(st.lists(st.sampled_from([*PIECES, " ", " ", "{{", "}}", "1", "é", "/>"])).map("".join))
def test_caching_each_words_tokens_changes_none(line):
    assert tokenize(line, "fr") == module._tokens(unicodedata.normalize("NFC", " ".join(line.split())), "fr", False)


@pytest.mark.parametrize("tokenizer", [ENGLISH, CHINESE, FRENCH], ids=["en", "zh", "fr"])
@given(st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8")).map("".join))
def test_any_line_comes_back(tokenizer, line):
    tokens = tokenizer.tokens(line)
    assert split_tokens(" ".join(tokens)) == tokens
    assert [unicodedata.normalize("NFC", token) for token in tokens] == tokens
    assert tokenizer.line(tokens) == normal(line)


@pytest.mark.parametrize("corpus", ["tatoeba-zh-en", "libreoffice-en-fr", "chromium-ur-en"])
@pytest.mark.parametrize("side", [1, 2])
@pytest.mark.slow
def test_every_real_line_comes_back(shared, corpus, side):
    language = corpus.split("-")[side]
    train, dev, test = (
        list(read_lines(shared / "data" / corpus / f"{part}.{language}.gz")) for part in ("train", "dev", "test")
    )
    tokenizer, text = WordTokenizer.fit(language, train)
    sentences = [*text, *map(tokenizer.tokens, dev + test)]
    assert list(map(tokenizer.line, sentences)) == list(map(normal, train + dev + test))


@pytest.mark.parametrize("tokenizers", [Tokenizers(), Tokenizers("zh", ENGLISH, CHINESE)])
def test_json_keeps_everything(tokenizers):
    assert Tokenizers.from_json(json.loads(json.dumps(tokenizers.to_json()))) == tokenizers


def test_the_tokenizers_need_neither_torch_nor_the_aligner():
    code = "import sys, induce.corpus.text.tokenizers; print({'torch', 'thot'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_bleu_tokenizers():
    codes = ["zh-CN", "ja", "ur", "pt_BR", "no"]
    assert list(map(bleu_tokenizer_for, codes)) == ["zh", "char", "intl", "13a", "13a"]
