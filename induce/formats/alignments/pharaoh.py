"""Word alignments in Pharaoh format: `0-1 2-0`, with the source position first."""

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
        raise InputError(f"{excerpt(token)} is not an alignment link. Write each as i-j, counting words from 0")
    return int(match[1]), int(match[2])


def parse_alignment(line: str) -> list[Link]:
    """Return the distinct alignment links of a line, sorted. Possible links (`i?j`, `ipj`) count as sure ones."""
    return sorted(set(map(_link, split_tokens(line))))


def format_alignment(links: Iterable[Link]) -> str:
    return " ".join(f"{source}-{target}" for source, target in links)


def format_link_bits(bits: list[int], offsets: list[int]) -> list[str]:
    """Return the alignment of each rule in Pharaoh format, from a bit mask for each target word.

    Rule r has the masks `bits[offsets[r]:offsets[r + 1]]`. Bit s says that the word is aligned to source word s.
    """

    @cache
    def side(words: tuple[int, ...]) -> str:
        links = ((i, j) for j, word in enumerate(words) for i in range(word.bit_length()) if word >> i & 1)
        return format_alignment(sorted(links))

    return [side(tuple(bits[low:high])) for low, high in pairwise(offsets)]


def parse_link_bits(tokens: list[str], source_length: int, target_length: int) -> list[int]:
    """Parse one rule's alignment into a bit mask for each target word, as `format_link_bits` takes them."""
    links, bits = parse_alignment(" ".join(tokens)), [0] * target_length
    check_alignment(links, source_length, target_length)
    for source, target in links:
        bits[target] |= 1 << source
    return bits


def check_alignment(links: list[Link], source_length: int, target_length: int) -> None:
    """Raise `InputError`, with the likely cause, if an alignment link points past the end of a sentence."""
    for source, target in links:
        if source < source_length and target < target_length:
            continue
        if all(j < source_length and i < target_length for i, j in links):
            cause = "The alignment would fit if swapped: check that it is written source-target"
        elif all(0 < i <= source_length and 0 < j <= target_length for i, j in links):
            cause = "The alignment may count words from 1, not from 0, or come from another tokenization"
        else:
            cause = "The alignment may come from another tokenization of the text, or be in swapped direction"
        raise InputError(
            f"alignment link {source}-{target} is out of range for {source_length} source and "
            f"{target_length} target words. {cause}"
        )
