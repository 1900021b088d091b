"""Language model scores of sentence fragments that join in any order, many at a time.

A backoff model's score of a sentence is a plain sum, over each occurrence of one of its n-grams h w, of

    gain(h w) = log P(w | h) - (backoff(h) + log P(w | h without its first word)) + backoff(h w)

because the terms telescope. Joining two fragments therefore adds the gains of the n-grams that cross the boundary.
These depend only on the longest known n-gram that ends the first fragment and the longest that starts the
second, which are a fragment's state.

The gain is the collapsed probability and backoff, q, of Heafield, Koehn and Lavie (2012).
"""

import numpy as np

from induce.arrays import Arrays, Floats, Ints
from induce.decode.lm.lookup import Lookup
from induce.decode.lm.model import SPECIAL, LanguageModel
from induce.decode.lm.tables import scorer_tables
from induce.formats.storage.archive import under, unpack_strings

# A state is an int64: left << 32 | right << 1 | whole. `whole` says that the left n-gram is the whole fragment.
# N-gram 0 is the empty one, so this is the state of a fragment with no words.
EMPTY = 1
_RIGHT_MASK = 2**32 - 1


class NgramScorer:
    """A scorer of arrays of sentence fragments. Scores are log10, and n-grams are numbered as in `KnownNgrams`."""

    def __init__(self, model: LanguageModel | Arrays) -> None:
        """Make a scorer from a model, or from its `scorer_tables`."""
        self._tables = tables = scorer_tables(model) if isinstance(model, LanguageModel) else model
        self.ids = {word: number for number, word in enumerate(unpack_strings(tables["vocabulary"]), len(SPECIAL))}
        self._joined = Lookup(**under("joined", tables))
        self._gain, self._length = tables["gain"], tables["length"]
        self._prefixes, self._suffixes = tables["prefixes"], tables["suffixes"]
        self._first_word, self._last_word = tables["first_word"], tables["last_word"]
        self._needed_left, self._needed_right = tables["needed_left"], tables["needed_right"]
        self._pending_backoff = tables["pending_backoff"]

        # Each way for an n-gram to cross a boundary: k + 1 words before it and m + 1 after, shortest first.
        longest = len(self._prefixes)  # of a state
        crossings = [(k, n - k) for n in range(longest) for k in range(n + 1)]
        self._before, self._after = np.array(crossings).T
        self._short = len(crossings) - longest  # this many are short enough to be a state

    def __reduce__(self) -> tuple[type, tuple[Arrays]]:
        """Pickle only the tables, so that those mapped from disk are sent to a worker by file name."""
        return NgramScorer, (self._tables,)

    def words(self, words: Ints) -> tuple[Floats, Ints]:
        """Return the score and state of one-word fragments. A word of -1 gives an empty fragment."""
        ids = words.astype(np.int64) + 1
        return self._gain.take(ids), ids << 32 | ids << 1 | 1

    def join(self, first: Ints, second: Ints) -> tuple[Floats, Ints]:
        """Concatenate pairs of fragments, given their states. Return the added scores and the new states."""
        # Most pairs have an empty fragment, and take the other's state.
        gains, states = np.zeros(len(first)), first + second - EMPTY
        both = ((first != EMPTY) & (second != EMPTY)).nonzero()[0]
        if len(both):
            gains[both], states[both] = self._join(first.take(both), second.take(both))
        return gains, states

    def _join(self, first: Ints, second: Ints) -> tuple[Floats, Ints]:
        """Do `join` for fragments that have words."""
        # The boundary lies between `ending` and `opening`. If nothing crosses it, the outer n-grams are the new state.
        ending, opening = (first & _RIGHT_MASK) >> 1, second >> 32
        gains, states = np.zeros(len(first)), first & ~_RIGHT_MASK | second & (_RIGHT_MASK - 1)

        # Nothing crosses a boundary unless a bigram does.
        bigrams = self._joined(self._last_word.take(ending) << 32 | self._first_word.take(opening))
        hits = bigrams.nonzero()[0]
        if not len(hits):
            return gains, states
        first, second = first.take(hits), second.take(hits)
        left, right = first >> 32, (second & _RIGHT_MASK) >> 1

        # Look up every longer n-gram that could cross, and add up the gains. One that is unknown is 0, and gains 0.
        before = self._suffixes.take(ending.take(hits), axis=1).take(self._before, axis=0)  # [crossings, hits]
        after = self._prefixes.take(opening.take(hits), axis=1).take(self._after, axis=0)
        crossing = np.zeros(before.shape, np.int64)
        crossing[0] = bigrams.take(hits)
        longer = np.logical_and(before[1:], after[1:]).ravel().nonzero()[0] + len(hits)
        crossing.put(longer, self._joined(before.take(longer).astype(np.int64) << 32 | after.take(longer)))
        total = self._gain.take(crossing[0])
        for row in crossing[1:]:
            total += self._gain.take(row)
        gains[hits] = total

        # A fragment that is one known n-gram can grow into a longer state. Longer n-grams have higher numbers.
        first_whole, second_whole = first & 1, second & 1
        short = crossing[: self._short]
        new_left = (short * (before[: self._short] == left * first_whole)).max(axis=0, initial=0)
        new_right = (short * (after[: self._short] == right * second_whole)).max(axis=0, initial=0)
        whole = second_whole & (self._length.take(new_left) == self._length.take(left) + self._length.take(right))
        states[hits] = np.maximum(left, new_left) << 32 | np.maximum(right, new_right) << 1 | whole
        return gains, states

    def phrases(self, words: Ints, offsets: Ints) -> tuple[Floats, Ints]:
        """Return the score and state of each fragment `words[offsets[n]:offsets[n + 1]]`."""
        lengths = np.diff(offsets)
        scores, states = np.zeros(len(lengths)), np.full(len(lengths), EMPTY, np.int64)
        for place in range(lengths.max(initial=0)):
            long = np.flatnonzero(lengths > place)
            own, word = self.words(words[offsets[long] + place])
            gains, states[long] = self.join(states[long], word)
            scores[long] += own + gains
        return scores, states

    def reduce(self, states: Ints) -> tuple[Floats, Ints]:
        """Return a score correction for each fragment, and its state cut down to what later joins can use.

        Shorter states let more fragments recombine. The correction is for ranking only: a fragment's score already
        holds the backoffs of its last words, which the next word often cancels.
        """
        left = self._needed_left.take(states >> 32)
        right = (states & _RIGHT_MASK) >> 1
        reduced = left << 32 | self._needed_right.take(right) << 1
        np.copyto(reduced, states, where=(states & 1).astype(bool))
        return -self._pending_backoff.take((reduced & _RIGHT_MASK) >> 1), reduced
