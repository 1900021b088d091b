"""HTML as a message to translate, in which only the text nodes can change.

All markup becomes plain tags: `<html-0>` and `</html-0>` around text, `<html-1/>` for something opaque in a sentence,
and `<br html="2"/>` between blocks. Afterwards each tag becomes its own HTML again, byte for byte.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape, unescape
from html.parser import HTMLParser

from induce.errors import InputError

_BLOCKS = re.compile(
    r"address|article|aside|blockquote|body|br|button|caption|center|d[dlt]|details|dialog|div|fieldset|figcaption"
    r"|figure|footer|form|h[1-6r]|head|header|hgroup|html|legend|li|main|menu|nav|[ou]l|optgroup|option|p|pre|section"
    r"|select|summary|table|t[dhr]|tbody|template|tfoot|thead|title"
)
_VOID = re.compile(r"area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr")
_CODE = re.compile(r"script|style|code|kbd|samp|tt|var|pre|xmp|textarea|iframe|noembed|noframes|math|svg")
_UNSEEN = ("script", "style", "link", "meta", "base")
# The start tags that end an element whose end tag is optional.
_ENDED_BY = {"p": f"(?!br|button|select|opt)(?:{_BLOCKS.pattern})", "li": "li", "dt": "d[dt]", "dd": "d[dt]"}
_ENDED_BY |= {"td": "t[dhr]", "th": "t[dhr]", "tr": "tr", "option": "option|optgroup"}
_SPACE = " \t\n\f\r"
_INDENTATION = re.compile(f"(?<![.!?。{_SPACE}])[{_SPACE}]+")  # within a sentence, a line break is only a space

# The kinds of token are single letters, so that a pattern can find runs of them.
_TEXT, _WHITE, _OPENS, _CLOSES, _OPAQUE, _HIDDEN, _BREAK = "twocphb"
_RUN = re.compile(r"(?P<between>[wh]*(?:^|b|$)[whb]*)|[ph]+|.")


@dataclass
class _Token:
    start: int  # an offset into the HTML. The token ends where the next one starts
    kind: str
    opener: int = 0  # the index of a closing tag's opening tag


@dataclass(frozen=True)
class _Element:
    name: str
    token: int  # the index of its start tag
    kind: str  # of what it holds: _TEXT, _OPAQUE or _HIDDEN
    is_code: bool  # so that nothing inside it can ask to be translated


class _Tokenizer(HTMLParser):
    """Cuts HTML into tokens, and tells the text nodes to translate from all else."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._html, self._lines = html, [0, *(found.end() for found in re.finditer("\n", html))]
        self.tokens, self._open = [_Token(0, _HIDDEN)], [_Element("", 0, _TEXT, is_code=False)]
        self.feed(html)
        self._add(_HIDDEN)  # the parser has stopped at the end, or in a comment or a script that is never closed
        if self._open[-1].kind == _TEXT and not re.match("<[!?/a-zA-Z]", html[self.tokens[-1].start :]):
            self.close()

    def _add(self, kind: str, opener: int = 0) -> None:
        line, column = self.getpos()
        self.tokens.append(_Token(self._lines[line - 1] + column, kind, opener))

    def handle_starttag(self, tag: str, attrs: Sequence[tuple[str, str | None]], is_closed: bool = False) -> None:
        while re.fullmatch(_ENDED_BY.get(self._open[-1].name, ""), tag):
            self._open.pop()
        values, parent = {name: (value or "").lower() for name, value in reversed(attrs)}, self._open[-1]
        is_code, kind = parent.is_code or bool(_CODE.fullmatch(tag)), parent.kind
        if is_code or values.get("translate") == "no" or "notranslate" in values.get("class", "").split():
            kind = _HIDDEN if tag in _UNSEEN else _OPAQUE
        elif values.get("translate") in ("", "yes"):
            kind = _TEXT
        if _BLOCKS.fullmatch(tag):
            self._add(_BREAK)
        elif is_closed or _VOID.fullmatch(tag):
            self._add(_HIDDEN if tag in _UNSEEN else _OPAQUE)
        else:
            self._add(_BREAK if kind == _TEXT else kind)  # until its end tag makes a pair
        if not (is_closed or _VOID.fullmatch(tag)):
            self._open.append(_Element(tag, len(self.tokens) - 1, kind, is_code))

    def handle_startendtag(self, tag: str, attrs: Sequence[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs, is_closed=True)

    def handle_endtag(self, tag: str) -> None:
        depth = max((depth for depth, element in enumerate(self._open) if element.name == tag), default=0)
        element = self._open[depth]
        if not depth or _BLOCKS.fullmatch(tag):
            self._add(_BREAK)
        elif element.kind == _TEXT:
            self.tokens[element.token].kind = _OPENS
            self._add(_CLOSES, element.token)
        else:
            self._add(element.kind)
        self._open = self._open[: depth or None]

    def handle_data(self, data: str) -> None:
        kind = self._open[-1].kind
        self._add(kind)
        if kind == _TEXT and re.match("<[!?/a-zA-Z]", self._html[self.tokens[-1].start :]):  # a malformed tag
            self.tokens[-1].kind = _BREAK

    def handle_comment(self, data: str) -> None:
        self._add(_HIDDEN)

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


class TaggedHtml:
    """A document or a fragment of HTML, with the `message` that is translated in its place."""

    def __init__(self, html: str) -> None:
        self.html, self._name, self._codes, self._edges = html, "html", dict[str, str](), ["", ""]
        while self._name in unescape(html):  # so that no text can pass for one of our tags
            self._name += "x"
        self._tag = re.compile(rf'(</?{self._name}-\d+/?>|<br {self._name}="\d+"/>)')
        pieces, parts = _pieces(html), []
        for run in _RUN.finditer("".join(kind for kind, _, _ in pieces)):
            if not (own := pieces[run.start() : run.end()]):
                continue
            (kind, number, _), raw = own[0], "".join(raw for _, _, raw in own)
            if run["between"] and (run.start() == 0 or run.end() == len(pieces)):
                self._edges[bool(run.start())] = raw
            elif run["between"] or kind not in (_TEXT, _WHITE):
                forms = {_OPENS: "<{}-{}>", _CLOSES: "</{}-{}>"}
                form = '<br {}="{}"/>' if run["between"] else forms.get(kind, "<{}-{}/>")
                parts.append(form.format(self._name, number))
                self._codes[parts[-1]] = raw
            else:
                parts.append(unescape(raw))
        self.message = _INDENTATION.sub(" ", "".join(parts))

    def as_html(self, translation: str) -> str | None:
        """Return a translation of the message as HTML, or None if it does not have each of the message's tags once."""
        if sorted(self._tag.findall(translation)) != sorted(self._codes):
            return None
        parts = (self._codes.get(part) or escape(part, quote=False) for part in self._tag.split(translation))
        return "".join([self._edges[0], *parts, self._edges[1]])


def _pieces(html: str) -> list[tuple[str, int, str]]:
    """Return the kind, the number and the HTML of each token, with the white space around text nodes apart."""
    try:
        tokens = _Tokenizer(html).tokens
    except AssertionError as error:  # which is how html.parser refuses a marked section, such as <![x]>
        raise InputError(f"this is not HTML: {error}. Mend it, or send it with format=text") from None
    pieces = []
    for index, (token, end) in enumerate(zip(tokens, [*(each.start for each in tokens[1:]), len(html)], strict=True)):
        raw = html[token.start : end]
        if token.kind == _TEXT:
            before, text, after = raw.partition(raw.strip(_SPACE) or "\0")
            pieces += [(_WHITE, index, before), (_TEXT, index, text), (_WHITE, index, after)]
        else:
            pieces.append((token.kind, token.opener or index, raw))
    return [piece for piece in pieces if piece[2]]
