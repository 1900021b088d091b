"""The plural forms of a PO file: which of them translate `msgid`, and which `msgid_plural`."""

import gettext
import re
from contextlib import suppress
from dataclasses import dataclass

from babel.core import UnknownLocaleError
from babel.messages.plurals import get_plural

from induce.formats.languages import base_language
from induce.formats.placeholders import PLACEHOLDER, same_placeholders

_RULE = re.compile(r"(?=.*nplurals\s*=\s*(\d{1,2})\b).*\bplural\s*=([^;]+)")
_SAMPLE = (*range(1001), 1_000_000)
_MILLIONS = "n % 1000000 == 0"
_SEVERAL = 3  # numbers; a form for fewer may say "no files" or "two files"
_OFTEN = 5  # numbers up to 1000; msgfmt checks a form for fewer leniently


def usual_rule(language: str) -> str:
    """Return the Plural-Forms header of a language, or that of English if Babel does not know the language."""
    rule = get_plural("en")
    for code in (base_language(language), language.replace("-", "_")):
        with suppress(ValueError, TypeError, UnknownLocaleError):
            rule = get_plural(code)
    # CLDR gives French and its neighbours a form for millions, which gettext and most catalogues lack.
    if rule.num_plurals == 3 and _MILLIONS in rule.plural_expr:
        return f"nplurals=2; plural={'(n > 1)' if 'n == 0' in rule.plural_expr else '(n != 1)'};"
    return rule.plural_forms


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
        if (rule := cls.parse(usual_rule(language))) and len(rule.numbers) == count:
            return rule
        return cls((frozenset(_SAMPLE),) if count == 1 else (frozenset({1}), *[frozenset(_SAMPLE[2:])] * (count - 1)))

    def sources(self, singular: str, plural: str) -> list[str]:
        """Return the source text, `singular` or `plural`, that each form translates.

        A form that serves both 1 and, say, 21 takes the singular only if the singular has a placeholder for the number.
        """
        counts = len(self.numbers) > 1 and bool(PLACEHOLDER.search(singular)) and same_placeholders(singular, plural)
        return [singular if 1 in own and (counts or own <= {0, 1}) else plural for own in self.numbers]

    def is_lenient(self, form: int, bounds: range | None) -> bool:
        """Return whether msgfmt lets a form lack an argument: it serves few numbers, or one within an entry's range."""
        own = [number for number in self.numbers[form] if number <= 1000]
        is_single = bounds is not None and bounds.stop <= 1001 and sum(number in bounds for number in own) <= 1
        return len(self.numbers) > 1 and (len(own) < _OFTEN or is_single)

    def is_typical(self, form: int) -> bool:
        """Return whether a form translates its source literally, unlike a form for 0 or 2 alone ("no files")."""
        return 1 in self.numbers[form] or len(self.numbers[form]) >= _SEVERAL
