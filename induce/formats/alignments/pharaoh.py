"""Pharaoh word links: `0-1 2-0`, source position first."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from itertools import pairwise

from induce.errors import InputError, excerpt
from induce.formats.text import split_tokens

Link = tuple[int, int]

_LINK = re.compile(r"([0-9]{1,9})[-?p]([0-9]{1,9})")


@lru_cache(maxsize=2**15)  # a corpus has millions of links, but few distinct ones
def _link(token: str) -> Link:
    match = _LINK.fullmatch(token)
    if not match:
        raise InputError(f"{excerpt(token)} is not a link. Write links as i-j, counting words from 0")
    return int(match[1]), int(match[2])


def parse_links(line: str) -> list[Link]:
    """The distinct links of a line, sorted. Possible links (`i?j`, `ipj`) count like sure ones."""
    return sorted(set(map(_link, split_tokens(line))))


def format_links(links: Iterable[Link]) -> str:
    return " ".join(f"{source}-{target}" for source, target in links)


def format_link_bits(bits: list[int], offsets: list[int]) -> list[str]:
    """The links of some target sides. Bit s of a target word says that it is linked to source word s."""

    @cache
    def side(words: tuple[int, ...]) -> str:
        links = ((i, j) for j, word in enumerate(words) for i in range(word.bit_length()) if word >> i & 1)
        return format_links(sorted(links))

    return [side(tuple(bits[low:high])) for low, high in pairwise(offsets)]


def parse_link_bits(tokens: list[str], source_length: int, target_length: int) -> list[int]:
    """The inverse of `format_link_bits`, for one target side."""
    links, bits = parse_links(" ".join(tokens)), [0] * target_length
    check_links(links, source_length, target_length)
    for source, target in links:
        bits[target] |= 1 << source
    return bits


def check_links(links: list[Link], source_length: int, target_length: int) -> None:
    """Refuse a link past the end of a sentence, with the likely cause."""
    for source, target in links:
        if source < source_length and target < target_length:
            continue
        if all(j < source_length and i < target_length for i, j in links):
            cause = "The links would fit if swapped: check that they are written source-target"
        elif all(0 < i <= source_length and 0 < j <= target_length for i, j in links):
            cause = "The links may count words from 1, not from 0, or come from another tokenisation"
        else:
            cause = "The links may come from another tokenisation of the text, or be in swapped direction"
        raise InputError(
            f"link {source}-{target} is out of range for {source_length} source and "
            f"{target_length} target words. {cause}"
        )
