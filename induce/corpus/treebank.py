"""Reading a treebank from a file of bracketed trees or of CoNLL-U."""

import logging
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from induce.corpus.syntax import Syntax
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.text import read_corpus_lines, read_records, suffix_of
from induce.formats.treebanks.conllu import NO_TAG, looks_like_conllu, parse_conllu
from induce.formats.treebanks.penn import looks_bracketed, parse_treebank
from induce.formats.treebanks.trees import Tree

log = logging.getLogger(__name__)

_FIRST_LINES = 500  # enough to get past a licence at the head of a file


@dataclass(frozen=True, eq=False)
class Treebank:
    """A treebank's tokens, with their gold tags and constituents."""

    text: Text
    syntax: Syntax
    has_brackets: bool = True  # CoNLL-U has none: its constituents are derived from dependencies


def is_treebank(path: Path, encoding: str = "utf-8") -> bool:
    """Return whether a file holds bracketed trees or CoNLL-U and not plain text, judging by its first lines."""
    lines = _first_lines(path, encoding)
    return _is_conllu(path, lines) or looks_bracketed(lines)


def read_trees(path: Path, encoding: str = "utf-8") -> list[Tree]:
    """Read a plain or `.gz` file of bracketed trees or of CoNLL-U."""
    lines = read_corpus_lines(path, encoding)
    parse = parse_conllu if _is_conllu(path, lines[:_FIRST_LINES]) else parse_treebank
    trees = list(parse(lines, path))
    if not trees:
        raise InputError(f"{path} has no annotated sentence. Give a file of bracketed trees or of CoNLL-U")
    return trees


def read_treebank(path: Path, encoding: str = "utf-8") -> Treebank:
    """Read a file of bracketed trees or of CoNLL-U, indexed for scoring induced labels."""
    trees = read_trees(path, encoding)
    if untagged := sum(tree.tags.count(NO_TAG) for tree in trees):
        log.warning("%s words of %s have no tag, and cannot be scored", f"{untagged:,}", path)
    text = Text.of(tree.leaves for tree in trees)
    return Treebank(text, Syntax.of(text, trees), not is_conllu(path, encoding))


def is_conllu(path: Path, encoding: str = "utf-8") -> bool:
    """Return whether a treebank is in CoNLL-U, and not in brackets."""
    return _is_conllu(path, _first_lines(path, encoding))


def _first_lines(path: Path, encoding: str) -> list[str]:
    return list(islice(read_records(path, encoding, "data.encoding"), _FIRST_LINES))


def _is_conllu(path: Path, first_lines: list[str]) -> bool:
    return suffix_of(path) == ".conllu" or looks_like_conllu(first_lines)
