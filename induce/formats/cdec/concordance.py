"""Concordance lines: `phrase<TAB>left <PHRASE> right ||| C=3 ||| left <PHRASE> right ||| C=1`.

Where a graph has both languages, `<SPLIT>` stands between the source and the target part of each phrase and
of each context. Words here are as the file spells them, escapes included.
"""

from dataclasses import dataclass

from induce.errors import InputError, excerpt
from induce.formats.text import MEGABYTE, split_tokens

HOLE, SPLIT, FIELD = "<PHRASE>", "<SPLIT>", "|||"
LINE_LIMIT = 64 * MEGABYTE  # one line lists all the contexts of a phrase
MIN_COUNT, MAX_COUNT = 1e-6, 1e15


@dataclass(frozen=True)
class Entry:
    """One line: a phrase, and its edges in the phrase-context graph."""

    phrase: list[list[str]]  # the words in each language
    contexts: list[list[list[str]]]  # for each edge and language: the left words, then the right words
    counts: list[float]  # for each edge


def parse_entry(line: str) -> Entry:
    head, tab, tail = line.partition("\t")
    phrase = _cut(split_tokens(head), SPLIT)
    fields = _cut(split_tokens(tail), FIELD)  # contexts and counts in turn
    if not tab or not all(phrase) or len(phrase) > 2 or len(fields) % 2:
        raise InputError(f"expected phrase<TAB>left {HOLE} right ||| C=count, but found {excerpt(line)}")
    contexts = [[_around_hole(part) for part in _cut(field, SPLIT)] for field in fields[::2]]
    if any(len(context) != len(phrase) for context in contexts):
        raise InputError(f"{SPLIT} must be in both the phrase and its contexts, or in neither")
    return Entry(phrase, contexts, [_count(field) for field in fields[1::2]])


def _cut(tokens: list[str], mark: str) -> list[list[str]]:
    """Split a list of tokens at each `mark`."""
    parts: list[list[str]] = [[]]
    for token in tokens:
        if token == mark:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts


def _around_hole(tokens: list[str]) -> list[str]:
    """The words of a context: those on the left of the phrase, and then those on its right."""
    parts = _cut(tokens, HOLE)
    if len(parts) != 2 or len(parts[0]) != len(parts[1]) or not parts[0]:
        raise InputError(f"the context {excerpt(' '.join(tokens))} needs as many words before {HOLE} as after")
    return parts[0] + parts[1]


def _count(field: list[str]) -> float:
    try:
        [count] = [float(token[2:]) for token in field if token.startswith("C=")]
    except ValueError:
        count = 0
    if not MIN_COUNT <= count <= MAX_COUNT:
        raise InputError(f"expected C=count, from {MIN_COUNT:g} to {MAX_COUNT:g}, but found {excerpt(' '.join(field))}")
    return count
