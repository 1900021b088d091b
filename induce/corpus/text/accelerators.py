"""Keyboard accelerators, the mark in `&Open`, `_Open` or `~Open`, which is removed before translating and put back."""

from collections.abc import Callable
from typing import NamedTuple

import regex

from induce.corpus.text.tokens import is_spaceless

_MARKED = regex.compile(r"(?<![\w&~%${/\\])(\p{L}*+)([&_~])(?!#?\w{2,10};)(\p{L}[\p{L}\p{M}]*+)(?![\w&~}])")
_APPENDED = regex.compile(r" ?\([&_~][A-Za-z0-9]\)")  # as Chinese, Japanese and Korean have it
_ENDING = regex.compile(r"(?:\.{3}|[…:：])?$")


class Accelerator(NamedTuple):
    mark: str
    letter: str

    def put_into(self, text: str, may_mark: Callable[[int], bool]) -> str:
        """Insert the accelerator into a translation, at an offset that `may_mark` allows.

        It goes on the same letter, at the start of a word if possible, or else on the first letter. Text in a script
        without spaces, or with no letter to mark, gets it appended in the form `(&O)`.
        """
        indices = [index for index, letter in enumerate(text) if letter.isalpha() and may_mark(index)]
        same = [index for index in indices if text[index].casefold() == self.letter.casefold()]
        if not same and (not indices or is_spaceless(text[indices[0]])):
            return _ENDING.sub(lambda end: f"({self.mark}{self.letter.upper()}){end[0]}", text, count=1)
        first = [index for index in same if not text[index - 1 : index].isalpha()]
        index = (first or same or indices)[0]
        return text[:index] + self.mark + text[index:]


def without_accelerator(text: str, is_word: Callable[[str], bool]) -> tuple[str, Accelerator | None]:
    """Return a text without its accelerator, and the accelerator. A text with none or several is returned with None.

    A mark inside a word counts only if the word without it passes `is_word`, which excludes R&D and file_name.
    """
    found = [
        each for each in _MARKED.finditer(text) if not each[1] or (is_word(each[1] + each[3]) and not each[3].isupper())
    ]
    if len(found) != 1:
        return text, None
    return text[: found[0].start(2)] + text[found[0].end(2) :], Accelerator(found[0][2], found[0][3][0])


def pair_without_accelerators(source: str, target: str) -> tuple[str, str]:
    """Remove the accelerators from a training pair, if each side has exactly one and their marks agree.

    A word with an inner mark that is the same on both sides is an identifier, and stays.
    """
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
