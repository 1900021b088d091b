"""Telling code from prose. What looks like code is opaque: it is copied whole, whatever its syntax.

A *chunk* is a run of characters with no space, except within brackets. Without the punctuation around it, it is prose
only if it has one of the few forms that prose has.
"""

from collections.abc import Callable, Iterator

import regex

from induce.corpus.text.protected_tokens import is_number, keys_of
from induce.corpus.text.tokens import tokenize
from induce.localise.recasing import Recaser

_DEEPEST = 6  # levels of brackets. With no bound, a text of unclosed ones takes quadratic time


def _nested(opening: str, closing: str, depth: int = _DEEPEST) -> str:
    """Return the pattern of a pair of brackets and what is in them, which may be further pairs."""
    inner = f"|{_nested(opening, closing, depth - 1)}" if depth > 1 else ""
    return rf"\{opening}(?:[^{opening}{closing}]{{1,500}}+{inner}){{0,100}}+\{closing}"


_SPACELESS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\u3000-\u303f\uff00-\uffefー"
BRACKETED = rf"""{_nested("{", "}")}                                 # {{size: >10}}
    | %<[^<>\n]{{1,100}}+>                                           # %<file name>
    | \[\[[^\[\]\n]{{1,200}}+\]\]                                    # [[file name]]
    | (?=\()(?<=[%$\\]|\$t)\([^()\n]{{1,200}}+\)                     # %(file name), \(file name), $t(the file)
"""
_UNIT = rf"""(?: {BRACKETED}
    | <\p{{L}}[^<>\s]*+(?:\ [^<>\s]++){{0,7}}+>                      # <your user name>
    | \[\p{{Ll}}++(?:\ \p{{Ll}}++){{1,2}}+\]                         # [user name]
    | (?<![\w%]|\d\s)%\ [sd](?![\w'’])                               # % d, but not 50 % d
    | (?<=[A-Za-z0-9_])                                              # the arguments of a call:
      (?=\([^\s()]*+\s[^()]*[="] | \([^\s()]*[,;="] | \(\w++\()      # f(a = 1), f(a, b), f(g(a b))
      {_nested("(", ")")}
    | [^\s—–{_SPACELESS}] )"""
_CHUNK = regex.compile(
    rf"""["'(\p{{Pi}}]*+=(?=[\w$(-]){_UNIT}++                        # a formula: =A1 + 2.5
      (?:\ (?:[-+*/^&=]|<>|[<>]=?)\ (?=[\d$("]|-\d|[A-Z]++[\d$(]){_UNIT}++)*+
    | {_UNIT}++""",
    regex.VERBOSE,
)
_BEFORE = regex.compile(r"""(?:["'(\[\p{Pi}„‚¿¡…]|\.{3})*+""")
# The punctuation that ends a chunk, matched from right to left.
_AFTER = regex.compile(
    r"""(?! (?<=(?<!\w)\$)[?!]                                       # not that of $?
        | (?<=:):                                                    # nor of std::
        | (?<=\\)["'] )                                              # nor an escaped quotation mark
    (?: ["')\].,;!?\p{Pf}“…،؛؟۔।]                                    # (name),
      | :(?!:) )*                                                    # name:
    """,
    regex.VERBOSE | regex.REVERSE,
)
_BEFORE_SEMICOLON = regex.compile(r"(?:\)|&#?\w++)$")  # a statement, or an entity
_WORD = r"(?:[\p{L}\p{M}\p{N}]++|%[A-Z]{3}[A-Z0-9]*+)"
_PLAIN = regex.compile(r"(?!--?[A-Za-z])[^!-&(-,./:-@\[-`{-~]*+")  # no ASCII punctuation but hyphens and apostrophes
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}%$@{}<>\\_=]*\p{L}[^\p{Latin}%$@{}<>\\_=]*+")
_AMOUNT = regex.compile(r"[-+~#$€£]?\d++(?:(?:[.,:-]|\.\.\.)\d++)*+(?:[%+]|-?\p{L}++)?|[.,]\d++")
_ABBREVIATION = regex.compile(r"(?:\p{L}{1,2}\.)++\p{L}")
_OPTIONAL_ENDING = regex.compile(r"(\p{L}{3,})\((?:e?s|e?n|e)\)")
_JOINED = regex.compile(rf"{_WORD}(?:[-/+:,]{_WORD})++")
_ACCELERATED = regex.compile(r"(\p{L}*+)[&_~](\p{L}++)")
_MARKED_LABEL = regex.compile(r"[&_~]\p{Lu}\p{Ll}++|\p{Lu}\p{Ll}*+[&~]\p{Ll}++")  # an inner _ suggests an identifier
_CAMEL_CASE = regex.compile(r"\p{Ll}\p{Lu}")
_BESIDE_WORDS = regex.compile(
    r"(?P<before>\p{L}{2,}+[-:])?(?P<code>%[A-Z]{3,}+|%\d|%[sd]|\$\d|\$\(\w++\)|\{\w++\}|\p{L}++_\w++)(?P<after>-\p{L}{2,}+|(?:''?|’)s)?"
)
_LETTERS = regex.compile(r"[\p{L}\p{M}]++")
_ENDING_IN_BRACKETS = regex.compile(r"(?<=\p{L})\(\p{Ll}{1,3}\)")  # entry(ies)
_CODE_SYNTAX = regex.compile(
    r"""[{}<>%$`\\_=@\#|^\d] | &\w++;                                # placeholders, tags, identifiers, entities
    | ^[-/:~] | :: | \[\[                                            # --all, /usr, :name, std::list, [[name]]
    | ^\.\w | ^\.++/ | (?<!\.)\.\p{Ll}                               # .NET, ../file, file.txt
    | \w\((?:\)|[^()]*[,;"])                                         # open(), open(file, mode)
    """,
    regex.VERBOSE,
)


