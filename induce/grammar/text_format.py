"""cdec's grammar files: `[LHS] ||| source ||| target ||| features`, with word links as an optional fifth field."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from induce.errors import InputError, excerpt
from induce.formats.escape import escape, split_fields, unescape
from induce.formats.links import format_link_bits, parse_link_bits
from induce.formats.text import read_records, split_tokens, write_lines
from induce.formats.weights import parse_number
from induce.grammar.rules import GAP, MAX_GAPS, NO_LABEL, Grammar, Pattern
from induce.progress import progress

MAX_FEATURES = 256  # features are stored densely
MAX_SYMBOLS = 64  # links are stored as bits

_SOURCE_GAP = re.compile(r"\[(.+?)(?:,([0-9]{1,3}))?\]")
_TARGET_GAP = re.compile(r"\[(?:(.+),)?([0-9]{1,3})\]")
_LABEL_ESCAPES = {
    "%": "%25",
    ",": "%2C",
    "[": "%5B",
    "]": "%5D",
}  # cdec cannot read the last three in a label


def _escape_label(label: str) -> str:
    return label.translate(str.maketrans(_LABEL_ESCAPES))


def _unescape_label(label: str) -> str:
    return re.sub("|".join(_LABEL_ESCAPES.values()), lambda match: chr(int(match[0][1:], 16)), label)


def write_grammar(path: Path, grammar: Grammar) -> None:
    write_lines(path, progress(format_rules(grammar), "Writing the grammar", "rules", len(grammar)))


def format_rules(grammar: Grammar) -> Iterator[str]:
    labels = [*map(_escape_label, grammar.label_names), ""]
    # Sides become format strings, in which {1} and {2} are the gaps' labels.
    source_words, target_words = (
        [escape(word).replace("{", "{{").replace("}", "}}") for word in words]
        for words in (grammar.source_words, grammar.target_words)
    )
    gaps = ["[{1},1]", "[{2},2]"]
    target_words += reversed(gaps)
    sources = [
        " ".join(
            gaps[pattern[:at].count(GAP)] if word == GAP else source_words[word] for at, word in enumerate(pattern)
        )
        for pattern in grammar.patterns
    ]
    for start in range(0, len(grammar), 50_000):
        block = grammar.select(np.arange(start, min(start + 50_000, len(grammar))))
        words = [target_words[symbol] for symbol in block.target_symbols.tolist()]
        columns = []
        for name, column in zip(grammar.feature_names, block.features.T, strict=True):
            values, which = np.unique(column, return_inverse=True)
            columns.append(np.array([f" {name}={value!s}" if value else "" for value in values], object)[which])
        links = format_link_bits(block.target_links.tolist(), block.target_offsets.tolist())
        columns.append(np.array([each and f" ||| {each}" for each in links], object))
        rows = zip(
            block.pattern.tolist(),
            block.labels.tolist(),
            pairwise(block.target_offsets.tolist()),
            *columns,
            strict=True,
        )
        for pattern, (parent, first, second), (low, high), *features in rows:
            sides = f"[{{0}}] ||| {sources[pattern]} ||| {' '.join(words[low:high])} |||"
            yield sides.format(labels[parent], labels[first], labels[second]) + "".join(features)


def read_grammar(path: Path) -> Grammar:
    reader = _Reader()
    for number, line in enumerate(progress(read_records(path), "Reading the grammar", "rules"), 1):
        tokens = split_tokens(line)
        try:
            if tokens and not tokens[0].startswith("#"):
                reader.add(tokens)
        except InputError as error:
            raise InputError.at(path, number, error) from None
    return reader.grammar()


class _Reader:
    def __init__(self) -> None:
        self.source_words: dict[str, int] = defaultdict(count().__next__)
        self.target_words: dict[str, int] = defaultdict(count().__next__)
        self.label_names: dict[str, int] = defaultdict(count().__next__)
        self.feature_names: dict[str, int] = defaultdict(count().__next__)
        self.patterns: dict[Pattern, int] = defaultdict(count().__next__)
        self.keys = array("i")  # for each rule: its pattern and its three labels
        self.symbols, self.offsets, self.links = array("i"), array("q", [0]), array("Q")
        self.feature_ids, self.feature_values, self.feature_counts = array("h"), array("f"), array("i")

    def add(self, tokens: list[str]) -> None:
        fields = split_fields(tokens)
        if not (3 <= len(fields) <= 5 and len(fields[0]) == 1 and _SOURCE_GAP.fullmatch(tokens[0]) and fields[1]):
            raise InputError(
                f"expected [LHS] ||| source ||| target ||| features, but found {excerpt(' '.join(tokens))}"
            )
        if max(len(fields[1]), len(fields[2])) > MAX_SYMBOLS:
            raise InputError(f"a side of the rule is over the limit of {MAX_SYMBOLS} symbols")
        pattern, gaps = self._source(fields[1])
        self._target(fields[2], gaps)
        self.links.extend(parse_link_bits(fields[4] if len(fields) > 4 else [], len(fields[1]), len(fields[2])))
        self._features(fields[3] if len(fields) > 3 else [])
        labels = [self.label_names[label] for label in (tokens[0][1:-1], *gaps)]
        self.keys.extend([self.patterns[pattern], *labels, *[NO_LABEL] * (MAX_GAPS - len(gaps))])

    def _source(self, tokens: list[str]) -> tuple[Pattern, list[str]]:
        pattern, gaps = [], []
        for token in tokens:
            match = token[0] == "[" and _SOURCE_GAP.fullmatch(token)
            pattern.append(GAP if match else self.source_words[token])
            if match:
                gaps.append(match[1])
                if match[2] and int(match[2]) != len(gaps):
                    raise InputError(f"{excerpt(token)} must be gap {len(gaps)}: number source gaps in order")
        if len(gaps) > MAX_GAPS:
            raise InputError(f"the rule has {len(gaps)} gaps, over the limit of {MAX_GAPS}")
        if pattern == [GAP]:
            raise InputError("a source side of one gap alone is not supported. Glue is built in: remove the rule")
        return tuple(pattern), gaps

    def _target(self, tokens: list[str], gaps: list[str]) -> None:
        used = []
        for token in tokens:
            match = token[0] == "[" and _TARGET_GAP.fullmatch(token)
            self.symbols.append(-int(match[2]) if match else self.target_words[token])
            if match:
                used.append(int(match[2]))
                if match[1] and gaps[used[-1] - 1 : used[-1]] != [match[1]]:
                    raise InputError(f"the source side has no gap {excerpt(token)}")
        if sorted(used) != list(range(1, len(gaps) + 1)):
            raise InputError(f"the target side must use each of the {len(gaps)} gap(s) once, as [X,1] or [1]")
        self.offsets.append(len(self.symbols))

    def _features(self, tokens: list[str]) -> None:
        for place, token in enumerate(tokens):
            name, _, value = token.rpartition("=")
            self.feature_values.append(parse_number(value))
            self.feature_ids.append(self.feature_names[name or f"PhraseModel_{place}"])
            if len(self.feature_names) > MAX_FEATURES:
                raise InputError(f"the grammar is over the limit of {MAX_FEATURES} distinct features")
        self.feature_counts.append(len(tokens))

    def grammar(self) -> Grammar:
        keys = np.array(self.keys).reshape(-1, 2 + MAX_GAPS)
        features = np.zeros((len(keys), len(self.feature_names)), np.float32)
        features[np.arange(len(keys)).repeat(self.feature_counts), self.feature_ids] = self.feature_values
        grammar = Grammar(
            [unescape(word) for word in self.source_words],
            [unescape(word) for word in self.target_words],
            [_unescape_label(label) for label in self.label_names],
            list(self.feature_names),
            list(self.patterns),
            keys[:, 0],
            keys[:, 1:],
            np.array(self.symbols),
            np.array(self.offsets),
            np.array(self.links),
            features,
        )
        return grammar.select(np.lexsort(keys.T[::-1]))
