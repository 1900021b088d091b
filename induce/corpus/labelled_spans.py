"""Reading any labeller's spans of a treebank's sentences, in either format of `induce.label`."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np

from induce.corpus.occurrences import Labelling
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.errors import InputError, excerpt
from induce.formats.text import read_records, split_tokens
from induce.formats.treebanks.trees import unescape_word

_SPAN = re.compile(r"([0-9]+)-([0-9]+):(.+)")
_COLUMNS = ("line", "start", "end", "label")
_SAME_WORDS = "Label the treebank's own sentences and words, in its order"
_SPLIT_AGAIN = f"{_SAME_WORDS}. A run on raw text splits words in its own way, so score it by training with data.gold"


class _Entry(NamedTuple):
    line: int  # of the file, from 1
    sentence: int  # from 0
    start: int
    end: int
    label: str
    phrase: str = ""  # only a table has it


def read_labelled_spans(path: Path, text: Text) -> tuple[Spans, Labelling]:
    """Return the spans that a file labels, as positions in a treebank's `text`, with their labels.

    The file has a line of `START-END:LABEL` for each sentence, or is a table with a row for each span.
    """
    lines = list(read_records(path))
    first = next(filter(None, map(str.strip, lines)), "")
    is_table = "\t" in first and not _SPAN.match(first)
    letters, offsets = [list(map(_letters, words)) for words in text], text.offsets.tolist()
    ids: dict[str, int] = defaultdict(count().__next__)
    rows = array("q")
    for entry in _table_entries(path, lines) if is_table else _line_entries(path, lines, len(text)):
        if problem := _problem(entry, text, letters):
            raise InputError.at(path, entry.line, problem)
        offset = offsets[entry.sentence]
        rows.extend((entry.line, offset + entry.start, offset + entry.end, ids[entry.label]))
    if not rows:
        raise InputError(f"{path} labels no span. Give spans such as 0-2:X3, as induce.label writes them")
    line, start, end, labels = np.array(rows).reshape(-1, 4).T
    order = np.lexsort((end, start))
    if len(repeated := order[1:][(np.diff(start[order]) == 0) & (np.diff(end[order]) == 0)]):
        raise InputError.at(path, line[repeated.min()], "a span is labelled a second time. Give each span one label")
    return Spans(start, end), Labelling(list(ids), labels)


def _line_entries(path: Path, lines: list[str], sentences: int) -> Iterator[_Entry]:
    for number, line in enumerate(lines, 1):
        for field in split_tokens(line):
            if not (found := _SPAN.fullmatch(field)):
                remedy = "Write spans such as 0-2:X3, or a table with tabs, as induce.label does"
                raise InputError.at(path, number, f"{excerpt(field)} is not a labelled span. {remedy}")
            yield _Entry(number, number - 1, int(found[1]), int(found[2]), found[3])
    if len(lines) < sentences:
        raise InputError(f"{path} has {len(lines):,} lines for the treebank's {sentences:,} sentences. {_SAME_WORDS}")


def _table_entries(path: Path, lines: list[str]) -> Iterator[_Entry]:
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    number, line = next(numbered)
    headings = [cell.lower() for cell in _cells(path, number, line)]
    if missing := [name for name in _COLUMNS if name not in headings]:
        raise InputError.at(path, number, f"there is no heading {missing[0]}. A table needs {', '.join(_COLUMNS)}")
    for number, line in numbered:
        row = dict(zip(headings, _cells(path, number, line), strict=False))
        *places, label = (row.get(name, "") for name in _COLUMNS)
        if not (label and all(map(str.isdecimal, places))):
            raise InputError.at(path, number, "a row needs a label, and whole numbers for its line, start and end")
        sentence, start, end = map(int, places)
        yield _Entry(number, sentence - 1, start, end, label, row.get("phrase", ""))


def _cells(path: Path, number: int, line: str) -> list[str]:
    """Split one row. Rows are read one by one, so that a quotation mark that is never closed swallows no others."""
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter="\t"))]
    except csv.Error as error:
        raise InputError.at(path, number, f"this is not a row of a table: {error}") from None


def _problem(entry: _Entry, text: Text, letters: list[list[str]]) -> str:
    """Return why an entry is not a span of the text, or "" if it is one."""
    sentence, start, end = entry.sentence, entry.start, entry.end
    if not 0 <= sentence < len(letters):
        return f"there is no sentence {sentence + 1:,}: the treebank has 1 to {len(letters):,}. {_SAME_WORDS}"
    if start >= end:
        return f"the span {start}-{end} is empty. Its end is the place after its last word, so the first word is 0-1"
    if end > (length := len(letters[sentence])):
        return f"the span {start}-{end} ends after the {length} words of sentence {sentence + 1:,}. {_SPLIT_AGAIN}"
    if entry.phrase and _letters(entry.phrase) != "".join(letters[sentence][start:end]):
        words = excerpt(" ".join(text[sentence][start:end]))
        return f"the span {start}-{end} is {excerpt(entry.phrase)}, but {words} in the treebank. {_SPLIT_AGAIN}"
    return ""


def _letters(phrase: str) -> str:
    """Return a phrase's letters and digits in lower case, since a labeller may change its case and punctuation."""
    return re.sub(r"\W", "", unescape_word(phrase)).casefold()
