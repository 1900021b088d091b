"""Moses phrase tables: `source ||| target ||| scores ||| links ||| counts ||| sparse features`.

Scores are probabilities, and a table holds their -log10. Our further features go into the field of sparse ones.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from math import log10
from pathlib import Path

import numpy as np

from induce.corpus.text.text import Text
from induce.errors import InputError, excerpt
from induce.formats.alignments.pharaoh import format_link_bits, parse_link_bits
from induce.formats.cdec.escape import escape, split_fields, unescape
from induce.formats.cdec.weights import parse_number
from induce.formats.text import read_records, split_tokens
from induce.grammar.phrase_table import MAX_SOURCE_WORDS, PhraseTable
from induce.grammar.text_format import MAX_FEATURES
from induce.progress import progress

SCORES = ("FgivenE", "LexFgivenE", "EgivenF", "LexEgivenF")  # in Moses's order
_LEAST_PROBABILITY = 1e-43  # Moses takes no logarithm below -100


def format_table(table: PhraseTable) -> Iterator[str]:
    """Yield the lines of a Moses phrase table. The field of counts stays empty."""
    names = [*SCORES, *(name for name in table.features if name not in SCORES)]
    sources, targets = (
        map(" ".join, Text(list(map(escape, text.vocabulary)), text.tokens, text.offsets))
        for text in (table.source, table.target)
    )
    # Format each distinct value of a feature once.
    columns = []
    for name in names:
        values, which = np.unique(table.features.get(name, np.zeros(len(table))), return_inverse=True)
        if name in SCORES:
            texts = [f"{10 ** -float(value):.6g}" for value in values]
        else:
            texts = [f" {name} {float(value):.6g}" if value else "" for value in values]
        columns.append(np.array(texts, object)[which])
    links = format_link_bits(table.links.tolist(), table.target.offsets.tolist())
    for source, target, linked, *cells in zip(sources, targets, links, *columns, strict=True):
        scores, sparse = " ".join(cells[: len(SCORES)]), "".join(cells[len(SCORES) :])
        yield f"{source} ||| {target} ||| {scores} ||| {linked} ||| |||{sparse}"


def read_table(path: Path) -> PhraseTable:
    reader = _Reader()
    for number, line in enumerate(progress(read_records(path), "Reading the phrase table", "entries"), 1):
        try:
            if tokens := split_tokens(line):
                reader.add(tokens)
        except InputError as error:
            raise InputError.at(path, number, error) from None
    if not reader.sources:
        raise InputError(f"{path} holds no phrase pairs")
    return reader.table()


class _Reader:
    """A parser that collects the entries of a phrase table, a line at a time."""

    def __init__(self) -> None:
        self.sources: list[str] = []
        self.targets: list[str] = []
        self.links = array("I")
        # For each feature: the entries that have it, and its values there.
        self.columns: dict[str, tuple[array[int], array[float]]] = defaultdict(lambda: (array("i"), array("f")))
        self.scores_per_line = 0

    def add(self, tokens: list[str]) -> None:
        source, target, scores, links, _, sparse, *_ = split_fields(tokens) + [[]] * 5
        if not (source and scores):
            raise InputError(f"expected source ||| target ||| scores, but found {excerpt(' '.join(tokens))}")
        if len(source) > MAX_SOURCE_WORDS:
            raise InputError(f"the source is over the limit of {MAX_SOURCE_WORDS} words")
        if source[-1] == "[X]":
            raise InputError("this is a hierarchical rule table. Give a phrase-based one, or a grammar as grammar.file")
        self.scores_per_line = self.scores_per_line or len(scores)
        if len(scores) != self.scores_per_line or len(sparse) % 2:
            raise InputError(
                f"expected {self.scores_per_line} scores, as on the first line, and a value for each sparse name"
            )
        probabilities = list(map(parse_number, scores))
        if min(probabilities) < 0:
            raise InputError("a score is negative. Moses's scores are probabilities, not their logarithms")
        names = [*SCORES, *(f"PhraseModel_{place}" for place in range(len(SCORES), len(scores)))]
        features = {name: -log10(max(p, _LEAST_PROBABILITY)) for name, p in zip(names, probabilities, strict=False)}
        features |= zip(sparse[::2], map(parse_number, sparse[1::2]), strict=True)
        for name, value in features.items():
            self.columns[name][0].append(len(self.sources))
            self.columns[name][1].append(value)
        if len(self.columns) > MAX_FEATURES:
            raise InputError(f"the table has over {MAX_FEATURES} features, which is the limit")
        self.links.extend(parse_link_bits(links, len(source), len(target)))
        self.sources.append(" ".join(source))
        self.targets.append(" ".join(target))

    def table(self) -> PhraseTable:
        texts = (Text.of(map(split_tokens, lines)) for lines in (self.sources, self.targets))
        source, target = (Text(list(map(unescape, text.vocabulary)), text.tokens, text.offsets) for text in texts)
        features = {name: np.zeros(len(source), np.float32) for name in self.columns}
        for name, (rows, values) in self.columns.items():
            features[name][np.array(rows)] = values
        return PhraseTable.plain(source, target, np.array(self.links, np.uint32), features, "phrase")
