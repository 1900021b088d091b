"""Clipped counts of n-grams, of words or of characters."""

from collections.abc import Sequence
from itertools import chain, repeat

import numpy as np

from induce.arrays import Ints, find_sorted


class ReferenceNgrams:
    """The n-grams of one sentence's references, against which a whole k-best list is counted at once.

    Words and the n-grams of each order are numbered from 1. Number 0 stands for anything that is in no reference.
    """

    def __init__(self, references: Sequence[Sequence[str]], order: int) -> None:
        self._ids = {word: number for number, word in enumerate(dict.fromkeys(chain(*references)), 1)}
        self.lengths = np.array(sorted(map(len, references)))
        self._keys: list[Ints] = []  # for each order, sorted: an n-gram's context and its last word
        self._clips: list[Ints] = []  # for each order: the most times that one reference has each n-gram
        line, words = self._flatten(references)
        contexts = np.ones_like(words)
        for _ in range(order):
            keys = contexts << 32 | words
            self._keys.append(np.unique(keys[(contexts > 0) & (words > 0)]))
            ngrams = find_sorted(self._keys[-1], keys) + 1
            self._clips.append(_counts(line, ngrams, len(references), len(self._keys[-1])).max(axis=0))
            contexts = np.append(0, ngrams[:-1])

    def counts(self, hypotheses: Sequence[Sequence[str]]) -> tuple[Ints, Ints]:
        """Return the clipped n-gram matches and the total n-gram counts, each as [hypotheses, order]."""
        line, words = self._flatten(hypotheses)
        contexts, matches = np.ones_like(words), []
        for keys, clips in zip(self._keys, self._clips, strict=True):
            ngrams = find_sorted(keys, contexts << 32 | words) + 1
            matches.append(np.minimum(_counts(line, ngrams, len(hypotheses), len(keys)), clips).sum(axis=1))
            contexts = np.append(0, ngrams[:-1])
        lengths = np.array(list(map(len, hypotheses)), np.int64)[:, None]
        return np.column_stack(matches), np.maximum(lengths - np.arange(len(matches)), 0)

    def _flatten(self, lines: Sequence[Sequence[str]]) -> tuple[Ints, Ints]:
        """Return the line index and the id of each word. A 0 follows each line, so that no n-gram spans two lines."""
        words = chain.from_iterable((*words, "") for words in lines)
        numbers = np.fromiter(map(self._ids.get, words, repeat(0)), np.int64)
        return np.arange(len(lines)).repeat([len(words) + 1 for words in lines]), numbers


def _counts(line: Ints, ngrams: Ints, lines: int, known: int) -> Ints:
    """Return how often each line has each n-gram of the references, as [lines, known]."""
    return np.bincount(line * (known + 1) + ngrams, minlength=lines * (known + 1)).reshape(lines, known + 1)[:, 1:]
