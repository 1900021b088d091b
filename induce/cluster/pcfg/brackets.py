"""Unlabelled binary trees whose weight is the exponential of the sum of their spans' scores.

An array over spans lists them as `all_spans` does: by sentence, then by start, then by end. Single words are included,
and their scores are ignored. A tree is a mask over its sentence's spans.
"""

import math

import numpy as np

from induce.arrays import Floats, Ints, Mask, offsets_of
from induce.jit import compiled, inlined


def span_offsets(lengths: Ints) -> Ints:
    """Return the place of each sentence's first span, followed by the number of spans."""
    return offsets_of(lengths * (lengths + 1) // 2)


def best_trees(lengths: Ints, scores: Floats) -> Mask:
    """Return the trees with the highest sum of scores. Given marginals, they have the least Bayes risk."""
    return trees(lengths, chart(lengths, scores, True), np.zeros(len(scores)))


def sampled_trees(lengths: Ints, scores: Floats, random: np.random.Generator) -> Mask:
    """Draw a tree for each sentence, in proportion to its weight."""
    return trees(lengths, chart(lengths, scores, False), random.gumbel(size=len(scores)))


@inlined
def span_index(words: int, start: int, width: int) -> int:
    """Return a span's index among those of its sentence, which has `words` words."""
    return start * words - start * (start - 1) // 2 + width - 1


@compiled
def chart(lengths: Ints, scores: Floats, maximises: bool) -> Floats:
    """Return the log weight of each span's best subtree if `maximises`, and otherwise that of all its subtrees."""
    inside, splits, first = np.zeros(len(scores)), np.empty(lengths.max()), 0
    for words in lengths:
        for width in range(2, words + 1):
            for start in range(words - width + 1):
                row = first + span_index(words, start, 1)
                for left in range(1, width):
                    right_child = first + span_index(words, start + left, width - left)
                    splits[left] = inside[row + left - 1] + inside[right_child]
                most, rest = splits[1:width].max(), 0.0
                if not maximises:
                    for left in range(1, width):
                        rest += math.exp(splits[left] - most)
                    rest = math.log(rest)
                inside[row + width - 1] = most + rest + scores[row + width - 1]
        first += words * (words + 1) // 2
    return inside


@compiled
def trees(lengths: Ints, inside: Floats, noise: Floats) -> Mask:
    """Split each sentence from the top down, where the children's `inside` plus the `noise` is highest.

    Gumbel noise makes this a sample. Each choice reads values of it that no other choice reads.
    """
    found, first = np.zeros(len(inside), np.bool_), 0
    for words in lengths:
        pending, read = [(0, words)] if words else [(0, 0)][:0], first
        while pending:
            start, width = pending.pop()
            row = first + span_index(words, start, 1)
            found[row + width - 1] = True
            most, best = -math.inf, 1
            for left in range(1, width):
                value = inside[row + left - 1] + inside[first + span_index(words, start + left, width - left)]
                if value + noise[read + left] > most:
                    most, best = value + noise[read + left], left
            read += width - 1
            if width > 1:
                pending.extend([(start, best), (start + best, width - best)])
        first += words * (words + 1) // 2
    return found
