"""Splitting compounds into their parts, and rare word forms into stem and suffix, from word counts alone.

A word is a compound if the geometric mean of its two parts' counts is not far below its own (Koehn and Knight, 2003). A
suffix is a string that turns many known words into other known words. A frequent form keeps its suffix.

The pieces carry GLUE, so `detokenize` joins whichever pieces a translation puts side by side.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import regex

from induce.corpus.text.tokens import GLUE, is_spaceless

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]{0,59}")
_PIECE = regex.compile(rf"{GLUE}?[\p{{L}}\p{{M}}]+{GLUE}?")
_MANY_FORMS, _LEAST_TOKENS = 0.06, 2000  # split by default above this share of singletons, given this many tokens
_SHORTEST_PART, _LONGEST_SUFFIX = 4, 5  # characters
_SPLIT_THRESHOLD = 0.3  # a word is split if its parts' mean count exceeds this times its own count
_OTHER_FORM = 0.3, 0.18, 0.11, 0.06  # discounts for forms that match a last part but for 0 to 3 characters
_LEAST_USES = 12  # the number of known words that a suffix must form
_MOST_COUNT = 15  # a more frequent word keeps its suffix
_SUFFIX_BONUS = 0.3  # the bonus for each character of a suffix, added to the log number of the stem's forms


def _is_plain(token: str) -> bool:
    """Return whether a token may be split: it is all letters, lower case after the first, in a script with spaces."""
    return bool(_LETTERS.fullmatch(token)) and token[1:] == token.lower()[1:] and not is_spaceless(token)


@dataclass(frozen=True)
class Splitter:
    """A compound and suffix splitter for one language."""

    counts: Mapping[str, int]  # of the words that may be split, in lower case
    _cache: dict[str, list[str]] = field(default_factory=dict, compare=False, repr=False)  # caches known words' pieces

    @classmethod
    def learn(cls, token_counts: Mapping[str, int]) -> "Splitter":
        counts = Counter[str]()
        for token in filter(_is_plain, token_counts):
            counts[token.lower()] += token_counts[token]
        return cls(dict(counts))

    def has_many_forms(self, tokens: int) -> bool:
        """Return whether the Good-Turing estimate of the OOV rate is high, for a training text of `tokens` tokens."""
        return tokens >= _LEAST_TOKENS and sum(count == 1 for count in self.counts.values()) > _MANY_FORMS * tokens

    def split(self, tokens: Iterable[str]) -> list[str]:
        return [piece for token in tokens for piece in self._cache.get(token) or self._pieces(token)]

    def _pieces(self, token: str) -> list[str]:
        if not _is_plain(token):
            return [token]
        word = token.lower()
        *parts, last = (token[start:end] for start, end in pairwise([0, *self._split_points(word), len(word)]))
        stem = self._stem(last.lower())
        pieces = [part + GLUE for part in parts] + [last[:stem]] + [GLUE + last[stem:]] * (stem < len(last))
        if word in self.counts:
            self._cache[token] = pieces
        return pieces

    def _split_points(self, word: str) -> list[int]:
        """Return the offsets at which a compound splits into its parts."""
        indices = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        means = {
            at: math.sqrt(self.counts[word[:at]] * self._last_part_count(word[at:]))
            for at in indices
            if word[:at] in self.counts
        }
        at = max(means, key=means.__getitem__, default=0)
        if not at or means[at] <= _SPLIT_THRESHOLD * self.counts.get(word, 0.5):
            return []
        return [*self._split_points(word[:at]), at, *(at + index for index in self._split_points(word[at:]))]

    def _last_part_count(self, part: str) -> float:
        """Return the count of a compound's last part. It is inflected, so its other forms count at a discount."""
        stems = [part[: len(part) - cut] for cut in range(len(_OTHER_FORM)) if len(part) - cut > _SHORTEST_PART]
        discounted = [share * self._prefix_counts[stem] for share, stem in zip(_OTHER_FORM, stems, strict=False)]
        return max([self.counts.get(part, 0), *discounted])

    def _stem(self, word: str) -> int:
        """Return the length of a word's stem, which is the whole length if the word keeps its suffix."""
        if self.counts.get(word, 0) > _MOST_COUNT:
            return len(word)
        forms = {
            at: self._stems[word[:at]] + 2 * (word[:at] in self.counts)
            for at in _cuts(word)
            if word[at:] in self._suffixes
        }
        scores = {at: math.log(count) - _SUFFIX_BONUS * at for at, count in forms.items() if count > 1}
        return max(scores, key=scores.__getitem__, default=len(word))

    @cached_property
    def _prefix_counts(self) -> Counter[str]:
        """For each prefix, the total count of the words that extend it by at most a few characters."""
        starts = Counter[str]()
        for word, count in self.counts.items():
            for end in range(max(_SHORTEST_PART, len(word) - len(_OTHER_FORM)), len(word) + 1):
                starts[word[:end]] += count
        return starts

    @cached_property
    def _suffixes(self) -> set[str]:
        uses = Counter(word[at:] for word in self.counts for at in _cuts(word) if word[:at] in self.counts)
        return {suffix for suffix, count in uses.items() if count >= _LEAST_USES}

    @cached_property
    def _stems(self) -> Counter[str]:
        """For each stem, the number of suffixes that it is seen with."""
        return Counter(word[:at] for word in self.counts for at in _cuts(word) if word[at:] in self._suffixes)

    def __str__(self) -> str:
        return " ".join(f"{word} {count}" for word, count in self.counts.items())

    @classmethod
    def parse(cls, text: str) -> "Splitter":
        """Rebuild a splitter from its `str` form, which lists each word and its count."""
        fields = text.split()
        return cls(dict(zip(fields[::2], map(int, fields[1::2]), strict=True)))


def _cuts(word: str) -> range:
    """Return the offsets at which a word's suffix could start."""
    return range(max(_SHORTEST_PART, len(word) - _LONGEST_SUFFIX), len(word))


def whole_words(tokens: Sequence[str]) -> tuple[list[str], list[int]]:
    """Undo splitting. Return the whole words, and the index of each one's first piece, followed by `len(tokens)`."""
    words, starts, was_piece = list[str](), list[int](), False
    for index, token in enumerate(tokens):
        is_piece = bool(_PIECE.fullmatch(token)) and not is_spaceless(token.strip(GLUE))
        if is_piece and was_piece and GLUE in (words[-1][-1], token[0]):
            words[-1] = words[-1].removesuffix(GLUE) + token.removeprefix(GLUE)
        else:
            words.append(token)
            starts.append(index)
        was_piece = is_piece
    return words, [*starts, len(tokens)]
