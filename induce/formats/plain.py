"""Reading plain text with one sentence a line, and refusing files in other formats."""

import re
from collections.abc import Iterator
from io import BufferedReader
from pathlib import Path
from typing import cast

from induce.errors import InputError
from induce.formats.text import decode_lines, open_bytes, refuse_cr_line_ends, suffix_of

_SUFFIXES = re.compile(
    r"\.(?:pot?|mo|xlf|xliff|\w+xliff|tmx|tbx|csv|tsv|xls[xm]?|docx?|pptx?|od[tsp]|pdf|rtf|epub|zip|bz2|xz|x?html?|xml|sgml?"
    r"|resx|jsonl?|arb|ya?ml|toml|properties|strings|ftl|srt|vtt)"
)
_SIGNATURES = {
    "a PO file": rb'(?:\s*+#[^\n]*+)*+\s*+msg(?:id|ctxt)\s*"',
    "XML or HTML": rb"\s*(?i:<\?xml\s|<(?:xliff|tmx|tbx|martif|!DOCTYPE)\s[^>]*>\s*<|<(?:!DOCTYPE )?html\b[^>]*>\s*<)",
    "JSON": rb'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:',
    "a file of subtitles": rb"WEBVTT\b|\d+\r?\n\d\d:\d\d:\d\d[,.]\d+ -->",
    "a document or an archive": rb"%PDF-|\{\\rtf|PK\x03\x04|\x1f\x8b",
}
_REMEDY = "Give plain text with a sentence on each line. induce.translate also fills input=FILE.po and input=FILE.xlf"


def plain_lines(stream: BufferedReader, name: str | Path) -> Iterator[str]:
    """Return the lines of a stream. Raise `InputError` at once if it starts like another format, such as XML."""
    start = stream.peek(2**12).removeprefix(b"\xef\xbb\xbf")
    for kind, pattern in _SIGNATURES.items():
        if re.match(pattern, start):
            raise InputError(f"{name} is {kind}, and not plain text. {_REMEDY}")
    return decode_lines(stream, name)


def read_plain_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a plain text file. Raise `InputError` if its suffix or its start shows another format."""
    if _SUFFIXES.fullmatch(suffix := suffix_of(path)):
        raise InputError(f"{path} is named as a {suffix} file, which is not plain text. {_REMEDY}")
    with open_bytes(path) as stream:
        yield from refuse_cr_line_ends(plain_lines(cast(BufferedReader, stream), path), path)
