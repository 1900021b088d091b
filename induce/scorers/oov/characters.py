"""Language models of spellings."""

import numpy as np

from induce.arrays import Arrays, Floats, Ints
from induce.corpus.text.text import Text
from induce.decode.lm.kneser_ney import estimate
from induce.decode.lm.model import END, START, UNKNOWN
from induce.decode.lm.scorer import NgramScorer
from induce.decode.lm.tables import scorer_tables


def character_model(words: list[str], order: int) -> Arrays:
    """Return the tables of an `NgramScorer` whose sentences are the words."""
    return scorer_tables(estimate(Text.of(words), order, quiet=True))


def numbered(model: NgramScorer, strings: list[str]) -> tuple[Ints, Ints]:
    """Return the characters of some strings as the model's words, and the offset of each string."""
    text = Text.of(strings)
    return np.array([model.ids.get(each, UNKNOWN) for each in text.vocabulary], np.int64)[text.tokens], text.offsets


def spelling_log_probabilities(model: NgramScorer, words: list[str]) -> Floats:
    """Return the log10 probability of each word's spelling."""
    characters, offsets = numbered(model, words)
    delimited = np.insert(characters, offsets.repeat(2)[1:-1], np.tile([START, END], len(words)))
    return model.phrases(delimited, offsets + 2 * np.arange(len(offsets)))[0]
