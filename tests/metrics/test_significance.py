import random

import pytest
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.significance import PairedTest

from induce.metrics.significance import Bootstrap
from induce.metrics.translation import Scorer


@pytest.mark.parametrize("seed", range(6))
def test_p_values_are_sacrebleus(seed):
    draw = random.Random(seed)

    def lines(words, least):
        return [" ".join(draw.choices(words, k=draw.randint(least, 12))) for _ in range(40)]

    references = [lines(["a", "b", "c,"], 1) for _ in range(1 + seed % 3)]
    one, two = (lines(["a", "b", "c,", "x", "y"][: 3 + seed % 3], 0) for _ in range(2))
    metric = {"BLEU": BLEU(force=True, references=references)}
    expected = PairedTest([("one", one), ("two", two)], metric, None, "bs")()[1]["BLEU"][1].p_value
    bootstrap = Bootstrap(Scorer(list(zip(*references, strict=True)), "13a"))
    assert (bootstrap.p_value(one, two), bootstrap.p_value(one, one)) == (expected, 1)
