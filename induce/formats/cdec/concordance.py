"""Concordance lines: `phrase<TAB>left <PHRASE> right ||| C=3 ||| left <PHRASE> right ||| C=1`.

Where a graph has both languages, `<SPLIT>` stands between the source and the target part of each phrase and
of each context. Words here are as the file spells them, escapes included.
"""

from dataclasses import dataclass

from induce.errors import InputError, excerpt
from induce.formats.cdec.escape import split_fields
from induce.formats.text import MEGABYTE, split_tokens

PHRASE_MARK, SPLIT, FIELD = "<PHRASE>", "<SPLIT>", "|||"
LINE_LIMIT = 64 * MEGABYTE  # one line lists all the contexts of a phrase
MIN_COUNT, MAX_COUNT = 1e-6, 1e15


@dataclass(frozen=True)
class Entry:
    """A parsed concordance line: a phrase, and its edges in the phrase-context graph."""

    phrase: list[list[str]]  # the words in each language
    contexts: list[list[list[str]]]  # for each edge and language: the left words, then the right words
    counts: list[float]  # for each edge


def parse_entry(line: str) -> Entry:
    head, tab, tail = line.partition("\t")
    phrase = split_fields(split_tokens(head), SPLIT)
    fields = split_fields(split_tokens(tail), FIELD)  # contexts and counts in turn
    if not tab or not all(phrase) or len(phrase) > 2 or len(fields) % 2:
        raise InputError(f"expected phrase<TAB>left {PHRASE_MARK} right ||| C=count, but found {excerpt(line)}")
    contexts = [[_context_words(part) for part in split_fields(field, SPLIT)] for field in fields[::2]]
    if any(len(context) != len(phrase) for context in contexts):
        raise InputError(f"{SPLIT} must be in both the phrase and its contexts, or in neither")
    return Entry(phrase, contexts, [_count(field) for field in fields[1::2]])


def _context_words(tokens: list[str]) -> list[str]:
    """Return a context's words without the <PHRASE> mark: first the left words, then the right words."""
    parts = split_fields(tokens, PHRASE_MARK)
    if len(parts) != 2 or len(parts[0]) != len(parts[1]) or not parts[0]:
        raise InputError(f"the context {excerpt(' '.join(tokens))} needs as many words before {PHRASE_MARK} as after")
    return parts[0] + parts[1]


def _count(field: list[str]) -> float:
    try:
        [count] = [float(token[2:]) for token in field if token.startswith("C=")]
    except ValueError:
        count = 0
    if not MIN_COUNT <= count <= MAX_COUNT:
        raise InputError(f"expected C=count, from {MIN_COUNT:g} to {MAX_COUNT:g}, but found {excerpt(' '.join(field))}")
    return count
