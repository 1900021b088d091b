"""The translation from before reranking, which `first_pass_bleu` scores."""

from dataclasses import replace

import numpy as np
import pytest

from induce.decode.search import OutputRequest
from induce.localise.opening import open_translator
from induce.run.folder import RunFolder


class Preference:
    """Features that rerank by the decoder's own order, or against it."""

    weights, guard_weights, depth = {"Rank": 1000.0}, {}, 5

    def __init__(self, sign):
        self.sign = sign

    def values(self, sentence, nbest):
        return self.sign * np.arange(len(nbest.scores))[:, None]


@pytest.mark.parametrize(
    "line",
    [
        "Open the red file!",
        "Open the red file my_file.txt.",
        "Open <b>the red file</b>.",
        "&Open the red file",
        "OPEN THE RED FILE",
        'Open the red file "%s"!',
    ],
)
def test_it_is_written_as_the_final_one_is_and_reranking_does_not_change_it(trained, line):
    translator = open_translator(RunFolder(trained()))
    translators = (replace(translator, search=replace(translator.search, untuned=Preference(sign))) for sign in (-1, 1))
    (kept,), (turned,) = (list(each.translate([line], OutputRequest())) for each in translators)
    assert turned.best != kept.best
    assert turned.decoder_best == kept.decoder_best == kept.best
