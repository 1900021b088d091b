"""Bracketed parse trees, one a line."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from induce.errors import InputError, excerpt

MAX_DEPTH = 1000

ROOTS = {"", "ROOT", "TOP", "S1"}
_FAILED = re.compile(r"\s*+(\(\s*+(ROOT|TOP)?\s*+(\(\s*+\))?\s*+\))?\s*+", re.ASCII)
_TOKEN, _ESCAPING_TOKEN = (
    re.compile(
        rf"""\(\s*+([^\s()]++)\s++({escaped}[^\s()]++\s*+|[()])\)  # a tag and its word, which may be a bare bracket
          | (\()\s*+([^\s()]*+)                                    # a phrase opens
          | (\S)                                                   # it closes, or a word has no tag""",
        re.ASCII | re.VERBOSE,
    )
    for escaped in ("", r"(?:\\[\\()]|[^\s()])++\s*+|")  # a word with brackets after backslashes
)
_UNESCAPED = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "\\/": "/",
    "\\*": "*",
    "\\(": "(",
    "\\)": ")",
    "``": '"',
    "''": '"',
}
_ESCAPE = re.compile("|".join(map(re.escape, _UNESCAPED)), re.IGNORECASE | re.ASCII)
_ESCAPED = str.maketrans({"(": "-LRB-", ")": "-RRB-"})
_PUNCTUATION_TAG = re.compile(
    r"""[^\w$\#]+ | -?[LR][RSC]B-? | HYPH | NFP  # the Penn Treebank's, where $ and # tag words, and OntoNotes'
      | PU | PUNC | PUNCT | PONCT | PUNT | PNT | LET | INTERP
      | \$[^\w$].* | \$[LR]RB                    # NEGRA's and TIGER's""",
    re.IGNORECASE | re.VERBOSE,
)


@dataclass(frozen=True)
class Tree:
    """A sentence's words, their tags, and its constituents."""

    leaves: list[str]
    tags: list[str]
    categories: dict[tuple[int, int], str]  # the topmost label below the root of each span [start, end)


@lru_cache(maxsize=4096)
def bare_category(label: str) -> str:
    """Drop function tags and indices: NP-SBJ=2 and NP*SUBJ are NP, and -LRB- stays."""
    return label if label[0] in "-=" else re.split(r"[-=]|(?<=\w)\*(?=\w)", label)[0]


@lru_cache(maxsize=4096)
def is_punctuation_tag(tag: str) -> bool:
    """Return whether a part of speech is that of punctuation, in any of the common treebanks."""
    return bool(_PUNCTUATION_TAG.fullmatch(tag))


def projected(tree: Tree, anchors: Sequence[int]) -> dict[tuple[int, int], str]:
    """Return a tree's constituents as spans of `anchors`, which are sorted positions of its leaves.

    Constituents that hold the same anchors become one, with the category of the widest.
    """
    places = [bisect_left(anchors, position) for position in range(len(tree.leaves) + 1)]
    by_width = sorted(tree.categories.items(), key=lambda item: item[0][1] - item[0][0])
    return {(places[start], places[end]): name for (start, end), name in by_width if places[start] < places[end]}


def regrouped(tree: Tree, anchors: Sequence[int], leaves: list[str]) -> Tree:
    """Return a tree over other leaves, each of which takes the place and the tag of the old leaf at its anchor."""
    tags = [tree.tags[anchor] for anchor in anchors]
    return Tree(leaves, tags, projected(tree, anchors) | {(at, at + 1): tag for at, tag in enumerate(tags)})


def format_tree(tree: Tree) -> str:
    """Write a tree on one line, under a node ROOT, with round brackets in words as -LRB- and -RRB-."""
    opening, closing = defaultdict[int, str](str), Counter[int]()
    for (start, end), name in sorted(tree.categories.items(), key=lambda item: -item[0][1]):
        if end - start > 1:
            opening[start] += f"({name} "
            closing[end - 1] += 1
    nodes = []
    for at, (tag, word) in enumerate(zip(tree.tags, tree.leaves, strict=True)):
        gap = " " * word.endswith("\\")  # or the backslash would escape the bracket
        nodes.append(f" {opening[at]}({tag} {word.translate(_ESCAPED)}{gap}){')' * closing[at]}")
    return f"(ROOT{''.join(nodes)})"


def token_pattern(text: str) -> re.Pattern[str]:
    r"""Return the pattern for the tokens of some trees.

    In `(A :\))`, the word is either `:)` or `:\`. The reading that balances the text's brackets is taken.
    """

    def imbalance(pattern: re.Pattern[str]) -> int:
        return abs(sum(bool(token[3]) - (token[5] == ")") for token in pattern.finditer(text)))

    return min(_ESCAPING_TOKEN, _TOKEN, key=imbalance) if "\\(" in text or "\\)" in text else _TOKEN


def parse_tree(line: str) -> Tree | None:
    """Parse a bracketed tree on one line, without empty elements. Return None for a failed parse, such as `(())`."""
    if _FAILED.fullmatch(line):
        return None
    tree = Tree([], [], {})
    leaves, categories = tree.leaves, tree.categories
    opened: list[tuple[str, int]] = []
    finished = False
    for tag, word, opening, label, other in token_pattern(line).findall(line):
        if finished:
            raise InputError("there is more after the tree's last bracket. Write one whole tree a line")
        if opening:
            opened.append((label, len(leaves)))
            if len(opened) > MAX_DEPTH:
                raise InputError(f"the tree is nested deeper than the limit of {MAX_DEPTH:,} brackets")
        elif other == ")" and opened:
            label, start = opened.pop()
            if label and start < len(leaves) and (opened or label not in ROOTS):
                categories[start, len(leaves)] = bare_category(label)
        elif other:
            raise InputError(f"{excerpt(line)} is not a bracketed tree with each word as (TAG word)")
        elif tag != "-NONE-":
            tree.tags.append(bare_category(tag))
            categories[len(leaves), len(leaves) + 1] = tree.tags[-1]
            leaves.append(word.rstrip(" \t\r\f\v"))
        finished = not opened
    if opened:
        raise InputError("a bracket is never closed. Write one whole tree a line")
    return tree


def check_leaves(tree: Tree, tokens: list[str]) -> None:
    """Raise `InputError` unless a tree's leaves are the sentence's tokens, up to treebank escapes such as -LRB-."""
    if tree.leaves == tokens:
        return
    for index, (leaf, token) in enumerate(zip_longest(tree.leaves, tokens, fillvalue=""), 1):
        if unescape_word(leaf) != unescape_word(token):
            raise InputError(
                f"the tree does not match its sentence: word {index} is {excerpt(leaf)} in the tree and "
                f"{excerpt(token)} in the text. Parse the target side with its own tokenization and case"
            )


def unescape_word(word: str) -> str:
    """Undo the Penn Treebank's escapes in a word: -LRB- becomes an opening bracket."""
    return _ESCAPE.sub(lambda match: _UNESCAPED[match[0].upper()], word)
