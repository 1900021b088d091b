"""Where rules may apply, if a model says which spans are units and which words go untranslated.

Such a model makes three rules safe that have no word of their own:

    X -> X1 X2, X2 X1      swaps two units, however wide
    X -> X1 w, X1          deletes the word after a span
    X -> w X1, X1          deletes the word before it

Extracted rules have linked words at their ends, so without the last two a word can be deleted only inside a rule.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, Mask
from induce.decode.search import SearchSettings

_LEAST_UNIT, _LEAST_WIDE_UNIT = 0.01, 0.25  # chances, within the span limit and beyond it
_LEAST_UNLINKED, _MOST_DELETED = 0.1, 2  # a chance; and words, at the ends of one unit


class SpanProbabilities(NamedTuple):
    """A model's view of a sentence."""

    unit: Floats  # [start, end]: that the span is translated as a unit
    unlinked: Floats  # [words]: that the word has no link


@dataclass(frozen=True, eq=False)
class Units:
    """The spans of one sentence that rules with gaps may use, as [start, end]."""

    heads: Mask  # that such a rule may cover
    gaps: Mask  # those, and what deletions make of them
    deletable: Mask  # [words]

    @classmethod
    def of(cls, chances: SpanProbabilities, settings: SearchSettings) -> "Units":
        places = np.arange(len(chances.unit))
        widths = places - places[:, None]
        # Within the span limit this is only pruning, which without pass-through rules could lose a parse.
        least = _LEAST_UNIT if settings.pop_limit and settings.pass_through else 0
        likely = chances.unit >= np.where(widths > settings.span_limit, _LEAST_WIDE_UNIT, least)
        heads, deletable = (widths == 1) | (widths > 1) & likely, chances.unlinked >= _LEAST_UNLINKED
        gaps = heads.copy()
        for _ in range(_MOST_DELETED):
            after, before = gaps[:, :-1] & deletable, gaps[1:] & deletable[:, None]
            gaps[:, 1:] |= after
            gaps[:-1] |= before
        return cls(heads, gaps, deletable)

    def wordless_matches(self) -> list[Ints]:
        """For each of the three rules, [6, matches] as in `SentenceMatches.spans`."""
        start, end = self.heads.nonzero()
        span, middle = (self.gaps[start] & self.gaps.T[end]).nonzero()
        matches = [np.stack([start[span], end[span], start[span], middle, middle, end[span]])]

        start, word = (self.gaps[:, :-1] & self.deletable & self.gaps[:, 1:]).nonzero()
        matches.append(np.stack([start, word + 1, start, word, *np.zeros((2, len(word)), int)]))
        word, end = (self.gaps[1:] & self.deletable[:, None] & self.gaps[:-1]).nonzero()
        matches.append(np.stack([word, end, word + 1, end, *np.zeros((2, len(word)), int)]))
        return [spans.astype(np.uint8) for spans in matches]
