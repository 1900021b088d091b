"""Cutting a message's endless sentences, such as a pasted list, so that no segment needs much time or memory."""

from collections.abc import Iterator
from itertools import groupby, pairwise

from induce.decode.search import LONGEST_SENTENCE, PUNCTUATION, cuts
from induce.localise.markup import Break, Item, words_with_spaces


def with_long_sentences_cut(items: list[Item]) -> Iterator[Item]:
    """Yield the items, with more breaks in each stretch that is too long. They go after punctuation, or at a space."""
    for is_break, group in groupby(items, lambda item: isinstance(item, Break)):
        stretch = list(group)
        tokens = [token for item in stretch for token in _tokens(item)]
        if is_break or len(tokens) <= LONGEST_SENTENCE:
            yield from stretch
            continue
        ends = [end for _, end in cuts(list(map(_ending, tokens)), (*PUNCTUATION, frozenset(" ")))]
        for start, end in pairwise([0, *ends]):
            yield from [Break("")] if start else []
            for is_prose, own in groupby(tokens[start:end], lambda token: isinstance(token, str)):
                run = list(own)
                yield from ["".join(map(str, run))] if is_prose else run


def _tokens(item: Item) -> list[Item]:
    """Return the words and marks of prose, each with the space after it. Any other item is one token."""
    return [*words_with_spaces(item)] if isinstance(item, str) and item.strip() else [item]


def _ending(token: Item) -> str:
    """Return the punctuation or the space that a token ends with. The marks in 1.5 and 1,500 end nothing."""
    if not isinstance(token, str) or (token.isascii() and not token[-1:].isspace()):
        return ""
    mark = token.strip()
    return mark if any(mark in marks for marks in PUNCTUATION) else " " * token[-1].isspace()
