"""Derivations as text: `(LABEL:START-END ...)` for each rule or entry, around its words and children in target order.

An entry that comes from an example is `(LABEL:START-END@N ...)`, where N counts training pairs from 1.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_HEAD = re.compile(r"(.*):(\d+)-(\d+)(?:@(\d+))?")


@dataclass(frozen=True)
class Node:
    """A rule or phrase-table entry of a derivation, over the source words [start, end)."""

    label: str
    start: int
    end: int
    example: int | None  # counted from 0
    parts: "list[Node | str]"


def escape_brackets(text: str) -> str:
    """Escape brackets as the Penn Treebank does."""
    return text.replace("(", "-LRB-").replace(")", "-RRB-")


def format_node(label: str, start: int, end: int, parts: Iterable[str], example: int | None = None) -> str:
    """Format one node of a derivation. `parts` are its words and children, already formatted."""
    head = f"{escape_brackets(label)}:{start}-{end}" + ("" if example is None else f"@{example + 1}")
    return f"({' '.join([head, *parts])})"


def parse_nodes(text: str) -> "list[Node | str]":
    """Parse a derivation into its top-level nodes and words. A derivation has no single root."""
    open_nodes: list[list[Node | str]] = [[]]
    for token in re.findall(r"\)|[^ )]+", text):
        word = token.removeprefix("(").replace("-LRB-", "(").replace("-RRB-", ")")
        if token == ")":
            open_nodes.pop()
        elif token.startswith("(") and (head := _HEAD.fullmatch(word)):
            node = Node(head[1], int(head[2]), int(head[3]), int(head[4]) - 1 if head[4] else None, [])
            open_nodes[-1].append(node)
            open_nodes.append(node.parts)
        else:
            open_nodes[-1].append(word)
    return open_nodes[0]
