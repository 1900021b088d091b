"""A backoff n-gram model as ARPA files hold it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from induce.arrays import Floats, Ints

# These three lead every vocabulary. A user's word of the same spelling is another word.
UNKNOWN, START, END = 0, 1, 2
SPECIAL = ("<unk>", "<s>", "</s>")
MAX_ORDER = 10


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The n-grams of one order: one section of an ARPA file."""

    words: Ints  # [n-grams, n]
    log_probability: Floats  # log10 P(last word | the others)
    backoff: Floats  # log10


@dataclass(frozen=True, eq=False)
class LanguageModel:
    """A backoff n-gram model. Its methods are the plain definitions, which the fast scorer is tested against."""

    vocabulary: list[str]  # word i + 3; each has a unigram
    ngrams: list[Ngrams]  # unigrams first

    @property
    def order(self) -> int:
        return len(self.ngrams)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary, len(SPECIAL))}

    @cached_property
    def _entries(self) -> dict[tuple[int, ...], tuple[float, float]]:
        """The log10 probability and backoff of each n-gram."""
        return {
            tuple(words): (probability, backoff)
            for table in self.ngrams
            for words, probability, backoff in zip(
                table.words.tolist(), table.log_probability.tolist(), table.backoff.tolist(), strict=True
            )
        }

    def log_probability(self, context: Sequence[int], word: int) -> float:
        """log10 P(word | context), by the definition of backoff. The decoder uses `NgramScorer` instead."""
        history = tuple(context)[max(0, len(context) - self.order + 1) :]
        backoff = 0.0
        while (*history, word) not in self._entries:
            backoff += self._entries.get(history, (0.0, 0.0))[1]
            history = history[1:]
        return backoff + self._entries[*history, word][0]

    def score(self, sentence: Sequence[str]) -> float:
        """The log10 probability of a sentence and its end."""
        words = [START, *(self.ids.get(word, UNKNOWN) for word in sentence), END]
        return sum(self.log_probability(words[:place], words[place]) for place in range(1, len(words)))
