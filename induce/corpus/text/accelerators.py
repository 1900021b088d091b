"""Keyboard accelerators: the mark in `&Open`, `_Open` or `~Open`, which no model should see."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from induce.corpus.text.tokens import is_wide

_MARKED = regex.compile(r"(?<![\w&~%${/\\])(\p{L}*+)([&_~])(?!#?\w{2,10};)(\p{L}[\p{L}\p{M}]*+)(?![\w&~}])")
_APPENDED = regex.compile(r" ?\([&_~][A-Za-z0-9]\)")  # as Chinese, Japanese and Korean have it
_ENDING = regex.compile(r"(?:\.{3}|[…:：])?$")


class Accelerator(NamedTuple):
    mark: str
    letter: str

    def put_into(self, text: str, may_mark: Callable[[int], bool]) -> str:
        """On the same letter, at the start of a word if possible, or else on the first letter."""
        places = [place for place, letter in enumerate(text) if letter.isalpha() and may_mark(place)]
        same = [place for place in places if text[place].casefold() == self.letter.casefold()]
        if not same and (not places or is_wide(text[places[0]])):
            return _ENDING.sub(lambda end: f"({self.mark}{self.letter.upper()}){end[0]}", text, count=1)
        first = [place for place in same if not text[place - 1 : place].isalpha()]
        place = (first or same or places)[0]
        return text[:place] + self.mark + text[place:]


def without_accelerator(text: str, is_word: Callable[[str], bool]) -> tuple[str, Accelerator | None]:
    """A text has one at most. Within a word, the mark counts only if the rest `is_word`, unlike R&D or file_name."""
    found = [
        each for each in _MARKED.finditer(text) if not each[1] or (is_word(each[1] + each[3]) and not each[3].isupper())
    ]
    if len(found) != 1:
        return text, None
    return text[: found[0].start(2)] + text[found[0].end(2) :], Accelerator(found[0][2], found[0][3][0])


def pair_without_accelerators(source: str, target: str) -> tuple[str, str]:
    """Both sides must have the same mark. An identifier differs from an accelerator in that it is copied."""
    if not any(mark in source and mark in target for mark in "&_~"):
        return source, target
    plain = _APPENDED.sub("", target)
    own, other = _MARKED.findall(source), _MARKED.findall(plain)
    if (
        len(own) != 1
        or len(other) + (plain != target) != 1
        or (other and (own[0][1] != other[0][1] or (own == other and own[0][0])))
    ):
        return source, target
    return _MARKED.sub(r"\1\3", source), _MARKED.sub(r"\1\3", plain)
