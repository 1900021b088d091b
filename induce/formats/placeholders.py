"""Placeholders and markup in software messages, such as `%s`, `{name}` and `<b>`."""

import re

PLACEHOLDER = re.compile(
    r"""(
      %[A-Z][A-Z0-9_]{2,}+%?                                            # %PRODUCTNAME
    | %(?:\d++\$|\(\w++\))?[-+\#0']*+(?:\d++|\*)?(?:\.(?:\d++|\*))?(?:hh|ll|[hlLzjt])?[a-zA-Z@]  # printf
    | %<\w++>[a-z] | %\d++ | %% | %(?!\{)
    | \$\(\w++\) | \$\w++\$?
    | \{\{\ ?[\w.]++\ ?\}\} | [$%]?\{[^{}\s]*+\}
    | </?[A-Za-z][^<>]*+> | &\#?[A-Za-z0-9]{2,10};
    )""",
    re.VERBOSE | re.ASCII,
)
_TAG = re.compile(r"<(/?)([\w:.-]+)")
_ICU = re.compile(r"\{\s*\w+\s*,\s*(?:plural|select)")
_ICU_BRANCH = re.compile(r"([,}]\s*(?:offset:\d+\s+)?=?\w+)\s*\{")
# Positional placeholders, such as %s and {}, which take their arguments in order.
ORDERED = re.compile(r"%(?![A-Z][A-Z0-9_]{2})[^$({<]*[a-zA-Z@]|\{(?:[:!].*)?\}", re.DOTALL)


def same_placeholders(source: str, translation: str) -> bool:
    """Return whether a translation has exactly its source's placeholders, in the same order where order matters."""
    wanted, found = _placeholders(source), _placeholders(translation)
    in_order = list(filter(ORDERED.fullmatch, wanted)) == list(filter(ORDERED.fullmatch, found))
    return in_order and sorted(wanted) == sorted(found) and _nesting_errors(found) <= _nesting_errors(wanted)


def _nesting_errors(placeholders: list[str]) -> int:
    """Count the closing tags that do not match the innermost open tag. Tags that are never closed are ignored."""
    tags = [found for each in placeholders if (found := _TAG.match(each))]
    closed, opened, faults = {tag[2] for tag in tags if tag[1]}, list[str](), 0
    for tag in tags:
        if not tag[1]:
            opened += [tag[2]] if tag[2] in closed else []
        elif not opened or opened.pop() != tag[2]:
            faults += 1
    return faults


def _placeholders(text: str) -> list[str]:
    """Return the placeholders of a text. The braces of an ICU branch, as in `one {row}`, are not a placeholder."""
    return PLACEHOLDER.findall(_ICU_BRANCH.sub(r"\1 (", text) if _ICU.search(text) else text)


def in_source_order(source: str, translation: str) -> str:
    """Reorder the positional placeholders of a translation, such as `%s` and `{}`, to follow the source's order."""
    wanted = list(filter(ORDERED.fullmatch, PLACEHOLDER.findall(source)))
    if len(wanted) < 2 or sorted(wanted) != sorted(filter(ORDERED.fullmatch, PLACEHOLDER.findall(translation))):
        return translation
    return PLACEHOLDER.sub(lambda found: wanted.pop(0) if ORDERED.fullmatch(found[0]) else found[0], translation)
