"""The plural forms of a PO file: which of them translate `msgid`, and which `msgid_plural`."""

import gettext
import re
from contextlib import suppress
from dataclasses import dataclass

from babel.core import UnknownLocaleError
from babel.messages.plurals import get_plural

from induce.formats.languages import base_language
from induce.formats.placeholders import PLACEHOLDER, same_placeholders

_RULE = re.compile(r"nplurals\s*=\s*(\d{1,2})\s*;\s*plural\s*=([^;]+)")
_TRIED = (*range(1001), 1_000_000)
_SEVERAL = 3  # numbers; a form for fewer may say "no files" or "two files"


@dataclass(frozen=True)
class PluralForms:
    """For each form, the numbers that take it."""

    numbers: tuple[frozenset[int], ...]

    @classmethod
    def parse(cls, header: str) -> "PluralForms | None":
        """None if the header has no rule, as in a template. A rule that is not valid is a ValueError."""
        if not (rule := _RULE.search(header)):
            return None
        try:
            forms = list(map(gettext.c2py(rule[2].strip()), _TRIED))
        except (ArithmeticError, SyntaxError) as error:
            raise ValueError(error) from None
        if not set(forms) <= set(range(int(rule[1]))):
            raise ValueError("it gives a form beyond nplurals")
        by_form = (
            frozenset(number for number, own in zip(_TRIED, forms, strict=True) if own == form)
            for form in range(int(rule[1]))
        )
        return cls(tuple(by_form))

    @classmethod
    def usual(cls, language: str, count: int) -> "PluralForms":
        """For an entry with so many forms, in a file with no rule: the language's, or else one and more than one."""
        with suppress(ValueError, UnknownLocaleError):
            rule = cls.parse(get_plural(base_language(language)).plural_forms)
            if rule and len(rule.numbers) == count:
                return rule
        return cls((frozenset(_TRIED),) if count == 1 else (frozenset({1}), *[frozenset(_TRIED[2:])] * (count - 1)))

    def sources(self, singular: str, plural: str) -> list[str]:
        """What each form translates. One that 21 shares with 1 takes the singular only if that shows the number."""
        counts = len(self.numbers) > 1 and bool(PLACEHOLDER.search(singular)) and same_placeholders(singular, plural)
        return [singular if 1 in own and (counts or own <= {0, 1}) else plural for own in self.numbers]

    def is_typical(self, form: int) -> bool:
        """Whether a form says what its source does, and nothing of a number of its own."""
        return 1 in self.numbers[form] or len(self.numbers[form]) >= _SEVERAL
