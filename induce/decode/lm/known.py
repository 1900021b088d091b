"""A model's n-grams by number, with the gains that `induce.decode.lm.scorer` defines."""

from collections.abc import Iterator
from itertools import chain

import numpy as np

from induce.arrays import Floats, Ints, find_sorted
from induce.decode.lm.model import END, SPECIAL, START, LanguageModel
from induce.piecewise import blocks, by_blocks, first_of_each, in_blocks, take
from induce.spill import joined, zeros


class KnownNgrams:
    """A model's n-grams and all their substrings, numbered by order. N-gram 0 is empty, and word w is n-gram w + 1.

    A pruned model can lack a substring of one of its n-grams. That is added with the probability that backoff gives.
    `keys[n - 1]` has, sorted, the number of each n-gram's context times the number of words, plus its last word.
    `firsts[n - 1]` is the number of the first of those.

    By the number of an n-gram, `context` is the n-gram without its last word, and `suffix` that without its first.
    `probability` and `backoff` are log10.
    """

    def __init__(self, model: LanguageModel, order: int) -> None:
        self._words = len(model.vocabulary) + len(SPECIAL)
        tables = [table.words for table in model.ngrams]
        tables += [np.zeros((0, 2), np.int32)] * (order - model.order)  # a unigram model gets a table of no bigrams
        while (missing := self._number(tables)) is not None:
            n = missing.shape[1]
            tables[n - 1] = np.concatenate([tables[n - 1], missing])

        # The added n-grams have the probability NaN until `gains` fills it in.
        self.probability = joined(np.full(block.stop - block.start, np.nan) for block in blocks(self.size))
        self.backoff = zeros(self.size)
        for n, table in enumerate(model.ngrams, 1):
            for rows in blocks(len(table.words)):
                ids = self.find(table.words[rows])
                self.probability[ids] = table.log_probability[rows]
                can_be_context = (table.words[rows, -1] != END) & (n < model.order)
                self.backoff[ids] = table.backoff[rows] * can_be_context
        self.probability[[0, START + 1]] = 0  # neither the empty n-gram nor <s> is predicted

    @property
    def size(self) -> int:
        return self.firsts[-1]

    def of_order(self, n: int) -> Iterator[Ints]:
        """Yield the numbers of the n-grams of one order, a block at a time."""
        return (self.firsts[n - 1] + np.arange(block.start, block.stop) for block in blocks(len(self.keys[n - 1])))

    def _number(self, tables: list[Ints]) -> Ints | None:
        """Number the n-grams. If some order has n-grams whose context or suffix is missing, stop and return those."""
        self.keys, self.firsts = [np.arange(self._words)], [1, self._words + 1]
        contexts, suffixes = [np.zeros(self.size, np.int64)], [np.zeros(self.size, np.int64)]
        for words in tables[1:]:
            context, suffix = by_blocks(self.find, words[:, :-1]), by_blocks(self.find, words[:, 1:])
            if not (context.all() and suffix.all()):
                return np.concatenate([words[context == 0, :-1], words[suffix == 0, 1:]])
            keys, first = first_of_each(by_blocks(self._key, context, words[:, -1]))
            self.keys.append(keys)
            self.firsts.append(self.size + len(keys))
            contexts.append(take(context, first))
            suffixes.append(take(suffix, first))
        self.context, self.suffix = (joined(chain(*map(in_blocks, parts))) for parts in (contexts, suffixes))
        self.length = np.arange(len(tables) + 1, dtype=np.int8).repeat([1, *map(len, self.keys)])
        return None

    def _key(self, context: Ints, word: Ints) -> Ints:
        keys: Ints = context * self._words + word
        return keys

    def find(self, words: Ints) -> Ints:
        """Return the number of each n-gram of `words` [n-grams, n], or 0 for an unknown one."""
        found: Ints = words[:, 0].astype(np.int64) + 1
        for column, keys, first in zip(words.T[1:], self.keys[1:], self.firsts[1:], strict=False):
            place = find_sorted(keys, self._key(found, column))
            found = (first + place) * (place >= 0)
        return found

    def log_probabilities(self, words: Ints) -> Floats:
        """Return log10 P(last word | the others) for each row. The model must have every substring of its n-grams."""
        logs = self.probability[self.find(words[:, -1:])]
        for start in reversed(range(words.shape[1] - 1)):
            ngram, context = self.find(words[:, start:]), self.find(words[:, start:-1])
            logs = np.where(ngram > 0, self.probability[ngram], self.backoff[context] + logs)
        result: Floats = logs
        return result

    def gains(self) -> Floats:
        """Return the gain of each n-gram, and fill in the probabilities of the n-grams that were added."""
        gains = zeros(self.size)
        for ids in chain(*map(self.of_order, range(1, len(self.keys) + 1))):
            backed_off = self.backoff[self.context[ids]] + self.probability[self.suffix[ids]]
            self.probability[ids] = np.where(np.isnan(self.probability[ids]), backed_off, self.probability[ids])
            gains[ids] = self.probability[ids] - backed_off + self.backoff[ids]
        return gains
