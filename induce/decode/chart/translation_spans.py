"""Where rules may apply, given a model that predicts translation spans and unaligned words.

A translation span is a source span that is translated as one contiguous phrase. Such a model makes three rules safe
that have no terminal of their own to anchor them (the "wordless" rules):

    X -> X1 X2, X2 X1      swaps two translation spans, however wide
    X -> X1 w, X1          deletes the word after a span
    X -> w X1, X1          deletes the word before it

Extracted rules have aligned words at their ends, so without the last two a word can be deleted only inside a rule.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from induce.arrays import Floats, Ints, Mask
from induce.decode.search import SearchSettings

_LEAST_SPAN, _LEAST_WIDE_SPAN = 0.01, 0.25  # probabilities, within the span limit and beyond it
_LEAST_UNALIGNED, _MOST_DELETED = 0.1, 2  # a probability; and words, at the ends of one translation span


class SpanProbabilities(NamedTuple):
    """A model's predictions of a sentence's translation spans and unaligned words."""

    span: Floats  # [start, end]: P(the span is a translation span)
    unaligned: Floats  # [words]: P(the word is unaligned)


@dataclass(frozen=True, eq=False)
class TranslationSpans:
    """The spans of one sentence that rules with nonterminals may use, as masks over [start, end]."""

    heads: Mask  # the spans that a rule with nonterminals may cover
    children: Mask  # those that a nonterminal may cover: the heads, widened by deleted words
    deletable: Mask  # [words]

    @classmethod
    def of(cls, probabilities: SpanProbabilities, settings: SearchSettings) -> "TranslationSpans":
        places = np.arange(len(probabilities.span))
        widths = places - places[:, None]
        # Within the span limit this is only pruning, which without pass-through rules could lose a parse.
        least = _LEAST_SPAN if settings.pop_limit and settings.pass_through else 0
        likely = probabilities.span >= np.where(widths > settings.span_limit, _LEAST_WIDE_SPAN, least)
        heads, deletable = (widths == 1) | (widths > 1) & likely, probabilities.unaligned >= _LEAST_UNALIGNED
        children = heads.copy()
        for _ in range(_MOST_DELETED):
            after, before = children[:, :-1] & deletable, children[1:] & deletable[:, None]
            children[:, 1:] |= after
            children[:-1] |= before
        return cls(heads, children, deletable)

    def wordless_matches(self) -> list[Ints]:
        """Return the matches of the swap rule and of the two deletion rules, each as in `SentenceMatches.spans`."""
        start, end = self.heads.nonzero()
        span, middle = (self.children[start] & self.children.T[end]).nonzero()
        matches = [np.stack([start[span], end[span], start[span], middle, middle, end[span]])]

        start, word = (self.children[:, :-1] & self.deletable & self.children[:, 1:]).nonzero()
        matches.append(np.stack([start, word + 1, start, word, *np.zeros((2, len(word)), int)]))
        word, end = (self.children[1:] & self.deletable[:, None] & self.children[:-1]).nonzero()
        matches.append(np.stack([word, end, word + 1, end, *np.zeros((2, len(word)), int)]))
        return [spans.astype(np.uint8) for spans in matches]
