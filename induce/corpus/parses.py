"""Reading any parser's trees of a treebank's sentences.

A parser may drop punctuation, change case, escape brackets and split words in its own way. So the two sides are matched
by their characters, and each word of the treebank belongs to the leaf that holds its first letter or digit.
"""

import logging
import re
from bisect import bisect_right
from functools import lru_cache
from itertools import accumulate
from pathlib import Path

from induce.errors import InputError, excerpt
from induce.formats.text import read_records
from induce.formats.treebanks.conllu import looks_like_conllu
from induce.formats.treebanks.penn import is_empty_element, parse_parser_output
from induce.formats.treebanks.trees import Tree, is_punctuation_tag, regrouped, unescape_word

log = logging.getLogger(__name__)

_SCORE = re.compile(r"(?<=\))\t[-+]?[\d.]+(?:e[-+]?\d+)?\s*$")  # the column of `induce.parse scores=true`
# A tokenizer splits an escape into several leaves, so escapes are the spelling that both sides can be brought to.
_SPELLINGS = str.maketrans(
    {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-", '"': "''", "`": "'"}
)
_SAME_SENTENCES = "Parse the treebank's own sentences, in its order"


def read_parses(path: Path, gold: list[Tree]) -> list[Tree]:
    """Read a file with a tree for each of `gold`, and return its trees over the gold trees' leaves."""
    lines = [_SCORE.sub("", line) for line in read_records(path)]
    if looks_like_conllu(lines):
        raise InputError(
            f"{path} is CoNLL-U, which has no brackets. Give trees such as (S (NP (D the) (N cat)) (V sat))"
        )
    trees = list(parse_parser_output(lines, path))
    if len(trees) != len(gold):  # the treebank's reader leaves out the trees that have no word
        trees = [tree for tree in trees if not all(map(is_empty_element, tree.tags, tree.leaves))]
    if len(trees) != len(gold):
        raise InputError(f"{path} has {len(trees):,} trees for the treebank's {len(gold):,}. {_SAME_SENTENCES}")

    matched, failed, resplit = [], 0, 0
    for number, (tree, truth) in enumerate(zip(trees, gold, strict=True), 1):
        words = [leaf for leaf, tag in zip(truth.leaves, truth.tags, strict=True) if not is_punctuation_tag(tag)]
        if not tree.leaves:
            failed += bool(words)
            matched.append(Tree(truth.leaves, truth.tags, {}))
            continue
        try:
            matched.append(_over_leaves_of(truth, tree))
        except InputError as error:
            raise InputError(f"{path}, tree {number:,}: {error}. {_SAME_SENTENCES}") from None
        resplit += not set(map(_spelling, words)) <= set(map(_spelling, tree.leaves))
    if failed:
        log.warning("%s trees of %s are empty. They are scored as having no brackets", f"{failed:,}", path)
    if resplit:
        log.warning(
            "%s trees of %s split words otherwise than the treebank. Each word goes with the leaf of its first letter",
            f"{resplit:,}",
            path,
        )
    return matched


def _over_leaves_of(gold: Tree, tree: Tree) -> Tree:
    """Return a tree over the leaves of a gold tree. Raise `InputError` if it has other words."""
    real = [at for at, leaf in enumerate(tree.leaves) if not is_empty_element(tree.tags[at], leaf)]
    readings = [tree]
    if len(real) < len(tree.leaves):  # an asterisk is a word to a parser, and may be a trace in a treebank
        readings.append(regrouped(tree, real, [tree.leaves[at] for at in real]))
    for reading in readings:
        for has_punctuation in (False, True):
            try:
                return regrouped(reading, _anchors(gold, reading.leaves, has_punctuation), gold.leaves)
            except InputError as error:
                problem = error
    raise problem


def _anchors(gold: Tree, leaves: list[str], has_punctuation: bool) -> list[int]:
    """Return the position among `leaves` of each gold leaf. Punctuation that they lack gets that of the next leaf."""
    spellings = list(map(_spelling, leaves))
    letters, ends = "".join(spellings), list(accumulate(map(len, spellings)))
    anchors, read = [], 0
    for word, tag in zip(gold.leaves, gold.tags, strict=True):
        spelling, is_mark = _spelling(word), is_punctuation_tag(tag)
        if letters.startswith(spelling, read) and (has_punctuation or not is_mark):
            first_letter = next((at for at, letter in enumerate(spelling) if letter.isalnum()), 0)
            anchors.append(bisect_right(ends, read + first_letter))
            read += len(spelling)
        elif is_mark:
            anchors.append(bisect_right(ends, read))
        elif read < len(letters):
            raise InputError(f"it has {excerpt(leaves[bisect_right(ends, read)])} for the treebank's {excerpt(word)}")
        else:
            raise InputError(f"it ends before the treebank's {excerpt(word)}")
    if read < len(letters):
        raise InputError(f"it goes on with {excerpt(leaves[bisect_right(ends, read)])} after the treebank's sentence")
    return [min(anchor, len(leaves) - 1) for anchor in anchors]


@lru_cache(maxsize=2**16)
def _spelling(word: str) -> str:
    """Return a word in lower case and without white space, with one spelling for each bracket and quotation mark."""
    return "".join(unescape_word(word).casefold().translate(_SPELLINGS).split())
