import random

import pytest

from induce.corpus.text.text import Text
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.mixture import estimate_mixture
from induce.decode.lm.model import END, START, UNKNOWN
from tests.decode.definitions import log_probability


def text(words, seed, size=60):
    draw = random.Random(seed)
    return Text.of(draw.choices(words, k=draw.randint(0, 6)) for _ in range(size))


@pytest.mark.parametrize("order", [1, 2, 4])
def test_each_ngram_has_the_mixed_probability_and_each_context_sums_to_one(order):
    texts = [text("abcd", 1), text("cdef", 2)]
    model, weights = estimate_mixture(texts, order, text("abcdez", 3))
    shared = Text.of([model.vocabulary])
    parts = [estimate(each.numbered_as(shared), order) for each in texts]
    for *context, word in (row for table in model.ngrams for row in table.words.tolist() if row[-1] != START):
        mixed = sum(
            weight * 10 ** log_probability(part, context, word) for weight, part in zip(weights, parts, strict=True)
        )
        assert 10 ** log_probability(model, context, word) == pytest.approx(mixed)
        total = sum(10 ** log_probability(model, context, each) for each in (UNKNOWN, END, *model.ids.values()))
        assert total == pytest.approx(1)


def test_much_text_of_another_domain_gets_no_weight_and_text_of_the_same_gets_most():
    corpus, dev = text("abcdefgh", 1), text("abcdefgh", 2, 200)
    _, weights = estimate_mixture([corpus, text("aaaastuvwxyz", 3, 3000), text("abcdefgh", 4, 3000)], 3, dev)
    assert weights[1] < 0.03 and weights[2] > 0.5 and sum(weights) == pytest.approx(1)
