"""Reading a line as text to translate, and the markup in and around it: tags, Markdown, ICU messages and code."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from induce.corpus.text.tokens import tokenize
from induce.formats.placeholders import PLACEHOLDER
from induce.localise.protected_tokens import keys_of

_DEEPEST = 10  # levels of ICU messages and of Markdown
_MOST_OPEN_TAGS = 50  # further ones are breaks
_BLOCKS = regex.compile(r"p|br|hr|div|li|[uod]l|table|t[dhr]|d[td]|h[1-6]|blockquote|title|section")
_PLACEHOLDER = PLACEHOLDER.pattern.replace("| %(?!\\{)", "").replace(r"| </?[A-Za-z][^<>]*+>", "")
_NAME = r"[\w@+~-]++"
_ATTRIBUTES = r'\s++[^<>=]{0,200}+=(?:"[^"]{0,2000}+"|[^<>])*+'
_PLAIN = r"[A-Za-z0-9_-]"
_CODE = rf"""(?<![\w/\\.:-])(?:
      --[A-Za-z][\w-]*+(?:=[^\s,;)]*[^\s,;).])?  # an option
    | (?<![^\s(\["'])-[A-Za-z](?![\w'’-])
    | (?:~|\.\.?)?/\.?[A-Za-z]{_NAME}(?:[/.]++{_NAME})*+/?  # a path
    | (?:[A-Za-z]:|\\)(?:\\{_NAME}(?:\.{_NAME})*+)++\\?
    | (?:{_PLAIN}++/)*+(?:{_PLAIN}{{2,}}+|\*)(?:\.{_PLAIN}++(?=\.\w))*+\.[a-z][a-z0-9]{{0,4}}+(?!\w)(?:\(\))?  # a file
    | [A-Za-z_][A-Za-z0-9_.:]*+\(\)  # a call
    )"""
# The first alternative that fits wins. `text` keeps the others from looking inside an address or a word.
_MARKUP = regex.compile(
    rf"""(?P<code>``[^`]{{1,500}}``|`[^`]{{1,500}}`|<(?P<element>code|kbd|tt|samp|pre)\b[^<>]*+>[^<>]*+</(?P=element)>)
    | (?P<icu>\{{\s*+\w++\s*+,\s*+(?P<type>[a-z]++)\s*+(?=[,}}]))
    | (?P<tag><(?P<closes>/?)(?P<name>[A-Za-z][\w:.-]*+|\d++)(?:{_ATTRIBUTES}|\s*+/)?>)
    | (?P<open>!?\[)(?P<inner>[^\[\]\n]{{1,500}}+)(?P<close>\]\([^()\s]{{1,2000}}+(?:\ "[^"]{{0,200}}+")?\))
    | (?<![\w*~\\])(?P<open>\*{{1,3}}+|_{{1,3}}+|~~)(?=[^\s.*_])
      (?P<inner>[^\n]{{1,500}}?)(?<=[^\s\\])(?P<close>(?P=open))(?![\w*])
    | (?P<text>(?:(?:https?|ftp|file)://|www\.)[^\s<>"`]++|[\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)++)
    | (?P<code>{_CODE})
    | (?P<placeholder>(?a:{_PLACEHOLDER})(?:[-:/.]?(?=[%{{$])(?a:{_PLACEHOLDER}))*+)
    | (?P<text>\w++)""",
    regex.VERBOSE,
)
_PREFIX = regex.compile(r"\s*+(?:(?:#{1,6}|>+|[-*+•]|\[[ xX]\]|\d{1,3}[.)])[ \t]+(?=\S))++")
_ROW = regex.compile(r"\s*+\|.*\|\s*+")
_CELL_EDGE = regex.compile(r"((?<!\\)\|)")
_LAYOUT = regex.compile(r"([\a\b\t\n\v\f\r])")
# After a word that is too long, or too plain, to be an abbreviation.
_SENTENCE_END = regex.compile(
    r"(?<=(?:\p{Ll}{4}|\s\p{Ll}{2}|[)\]\"”»])\.|[!?])\s+(?=[\p{Lu}¿¡])|(?<=[。！？।۔])(?![」）])\s*(?=\S)"
)
_BRANCH = regex.compile(r"[^{}]*+([{}])")
_BRACE = regex.compile(r"[{}]")
OUR_PLACEHOLDER = regex.compile(r"\{_(\d+)_\}")
# What is no prose, though the tokenizer keeps it whole without our help.
VERBATIM = regex.compile(
    rf"(?a:{PLACEHOLDER.pattern})|(?<![\w.+-])[\w.+-]++(?:://|@)\S+|www\.\S+|\b[^\W_]++_\w+", regex.VERBOSE
)


@dataclass(frozen=True)
class Protected:
    """A span that goes through the search as one placeholder. An ICU message's branches are translated on their own."""

    items: "list[Item]"


@dataclass(frozen=True)
class Tag:
    """An opening or closing tag, or a mark of Markdown that acts as one."""

    text: str
    name: str
    closes: bool


@dataclass(frozen=True)
class Break:
    """Literal text that stays between two stretches that are translated apart."""

    text: str


Item = str | Protected | Tag | Break


def placeholder(number: int) -> str:
    """Return the placeholder of a segment's protected span. Training lacks it, and every tokenizer keeps it whole."""
    return f"{{_{number}_}}"


def read_markup(text: str, in_sentences: bool) -> list[Item]:
    """Read a text as prose and markup. With `in_sentences`, break it at its lines, tabs and sentences too."""
    items: list[Item] = []
    for line in _LAYOUT.split(text) if in_sentences else [text]:
        if in_sentences and _LAYOUT.fullmatch(line):
            items.append(Break(line))
        elif _ROW.fullmatch(line):
            items += [
                item for part in _CELL_EDGE.split(line) for item in ([Break(part)] if part == "|" else _inline(part))
            ]
        elif prefix := _PREFIX.match(line):
            items += [Break(prefix[0]), *_inline(line[prefix.end() :])]
        else:
            items += _inline(line)
    return [part for item in items for part in (_sentences(item) if in_sentences and isinstance(item, str) else [item])]


def _sentences(text: str) -> Iterator[Item]:
    start = 0
    for end in _SENTENCE_END.finditer(text):
        yield from (text[start : end.start()], Break(end[0]))
        start = end.end()
    yield text[start:]


def _inline(text: str, depth: int = 0) -> Iterator[Item]:
    start = place = 0  # of the text that is not yet given, and of the search
    while found := _MARKUP.search(text, place):
        items, place = _items_of(found, depth)
        if items:
            yield from (text[start : found.start()], *items)
            start = place
    yield text[start:]


def _items_of(found: regex.Match[str], depth: int) -> tuple[list[Item], int]:
    """Return the items of a match, which has none if it is prose after all, and the place to go on from."""
    text, whole = found.string, found[0]
    if found["icu"]:
        return _icu(text, found, depth)
    if found["tag"]:
        name = found["name"].lower()
        item = Break(whole) if _BLOCKS.fullmatch(name) else Tag(whole, name, bool(found["closes"]))
        return [literal(whole) if whole.endswith("/>") and isinstance(item, Tag) else item], found.end()
    if found["open"] and depth < _DEEPEST:
        name, inner = f"{found['open']} {depth}", _inline(found["inner"], depth + 1)
        return [Tag(found["open"], name, False), *inner, Tag(found["close"], name, True)], found.end()
    if found["placeholder"]:
        is_percent = text[found.start() - 1 : found.start()].isdigit() and whole[0] == "%" and whole[1] != "%"
        around = text[max(0, found.start() - 1) : found.end() + 2]
        is_token = any(keys_of(token) in ((whole,), keys_of(whole)) and whole in token for token in tokenize(around))
        return ([] if (is_percent or is_token) and not OUR_PLACEHOLDER.search(whole) else [literal(whole)]), found.end()
    return ([literal(whole)] if found["code"] else []), found.end()


def literal(text: str) -> Protected:
    return Protected([Break(text)])


def _icu(text: str, head: regex.Match[str], depth: int) -> tuple[list[Item], int]:
    """Read the ICU argument `{name, type, ...}`, and return it with its end. Only plurals and selections have text."""
    end = _closing(text, head.start())
    if not end:
        return [], len(text)
    if head["type"] not in ("plural", "select", "selectordinal") or depth >= _DEEPEST:
        return [literal(text[head.start() : end])], end
    items, place = list[Item]([Break(head[0])]), head.end()
    while (branch := _BRANCH.match(text, place)) and branch[1] == "{":
        place = _closing(text, branch.start(1))
        items.append(Break(branch[0]))
        for item in _inline(text[branch.end() : place - 1], depth + 1):
            parts = regex.split("(#)", item) if isinstance(item, str) else [item]
            items += [literal("#") if part == "#" else part for part in parts]
        items.append(Break("}"))
    return [Protected([*items, Break(text[place:end])])], end


def _closing(text: str, start: int) -> int:
    """Return the place after the brace that closes the one at `start`, or 0."""
    depth = 0
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return brace.end()
    return 0


def paired(items: list[Item]) -> list[Item]:
    """Return the items, of which only the tags that pair within one segment, around something, are still tags.

    Other pairs, and lone closing tags, become breaks, and so keep their order. The rest are protected spans.
    """
    result, opened, last_break = list(items), list[int](), -1
    for place, item in enumerate(items):
        if isinstance(item, Tag) and not item.closes and len(opened) < _MOST_OPEN_TAGS:
            opened.append(place)
            result[place] = literal(item.text)
        elif isinstance(item, Tag):
            own = [at for at in opened if item.closes and getattr(items[at], "name", "") == item.name]
            if not own:
                result[place], last_break = Break(item.text), place
                continue
            first, opened = own[-1], opened[: opened.index(own[-1])]
            opening = items[first]
            assert isinstance(opening, Tag)
            if last_break > first:
                result[first], result[place], last_break = Break(opening.text), Break(item.text), place
            elif all(isinstance(each, str) and not each.strip() for each in result[first + 1 : place]):
                between = "".join(map(str, result[first + 1 : place]))
                result[first : place + 1] = [literal(opening.text + between + item.text), *[""] * (place - first)]
            else:
                result[first] = opening
        elif isinstance(item, Break):
            last_break = place
    return result
