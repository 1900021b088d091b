"""Escaping words that look like the markup of grammar, language model and concordance files.

Such a word gains one leading backslash in those files, as does one that already looks escaped. All other
words stay as they are, so files from other tools read unchanged.
"""

import re
from itertools import pairwise

_MARKUP = re.compile(r"\\*(\|\|\||\[.+\]|</?s>|<unk>|<PHRASE>|<SPLIT>)")


def escape(word: str) -> str:
    return "\\" + word if _MARKUP.fullmatch(word) else word


def unescape(word: str) -> str:
    return word[1:] if word.startswith("\\") and _MARKUP.fullmatch(word) else word


def split_fields(tokens: list[str], separator: str = "|||") -> list[list[str]]:
    """Split a list of tokens into fields at each `separator`."""
    cuts = [-1, *(at for at, token in enumerate(tokens) if token == separator), len(tokens)]
    return [tokens[low + 1 : high] for low, high in pairwise(cuts)]
