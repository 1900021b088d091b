"""Format directives in PO entries with a flag such as `c-format`: protecting them, and checking them as msgfmt does.

The check is stricter than msgfmt's in rare cases, such as `%x` for `%u`, and never laxer.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass

from induce.formats.placeholders import ORDERED, PLACEHOLDER

_PRINTF = r"%(?:\d+\$|\([^()]*\)|<(?!PRI)\w+>(?=[-+#\d.]*[a-z]))?[-+ #0'Iq]*(?:\d+|\*(?:\d+\$)?)?"
_PRINTF += r"(?:\.(?:\d+|\*(?:\d+\$)?))?(?:<PRI\w+>|(?:hh|ll|[hlLzjt])?[a-zA-Z@%<>'])"
_TILDE = r"~(?:[-+\d,#vV:@]|'.)*\S"
_BRACES = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_NUMBERING = ["c", "objc", "php", "perl", "ruby", "awk", "tcl", "javascript", "elisp", "librep", "java-printf", "boost"]
_NUMBERING += ["gcc-internal", "gfc-internal", "sh-printf", "d"]  # these formats may reorder arguments, as %2$s does
_MASKED = dict.fromkeys((*_NUMBERING, "python", "lua", "go", "object-pascal", "modula2", "ocaml"), _PRINTF)
_MASKED |= {"lisp": _TILDE, "scheme": _TILDE, "qt": r"%L?\d\d?", "qt-plural": r"%L?(?:n|\d\d?)"}
# Each pattern also matches any stray character that would make a format string invalid.
_SYNTAX = {name: rf"{pattern}|{pattern[0]}\S*" for name, pattern in _MASKED.items()}
_SYNTAX |= dict.fromkeys(("python-brace", "csharp", "c++", "rust"), rf"\{{\{{|\}}\}}|{_BRACES}|[{{}}]")
_SYNTAX |= dict.fromkeys(("smalltalk", "ycp"), r"%[1-9%]?")
_SYNTAX |= {
    "boost": rf"%\d+%|%\|[^|]*\||{_PRINTF}|%\S*",
    "java": r"\{\d+,choice,|(?<=,choice,)[^#<≤]*.|\|[-\d.∞]*[#<≤]|\{[^{}]*\}|[{}]",
    "kde": r"%[1-9]\d*",
    "kde-kuit": r"%[1-9]\d*|<[^<>]*>|<|&#?\w+;",
    "perl-brace": r"\{[A-Za-z_]\w*\}",
    "qt": r"%L?\d\d?",
    "qt-plural": r"%L?n",
    "sh": r"\$\{[^{}]*\}|\$\w+|\$\S?",
}
_ESCAPES = ("%%", "{{", "}}")
_NAMED = re.compile(r"%(?:\(.*\)|<\w+>.|\{\w+\}).*|%L?\d+%?|\$?\{\w.*\}|\$\w+|<.+>", re.DOTALL)
_NUMBERED = re.compile(r"%(\d+)\$([^*]+)")
_WIDTH = re.compile(r"(%(?:\d+\$|\(.*\))?)-?[1-9]\d*(?=[a-z.])")
_JAVA_QUOTED = re.compile(r"'[^']*'?")
_JAVA_APOSTROPHE = re.compile(r"'[{}][^']*'|''?")
_MASK = "%s"


def _formats(flags: Collection[str]) -> list[str]:
    return [name for name in _SYNTAX if f"{name}-format" in flags or f"possible-{name}-format" in flags]


@dataclass(frozen=True)
class Directives:
    """A message whose format directives are protected for translation.

    If `PLACEHOLDER` does not match one of them, all are replaced by %s and restored afterwards.
    """

    text: str  # the message to translate
    masked: tuple[str, ...]  # the directives that %s replaced, in order
    doubles_apostrophes: bool  # as Java's MessageFormat needs

    @classmethod
    def of(cls, message: str, flags: Collection[str], may_mask: bool = True) -> "Directives":
        formats = _formats(flags)
        for pattern in (_MASKED[name] for name in formats if may_mask and name in _MASKED):
            found = re.findall(pattern, message)
            is_plain = all(PLACEHOLDER.fullmatch(each) for each in found)
            is_ordered = all(
                ORDERED.fullmatch(each) or not PLACEHOLDER.fullmatch(each) or each == "%%" for each in found
            )
            if not is_plain and (is_ordered or pattern is not _PRINTF):
                return cls(re.sub(pattern, _MASK, message), tuple(found), "java" in formats)
        return cls(message, (), "java" in formats)

    def restored(self, translation: str) -> str:
        """Put the original directives back into a translation of `text`, one for each %s."""
        masked = iter(self.masked)
        text = re.sub(_MASK, lambda found: next(masked, found[0]), translation) if self.masked else translation
        return _JAVA_APOSTROPHE.sub(self._doubled, text) if self.doubles_apostrophes else text

    def _doubled(self, found: re.Match[str]) -> str:
        is_quotation = len(found[0]) > len("''") and found[0] in self.text
        return found[0] if is_quotation else re.sub("''?", "''", found[0])


def format_error(source: str, translation: str, flags: Collection[str], is_lenient: bool) -> str:
    """Return why `msgfmt -c` may refuse the translation of an entry with these flags, or "" if it accepts it.

    For a plural entry, `source` is `msgid_plural`. The check `is_lenient` for a form that serves few numbers.
    """
    if any(test(source, "\n") != test(translation, "\n") for test in (str.startswith, str.endswith)):
        return "differs from its source in a line break at the start or the end"
    for name in _formats(flags):
        (names, ordered), (found_names, found) = (_directives(name, text) for text in (source, translation))
        if is_lenient and _may_omit(name, source):
            # One argument may go unused: any that has a name, or else the last.
            names = names & found_names if len(names - found_names) <= 1 else names
            ordered = ordered[:-1] if len(found) < len(ordered) and ordered[-1][-1] in "diu}sn@" else ordered
        if (names, ordered) != (found_names, found):
            return f"does not have the {name}-format directives of its source"
    return ""


def may_omit_argument(source: str, flags: Collection[str]) -> bool:
    """Return whether the formats of an entry let a plural form for few numbers leave an argument unused."""
    return all(_may_omit(name, source) for name in _formats(flags))


def _may_omit(name: str, source: str) -> bool:
    if name in ("python", "ruby"):
        return not _directives(name, source)[1]
    if name.startswith("kde"):  # whose numbers may have one gap at most
        numbers = set(map(int, re.findall(r"%([1-9]\d*)", source)))
        return len(numbers) == max(numbers, default=0)
    return name not in ("lua", "lisp", "scheme", "qt")


def _directives(name: str, text: str) -> tuple[set[str], list[str]]:
    """Return the directives of a format string that name their arguments, and the others in order."""
    text = _JAVA_QUOTED.sub("_", text) if name == "java" else text
    pattern = rf"%\{{\w+\}}|{_SYNTAX[name]}" if name == "ruby" else _SYNTAX[name]
    found = [each for each in re.findall(pattern, text, re.ASCII) if each not in _ESCAPES]
    if name in ("c", "objc", "python", "php", "perl"):
        found = [_WIDTH.sub(r"\1", each) for each in found]
    if name in ("c", "objc", "python"):
        found = [re.sub(r"i\Z", "d", each) for each in found]
    numbered = sorted({(int(own[1]), f"%{own[2]}") for own in map(_NUMBERED.fullmatch, found) if own})
    is_whole = [number for number, _ in numbered] == list(range(1, len(set(found)) + 1))
    if name in _NUMBERING and is_whole:
        return set(), [each for _, each in numbered]
    if numbered:  # in some formats, a directive with no number takes the argument after that of the one before it
        return set(), found
    return set(filter(_NAMED.fullmatch, found)), [each for each in found if not _NAMED.fullmatch(each)]
