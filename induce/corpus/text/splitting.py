"""Cutting compounds into their parts, and rare forms into a stem and an ending. All is learnt from word counts.

A word is a compound if the geometric mean of its two parts' counts is not far below its own (Koehn and Knight, 2003).
An ending is what makes many known words from other known words. A frequent form keeps its ending.

The pieces carry GLUE, so `detokenize` joins them, whichever of them a translation puts side by side.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import regex

from induce.corpus.text.tokens import GLUE, is_wide

_LETTERS = regex.compile(r"\p{L}[\p{L}\p{M}]{0,59}")
_PIECE = regex.compile(rf"{GLUE}?[\p{{L}}\p{{M}}]+{GLUE}?")
_MANY_FORMS, _LEAST_TOKENS = 0.06, 2000  # the share of a text's tokens that are words which occur once
_SHORTEST_PART, _LONGEST_ENDING = 4, 5  # characters
_WHOLE = 0.3  # times a word's count, is what its parts' mean must pass
_OTHER_FORM = 0.3, 0.18, 0.11, 0.06  # what the words count that differ from a last part after so many of its characters
_LEAST_USES, _MOST_COUNT = 12, 15  # the words that an ending makes; and the count of a form that loses its ending
_LONGER_ENDING = 0.3  # what each of its characters is worth, against the logarithm of its stem's forms


def _is_plain(token: str) -> bool:
    """Whether it is letters alone, in lower case after the first."""
    return bool(_LETTERS.fullmatch(token)) and token[1:] == token.lower()[1:] and not is_wide(token)


@dataclass(frozen=True)
class Splitter:
    """Splits the words of one language."""

    counts: Mapping[str, int]  # of its plain words, in lower case
    _known: dict[str, list[str]] = field(default_factory=dict, compare=False, repr=False)  # the pieces of those

    @classmethod
    def learn(cls, token_counts: Mapping[str, int]) -> "Splitter":
        counts = Counter[str]()
        for token in filter(_is_plain, token_counts):
            counts[token.lower()] += token_counts[token]
        return cls(dict(counts))

    def has_many_forms(self, tokens: int) -> bool:
        """Whether new text is likely to be full of unknown words, by Good and Turing's estimate from so many tokens."""
        return tokens >= _LEAST_TOKENS and sum(count == 1 for count in self.counts.values()) > _MANY_FORMS * tokens

    def split(self, tokens: Iterable[str]) -> list[str]:
        return [piece for token in tokens for piece in self._known.get(token) or self._pieces(token)]

    def _pieces(self, token: str) -> list[str]:
        if not _is_plain(token):
            return [token]
        word = token.lower()
        *parts, last = (token[start:end] for start, end in pairwise([0, *self._joints(word), len(word)]))
        stem = self._stem(last.lower())
        pieces = [part + GLUE for part in parts] + [last[:stem]] + [GLUE + last[stem:]] * (stem < len(last))
        if word in self.counts:
            self._known[token] = pieces
        return pieces

    def _joints(self, word: str) -> list[int]:
        """Where the parts of a compound meet."""
        places = range(_SHORTEST_PART, len(word) - _SHORTEST_PART + 1)
        means = {
            at: math.sqrt(self.counts[word[:at]] * self._as_last(word[at:]))
            for at in places
            if word[:at] in self.counts
        }
        at = max(means, key=means.__getitem__, default=0)
        if not at or means[at] <= _WHOLE * self.counts.get(word, 0.5):
            return []
        return [*self._joints(word[:at]), at, *(at + place for place in self._joints(word[at:]))]

    def _as_last(self, part: str) -> float:
        """The count of a last part. That one is inflected, so its other forms count too."""
        stems = [part[: len(part) - cut] for cut in range(len(_OTHER_FORM)) if len(part) - cut > _SHORTEST_PART]
        return max(
            [
                self.counts.get(part, 0),
                *(share * self._starts[stem] for share, stem in zip(_OTHER_FORM, stems, strict=False)),
            ]
        )

    def _stem(self, word: str) -> int:
        """The length of a word's stem, which is all of it if it keeps its ending."""
        if self.counts.get(word, 0) > _MOST_COUNT:
            return len(word)
        forms = {
            at: self._stems[word[:at]] + 2 * (word[:at] in self.counts)
            for at in _cuts(word)
            if word[at:] in self._endings
        }
        scores = {at: math.log(count) - _LONGER_ENDING * at for at, count in forms.items() if count > 1}
        return max(scores, key=scores.__getitem__, default=len(word))

    @cached_property
    def _starts(self) -> Counter[str]:
        """The count of the words that start with a string, and have little more."""
        starts = Counter[str]()
        for word, count in self.counts.items():
            for end in range(max(_SHORTEST_PART, len(word) - len(_OTHER_FORM)), len(word) + 1):
                starts[word[:end]] += count
        return starts

    @cached_property
    def _endings(self) -> set[str]:
        uses = Counter(word[at:] for word in self.counts for at in _cuts(word) if word[:at] in self.counts)
        return {ending for ending, count in uses.items() if count >= _LEAST_USES}

    @cached_property
    def _stems(self) -> Counter[str]:
        """How many endings each string is seen with."""
        return Counter(word[:at] for word in self.counts for at in _cuts(word) if word[at:] in self._endings)

    def __str__(self) -> str:
        return " ".join(f"{word} {count}" for word, count in self.counts.items())

    @classmethod
    def parse(cls, text: str) -> "Splitter":
        """The inverse of `str`."""
        fields = text.split()
        return cls(dict(zip(fields[::2], map(int, fields[1::2]), strict=True)))


def _cuts(word: str) -> range:
    """Where an ending could start."""
    return range(max(_SHORTEST_PART, len(word) - _LONGEST_ENDING), len(word))


def whole_words(tokens: Sequence[str]) -> tuple[list[str], list[int]]:
    """The tokens as they were before splitting; and the piece at which each starts, followed by where the last ends."""
    words, starts, was_piece = list[str](), list[int](), False
    for place, token in enumerate(tokens):
        is_piece = bool(_PIECE.fullmatch(token)) and not is_wide(token.strip(GLUE))
        if is_piece and was_piece and GLUE in (words[-1][-1], token[0]):
            words[-1] = words[-1].removesuffix(GLUE) + token.removeprefix(GLUE)
        else:
            words.append(token)
            starts.append(place)
        was_piece = is_piece
    return words, [*starts, len(tokens)]
