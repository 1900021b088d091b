"""Bracketed parse trees, one a line."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest

from induce.errors import InputError, excerpt

MAX_DEPTH = 1000

ROOTS = {"", "ROOT", "TOP", "S1"}
_FAILED = re.compile(r"\s*+(\(\s*+(ROOT|TOP)?\s*+(\(\s*+\))?\s*+\))?\s*+", re.ASCII)
PART = re.compile(
    r"""\(\s*+([^\s()]++)\s++([^\s()]++\s*+|[()])\)  # a tag and its word, which may be a bare bracket
      | (\()\s*+([^\s()]*+)                         # a phrase opens
      | (\S)                                        # it closes, or a word is astray""",
    re.ASCII | re.VERBOSE,
)
_TREEBANK_SPELLINGS = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "\\/": "/",
    "\\*": "*",
    "``": '"',
    "''": '"',
}
_TREEBANK_SPELLING = re.compile("|".join(map(re.escape, _TREEBANK_SPELLINGS)), re.IGNORECASE | re.ASCII)


@dataclass(frozen=True)
class Tree:
    """A sentence's words, their tags, and its constituents."""

    leaves: list[str]
    tags: list[str]
    categories: dict[tuple[int, int], str]  # the topmost label below the root of each span [start, end)


@lru_cache(maxsize=4096)
def bare_category(label: str) -> str:
    """Drop function tags and indices: NP-SBJ=2 is NP, and -LRB- stays."""
    return label if label[0] in "-=" else re.split("[-=]", label)[0]


def parse_tree(line: str) -> Tree | None:
    """Read a tree without its empty elements. A failed parse gives None."""
    if _FAILED.fullmatch(line):
        return None
    tree = Tree([], [], {})
    leaves, categories = tree.leaves, tree.categories
    opened: list[tuple[str, int]] = []
    finished = False
    for tag, word, opening, label, other in PART.findall(line):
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
    """Refuse a tree over other words than the sentence's, apart from treebank spellings such as -LRB-."""
    if tree.leaves == tokens:
        return
    for place, (leaf, token) in enumerate(zip_longest(tree.leaves, tokens, fillvalue=""), 1):
        if respell(leaf) != respell(token):
            raise InputError(
                f"the tree does not match its sentence: word {place} is {excerpt(leaf)} in the tree and "
                f"{excerpt(token)} in the text. Parse the target side with its own tokenisation and case"
            )


def respell(word: str) -> str:
    """A word as text spells it: -LRB- is a bracket."""
    return _TREEBANK_SPELLING.sub(lambda match: _TREEBANK_SPELLINGS[match[0].upper()], word)
