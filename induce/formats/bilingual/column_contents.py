"""Telling a column of sentences from one of numbers, keys or codes."""

import re
from collections.abc import Sequence

from induce.formats.languages import is_language_code

_NUMBER = re.compile(r"[-+#(]?[.,]?\d[\d\s.,:/TZ-]*(?:[eE][-+]?\d+)?[%)]?")  # dates and times too
_KEY = re.compile(r"(?=[!-~]*$)(?=.*(?:\w[_.:/#]\w|[A-Za-z]-?\d|\d-?[A-Za-z]|[a-z][A-Z]|\w-\w+-\w)).*[\w}]")
_LEAST_REPEATS, _FEW_VALUES = 3, 10  # rows; and how many times as many values the other column has


def kind_of(cells: Sequence[str], others: Sequence[str]) -> str:
    """What a column holds, unless it is text. `others` is the column that would be its translation."""
    filled, distinct = [cell for cell in cells if cell], set(filter(None, others))
    own = set(filled)
    for kind, pattern in (("numbers", _NUMBER), ("keys", _KEY)):
        if 2 * sum(bool(pattern.fullmatch(cell)) for cell in filled) > len(filled):
            return kind
    if len(filled) > 1 and len(own) == 1 and is_language_code(filled[0]) and filled[0][:2].islower():
        return "one repeated value"
    if len(own) == 1 and len(distinct) >= _LEAST_REPEATS:
        return "one repeated value"
    return "a few repeated values" if own and len(distinct) >= _FEW_VALUES * len(own) else ""


def could_be_names(cells: Sequence[str], others: Sequence[str]) -> bool:
    """Whether a column is of single ASCII words, where the other has sentences."""
    single = all(cell.isascii() and " " not in cell for cell in cells)
    return single and 2 * sum(" " in cell for cell in others) > len(others)
