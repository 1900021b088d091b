"""ARPA language model files."""

import logging
import math
import re
from array import array
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from induce.arrays import Floats, Ints
from induce.decode.lm.model import END, MAX_ORDER, SPECIAL, START, UNKNOWN, LanguageModel, Ngrams
from induce.errors import InputError, excerpt
from induce.formats.cdec.escape import escape, unescape
from induce.formats.text import read_records, split_tokens, write_lines
from induce.piecewise import blocks, grouped, take
from induce.progress import progress
from induce.spill import GrowingArray

log = logging.getLogger(__name__)

_IMPOSSIBLE = -100.0  # log10; stands for minus infinity, and for an unknown word where there is no <unk>
_BLOCK_LINES = 2**14  # formatted, or parsed, at a time
_COUNT = re.compile(r"ngram ([0-9]{1,3}) ?= ?([0-9]{1,15})")


def write_arpa(path: Path, model: LanguageModel) -> None:
    write_lines(path, progress(_format(model), "Writing the language model", "lines"))


def _format(model: LanguageModel) -> Iterator[str]:
    names = np.array([*SPECIAL, *map(escape, model.vocabulary)], object)
    yield "\\data\\"
    yield from (f"ngram {n}={len(table.words)}" for n, table in enumerate(model.ngrams, 1))
    for n, table in enumerate(model.ngrams, 1):
        yield f"\n\\{n}-grams:"
        line = "{:.7g}\t{}\t{:.7g}" if n < model.order else "{:.7g}\t{}"
        for start in range(0, len(table.words), _BLOCK_LINES):
            part = slice(start, start + _BLOCK_LINES)
            words = map(" ".join, zip(*names[table.words[part].T].tolist(), strict=True))
            yield from map(line.format, table.log_probability[part].tolist(), words, table.backoff[part].tolist())
    yield "\n\\end\\"


def read_arpa(path: Path) -> LanguageModel:
    """Read a plain or `.gz` ARPA file. A missing <unk>, <s> or </s> is added, with a warning."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(8) == b"mmap lm ":
                raise InputError(f"{path} is a KenLM binary. Give the ARPA file that it was built from")

    # Skip to the header.
    numbered = enumerate(progress(read_records(path), "Reading the language model", "lines"), 1)
    lines = ((number, fields) for number, line in numbered if (fields := split_tokens(line)))
    if not any(fields == ["\\data\\"] for _, fields in lines):
        raise InputError(f"{path} is not an ARPA language model: it has no \\data\\ line")

    # Read the counts that the header announces, and then a section for each order.
    ids = {word: number for number, word in enumerate(SPECIAL)}
    sizes: list[int] = []
    sections: list[_Section] = []
    for number, fields in lines:
        try:
            if fields == ["\\end\\"]:
                break
            if fields == [f"\\{len(sections) + 1}-grams:"] and len(sections) < len(sizes):
                sections.append(_Section(len(sections) + 1))
            elif sections:
                sections[-1].add(fields, ids)
            elif (match := _COUNT.fullmatch(" ".join(fields))) and int(match[1]) == len(sizes) + 1:
                sizes.append(int(match[2]))
                if len(sizes) > MAX_ORDER:
                    raise InputError(f"the order is over the limit of {MAX_ORDER}")
            else:
                raise InputError(f"expected ngram {len(sizes) + 1}=COUNT or \\1-grams:")
        except InputError as error:
            raise InputError.at(path, number, error) from None
    else:
        raise InputError(f"{path} has no \\end\\ line, so it may be cut off. Copy it again")
    deque(lines, maxlen=0)  # gzip checks its CRC only at the end of the file

    # Check the sections against the header, and complete the unigrams.
    found = [section.size for section in sections]
    if found != sizes or not sizes:
        raise InputError(f"{path} announces {sizes} n-grams of each order, but holds {found}. Build it again")
    # Some toolkits write <UNK>. Beside <unk>, that is a plain word.
    alias = None if UNKNOWN in sections[0].special else ids.pop("<UNK>", None)
    sections[0].special |= {UNKNOWN} if alias else set()
    for word, value in ((UNKNOWN, _IMPOSSIBLE), (START, _IMPOSSIBLE), (END, 0)):
        if word not in sections[0].special:
            log.warning("%s has no %s; giving it a log10 probability of %g", path, SPECIAL[word], value)
            sections[0].add([str(value), SPECIAL[word]], ids)
    vocabulary = [unescape(word) for word in ids][len(SPECIAL) :]
    return LanguageModel(vocabulary, [section.ngrams(alias) for section in sections])


class _Section:
    """A parser that collects the n-grams of one order."""

    def __init__(self, n: int) -> None:
        self.n, self.size = n, 0
        self.special: set[int] = set()  # the special words among the unigrams
        self._earlier_words, self._earlier_values = GrowingArray(), GrowingArray()
        self._words = array("i")  # n for each n-gram
        self._values = array("d")  # two for each n-gram: its log10 probability and backoff

    def add(self, fields: list[str], ids: dict[str, int]) -> None:
        """Add the n-gram of one line. A unigram also numbers its word in `ids`."""
        n = self.n
        try:
            probability = float(fields[0])
            backoff = float(fields[n + 1]) if len(fields) > n + 1 else 0.0
        except ValueError:
            probability = backoff = math.nan
        if not (n < len(fields) < n + 3 and probability < 1e-3 and backoff < -_IMPOSSIBLE):
            raise InputError(
                f"expected a log10 probability, {n} word(s) and at most a backoff, "
                f"but found {excerpt(' '.join(fields))}"
            )
        if n == 1 and ids.setdefault(fields[1], len(ids)) < len(SPECIAL):
            self.special.add(ids[fields[1]])
        try:
            self._words.extend(map(ids.__getitem__, fields[1 : n + 1]))
        except KeyError as error:
            raise InputError(f"the word {excerpt(error.args[0])} is not among the 1-grams") from None
        self._values.extend((probability, backoff))
        self.size += 1
        if not self.size % _BLOCK_LINES:
            self._flush()

    def _flush(self) -> None:
        self._earlier_words.append(np.array(self._words).reshape(-1, self.n))
        self._earlier_values.append(np.array(self._values).reshape(-1, 2).clip(min=_IMPOSSIBLE))
        del self._words[:], self._values[:]

    def ngrams(self, alias: int | None) -> Ngrams:
        """Return the n-grams read. `alias` is the id of a word that stands for <unk>; higher ids move down by one."""
        self._flush()
        words, values = self._earlier_words.finished(), self._earlier_values.finished()
        if alias:
            words = np.where(words == alias, UNKNOWN, words - (words > alias)).astype(words.dtype)
        rows = _likeliest_rows(words, values[:, 0])
        return Ngrams(take(words, rows), take(values[:, 0], rows), take(values[:, 1], rows))


def _likeliest_rows(words: Ints, probabilities: Floats) -> Ints:
    """Return one row for each distinct n-gram, in sorted order.

    Composed and decomposed spellings read as one word, so an n-gram can come twice. The more probable row is kept.
    """
    ngram, best = grouped(len(words), lambda rows: words[rows].T)
    for block in blocks(len(words)):
        for row in block.start + np.flatnonzero(probabilities[block] > probabilities[best[ngram[block]]]):
            best[ngram[row]] = max(best[ngram[row]], row, key=probabilities.__getitem__)
    return best
