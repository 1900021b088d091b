"""Writing a source's numbers so that a reader of the target language reads the same values. The marks are CLDR's."""

import unicodedata
from contextlib import suppress
from functools import cache

import regex
from babel.core import UnknownLocaleError
from babel.numbers import get_decimal_symbol, get_group_symbol

_NUMBER = regex.compile(r"(?<![\w.,])\d++(?:[.,]\d++)*+(?!\d)")


@cache
def _marks(language: str) -> tuple[str, str] | None:
    """Return the mark between groups of digits, and the decimal mark. A space is no-break, as Latin-1 has it."""
    with suppress(ValueError, UnknownLocaleError):
        return regex.sub(r"\s", "\u00a0", get_group_symbol(language)), get_decimal_symbol(language)
    return None


def target_forms(source: str, source_language: str, target_language: str) -> dict[str, str]:
    """Map each number of a text whose marks could be misread to its form in the target language.

    Such a number is grouped, as 1,500 is, or has three decimals, or is long enough for a rule to have grouped it.
    """
    own, other = _marks(source_language), _marks(target_language)
    if not own or not other or own[1] == other[1]:
        return {}
    group, point = map(regex.escape, own)
    forms = {}
    for number in _NUMBER.findall(source):
        if regex.fullmatch(rf"[1-9]\d{{0,2}}(?:(?:{group}\d{{3}})+(?:{point}\d+)?|{point}\d{{3}})", number):
            forms[number] = number.translate({ord(own[0]): other[0], ord(own[1]): other[1]})
        elif number.isdecimal() and len(number) > 3:
            forms[".".join(regex.findall(r"(?r)\d{1,3}", number)[::-1])] = number
    return forms


def with_target_numbers(text: str, forms: dict[str, str], zero: str) -> str:
    """Return a translation with the `target_forms` of its numbers, in the digits that start at `zero`, if any."""

    by_digits = {number.replace(",", "."): form for number, form in forms.items()}  # a rule may have changed a mark

    def written(found: regex.Match[str]) -> str:
        number = by_digits.get(found[0].replace(",", "."), found[0])
        return "".join(
            chr(ord(zero) + unicodedata.decimal(each)) if zero and each.isdecimal() else each for each in number
        )

    return _NUMBER.sub(written, text)
