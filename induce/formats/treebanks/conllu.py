"""Dependency trees in CoNLL-U, the format of Universal Dependencies, read as tags and constituents.

A word's category is its UPOS tag. A contiguous subtree is a constituent, labelled with its head's tag.
Words are the syntactic ones: French "au" is the two rows "à" and "le". Empty nodes such as 8.1 are skipped.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import conllu
from conllu.exceptions import ParseException
from conllu.parser import DEFAULT_FIELDS

from induce.errors import InputError, excerpt
from induce.formats.treebanks.trees import Tree

NO_TAG = "_"

_COLUMNS = "# global.columns ="  # the line on which CoNLL-U Plus declares its columns
# Looser than the format, so that a damaged file gets this reader's message and is not taken for plain text.
_ROW = re.compile(r"\s*\d+([-.]\d+)?((\t[^\t]*){3}\t|( +\S+){5} +(\d+|_)( +\S+){3}\s*$)", re.ASCII)


@dataclass(frozen=True)
class _Word:
    form: str
    tag: str
    head: int | None  # counted from 1, with 0 for the root; None in a sentence that is tagged but not parsed
    line: int


def looks_like_conllu(lines: Sequence[str]) -> bool:
    """Return whether most of `lines`, apart from comments, are CoNLL-U rows, or one declares CoNLL-U Plus columns."""
    content = [line for line in lines if line.strip() and not line.startswith("#")]
    rows = sum(bool(_ROW.match(line)) for line in content)
    return 2 * rows > len(content) or any(line.startswith(_COLUMNS) for line in lines)


def parse_conllu(lines: Iterable[str], path: Path) -> Iterator[Tree]:
    """Yield a tree for each sentence in the lines of a CoNLL-U file. `path` is for error messages."""
    columns: Sequence[str] = DEFAULT_FIELDS
    words: list[_Word] = []
    for number, raw in enumerate(chain(lines, [""]), 1):
        line = raw.strip()
        if line.startswith(_COLUMNS):
            columns = line.removeprefix(_COLUMNS).lower().split()
            if not {"id", "form"} <= set(columns):
                raise InputError.at(path, number, "the columns must include ID and FORM")
        elif line and not line.startswith("#"):
            try:
                words.extend(_parse_row(line, number, columns, len(words) + 1))
            except InputError as error:
                raise InputError.at(path, number, error) from None
        elif words and not line:
            yield _tree(words, path)
            words = []


def _parse_row(line: str, number: int, columns: Sequence[str], expected_id: int) -> list[_Word]:
    """Return a list with the row's word, or an empty list for a multiword token or an empty node."""
    # The library also splits at doubled spaces, which would shift the columns.
    cells = [re.sub(" +", " ", cell).strip(" ") for cell in line.split("\t")]
    if len(cells) != len(columns):
        raise InputError(f"CoNLL-U has {len(columns)} columns between tabs, but {excerpt(line)} has {len(cells)}")
    try:
        row = conllu.parse_token_and_metadata("\t".join(cells), columns)[0]
    except (ParseException, ValueError) as error:
        raise InputError(f"this is not a row of CoNLL-U. {error}") from None
    if isinstance(row["id"], tuple):
        return []
    if row["id"] != expected_id:
        raise InputError(
            f"word {expected_id} should come here, not word {row['id']}. "
            "Number each sentence's words from 1, with a blank line between sentences and nowhere else"
        )
    if not row.get("form"):
        raise InputError("the word's FORM is empty")
    # A no-break space keeps "25 000" one token wherever tokens are written with spaces between them.
    return [_Word(row["form"].replace(" ", "\u00a0"), row.get("upos") or NO_TAG, row.get("head"), number)]


def _tree(words: list[_Word], path: Path) -> Tree:
    heads = {(index, index + 1): word for index, word in enumerate(words)}
    if any(word.head is not None for word in words):
        heads |= _contiguous_subtrees(words, path)
    categories = {span: head.tag for span, head in heads.items() if head.tag != NO_TAG}
    return Tree([word.form for word in words], [word.tag for word in words], categories)


def _contiguous_subtrees(words: list[_Word], path: Path) -> dict[tuple[int, int], _Word]:
    """Map the span [start, end) of each contiguous dependency subtree to its head word."""
    children: list[list[int]] = [[] for _ in range(len(words) + 1)]  # by ID, so the root's come first
    for index, word in enumerate(words):
        if word.head is None or not 0 <= word.head <= len(words):
            problem = (
                f"HEAD must be 0 or the ID of one of the sentence's {len(words)} words. Is the sentence cut short?"
            )
            raise InputError.at(path, word.line, problem)
        children[word.head].append(index)

    # List the words from the root down. A word that is never reached lies on or below a cycle.
    order = list(children[0])
    for index in order:
        order.extend(children[index + 1])
    if len(order) < len(words):
        lost = min(set(range(len(words))) - set(order))
        raise InputError.at(path, words[lost].line, "this word's HEADs form a cycle, and never reach 0")

    # Measure each subtree, from the leaves up.
    first, last, size = list(range(len(words))), list(range(len(words))), [1] * len(words)
    for index in reversed(order):
        for child in children[index + 1]:
            first[index] = min(first[index], first[child])
            last[index] = max(last[index], last[child])
            size[index] += size[child]
    contiguous = [index for index in range(len(words)) if last[index] - first[index] + 1 == size[index]]
    return {(first[index], last[index] + 1): words[index] for index in contiguous}
