"""Reading plain text with one sentence a line, and refusing files in other formats."""

import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import cast

from induce.errors import InputError
from induce.formats.text import decode_lines, open_bytes, refuse_cr_line_ends, suffix_of
from induce.formats.treebanks.conllu import looks_like_conllu, parse_conllu
from induce.formats.treebanks.penn import looks_bracketed, parse_treebank

_SUFFIXES = re.compile(
    r"\.(?:pot?|mo|xlf|xliff|\w+xliff|tmx|tbx|csv|tsv|xls[xm]?|docx?|pptx?|od[tsp]|pdf|rtf|epub|zip|bz2|xz|x?html?|xml|sgml?"
    r"|resx|jsonl?|arb|ya?ml|toml|properties|ini|cfg|conf|desktop|strings|ftl|srt|vtt)"
)
_SIGNATURES = {
    "a PO file": rb'(?:\s*+#[^\n]*+)*+\s*+msg(?:id|ctxt)\s*"',
    "XML or HTML": rb"\s*(?i:<\?xml\s|<(?:xliff|tmx|tbx|martif|resources|!DOCTYPE|html)\b[^>]*>\s*<)",
    "JSON": rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
    "YAML or front matter": rb"---\s*\n(?:#.*\n\s*)*+[\w-]+:\s|(?:#.*\n\s*)*+[a-z][\w-]*:\s*\n +[\w-]+:\s",
    "Markdown with front matter": rb"\+\+\+\s*\n[\w.-]+ *=",
    "a file of Apple's strings": rb'(?:\s|/\*(?s:.*?)\*/|//.*)*+"[^"\n]+" *= *".*";',
    "a file of subtitles": rb"WEBVTT\b|\d+\r?\n\d\d:\d\d:\d\d[,.]\d+ -->",
    "a document or an archive": rb"%PDF-|\{\\rtf|PK\x03\x04|\x1f\x8b",
}
_FENCE = re.compile(r"[\s>]*+(?:`{3,}+|~{3,4}+) *+(?:[\w+#.-]*+|[\w+#.-]*+[ ,:]*+(?:\{.*\}|[\w-]++=[^`~]*+))\s*+")
_SECTION = re.compile(r"\[[^\[\]]++\]\s*+")
# `x = 1`, `Total = price + tax` and `error: no file` are prose, so outside a section a key must look like one.
_KEYED = re.compile(r"[a-z][\w.-]{2,}+\s*+=|[A-Za-z][\w.-]{2,}+=|[A-Za-z]\w*?[._][\w.-]*\w\s*+[=:]", re.ASCII)
_KEYED_IN_SECTION = re.compile(r"[\w.\[\]@ -]++=|[a-z][\w.-]*+:", re.ASCII)
_REMEDY = (
    "Give plain text with a sentence on each line. induce.translate also fills input=FILE.po and input=FILE.xlf. "
    "For other formats, use Weblate with induce.serve, or a converter to PO such as po4a or the Translate Toolkit"
)


def plain_lines(stream: BufferedReader, name: str | Path, reads_trees: bool = False) -> Iterator[str]:
    """Yield the lines of a stream, and raise `InputError` if it is in another format, such as XML.

    With `reads_trees`, a treebank or CoNLL-U gives a line for each sentence: its words, joined by spaces.
    """
    start, lines = stream.peek(2**16).removeprefix(b"\xef\xbb\xbf"), decode_lines(stream, name)
    first_lines = start.decode(errors="replace").splitlines()
    if reads_trees and ((is_conllu := looks_like_conllu(first_lines)) or looks_bracketed(first_lines)):
        trees = (parse_conllu if is_conllu else parse_treebank)(lines, Path(name))
        yield from (" ".join(tree.leaves) for tree in trees)
        return
    for kind, pattern in _SIGNATURES.items():
        if re.match(pattern, start):
            raise InputError(f"{name} is {kind}, and not plain text. {_REMEDY}")
    if _has_keys_and_values(first_lines):
        raise InputError(f"{name} has keys and values, as .ini and .properties do, and is not plain text. {_REMEDY}")
    for number, line in enumerate(lines, 1):
        if _FENCE.fullmatch(line):
            raise InputError.at(name, number, f"this opens a fenced block of Markdown, not plain text. {_REMEDY}")
        yield line


def _has_keys_and_values(lines: list[str]) -> bool:
    """Return whether most lines, apart from comments and continuations, are keys with values. One line is never so."""
    pattern, votes, is_continued = _KEYED, list[bool](), False
    for line in filter(None, map(str.strip, lines)):
        if _SECTION.fullmatch(line):
            pattern = _KEYED_IN_SECTION
        elif not (is_continued or line.startswith(("#", ";", "!"))):
            votes.append(bool(pattern.match(line)))
        is_continued = line.endswith("\\")
    return 2 * sum(votes) > len(votes) and sum(map(bool, lines)) > 1


def read_plain_lines(path: Path, reads_trees: bool = False) -> Iterator[str]:
    """Yield the lines of a plain text file. Raise `InputError` if its suffix or its content shows another format."""
    if _SUFFIXES.fullmatch(suffix := suffix_of(path)):
        raise InputError(f"{path} is named as a {suffix} file, which is not plain text. {_REMEDY}")
    with open_bytes(path) as stream:
        yield from refuse_cr_line_ends(plain_lines(cast(BufferedReader, stream), path, reads_trees), path)
