"""GIZA++'s A3.final files. A pair takes three lines: its number, one sentence, and the other with the alignment."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from induce.errors import InputError
from induce.formats.alignments.pharaoh import Link
from induce.formats.text import read_corpus_lines, split_tokens

_NUMBER = re.compile(r"# Sentence pair \(([0-9]{1,9})\)")
_POSITION = re.compile("[0-9]{1,9}")


def parse_giza_links(line: str) -> tuple[list[str], list[Link]]:
    """Parse `NULL ({ }) a ({ 1 2 })` into the words after NULL and their alignment links, counted from 0."""
    malformed = InputError("this is not a GIZA++ alignment, which looks like NULL ({ }) word ({ 1 2 })")
    words: list[str] = []
    links = []
    tokens = iter(split_tokens(line))
    for word in tokens:
        if next(tokens, "") != "({":
            raise malformed
        while (token := next(tokens, "")) != "})":
            if not _POSITION.fullmatch(token) or not int(token):
                raise malformed
            if words:
                links.append((len(words) - 1, int(token) - 1))
        words.append(word)
    if words[:1] != ["NULL"]:
        raise malformed
    return words[1:], links


def read_giza(
    path: Path, sources: Sequence[list[str]], targets: Sequence[list[str]], encoding: str = "utf-8"
) -> tuple[list[list[Link]], bool]:
    """Return each pair's alignment as (source, target) links, and whether the file's direction is the reverse one.

    In the reverse direction, the line that starts with NULL is the target sentence.
    """
    records = list(_records(path, encoding))
    for line, pair, _, _, _ in records:
        if not 0 <= pair < len(sources):
            raise InputError.at(path, line, f"the corpus has no pair {pair + 1:,}. Align the same text")
    # The file's direction is the one in which more of its sentences match the corpus.
    forward = sum(words == sources[pair] for _, pair, words, _, _ in records)
    reverse = sum(words == targets[pair] for _, pair, words, _, _ in records) > forward
    aligned: list[list[Link]] = [[] for _ in sources]
    for line, pair, words, others, links in records:
        if ((others, words) if reverse else (words, others)) != (sources[pair], targets[pair]):
            problem = f"these are not the words of training pair {pair + 1:,}. Use the same tokenization"
            raise InputError.at(path, line, problem)
        if any(other >= len(others) for _, other in links):
            raise InputError.at(path, line + 2, "a word position is out of range. Run GIZA++ again")
        aligned[pair] = [(j, i) for i, j in links] if reverse else links
    return aligned, reverse


def _records(path: Path, encoding: str) -> Iterator[tuple[int, int, list[str], list[str], list[Link]]]:
    """Yield each pair's line number, its index, the words of its NULL line, the other words, and the alignment."""
    lines = read_corpus_lines(path, encoding)
    while lines and not lines[-1].strip():
        lines.pop()
    for start in range(0, max(len(lines), 1), 3):
        number = _NUMBER.match(lines[start]) if start + 2 < len(lines) else None
        if not number:
            problem = "expected '# Sentence pair (N)' and two more lines. Give a whole A3.final file"
            raise InputError.at(path, start + 1, problem)
        try:
            words, links = parse_giza_links(lines[start + 2])
        except InputError as error:
            raise InputError.at(path, start + 3, error) from None
        yield start + 1, int(number[1]) - 1, words, split_tokens(lines[start + 1]), links
