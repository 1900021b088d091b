"""GIZA++'s A3.final files. A pair takes three lines: its number, one sentence, and the other with links."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from induce.errors import InputError
from induce.formats.alignments.pharaoh import Link
from induce.formats.text import read_corpus_lines, split_tokens

_NUMBER = re.compile(r"# Sentence pair \(([0-9]{1,9})\)")
_PLACE = re.compile("[0-9]{1,9}")


def parse_giza_links(line: str) -> tuple[list[str], list[Link]]:
    """The words of `NULL ({ }) a ({ 1 2 })` after NULL, and their links, counted from 0."""
    malformed = InputError("these are not GIZA++ links, which look like NULL ({ }) word ({ 1 2 })")
    words: list[str] = []
    links = []
    tokens = iter(split_tokens(line))
    for word in tokens:
        if next(tokens, "") != "({":
            raise malformed
        while (token := next(tokens, "")) != "})":
            if not _PLACE.fullmatch(token) or not int(token):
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
    """Source-target links for each pair, and whether the file hangs its links on target words."""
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
            raise InputError.at(
                path,
                line,
                f"these are not the words of training pair {pair + 1:,}. Use the same tokenisation",
            )
        if any(other >= len(others) for _, other in links):
            raise InputError.at(path, line + 2, "a link is past the sentence's end. Run GIZA++ again")
        aligned[pair] = [(j, i) for i, j in links] if reverse else links
    return aligned, reverse


def _records(path: Path, encoding: str) -> Iterator[tuple[int, int, list[str], list[str], list[Link]]]:
    """For each pair: its line, its number from 0, the words that carry the links, the other words, and the links."""
    lines = read_corpus_lines(path, encoding)
    while lines and not lines[-1].strip():
        lines.pop()
    for start in range(0, max(len(lines), 1), 3):
        number = _NUMBER.match(lines[start]) if start + 2 < len(lines) else None
        if not number:
            raise InputError.at(
                path,
                start + 1,
                "expected '# Sentence pair (N)' and two more lines. Give a whole A3.final file",
            )
        try:
            words, links = parse_giza_links(lines[start + 2])
        except InputError as error:
            raise InputError.at(path, start + 3, error) from None
        yield start + 1, int(number[1]) - 1, words, split_tokens(lines[start + 1]), links
