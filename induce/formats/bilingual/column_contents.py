"""Heuristics that tell a table's column of sentences from a column of numbers, keys or codes."""

import re
from collections.abc import Sequence

from induce.formats.languages import is_language_code

_NUMBER = re.compile(r"[-+#(]?[.,]?\d[\d\s.,:/TZ-]*(?:[eE][-+]?\d+)?[%)]?")  # dates and times too
_KEY = re.compile(r"(?=[!-~]*$)(?=.*(?:\w[_.:/#]\w|[A-Za-z]-?\d|\d-?[A-Za-z]|[a-z][A-Z]|\w-\w+-\w)).*[\w}]")
_LEAST_REPEATS = 3  # distinct values in the other column, from which a constant column is not text
_FEW_VALUES = 10  # a column is not text if the other has this many times more distinct values


def non_text_kind(cells: Sequence[str], others: Sequence[str]) -> str:
    """Describe a column that is not text, such as "numbers", or return "". `others` is the column paired with it."""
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


def could_be_keys(cells: Sequence[str], others: Sequence[str]) -> bool:
    """Return whether a column holds only single ASCII words, while most cells of `others` hold several words."""
    single = all(cell.isascii() and " " not in cell for cell in cells)
    return single and 2 * sum(" " in cell for cell in others) > len(others)
