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
_SAMPLE = (*range(1001), 1_000_000)
_SEVERAL = 3  # numbers; a form for fewer may say "no files" or "two files"


@dataclass(frozen=True)
class PluralForms:
    """A plural rule, as the set of sample numbers that select each plural form."""

    numbers: tuple[frozenset[int], ...]

    @classmethod
    def parse(cls, header: str) -> "PluralForms | None":
        """Parse a Plural-Forms header. Return None if it has no rule, and raise ValueError if the rule is invalid."""
        if not (rule := _RULE.search(header)):
            return None
        try:
            forms = list(map(gettext.c2py(rule[2].strip()), _SAMPLE))
        except (ArithmeticError, SyntaxError) as error:
            raise ValueError(error) from None
        if not set(forms) <= set(range(int(rule[1]))):
            raise ValueError("it gives a form beyond nplurals")
        form_of = dict(zip(_SAMPLE, forms, strict=True))
        return cls(tuple(frozenset(n for n in form_of if form_of[n] == form) for form in range(int(rule[1]))))

    @classmethod
    def usual(cls, language: str, count: int) -> "PluralForms":
        """Return a language's standard rule if it has `count` forms, or else a rule of one against more than one."""
        with suppress(ValueError, UnknownLocaleError):
            rule = cls.parse(get_plural(base_language(language)).plural_forms)
            if rule and len(rule.numbers) == count:
                return rule
        return cls((frozenset(_SAMPLE),) if count == 1 else (frozenset({1}), *[frozenset(_SAMPLE[2:])] * (count - 1)))

    def sources(self, singular: str, plural: str) -> list[str]:
        """Return the source text, `singular` or `plural`, that each form translates.

        A form that serves both 1 and, say, 21 takes the singular only if the singular has a placeholder for the number.
        """
        counts = len(self.numbers) > 1 and bool(PLACEHOLDER.search(singular)) and same_placeholders(singular, plural)
        return [singular if 1 in own and (counts or own <= {0, 1}) else plural for own in self.numbers]

    def is_typical(self, form: int) -> bool:
        """Return whether a form translates its source literally, unlike a form for 0 or 2 alone ("no files")."""
        return 1 in self.numbers[form] or len(self.numbers[form]) >= _SEVERAL
