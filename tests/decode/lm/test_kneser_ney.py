import logging
import random
from itertools import islice

import pytest

from induce.corpus.text.text import Text
from induce.decode.lm.arpa import read_arpa
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.model import SPECIAL, START
from induce.formats.text import read_lines
from tests.decode.definitions import log_probability


def entries(model):
    names = [*SPECIAL, *model.vocabulary]
    return {
        tuple(names[word] for word in words): (probability, backoff)
        for table in model.ngrams
        for words, probability, backoff in zip(table.words, table.log_probability, table.backoff, strict=True)
    }


def test_equals_lmplz(shared):
    lines = islice(read_lines(shared / "data/tanaka-ja-en/train.en.gz"), 2000)
    ours = entries(estimate(Text.of(line.split() for line in lines), 4))
    theirs = entries(read_arpa(shared / "oracles/decoder/lm.arpa.gz"))
    assert ours.keys() == theirs.keys()
    assert ours.pop(("<s>",))[1] == pytest.approx(theirs.pop(("<s>",))[1], abs=1e-4)
    assert max(abs(a - b) for key in ours for a, b in zip(ours[key], theirs[key], strict=True)) < 1e-4


@pytest.mark.parametrize("order", [1, 2, 3, 6])
@pytest.mark.parametrize("lines", [1, 10, 300])
def test_every_context_sums_to_one(order, lines):
    generator = random.Random(lines)
    words = [f"w{number}" for number in range(30)]
    text = Text.of(generator.choices(words, range(30, 0, -1), k=generator.randint(1, 3)) for _ in range(lines))
    model = estimate(text, order)
    predicted = [word for word in range(len(model.vocabulary) + len(SPECIAL)) if word != START]
    for sentence in [*islice(text, 5), ["unseen"]]:
        context = [START, *(model.ids.get(word, 0) for word in sentence)]
        for end in range(1, len(context) + 1):
            assert sum(10 ** log_probability(model, context[:end], word) for word in predicted) == pytest.approx(1)


def test_says_when_it_falls_back_to_fixed_discounts(caplog):
    with caplog.at_level(logging.WARNING):
        estimate(Text.of([["a", "b"]] * 1000), 2)
    assert "fixed discounts" in caplog.text


def test_empty_sentences_are_left_out():
    sentences = [["a", "b"], ["b"]]
    padded = [[], sentences[0], [], [], sentences[1], []]
    assert entries(estimate(Text.of(padded), 3)) == entries(estimate(Text.of(sentences), 3))
