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
    | (?:\\|\$t)\([^()]++\) | \b__[A-Za-z]\w*__\b | (?<![\w)\]])\^\d\b  # \(name), $t(key), __name__, ^1 but not x^2
    | \$\(\w++\) | \$(?!\d++[.,]\d|\d{{2}}|\d[\ \xa0\u202f]\d{{3}}\b)\w++\$?  # $1, but not $1,500 or $1 500
    | \[X\d++X\]  # what Weblate sends in place of any placeholder or tag
    | \{{\{{[^{{}}]*+\}}\}} | [$%]?\{{(?![:!}}])[^{{}}]*+\}}
    | (?:(?<!\d)|(?=%[sd(1-9]))  # after a number, % is mostly per cent
      %(?:(?P<number>\d++)\$|(?P<name>\([^()]++\)|<[^<>]++>))?{_SPECIFIER}(?P<conversion>[a-zA-Z@])
    | %\d++ | (?P<anonymous>\{{[^{{}}]*+\}}) | %""",
    re.VERBOSE | re.ASCII,
)
_PREFIXED = re.compile(r"(?<![^\s(\"'“«])[:@][A-Za-z_]\w++", re.ASCII)  # :attribute and @table, which prose has too
_TAG = re.compile(r"(?<!%)<(/?)([^\W\d][\w:.-]*+|\d++(?=/?>))([^<>]*+)>")
_ID = re.compile(r"""\sid\s*+=\s*+\\?["']?([\w.:-]++)""")
_WRITTEN_BREAK = "\\n"
_QUOTED_BRACE = re.compile(r"""['"“«]\s?(?:\{++|\}++)\s?['"”»]""")
_ICU = re.compile(r"\{\s*+(?P<name>[\w.-]++)\s*+,\s*+(?P<type>plural|selectordinal|select|choice)\s*+,")
_ICU_TOKEN = re.compile(rf"{_ICU.pattern}|''|(?P<quotation>'[{{}}](?:[^']|'')*+')|[{{}}]")
_OPTIONAL_SELECTOR = re.compile(r"zero|one|two|few|many|=\d++")  # each language has its own
# Positional placeholders, such as %s and {}, which take their arguments in order.
ORDERED = re.compile(r"%(?![A-Z][A-Z0-9_]{2})[^$({<]*[a-zA-Z@]|\{(?:[:!].*)?\}", re.DOTALL)


def placeholder_error(source: str, translation: str, may_omit_count: bool = False) -> str:
    """Return what is wrong with the placeholders and tags of a translation, or "" if nothing is.

    It allows what msgfmt does: another width, arguments that are reordered by their numbers, and a repeated name.
    A plural form that `may_omit_count`, such as "one file", may lack the argument that holds the number.
    """
    (own_text, own_syntax), (other_text, other_syntax) = _without_icu(source), _without_icu(translation)
    wanted, found = _arguments(own_text), _arguments(other_text)
    # A name may take an ending, as in Finnish.
    stems = [own for own in wanted if own not in found and own[-1].isupper()]
    found = {next((own for own in stems if _is_inflected(key, own)), key): text for key, text in found.items()}
    lost = [text for key, text in wanted.items() if key not in found and not _is_price(key, wanted, translation)]
    lost = lost[:-1] if may_omit_count and lost and _can_be_count(lost[-1], wanted) else lost
    names = set(re.findall(r"[:@]\w++", translation, re.ASCII))
    lost += [name for name in _PREFIXED.findall(source) if name not in names]
    lost += [_WRITTEN_BREAK] * (translation.count(_WRITTEN_BREAK) < source.count(_WRITTEN_BREAK))
    is_printf = any(re.fullmatch(r"%.+\$.", key) for key in wanted)  # in which a lone % starts a directive
    added = [text for key, text in found.items() if key not in wanted and (key != "%" or is_printf)]
    tags, other = Counter([*_tags(source), *own_syntax]), Counter([*_tags(translation), *other_syntax])
    lost, added = [*filter("%".__ne__, lost), *tags - other], [*added, *other - tags]
    if lost or added:
        return " and ".join(f"{verb} {own[0]}" for verb, own in (("lacks", lost), ("adds", added)) if own)
    if "%" in found and "%" not in wanted and "%%" in source:
        return "has % for %%"
    return "nests its tags wrongly" if _nesting_errors(translation) > _nesting_errors(source) else ""


def same_placeholders(source: str, translation: str) -> bool:
    """Return whether a translation has its source's placeholders and tags, as `placeholder_error` judges them."""
    return not placeholder_error(source, translation)


def _without_icu(text: str) -> tuple[str, list[str]]:
    """Return a text without its quoted braces and the braces of its ICU branches, and the syntax that must stay.

    That is the selectors that do not depend on the language, and whether a brace is left open.
    """
    if not _ICU.search(text):
        return _QUOTED_BRACE.sub("", text), []
    parts, syntax, place = list[str](), list[str](), 0
    opened = list[str]()  # for each open brace, the type of its argument, "branch", or "" for a plain placeholder
    for found in _ICU_TOKEN.finditer(text):
        before, kept, place = text[place : found.start()], found[0], found.end()
        if found["type"]:
            opened.append(found["type"])
            kept = f" {{{found['name']}}} "
        elif kept == "{" and opened and opened[-1] in ("plural", "selectordinal", "select"):
            selector = "".join(before.split()[-1:])
            if opened[-1] == "select" or not _OPTIONAL_SELECTOR.fullmatch(selector):
                syntax.append(f"the branch {selector}")
            opened.append("branch")
            kept = " "
        elif kept == "{":
            opened.append("")
        elif found["quotation"] or (kept == "}" and opened and opened.pop()):
            kept = " "
        parts += [before, kept]
    return "".join([*parts, text[place:]]), [*dict.fromkeys(syntax), *["an unclosed {"] * bool(opened)]


def _arguments(text: str) -> dict[str, str]:
    """Return the text of each placeholder, by what identifies it: its name, or its position and its conversion."""
    arguments, position = dict[str, str](), 0
    for found in _ARGUMENT.finditer(text):
        key = "".join(found[0].split()) if found[0].startswith("{{") else found[0]
        if found["anonymous"] or (found["conversion"] and not (found["number"] or found["name"])):
            position += 1
        if found["conversion"]:
            key = f"%{found['name'] or found['number'] or position}${found['conversion'].replace('i', 'd')}"
        if not found["percent"]:
            arguments[f"{position}{key}" if found["anonymous"] else key] = found[0]
    return arguments


def _is_inflected(key: str, name: str) -> bool:
    return key.startswith(name) and key.removeprefix(name).islower()


def _is_price(key: str, arguments: dict[str, str], translation: str) -> bool:
    """Return whether an argument such as $5 is an amount: the source has no $1, and the translation has "5 $"."""
    return bool(re.fullmatch(r"\$\d", key) and "$1" not in arguments and re.search(rf"\b{key[1]}\s?\$", translation))


def _can_be_count(text: str, arguments: dict[str, str]) -> bool:
    """Return whether a placeholder can be left out: it is a text's only one, or is named, or is the last, a number."""
    is_last = text == list(arguments.values())[-1]
    return len(arguments) == 1 or not ORDERED.fullmatch(text) or (is_last and text[-1] in "diu")


def _tags(text: str) -> list[str]:
    """Return the tags of a text, with no attribute but `id`. Words in brackets, as <No name>, may be translated."""
    found = _TAG.findall(text)
    closed = {name for closes, name, _ in found if closes}
    return [
        "<...>"
        if name not in closed and (name.istitle() or rest.strip()) and not re.search("[=/]", rest)
        else f"<{closes}{name}{''.join(f' id={value}' for value in _ID.findall(rest))}>"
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
