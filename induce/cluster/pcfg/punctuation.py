"""Taking punctuation out of sentences, and putting it back into their trees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import regex

from induce.arrays import Ints, Mask, offsets_of, ranges
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE, LOWER, SPACE
from induce.formats.treebanks.trees import unescape_word

# Unicode counts % & # @ § as punctuation, but they are read as words.
_PUNCTUATION = regex.compile(rf"[[\p{{P}}`{GLUE}{SPACE}{LOWER}]--[%‰％&＆#＃@＠§]]+", regex.VERSION1)
_OPENING = regex.compile(r"[\p{Ps}\p{Pi}`¿¡]+")
_JOINING = regex.compile(rf"[-‐‑/・·{SPACE}{LOWER}]")  # these stand inside phrases, and not between them


def is_punctuation(token: str) -> bool:
    return bool(_PUNCTUATION.fullmatch(unescape_word(token)))


def marks_of(text: Text) -> Mask:
    """Return whether each token is punctuation."""
    return np.array(list(map(is_punctuation, text.vocabulary)), bool)[text.tokens]


def without(text: Text, marks: Mask) -> Text:
    """Return a text without the tokens of a mask."""
    return Text(text.vocabulary, text.tokens[~marks], offsets_of(~marks)[text.offsets])


@dataclass(frozen=True, eq=False)
class Words:
    """The words of a text: its tokens that are not punctuation. In a text of nothing else, punctuation is words."""

    tokens: Text
    text: Text  # the words alone
    positions: Ints  # [words], in `tokens`

    @classmethod
    def of(cls, tokens: Text) -> Self:
        marks = marks_of(tokens)
        marks &= not marks.all()
        return cls(tokens, without(tokens, marks), np.flatnonzero(~marks))

    def in_tokens(self, spans: Spans) -> Spans:
        """Convert spans of words to spans of tokens, with no punctuation at either end."""
        return Spans(self.positions[spans.start], self.positions[spans.end - 1] + 1)

    @cached_property
    def breaks(self) -> Mask:
        """For each gap before, between and after the words: whether a sentence ends there, or a mark separates."""
        marks = [word.strip(GLUE) for word in self.tokens.vocabulary]
        separates = ~np.array([bool(_JOINING.fullmatch(mark)) for mark in marks], bool)[self.tokens.tokens]
        separates[self.positions] = False
        breaks = np.zeros(len(self.positions) + 1, bool)
        breaks[self.positions.searchsorted(np.flatnonzero(separates))] = breaks[self.text.offsets] = True
        return breaks

    def with_punctuation(self, tree: Spans) -> Spans:
        """Extend binary trees over the words, single words included, to binary trees over the tokens.

        A mark is attached as high as it can be: to the left child of the node that spans its gap, or if it opens a
        quotation or a bracket, to the right child. Marks at either end of a sentence are attached to all its words.
        """
        text, tokens, own = self.text, self.tokens, self.in_tokens(tree)
        sentence = text.sentence_of(np.arange(len(self.positions)))
        is_last, is_first = text.room == 1, np.roll(text.room == 1, 1)

        # The widest constituent that ends with each word, and the widest that starts with it, in tokens.
        starts, ends = self.positions.copy(), self.positions + 1
        np.minimum.at(starts, tree.end - 1, own.start)
        np.maximum.at(ends, tree.start, own.end)

        # Share each gap's marks between its neighbours: the next word takes the opening ones that touch it.
        opening = [bool(_OPENING.fullmatch(_bracket(word.strip(GLUE)))) for word in tokens.vocabulary]
        opens, every = np.array(opening, bool)[tokens.tokens], np.arange(len(tokens.tokens))
        run_start = np.maximum.accumulate(np.append(0, np.where(opens, 0, every + 1)))[self.positions]
        before = np.where(is_first, tokens.offsets[sentence], np.maximum(run_start, np.roll(self.positions, 1) + 1))
        after = np.where(is_last, tokens.offsets[sentence + 1], np.roll(before, -1))

        leading, start = ranges(before, self.positions - before)
        trailing, end = ranges(self.positions + 2, after - self.positions - 1)
        starts = np.where(is_last, tokens.offsets[sentence], starts)  # the last marks stand above the first
        return Spans(
            np.concatenate([own.start, every, start, starts[trailing]]),
            np.concatenate([own.end, every + 1, ends[leading], end]),
        )


def _bracket(token: str) -> str:
    """Undo the escape of a bracket, and leave the Penn Treebank's opening quote as it is."""
    return token if token == "``" else unescape_word(token)
