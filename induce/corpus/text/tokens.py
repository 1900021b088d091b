"""Reversible tokenization: `detokenize` restores a line up to Unicode normalisation and runs of white space.

Tokens are joined with a space, unless one has the joiner mark GLUE on that edge: `(a)` is `(￭`, `a`, `￭)`. Punctuation
takes the mark where it can, so that a word has one spelling. Spaceless scripts, such as Chinese, are split into
characters and need no marks; a space between two such characters is the token SPACE.
"""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain

import regex

GLUE = "￭"
SPACE = "␣"
LOWER = "⇣"  # see induce.corpus.text.casing

_LONGEST_CACHED = 40  # characters of a word whose tokens are cached
_MARKS = GLUE + SPACE + LOWER
_ESCAPED = {mark: f"␛{ord(mark):X}" for mark in _MARKS}
_UNESCAPED = {name: mark for mark, name in _ESCAPED.items()}

UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_SPACELESS = regex.compile(rf"[{UNSPACED}\u3001-\u303f・！-／：-＠［-｀｛-･]")
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{UNSPACED}]]"
_MODIFIER = r"[\p{M}\u00ad\u200c\u200d\u2060]"
_ADDRESS = rf"[[!#-&*-;=?-~]{_LETTER}]"
_ELIDED = {
    "fr": "[cdjlmnst]|(?:jus|lors|puis|quoi)?qu",
    "it": "[cdlmstv]|un|(?:a|da|de|ne|su|que)ll|quest",
    "ca": "[dlmnst]",
}


@cache
def _pattern(language: str) -> regex.Pattern[str]:
    """Return the regex for a token and any space before it. The first alternative that matches wins."""
    elided = rf"| (?i:{_ELIDED[language]})['’](?={_LETTER})" if language in _ELIDED else ""
    return regex.compile(
        rf"""(\ ?)(
          (?:(?:https?|ftp|file)://|www\.){_ADDRESS}*(?:{_LETTER}|/)  # URL
        | [A-Za-z0-9][A-Za-z0-9._+\-]{{0,63}}+@[A-Za-z0-9\-]++(?:\.[A-Za-z0-9\-]++)++  # e-mail address
        {elided}
        | {_LETTER}(?:{_LETTER}++|{_MODIFIER}|['’&~·](?={_LETTER})|(?<=\d)[.,:٫٬](?=\d))*+  # word or number
        | </?[A-Za-z][A-Za-z0-9_:\-]*+(?:\ [^<>={_MARKS}]*+=[^<>{_MARKS}]*+|\ ?/)?>  # tag
        | &\#?[A-Za-z0-9]{{2,10}};  # entity
        | %(?:\d++\$|\(\w++\))?[\-+\#]?\d*+(?:\.\d++)?(?:l{{0,2}}[sdiufgxXc@])(?![A-Z]{{2}})  # printf
        | %\d++ | %[A-Z][A-Z0-9_]*+%?  # placeholders, here and on the next two lines
        | \$\(\w++\) | \$[A-Za-z0-9_]++(?:(?<=\d)[.,]\d++)*+\$?
        | \{{\{{\ ?[\w.]++\ ?\}}\}} | [$%]?\{{[\w.:,!\#\-]*+\}}
        | \.{{2,}}+  # ellipsis
        | [{_MARKS}]
        | [^\ ](?:\u200d\p{{Extended_Pictographic}}|{_MODIFIER}|\p{{Emoji_Modifier}})*+  # any other character
        )""",
        regex.VERBOSE | regex.VERSION1,
    )


@lru_cache(maxsize=2**16)
def is_spaceless(token: str) -> bool:
    """Return whether a token starts with a character of a script that is written without spaces, such as Chinese."""
    return bool(_SPACELESS.match(token))


def tokenize(line: str, language: str = "", unspaced: bool = False) -> list[str]:
    """Split a line into tokens, with the marks that let `detokenize` restore it.

    `unspaced` is for text that is mostly in a spaceless script. Any token then joins a neighbour in that script, unless
    a SPACE separates them.
    """
    line = unicodedata.normalize("NFC", " ".join(line.split()))
    if not unspaced and all(by_word := list(map(_word_tokenizer(language), line.split(" ")))):
        return list(chain.from_iterable(by_word))
    return _tokens(line, language, unspaced)


@cache
def _word_tokenizer(language: str) -> Callable[[str], list[str]]:
    """Return a caching tokenizer of space-separated words. It gives [] for a long word or one that needs context."""

    @lru_cache(maxsize=2**16)
    def tokens(word: str) -> list[str]:
        needs_context = len(word) > _LONGEST_CACHED or "<" in word or "{" in word or _SPACELESS.search(word)
        return [] if needs_context else _tokens(word, language, False)

    return tokens


def _tokens(line: str, language: str, unspaced: bool) -> list[str]:
    tokens: list[str] = []
    previous, was_spaceless = "", False
    for space, text in _pattern(language).findall(line):
        token = _ESCAPED.get(text) or text.replace(" ", SPACE)
        spaceless = is_spaceless(text)
        if not previous:
            pass
        elif (spaceless or was_spaceless) if unspaced else (spaceless and was_spaceless):
            # These two touch by default, so it is a space that needs a mark.
            if space:
                tokens.append(SPACE)
        elif not space:
            if _takes_glue(previous, text):
                tokens[-1] += GLUE
            else:
                token = GLUE + token
        tokens.append(token)
        previous, was_spaceless = text, spaceless
    return tokens


def _takes_glue(left: str, right: str) -> bool:
    """Return whether GLUE goes on the left one of two tokens that have no space between them."""
    if left[0].isalnum():
        return left[-1] in "'’"
    return right[0].isalnum() or left in "([{«“¿¡" or (len(right) > 1 and right[0] != ".")


@lru_cache(maxsize=2**16)
def _parts(token: str) -> tuple[bool, str, bool, bool]:
    """Return whether a token has GLUE on its left, its text, whether it has GLUE on its right, and `is_spaceless`."""
    text = token.strip(GLUE)
    spelling = _UNESCAPED.get(text) or text.replace(SPACE, " ")
    return token.startswith(GLUE), spelling, token.endswith(GLUE), is_spaceless(text)


def detokenize(tokens: Iterable[str], unspaced: bool = False) -> str:
    """Join tokens into a line. It is the inverse of `tokenize`."""
    pieces = []
    glued, was_spaceless = True, False
    for left, text, right, spaceless in map(_parts, tokens):
        if not (glued or left or ((spaceless or was_spaceless) if unspaced else (spaceless and was_spaceless))):
            pieces.append(" ")
        pieces.append(text)
        glued, was_spaceless = right, spaceless
    return " ".join("".join(pieces).split())
