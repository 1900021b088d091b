"""A backoff n-gram model as ARPA files hold it."""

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
    """A backoff n-gram model. `NgramScorer` scores text with it."""

    vocabulary: list[str]  # word i + 3; each has a unigram
    ngrams: list[Ngrams]  # unigrams first

    @property
    def order(self) -> int:
        return len(self.ngrams)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.vocabulary, len(SPECIAL))}
