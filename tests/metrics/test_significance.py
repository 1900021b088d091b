import random

import pytest
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF
from sacrebleu.significance import PairedTest

from induce.metrics.significance import Bootstrap
from induce.metrics.translation import Scorer


@pytest.mark.parametrize("name", ["bleu", "chrf", "chrf++"])
@pytest.mark.parametrize("seed", range(6))
def test_p_values_are_sacrebleus(seed, name):
    draw = random.Random(seed)

    def lines(words, least):
        return [" ".join(draw.choices(words, k=draw.randint(least, 12))) for _ in range(40)]

    references = [lines(["a", "b", "c,"], 1) for _ in range(1 + seed % 3)]
    one, two = (lines(["a", "b", "c,", "x", "y"][: 3 + seed % 3], 0) for _ in range(2))
    order = 2 * name.endswith("+")
    peer = BLEU(force=True, references=references) if name == "bleu" else CHRF(word_order=order, references=references)
    _, results = PairedTest([("one", one), ("two", two)], {name: peer}, None, "bs")()
    expected = list(results.values())[-1][1].p_value
    bootstrap = Bootstrap(Scorer(list(zip(*references, strict=True)), "13a").metric(name))
    assert (bootstrap.p_value(one, two), bootstrap.p_value(one, one)) == (expected, 1)
