"""Penn-style treebank files, in which trees span several lines and come with IDs, comments and empty elements."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from induce.errors import InputError, excerpt
from induce.formats.treebanks.trees import MAX_DEPTH, ROOTS, Tree, bare_category, token_pattern, unescape_word

_COMMENT = r"""\s++
    | /\*.*?\*/ | /~\*.*?\*~/     # comments of several lines
    | (?:[#;%<]|//|\*x\*)[^\n]*+  # comments of one line, SGML tags, Penn's copyright notice
"""
_FAILED_PARSE = re.compile(r"\(\s*+(?:ROOT|TOP)?\s*+(?:\(\s*+\))?\s*+\)")
_COMMENTS, _NO_TREE = (
    re.compile(f"(?:{skipped})*+", re.DOTALL | re.VERBOSE)
    for skipped in (_COMMENT, f"{_COMMENT}|{_FAILED_PARSE.pattern}")
)
_COMMENT_LINE = re.compile(r"\s*;;")  # the one kind that may also stand inside a tree
_NESTED_WORD = re.compile(r"\(\s*+[^\s()]*+\s*+\(\s*+[^\s()]++\s++[^\s()]++\s*+\)\s*+[()]", re.ASCII)

_ROOTS = ROOTS | {"VROOT"}
_METADATA = {"CODE", "COMMENT", "METADATA"}  # nodes that hold no word of the sentence
_TRACE = re.compile(r"\*(.*\*)?([-=]\d+)*")  # *, *pro*, *-1, *T*-1
_SYMBOL_TAGS = {"SYM", "NFP", "PU", "PUNC", "PUNCT", ":"}  # under these an asterisk is a word
_ZERO_TAG = re.compile(r"C|P|W[A-Z]*P")  # under these 0 is a null complementiser, preposition or wh-phrase
_QUOTES = {"``", "''"}  # kept apart, since they have different tags


@dataclass(frozen=True)
class _Bracket:
    """A phrase that has been opened and not yet closed."""

    label: str
    start: int  # the number of words before it
    in_metadata: bool


def looks_bracketed(lines: Sequence[str]) -> bool:
    """Return whether the first lines of a file are bracketed trees, and not just text with some brackets."""
    text = "\n".join(lines)
    content = [line.strip() for line in text[_next_tree(text, 0) :].split("\n")]
    content = [line for line in content if _next_tree(line, 0) < len(line)]
    bracketed = sum(line.startswith(("(", ")")) for line in content)
    return 2 * bracketed > len(content) and bool(_NESTED_WORD.search(text))


def parse_treebank(lines: Iterable[str], path: Path) -> Iterator[Tree]:
    """Yield the trees in a treebank's lines, without empty elements and metadata. Trees with no words are skipped."""
    return (tree for tree in _trees(lines, path, is_empty_element) if tree.leaves)


def parse_parser_output(lines: Iterable[str], path: Path) -> Iterator[Tree]:
    """Yield the trees that a parser wrote. An asterisk is a word, and a failed parse is a tree with no words."""
    return _trees(lines, path, lambda tag, _: tag == "-NONE-")


def _trees(lines: Iterable[str], path: Path, is_empty: Callable[[str, str], bool]) -> Iterator[Tree]:
    text = "\n".join("" if _COMMENT_LINE.match(line) else line for line in lines)
    position, tokens = _next_tree(text, 0, _COMMENTS), token_pattern(text)
    while position < len(text):
        tree, end = _parse_tree_at(text, position, tokens, path, is_empty)
        yield tree
        position = _next_tree(text, end, _COMMENTS)


def _next_tree(text: str, position: int, ignored: re.Pattern[str] = _NO_TREE) -> int:
    skipped = ignored.match(text, position)
    assert skipped  # the pattern matches the empty string
    return skipped.end()


def _parse_tree_at(
    text: str, begin: int, tokens: re.Pattern[str], path: Path, is_empty: Callable[[str, str], bool]
) -> tuple[Tree, int]:
    """Parse the tree that starts at offset `begin` of the text. Return the tree and the offset of its end."""
    tree = Tree([], [], {})
    if failed := _FAILED_PARSE.match(text, begin):
        return tree, failed.end()
    opened: list[_Bracket] = []
    for part in tokens.finditer(text, begin):
        tag, word, opening, label, other = part.groups()
        words = len(tree.leaves)
        in_metadata = bool(opened) and opened[-1].in_metadata
        if tag:
            word = word.rstrip(" \t\n\r\f\v")
            if not (in_metadata or _is_metadata(tag, len(opened)) or is_empty(tag, word)):
                tree.leaves.append(word if word in _QUOTES else unescape_word(word))
                tree.tags.append(_category(tag))
                tree.categories[words, words + 1] = _category(tag)
        elif opening:
            if words and not label:
                break  # the next tree's outer bracket
            if len(opened) == MAX_DEPTH:
                raise _error(text, begin, path, f"the tree is nested deeper than the limit of {MAX_DEPTH:,} brackets")
            opened.append(_Bracket(label, words, in_metadata or _is_metadata(label, len(opened))))
        elif other == ")" and opened:
            phrase = opened.pop()
            if phrase.label and phrase.start < words and (opened or phrase.label not in _ROOTS):
                tree.categories[phrase.start, words] = _category(phrase.label)
        elif not in_metadata:
            raise _error(text, part.start(), path, _stray(text, part.start(), bool(opened)))
        if not opened:
            return tree, part.end()
    raise _error(text, begin, path, "a bracket of the tree that starts here is never closed")


def _is_metadata(label: str, depth: int) -> bool:
    # Deeper in a tree, ID may be a part of speech.
    return label in _METADATA or (label == "ID" and depth <= 1)


def is_empty_element(tag: str, word: str) -> bool:
    """Return whether a treebank's leaf is a trace or a null word."""
    if word == "0" and _ZERO_TAG.fullmatch(_category(tag)):
        return True
    return tag == "-NONE-" or (bool(_TRACE.fullmatch(word)) and tag not in _SYMBOL_TAGS)


@lru_cache(maxsize=4096)
def _category(label: str) -> str:
    """Return a label without function tags, indices, or annotations after a semicolon or in braces: NP;*SBJ* is NP."""
    return bare_category(label[0] + re.split(r"[;{\s]", label[1:])[0])


def _stray(text: str, position: int, in_tree: bool) -> str:
    """Return the error message for a character that belongs to no node."""
    rest = excerpt(text[position:].partition("\n")[0])
    if in_tree:
        return f"{rest} has no tag of its own. Write each word as (TAG word), with no space inside it"
    if text[position] == ")":
        return "this bracket closes nothing. The tree before it has one closing bracket too many"
    return f"{rest} is neither a bracketed tree nor a row of CoNLL-U. If it is a comment, start it with #"


def _error(text: str, position: int, path: Path, problem: str) -> InputError:
    return InputError.at(path, text.count("\n", 0, position) + 1, problem)
