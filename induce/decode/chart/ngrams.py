"""The target sides of SCFG rules under an n-gram model."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Floats, Ints
from induce.decode.lm.model import END, START
from induce.decode.lm.scorer import EMPTY, NgramScorer


@dataclass(frozen=True, eq=False)
class RuleNgrams:
    """What a language model needs to know of each rule."""

    scores: Floats  # [rules]: of the n-grams within the rule
    corrections: Floats  # [rules]: for ranking, as `NgramScorer.reduce` says
    states: Ints  # [3, rules]: of the words before, between and after the gaps

    @classmethod
    def of(cls, lm: NgramScorer, words: Ints, offsets: Ints, first_glue: int) -> "RuleNgrams":
        """From the target symbols in the model's numbers, with -1 for a gap."""
        lengths = np.diff(offsets)
        scores, gaps_seen = np.zeros(len(lengths)), np.zeros(len(lengths), np.int64)
        states = np.full((3, len(lengths)), EMPTY, np.int64)
        for rule, run, word in ((first_glue, 0, START), (first_glue + 2, 1, END)):
            scores[rule : rule + 1], states[run, rule : rule + 1] = lm.words(np.array([word]))

        # Add one symbol at a time to all the rules that are so long. A gap starts the next run of words.
        for place in range(lengths.max()):
            rules = np.flatnonzero(lengths > place)
            next_words, runs = words[offsets[rules] + place], gaps_seen[rules]
            word_scores, word_states = lm.words(next_words)
            gains, states[runs, rules] = lm.join(states[runs, rules], word_states)
            scores[rules] += word_scores + gains
            gaps_seen[rules] += next_words < 0

        corrections = np.zeros(len(lengths))
        for row in states:
            correction, row[:] = lm.reduce(row)
            corrections += correction
        return cls(scores, corrections, states)


def filled(lm: NgramScorer, words: Ints, tails: Ints) -> tuple[Floats, Ints]:
    """The gain and state of each target side: words, tail, words, tail, words. Both are given as rows of states."""
    size = words.shape[1]
    # One call joins each tail to the words before it. A second joins the two halves.
    half_gains, halves = lm.join(words[:2].ravel(), tails.ravel())
    gain, state = lm.join(halves[:size], halves[size:])
    gain += half_gains[:size] + half_gains[size:]
    ending = (words[2] != EMPTY).nonzero()[0]
    if len(ending):
        last_gain, state[ending] = lm.join(state.take(ending), words[2].take(ending))
        gain[ending] += last_gain
    return gain, state
