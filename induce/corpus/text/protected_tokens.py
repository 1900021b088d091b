"""The tokens that a translation must keep: numbers, placeholders, tags, addresses and identifiers.

Each has keys, which are what must be equal on both sides. A number's key does not depend on its separators or script.
"""

import unicodedata
from collections.abc import Iterable
from functools import lru_cache

import regex

from induce.corpus.text.tokens import GLUE, SPACE
from induce.formats.placeholders import PLACEHOLDER

_LITERAL = regex.compile(r"(?:https?|ftp|file)://.+|www\..+|[\w.+-]+@[\w-]+\..+|[^\W_]\w*_\w*[^\W_]")
_AMOUNT = regex.compile(r"[$%]\d[\d.,]+")  # unlike the placeholders $1 and %1
_CELL = regex.compile(r"[A-Za-z]{1,2}\d+")  # as F1 or A4. In Sheet1, only the number stays
_NUMBER = regex.compile(r"\d+(?:[.,:٫٬]\d+)*")
_GROUPED = regex.compile(r"[1-9]\d{0,2}(?:\.\d{3})+(?!\d)")


@lru_cache(maxsize=2**16)
def keys_of(token: str) -> tuple[str, ...]:
    """Return the keys of a token, which its translation must have too. A plain word has none."""
    if token.isalpha():
        return ()
    text = token.strip(GLUE).replace(SPACE, " ")
    if (len(text) > 1 and PLACEHOLDER.fullmatch(text) and not _AMOUNT.fullmatch(text)) or _LITERAL.fullmatch(text):
        return (text,)
    return (text.upper(),) if _CELL.fullmatch(text) else tuple(map(_number_key, _NUMBER.findall(text)))


def _number_key(number: str) -> str:
    plain = "".join(str(unicodedata.decimal(each, ".")) for each in number)
    grouped = _GROUPED.match(plain)
    return grouped[0].replace(".", "") + plain[grouped.end() :] if grouped else plain


def is_number(key: str) -> bool:
    return key[0].isdigit() and key.replace(".", "").isdigit()


def keys_in(tokens: Iterable[str]) -> list[str]:
    """Return the keys of some tokens, in order. Groups of three digits that only a space parts are one number."""
    keys, is_open = list[str](), False
    for token in tokens:
        own = keys_of(token)
        if is_open and token[:3].isdecimal() and not token[3:4].isdecimal():
            keys[-1] += token[:3] + own[0][3:]
        else:
            keys += own
        is_open = token.isdecimal() and len(token) <= 3
    return keys
