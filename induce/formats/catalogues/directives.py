"""Format directives in PO entries with a flag such as `c-format`. msgfmt checks them, so none may change or move."""

import re
from collections.abc import Collection
from dataclasses import dataclass

from induce.formats.placeholders import ORDERED, PLACEHOLDER

_PRINTF = r"%(?:\d+\$|\(\w+\)|<\w+>(?=[a-z]))?[-+ #0'Iq]*(?:\d+|\*(?:\d+\$)?)?(?:\.(?:\d+|\*(?:\d+\$)?))?"
_PRINTF += r"(?:<PRI\w+>|(?:hh|ll|[hlLzjt])?[a-zA-Z@%<>'])"
_TILDE = r"~[\d,#'vV:@]*\S"
_BY_FLAG = dict.fromkeys(
    ("c", "objc", "python", "php", "perl", "ruby", "awk", "lua", "tcl", "javascript", "go"), _PRINTF
)
_BY_FLAG |= dict.fromkeys(("gcc-internal", "gfc-internal", "elisp", "java-printf", "object-pascal", "boost"), _PRINTF)
_BY_FLAG |= {"lisp": _TILDE, "scheme": _TILDE, "qt": r"%L?\d\d?", "qt-plural": r"%L?(?:n|\d\d?)"}
_MASK = "%s"
_LONE_APOSTROPHE = re.compile(r"(?<!')'(?!')")


@dataclass(frozen=True)
class Directives:
    """A message whose format directives are protected for translation.

    If `PLACEHOLDER` does not match one of them, all are replaced by %s and restored afterwards.
    """

    text: str  # the message to translate
    masked: tuple[str, ...]  # the directives that %s replaced, in order
    doubles_apostrophes: bool  # as Java's MessageFormat needs

    @classmethod
    def of(cls, message: str, flags: Collection[str]) -> "Directives":
        is_java = "java-format" in flags
        for pattern in (pattern for name, pattern in _BY_FLAG.items() if f"{name}-format" in flags):
            found = re.findall(pattern, message)
            is_plain = all(PLACEHOLDER.fullmatch(each) for each in found)
            is_ordered = all(
                ORDERED.fullmatch(each) or not PLACEHOLDER.fullmatch(each) or each == "%%" for each in found
            )
            if not is_plain and (is_ordered or pattern is not _PRINTF):
                return cls(re.sub(pattern, _MASK, message), tuple(found), is_java)
        return cls(message, (), is_java)

    def restored(self, translation: str) -> str:
        """Put the original directives back into a translation of `text`, one for each %s."""
        masked = iter(self.masked)
        text = re.sub(_MASK, lambda found: next(masked, found[0]), translation) if self.masked else translation
        return _LONE_APOSTROPHE.sub("''", text) if self.doubles_apostrophes else text
