"""Files of bracketed trees as treebanks ship them: several lines a tree, with IDs, comments and empty elements."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from induce.errors import InputError, excerpt
from induce.formats.treebanks.trees import MAX_DEPTH, PART, ROOTS, Tree, bare_category, respell

_NO_TREE = re.compile(
    r"""(?: \s++
          | /\*.*?\*/ | /~\*.*?\*~/                     # comments of several lines
          | (?:[#;%<]|//|\*x\*)[^\n]*+                  # comments of one line, SGML tags, Penn's copyright notice
          | \(\s*+(?:ROOT|TOP)?\s*+(?:\(\s*+\))?\s*+\)  # a failed parse
        )*+""",
    re.DOTALL | re.VERBOSE,
)
_COMMENT_LINE = re.compile(r"\s*;;")  # the one kind that may also stand inside a tree
_NESTED_WORD = re.compile(r"\(\s*+[^\s()]*+\s*+\(\s*+[^\s()]++\s++[^\s()]++\s*+\)\s*+[()]", re.ASCII)

_ROOTS = ROOTS | {"VROOT"}
_NOTES = {"CODE", "COMMENT", "METADATA"}  # nodes that hold no word of the sentence
_TRACE = re.compile(r"\*(.*\*)?([-=]\d+)*")  # *, *pro*, *-1, *T*-1
_SYMBOL_TAGS = {"SYM", "NFP", "PU", "PUNC", "PUNCT", ":"}  # under these an asterisk is a word
_ZERO_TAG = re.compile(r"C|P|W[A-Z]*P")  # under these 0 is an unspoken complementiser, preposition or wh-phrase
_QUOTES = {"``", "''"}  # kept apart, since they have different tags


@dataclass(frozen=True)
class _Bracket:
    """A phrase that has been opened and not yet closed."""

    label: str
    start: int  # the number of words before it
    in_note: bool


def looks_bracketed(lines: Sequence[str]) -> bool:
    """Whether the first lines of a file are trees, as against text that has some brackets in it."""
    text = "\n".join(lines)
    content = [line.strip() for line in text[_next_tree(text, 0) :].split("\n")]
    content = [line for line in content if _next_tree(line, 0) < len(line)]
    bracketed = sum(line.startswith(("(", ")")) for line in content)
    return 2 * bracketed > len(content) and bool(_NESTED_WORD.search(text))


def parse_treebank(lines: Iterable[str], path: Path) -> Iterator[Tree]:
    """The trees of a file's lines, with only the words that were written or spoken. Trees with none are left out."""
    text = "\n".join("" if _COMMENT_LINE.match(line) else line for line in lines)
    position = _next_tree(text, 0)
    while position < len(text):
        tree, end = _parse_tree_at(text, position, path)
        if tree.leaves:
            yield tree
        position = _next_tree(text, end)


def _next_tree(text: str, position: int) -> int:
    skipped = _NO_TREE.match(text, position)
    assert skipped  # it also matches nothing
    return skipped.end()


def _parse_tree_at(text: str, begin: int, path: Path) -> tuple[Tree, int]:
    """Read the tree that begins at a position of the file's text. Returns it, and where it ends."""
    tree = Tree([], [], {})
    opened: list[_Bracket] = []
    for part in PART.finditer(text, begin):
        tag, word, opening, label, other = part.groups()
        words = len(tree.leaves)
        in_note = bool(opened) and opened[-1].in_note
        if tag:
            word = word.rstrip(" \t\n\r\f\v")
            if not (in_note or _is_note(tag, len(opened)) or _is_empty_element(tag, word)):
                tree.leaves.append(word if word in _QUOTES else respell(word))
                tree.tags.append(_category(tag))
                tree.categories[words, words + 1] = _category(tag)
        elif opening:
            if words and not label:
                break  # the next tree's outer bracket
            if len(opened) == MAX_DEPTH:
                raise _error(text, begin, path, f"the tree is nested deeper than the limit of {MAX_DEPTH:,} brackets")
            opened.append(_Bracket(label, words, in_note or _is_note(label, len(opened))))
        elif other == ")" and opened:
            phrase = opened.pop()
            if phrase.label and phrase.start < words and (opened or phrase.label not in _ROOTS):
                tree.categories[phrase.start, words] = _category(phrase.label)
        elif not in_note:
            raise _error(text, part.start(), path, _stray(text, part.start(), bool(opened)))
        if not opened:
            return tree, part.end()
    raise _error(text, begin, path, "a bracket of the tree that starts here is never closed")


def _is_note(label: str, depth: int) -> bool:
    # Deeper in a tree, ID may be a part of speech.
    return label in _NOTES or (label == "ID" and depth <= 1)


def _is_empty_element(tag: str, word: str) -> bool:
    if word == "0" and _ZERO_TAG.fullmatch(_category(tag)):
        return True
    return tag == "-NONE-" or (bool(_TRACE.fullmatch(word)) and tag not in _SYMBOL_TAGS)


@lru_cache(maxsize=4096)
def _category(label: str) -> str:
    """Also drop the annotations that follow a semicolon or stand in braces: NP;*SBJ* is NP."""
    return bare_category(label[0] + re.split(r"[;{\s]", label[1:])[0])


def _stray(text: str, position: int, in_tree: bool) -> str:
    """Say what is wrong with a character that belongs to no node."""
    rest = excerpt(text[position:].partition("\n")[0])
    if in_tree:
        return f"{rest} has no tag of its own. Write each word as (TAG word), with no space inside it"
    if text[position] == ")":
        return "this bracket closes nothing. The tree before it has one closing bracket too many"
    return f"{rest} is neither a bracketed tree nor a row of CoNLL-U. If it is a comment, start it with #"


def _error(text: str, position: int, path: Path, problem: str) -> InputError:
    return InputError.at(path, text.count("\n", 0, position) + 1, problem)
