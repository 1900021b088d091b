"""Tokenising that can be undone, up to Unicode normalisation and runs of white space.

Tokens are joined with a space, unless one has GLUE on that edge: `(a)` is `(￭`, `a`, `￭)`. Punctuation takes
the mark where it can, so that a word has one spelling. Scripts without spaces go by character and need no
marks; a space between two such characters is the token SPACE.
"""

import unicodedata
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from itertools import chain

import regex

GLUE = "￭"
SPACE = "␣"
LOWER = "⇣"  # see induce.corpus.text.casing

_LONGEST_KEPT = 40  # characters of a word whose tokens are remembered
_MARKS = GLUE + SPACE + LOWER
_ESCAPED = {mark: f"␛{ord(mark):X}" for mark in _MARKS}
_UNESCAPED = {name: mark for mark, name in _ESCAPED.items()}

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー"
_WIDE = regex.compile(rf"[{_UNSPACED}\u3001-\u303f・！-／：-＠［-｀｛-･]")
_LETTER = rf"[[\p{{L}}\p{{N}}_]--[{_UNSPACED}]]"
_MODIFIER = r"[\p{M}\u00ad\u200c\u200d\u2060]"
_ADDRESS = rf"[[!#-&*-;=?-~]{_LETTER}]"
_ELIDED = {
    "fr": "[cdjlmnst]|(?:jus|lors|puis|quoi)?qu",
    "it": "[cdlmstv]|un|(?:a|da|de|ne|su|que)ll|quest",
    "ca": "[dlmnst]",
}


@cache
def _pattern(language: str) -> regex.Pattern[str]:
    """Matches a token, and the space before it if there is one. The first alternative that fits wins."""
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
def is_wide(token: str) -> bool:
    """Whether a token is of a script that is written without spaces."""
    return bool(_WIDE.match(token))


def tokenize(line: str, language: str = "", unspaced: bool = False) -> list[str]:
    """Split a line into tokens, with the marks that let `detokenize` restore it.

    In `unspaced` text, other tokens too touch the wide ones unless a SPACE says otherwise.
    """
    line = unicodedata.normalize("NFC", " ".join(line.split()))
    if not unspaced and all(by_word := list(map(_word_tokenizer(language), line.split(" ")))):
        return list(chain.from_iterable(by_word))
    return _tokens(line, language, unspaced)


@cache
def _word_tokenizer(language: str) -> Callable[[str], list[str]]:
    """Gives the tokens of what lies between two spaces, or none where those may depend on its neighbours."""

    @lru_cache(maxsize=2**16)
    def tokens(word: str) -> list[str]:
        reaches_out = len(word) > _LONGEST_KEPT or "<" in word or "{" in word or _WIDE.search(word)
        return [] if reaches_out else _tokens(word, language, False)

    return tokens


def _tokens(line: str, language: str, unspaced: bool) -> list[str]:
    tokens: list[str] = []
    previous, previous_wide = "", False
    for space, text in _pattern(language).findall(line):
        token = _ESCAPED.get(text) or text.replace(" ", SPACE)
        wide = is_wide(text)
        if not previous:
            pass
        elif (wide or previous_wide) if unspaced else (wide and previous_wide):
            # These two touch by default, so it is a space that needs a mark.
            if space:
                tokens.append(SPACE)
        elif not space:
            if _takes_glue(previous, text):
                tokens[-1] += GLUE
            else:
                token = GLUE + token
        tokens.append(token)
        previous, previous_wide = text, wide
    return tokens


def _takes_glue(left: str, right: str) -> bool:
    """Whether the left one of two touching tokens is the one to mark."""
    if left[0].isalnum():
        return left[-1] in "'’"
    return right[0].isalnum() or left in "([{«“¿¡" or (len(right) > 1 and right[0] != ".")


@lru_cache(maxsize=2**16)
def _parts(token: str) -> tuple[bool, str, bool, bool]:
    """Whether a token is glued to the left, its text, whether it is glued to the right, and if it is wide."""
    text = token.strip(GLUE)
    spelling = _UNESCAPED.get(text) or text.replace(SPACE, " ")
    return token.startswith(GLUE), spelling, token.endswith(GLUE), is_wide(text)


def detokenize(tokens: Iterable[str], unspaced: bool = False) -> str:
    """Join tokens into a line. It is the inverse of `tokenize`."""
    pieces = []
    glued, previous_wide = True, False
    for left, text, right, wide in map(_parts, tokens):
        if not (glued or left or ((wide or previous_wide) if unspaced else (wide and previous_wide))):
            pieces.append(" ")
        pieces.append(text)
        glued, previous_wide = right, wide
    return " ".join("".join(pieces).split())
