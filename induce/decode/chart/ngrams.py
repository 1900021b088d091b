"""Scoring the target sides of SCFG rules with an n-gram language model."""

import numpy as np

from induce.arrays import Floats, Ints
from induce.decode.lm.model import END, START
from induce.decode.lm.scorer import EMPTY, NgramScorer


def rule_ngrams(lm: NgramScorer, words: Ints, offsets: Ints, first_glue: int) -> tuple[Floats, Floats, Ints]:
    """Score the rules' target sides, given as the model's word ids with -1 for a nonterminal.

    Returns the score of the n-grams within each rule, its correction for ranking (see `NgramScorer.reduce`), and as
    [3, rules] the states of the words before, between and after its nonterminals.
    """
    lengths = np.diff(offsets)
    scores, nonterminals_seen = np.zeros(len(lengths)), np.zeros(len(lengths), np.int64)
    states = np.full((3, len(lengths)), EMPTY, np.int64)
    for rule, run, word in ((first_glue, 0, START), (first_glue + 2, 1, END)):
        scores[rule : rule + 1], states[run, rule : rule + 1] = lm.words(np.array([word]))

    # Add one symbol at a time to all the rules that are so long. A nonterminal starts the next run of words.
    for place in range(lengths.max()):
        rules = np.flatnonzero(lengths > place)
        next_words, runs = words[offsets[rules] + place], nonterminals_seen[rules]
        word_scores, word_states = lm.words(next_words)
        gains, states[runs, rules] = lm.join(states[runs, rules], word_states)
        scores[rules] += word_scores + gains
        nonterminals_seen[rules] += next_words < 0

    corrections = np.zeros(len(lengths))
    for row in states:
        correction, row[:] = lm.reduce(row)
        corrections += correction
    return scores, corrections, states


def filled(lm: NgramScorer, words: Ints, tails: Ints) -> tuple[Floats, Ints]:
    """Join rows of states in the order words, tail, words, tail, words. Return the added score and the new state."""
    size = words.shape[1]
    # One call joins each tail to the words before it. A second joins the two halves.
    half_gains, halves = lm.join(words[:2].ravel(), tails.ravel())
    gain, state = lm.join(halves[:size], halves[size:])
    last_gain, state = lm.join(state, words[2])
    return gain + (half_gains[:size] + half_gains[size:]) + last_gain, state