def code_spans(text: str, vocabulary: Recaser) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch of code that the tokenizer would not keep whole and guard by itself."""
    has_accelerator = len(_ACCELERATED.findall(text)) == 1
    for chunk in _CHUNK.finditer(text):
        start, end = _core(chunk[0])
        parts = _BESIDE_WORDS.fullmatch(chunk[0], start, end)
        if parts and all(
            vocabulary.knows(word.strip("-:"))
            for word in (parts["before"], parts["after"])
            if word and word[-1:] != "s"
        ):
            start, end = parts.span("code")
        core = chunk[0][start:end]
        if marked := _ACCELERATED.fullmatch(core):
            is_code = not (has_accelerator and _is_accelerator(marked, text, vocabulary)) and not vocabulary.knows(core)
        else:
            is_code = not _is_prose(core, vocabulary) and not _is_guarded_token(core, chunk[0])
        if is_code:
            yield chunk.start() + start, chunk.start() + end


def may_be_prose(code: str, knows: Callable[[str], bool]) -> bool:
    """Return whether a copied span is known words and has no syntax that only code has, as "Drag&drop".

    A capitalised word with an accelerator's mark, as "&Zoom", may be prose even if it is unknown.
    """
    if _MARKED_LABEL.fullmatch(code):
        return True
    words = _LETTERS.findall(_ENDING_IN_BRACKETS.sub("", code))
    return any(len(word) > 1 for word in words) and not _CODE_SYNTAX.search(code) and all(map(knows, words))


def _core(chunk: str) -> tuple[int, int]:
    """Return where a chunk starts and ends without the punctuation around it. Its own brackets stay with it."""
    before, after = _BEFORE.match(chunk), _AFTER.match(chunk)
    start, end = before.end() if before else 0, after.start() if after else len(chunk)
    if start >= end:
        return 0, 0
    if chunk[start - 1 : start] == "[" and "]" in chunk[end:]:  # as in [username]
        start = len(chunk[:start].rstrip("["))
    for opening, closing in ("()", "[]"):
        while chunk.count(opening, start, end) > chunk.count(closing, start, end) and closing in chunk[end:]:
            end = chunk.index(closing, end) + 1
        while chunk.count(closing, start, end) > chunk.count(opening, start, end) and opening in chunk[:start]:
            start = chunk.rindex(opening, 0, start)
    return start, end + (chunk[end : end + 1] == ";" and bool(_BEFORE_SEMICOLON.search(chunk, start, end)))


def _is_prose(core: str, vocabulary: Recaser) -> bool:
    if len(core) < 2 or not core.strip("-.!?"):
        return True
    if _PLAIN.fullmatch(core):
        return not any(_CAMEL_CASE.search(word) and not vocabulary.knows(word) for word in core.split("-"))
    if ending := _OPTIONAL_ENDING.fullmatch(core):
        return vocabulary.knows(ending[1])
    if _JOINED.fullmatch(core) and not _AMOUNT.fullmatch(core):  # and/or, Ctrl+Shift+P
        words = regex.split("[-/+:,]", core)
        are_labels = all(word.lstrip("%")[0].isupper() and vocabulary.knows(word) for word in words) and ":" not in core
        if are_labels or (not words[0].isdecimal() and vocabulary.attests(tokenize(core))):
            return True
    return any(form.fullmatch(core) for form in (_AMOUNT, _ABBREVIATION, _OTHER_SCRIPT))


def _is_accelerator(marked: regex.Match[str], text: str, vocabulary: Recaser) -> bool:
    """Return whether the mark in a word is an accelerator, unlike that of `file_name`, or of `_name` in a sentence."""
    first, second = marked.groups()
    is_identifier = marked[0].islower() and (
        text.rstrip().endswith(".") or (len(first) > 2 and vocabulary.knows(second))
    )
    return (
        vocabulary.knows(first + second)
        and not is_identifier
        and not (first and second[1:].isupper() and not first.isupper())
    )


def _is_guarded_token(core: str, chunk: str) -> bool:
    """Return whether code is one token that no rule may change, so that it can keep the rules of its contexts."""
    tokens = [token for token in tokenize(chunk) if core in token and keys_of(token) == (core,)]
    return bool(tokens) and not is_number(core) and not core.startswith(("{_", "<"))
