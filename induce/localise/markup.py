"""Reading a text as prose to translate, and the markup in and around it: tags, Markdown, ICU messages and code.

Libraries' parsers of ICU messages give no offsets for the text of branches, and so cannot keep the rest as it was.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import regex

from induce.corpus.text.tokens import UNSPACED
from induce.formats.placeholders import PLACEHOLDER
from induce.localise.code_spans import BRACKETED, code_spans
from induce.localise.recasing import Recaser

_DEEPEST = 10  # levels of ICU messages and of Markdown
_MOST_OPEN_TAGS = 50  # further ones are breaks
_BLOCKS = regex.compile(r"p|br|hr|div|li|[uod]l|table|t[dhr]|d[td]|h[1-6]|blockquote|title|section")
_ATTRIBUTES = r"""(?:\s(?:"[^"]{0,2000}+"|[^<>]){0,2000}+)?+"""
_ICU_HEAD = regex.compile(r"\{\s*+[\w.-]++\s*+,\s*+(?P<type>plural|selectordinal|select|choice)\s*+,")
# The first alternative that fits wins. `text` keeps the others from looking inside an address, a word or brackets.
_MARKUP = regex.compile(
    rf"""(?P<block>(?m:^)[ ]*+(?P<fence>```|~~~)[^\n`]*+\n(?s:.*?)(?:\n[ ]*+(?P=fence)|\Z))  # a fenced block
    | (?P<layout>[\a\b\t\n\v\f\r])                                              # a line break or a tab
    | (?<!\w)(?P<open>\[X\d++X\])(?=[\p{{Lu}}\p{{Ll}}])                         # [X0X]the file[X11X], Weblate's tags
      (?P<inner>(?:[^\[\n] | (?<=[\s("“«])\[X\d++X\](?:\w[^\[\n]*+\[X\d++X\])?+(?!\w)){{1,500}}+)
      (?<=[\w.!?:…\]])(?P<close>\[X\d++X\])(?!\w)
    | (?P<code>``[^`]{{1,500}}`` | `[^`]{{1,500}}`                              # `make all`
      | <!--(?s:.{{0,2000}}?)-->                                                # <!-- a comment -->
      | <(?P<mark>[?%])[=\w\s].{{0,500}}?(?P=mark)>                             # <%= name %>
      | <(?P<element>code|kbd|tt|samp|pre|script|style|\w++(?=[^<>]*\stranslate=["']?no\b))(?![\w-]){_ATTRIBUTES}>
        (?s:.{{0,10000}}?)</(?P=element)>                                       # <code>make all</code>
      | '[{{}}]++' | ''\{{\w++\}}''                                             # '{{', ''{{0}}''
      | \[X\d++X\]                                                              # [X7X], from Weblate
      | \{{%.{{0,500}}?%\}})                                                    # {{% if name %}}
    | (?P<quotation>(?<!['\w])'\{{\w++\}}')                                     # '{{name}}'
    | (?P<icu>{_ICU_HEAD.pattern})                                              # {{n, plural,
    | (?P<tag><(?P<closes>/?)(?P<name>[A-Za-z][\w:.-]*+|\d++){_ATTRIBUTES}/?>)  # <a href="x">
    | (?P<open>!?\[)(?P<inner>[^\[\]\n]{{1,500}}+)                              # [the file](file.html)
      (?P<close>\]\([^()\s]{{1,2000}}+(?:\ "[^"]{{0,200}}+")?\))
    | (?P<tag>\[(?P<closes>/?)(?P<name>[bius]|url|color|size|font|quote)(?:=[^\[\]\n]{{1,500}}+)?\])  # BBCode's [b]
    | (?<![\w*~\\])(?!__\w+__\b)(?P<open>\*{{1,3}}+|_{{1,3}}+|~~)(?=[^\s.*_])   # **the file**
      (?P<inner>[^\n]{{1,500}}?)(?<=[^\s\\])(?P<close>(?P=open))(?![\w*])
    | (?<![\w=\\])(?P<open>\\["'])(?P<inner>[^\n]{{1,500}}?)(?P<close>(?P=open))(?!\w)  # \"the file\"
    | (?P<escape>(?:\\[nrt])++)(?P<word>\p{{Ll}}*+)                             # \n, written out
    | (?P<text>(?:(?:https?|ftp|file)://|www\.)[^\s<>"`]++                      # www.example.org/_a_
      | (?:[A-Za-z]:|%\w++%|(?<!\S)[$~.\\]\w*+\.?)\\(?![nrt]\p{{Lu}}|["'])[^\s<>]++  # C:\new, %APPDATA%\new, ..\new
      | {BRACKETED} | \w++)""",
    regex.VERBOSE,
)
_BEFORE_ESCAPE = regex.compile(r"(?r)(?<![\w\\/])(?P<word>\p{L}++)|[.,:;!?]")
_REST_OF_PATH = regex.compile(r"\\(?![nrt])|\.\p{Ll}")
_ESCAPED_APOSTROPHE = regex.compile(r"(?<=[\p{L}\d}])(?:\\'|'')(?=\p{L})")  # Android's, and Java's
_APOSTROPHE_IN_PROSE = regex.compile(r"(?<=^|[\p{L}\d}])(?:\\'|'')(?=\p{L})")  # which may follow a span of code
_DOUBLED_QUOTES = regex.compile(r"''\{\w++\}''")
_PREFIX = regex.compile(r"[ ]*+(?:(?:#{1,6}|>+|[-*+•]|\[[ xX]\]|\d{1,3}[.)])[ \t]+(?=\S))++")
_ROW = regex.compile(r"[ ]*+\|[^\n]*\|[ ]*+(?=\r?\n|\Z)")
_CELL_EDGE = regex.compile(r"((?<!\\)\|)")
_APOSTROPHE_ENTITY = regex.compile(r"(?<=\p{L})&(?:#0*39|#x27|apos|rsquo|#8217);(?=\p{L})")
# After a word that is too long, or too plain, to be an abbreviation.
_SENTENCE_END = regex.compile(
    r"(?<=(?:\p{Ll}{4}|\s\p{Ll}{2}|[)\]\"”»])\.|[!?])\s+(?=[\p{Lu}¿¡])|(?<=[。！？।۔])(?![」）])\s*(?=\S)"
)
_ICU_QUOTE = r"'[{}#|](?:[^']|'')*+'"
_ICU_TOKEN = regex.compile(rf"''|{_ICU_QUOTE}|[{{}}#|]")
_SELECTOR = regex.compile(r"[^{}]*+\{")
_LIMIT = regex.compile(r"\|?[^#<≤|{}]*+[#<≤]")
# Prose that means the same within a branch, and that may be repeated: it has no tag or positional placeholder.
_MOVABLE = r"(?:[^{}#<>%\\\n`*\[\]]|\{\w++\})*+"
_WORDS_IN_BRANCHES = regex.compile(
    rf"""(?P<indent>\s*+)(?P<before>{_MOVABLE})(?<!')(?P<head>{_ICU_HEAD.pattern})     # The file {{n, plural,
    (?:(?P<selector>[^{{}}]++\{{)(?P<branch>[^{{}}\#]*+)(?<!')\}})++(?P<tail>\s*+\}})  # one {{is}} other {{are}}}}
    (?P<after>{_MOVABLE})\s*+                                                          # not empty.
    """,
    regex.VERBOSE,
)
OUR_PLACEHOLDER = regex.compile(r"\{_#?(\d+)_\}")
# Placeholders, addresses and identifiers that stay in a segment's text, each as one token. Changes of case and of
# number formats skip them. An amount, such as $1,500, is not the placeholder $1.
VERBATIM = regex.compile(
    rf"(?!\$\d++[.,]\d)(?a:{PLACEHOLDER.pattern})|(?<![\w.+-])[\w.+-]++(?:://|@)\S+|www\.\S+|\b[^\W_]++_\w+",
    regex.VERBOSE,
)
_WORD = regex.compile(rf"\s*+(?:{VERBATIM.pattern}|[^\W{UNSPACED}]++|\X)\s*+", regex.VERBOSE)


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


def placeholder(number: int, is_count: bool) -> str:
    """Return the placeholder of a segment's protected span. Training lacks it, and every tokenizer keeps it whole."""
    return f"{{_{'#' * is_count}{number}_}}"


def words_with_spaces(text: str) -> list[str]:
    """Cut a text into words, marks and placeholders, each with the space after it. A Chinese character is a word."""
    return [found[0] for found in _WORD.finditer(text)]


def apostrophe_of(text: str) -> str:
    """Return how a text writes an apostrophe: after a backslash as Android does, doubled as Java does, or plainly."""
    if found := _ESCAPED_APOSTROPHE.search(text):
        return found[0]
    return "''" if _DOUBLED_QUOTES.search(text) else "'"


def literal(text: str) -> Protected:
    return Protected([Break(text)])


@dataclass(frozen=True)
class MarkupReader:
    """Reads the texts of one language.

    Attributes:
        vocabulary: The words of the training corpus, which tell some prose from code.
        in_sentences: Whether to break a text at its lines, tabs and sentences too.
    """

    vocabulary: Recaser
    in_sentences: bool

    def read(self, text: str) -> list[Item]:
        """Return the prose and the markup of a text, in order."""
        return list(self._items(_hoisted(_APOSTROPHE_ENTITY.sub("'", text)), 0))

    def _items(self, text: str, depth: int) -> Iterator[Item]:
        start = place = 0  # of the text that is not yet given, and of the search
        while True:
            if not depth and start == place and (not place or text[place - 1] == "\n"):
                items, start = self._line_start(text, place)
                place = start
                yield from items
            if not (found := _MARKUP.search(text, place)):
                break
            items, place = self._items_of(found, depth)
            if items:
                yield from (*self._prose_and_code(text[start : found.start()]), *items)
                start = place
        yield from self._prose_and_code(text[start:])

    def _line_start(self, text: str, start: int) -> tuple[list[Item], int]:
        """Read a row of a Markdown table, or the marks of a heading or a list. Return the items, and their end."""
        if row := _ROW.match(text, start):
            cells = _CELL_EDGE.split(row[0])
            return [
                item for cell in cells for item in ([Break(cell)] if cell == "|" else self._items(cell, 1))
            ], row.end()
        return ([Break(prefix[0])], prefix.end()) if (prefix := _PREFIX.match(text, start)) else ([], start)

    def _items_of(self, found: regex.Match[str], depth: int) -> tuple[list[Item], int]:
        """Return the items of a match, which has none if it is not markup after all, and the place to go on from."""
        text, whole = found.string, found[0]
        if found["block"] or (found["layout"] and self.in_sentences):
            return [Break(whole)], found.end()
        if found["escape"]:
            return ([Break(found["escape"])], found.end("escape")) if self._is_break(found) else ([], found.end())
        if found["quotation"]:  # literal text in ICU's and Java's messages, and elsewhere a placeholder in quotes
            return [literal(whole)] * _is_message_format(text), found.end()
        if found["icu"]:
            return self._icu(found, depth)
        if found["tag"]:
            name = found["name"].lower()
            if _BLOCKS.fullmatch(name):
                return [Break(whole)], found.end()
            if whole.endswith("/>") or not (found["closes"] or f"{whole[0]}/{found['name']}" in text):
                is_apart = whole.endswith("/>") or "=" in whole  # and is no part of code such as List<T>
                return [literal(whole)] * is_apart, found.end()
            return [Tag(whole, name, bool(found["closes"]))], found.end()
        is_word = not whole.startswith("_") or all(
            map(self.vocabulary.knows, regex.findall(r"^\w+$", found["inner"] or ""))
        )
        if found["open"] and is_word and depth < _DEEPEST:
            name, inner = f"{found['open']} {depth}", self._items(found["inner"], depth + 1)
            return [Tag(found["open"], name, False), *inner, Tag(found["close"], name, True)], found.end()
        return ([literal(whole)] if found["code"] else []), found.end()

    def _is_break(self, escape: regex.Match[str]) -> bool:
        r"""Return whether a written `\n`, `\r` or `\t` is layout, and not the start of a word, as in `\name`."""
        word, knows = escape["word"], self.vocabulary.knows
        if not word or (len(word) > 1 and knows(word)):
            return True
        before = _BEFORE_ESCAPE.match(escape.string, 0, escape.start())
        follows_prose = before is not None and (not before["word"] or knows(before["word"]))
        return (
            follows_prose
            and not knows(escape["escape"][-1] + word)
            and not _REST_OF_PATH.match(escape.string, escape.end())
        )

    def _prose_and_code(self, text: str) -> Iterator[Item]:
        place = 0
        for start, end in code_spans(_ESCAPED_APOSTROPHE.sub("''", text), self.vocabulary):  # of the same length
            yield from (*self._sentences(text[place:start]), literal(text[start:end]))
            place = end
        yield from self._sentences(text[place:])

    def _sentences(self, text: str) -> Iterator[Item]:
        start, text = 0, _APOSTROPHE_IN_PROSE.sub("'", text)
        for end in _SENTENCE_END.finditer(text) if self.in_sentences else ():
            yield from (text[start : end.start()], Break(end[0]))
            start = end.end()
        yield text[start:]

    def _icu(self, head: regex.Match[str], depth: int) -> tuple[list[Item], int]:
        """Read an ICU argument with branches, or one of Java's choices, and return it with its end."""
        text, is_choice = head.string, head["type"] == "choice"
        end = _next_outer(text, head.end(), "}") + 1
        if not end or depth >= _DEEPEST:
            return [literal(text[head.start() : end or None])], end or len(text)
        items, place = list[Item]([Break(head[0])]), head.end()
        while selector := (_LIMIT if is_choice else _SELECTOR).match(text, place, end - 1):
            place = _next_outer(text, selector.end(), "|}" if is_choice else "}")
            items += [Break(selector[0]), *self._branch(text[selector.end() : place], depth + 1)]
            items, place = [*items, Break("" if is_choice else "}")], place + (not is_choice)
        return [Protected([*items, Break(text[place:end])])], end

    def _branch(self, text: str, depth: int) -> Iterator[Item]:
        """Read the text of a branch, in which # is the number, and an apostrophe may start a quotation."""
        start = nesting = 0
        for found in _ICU_TOKEN.finditer(text):
            nesting += (found[0] == "{") - (found[0] == "}")
            if not nesting and (found[0] == "#" or found[0].startswith(("'{", "'}", "'#", "'|"))):
                yield from (*self._unescaped(text[start : found.start()], depth), literal(found[0]))
                start = found.end()
        yield from self._unescaped(text[start:], depth)

    def _unescaped(self, text: str, depth: int) -> Iterator[Item]:
        return (item.replace("''", "'") if isinstance(item, str) else item for item in self._items(text, depth))


def _hoisted(text: str) -> str:
    """Return a sentence with one ICU argument, whose branches are bare words, as a whole sentence in each branch.

    Such words, as "is" and "are", cannot be translated without their context. Any other text is returned as it is.
    """
    found = _WORDS_IN_BRANCHES.fullmatch(text)
    if not found or found["type"] == "choice":
        return text
    before, after = found["before"], found["after"].rstrip()
    if not any(map(str.isalpha, VERBATIM.sub("", before + after))):
        return text
    branches = zip(found.captures("selector"), found.captures("branch"), strict=True)
    sentences = "".join(f"{selector}{before}{branch}{after}}}" for selector, branch in branches)
    return found["indent"] + found["head"] + sentences + found["tail"] + text[len(text.rstrip()) :]


@lru_cache(maxsize=1)
def _is_message_format(text: str) -> bool:
    """Return whether a text shows that it has the syntax of ICU's or Java's MessageFormat."""
    return bool(_ICU_HEAD.search(text)) or apostrophe_of(text) == "''"


def _next_outer(text: str, start: int, marks: str) -> int:
    """Return the place of the first of some marks that is neither in braces nor quoted, or -1."""
    nesting = 0
    for found in _ICU_TOKEN.finditer(text, start):
        if not nesting and found[0] in tuple(marks):
            return found.start()
        nesting += (found[0] == "{") - (found[0] == "}")
    return -1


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
