"""Placeholders and markup in software messages, such as `%s`, `{name}` and `<b>`."""

import re
from collections import Counter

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
_SPECIFIER = r"[-+\#0']*+(?:\d++|\*)?(?:\.(?:\d++|\*))?(?:hh|ll|[hlLzjt](?=[a-z]))?"  # printf's, before the conversion
_ARGUMENT = re.compile(
    rf"""(?P<percent>%%)
    | %\#@\w++@ | %[A-Z][A-Z0-9_]{{2,}}+%? | %[A-Za-z_]\w++% | %\d++(?=[a-z]{{3}})
    | %(?![sd][a-z]{{0,2}}\b|l{{1,2}}[diu]\b)[a-z]{{3,}}+  # %name, but not %dpx
    | \$\(\w++\) | \$(?!\d++[.,]\d|\d{{2}})\w++\$? | \{{\{{[^{{}}]*+\}}\}} | [$%]?\{{(?![:!}}])[^{{}}]*+\}}
    | (?:(?<!\d)|(?=%[sd(1-9]))  # after a number, % is mostly per cent
      %(?:(?P<number>\d++)\$|(?P<name>\([^()]++\)|<[^<>]++>))?{_SPECIFIER}(?P<conversion>[a-zA-Z@])
    | %\d++ | (?P<anonymous>\{{[^{{}}]*+\}}) | %""",
    re.VERBOSE | re.ASCII,
)
_PREFIXED = re.compile(r"(?<![^\s(\"'“«])[:@][A-Za-z_]\w++", re.ASCII)  # :attribute and @table, which prose has too
_TAG = re.compile(r"(?<!%)<(/?)([^\W\d][\w:.-]*+|\d++(?=/?>))([^<>]*+)>")
_ICU = re.compile(r"\{\s*+([\w.-]++)\s*+,\s*+(?:plural|select|selectordinal|choice)\s*+,")
_ICU_BRANCH = re.compile(r"([,}]\s*(?:offset:\s*\d+\s+)?=?\w+)\s*\{")
# Positional placeholders, such as %s and {}, which take their arguments in order.
ORDERED = re.compile(r"%(?![A-Z][A-Z0-9_]{2})[^$({<]*[a-zA-Z@]|\{(?:[:!].*)?\}", re.DOTALL)


def placeholder_error(source: str, translation: str, may_omit_count: bool = False) -> str:
    """Return what is wrong with the placeholders and tags of a translation, or "" if nothing is.

    It allows what msgfmt does: another width, arguments that are reordered by their numbers, and a repeated name.
    A plural form that `may_omit_count`, such as "one file", may lack the argument that holds the number.
    """
    wanted, found = _arguments(source), _arguments(translation)
    # A name may take an ending, as in Finnish.
    found = {
        next((own for own in wanted if own not in found and _is_inflected(key, own)), key): text
        for key, text in found.items()
    }
    lost = [text for key, text in wanted.items() if key not in found]
    lost = lost[:-1] if may_omit_count and lost and _can_be_count(lost[-1], wanted) else lost
    lost += [name for name in _PREFIXED.findall(source) if name not in translation]
    is_printf = any(re.fullmatch(r"%.+\$.", key) for key in wanted)  # in which a lone % starts a directive
    added = [text for key, text in found.items() if key not in wanted and (key != "%" or is_printf)]
    tags, other = (Counter(_tags(text)) for text in (source, translation))
    lost, added = [*filter("%".__ne__, lost), *tags - other], [*added, *other - tags]
    if lost or added:
        return " and ".join(f"{verb} {own[0]}" for verb, own in (("lacks", lost), ("adds", added)) if own)
    if "%" in found and "%" not in wanted and "%%" in source:
        return "has % for %%"
    return "nests its tags wrongly" if _nesting_errors(translation) > _nesting_errors(source) else ""


def same_placeholders(source: str, translation: str) -> bool:
    """Return whether a translation has its source's placeholders and tags, as `placeholder_error` judges them."""
    return not placeholder_error(source, translation)


def _arguments(text: str) -> dict[str, str]:
    """Return the text of each placeholder, by what identifies it: its name, or its position and its conversion."""
    arguments, position = {f"{{{name}}}": f"{{{name}}}" for name in _ICU.findall(text)}, 0
    if arguments:  # the word in a branch, as in `one {row}`, is no placeholder
        text = _ICU.sub("(,", _ICU_BRANCH.sub(r"\1 (", text))
    for found in _ARGUMENT.finditer(text):
        key = found[0]
        if found["anonymous"] or (found["conversion"] and not (found["number"] or found["name"])):
            position += 1
        if found["conversion"]:
            key = f"%{found['name'] or found['number'] or position}${found['conversion'].replace('i', 'd')}"
        if not found["percent"]:
            arguments[f"{position}{key}" if found["anonymous"] else key] = found[0]
    return arguments


def _is_inflected(key: str, name: str) -> bool:
    return key.startswith(name) and name[-1].isupper() and key.removeprefix(name).islower()


def _can_be_count(text: str, arguments: dict[str, str]) -> bool:
    """Return whether a placeholder can be left out: it is a text's only one, or is named, or is the last, a number."""
    is_last = text == list(arguments.values())[-1]
    return len(arguments) == 1 or not ORDERED.fullmatch(text) or (is_last and text[-1] in "diu")


def _tags(text: str) -> list[str]:
    """Return the tags of a text, without attributes. Words in angle brackets, such as <No name>, may be translated."""
    found = _TAG.findall(text)
    closed = {name for closes, name, _ in found if closes}
    return [
        "<...>"
        if name not in closed and (name.istitle() or rest.strip()) and not re.search("[=/]", rest)
        else f"<{closes}{name}>"
        for closes, name, rest in found
    ]


def _nesting_errors(text: str) -> int:
    """Count the closing tags that do not match the innermost open tag. Tags that are never closed are ignored."""
    tags = _TAG.findall(text)
    closed, opened, errors = {name for closes, name, _ in tags if closes}, list[str](), 0
    for closes, name, _ in tags:
        if not closes:
            opened += [name] if name in closed else []
        elif not opened or opened.pop() != name:
            errors += 1
    return errors


def in_source_order(source: str, translation: str) -> str:
    """Reorder the positional placeholders of a translation, such as `%s` and `{}`, to follow the source's order."""
    wanted = list(filter(ORDERED.fullmatch, PLACEHOLDER.findall(source)))
    if len(wanted) < 2 or sorted(wanted) != sorted(filter(ORDERED.fullmatch, PLACEHOLDER.findall(translation))):
        return translation
    return PLACEHOLDER.sub(lambda found: wanted.pop(0) if ORDERED.fullmatch(found[0]) else found[0], translation)
