"""The grammar files of cdec (Dyer and others, 2010).

A line is `[LHS] ||| source ||| target ||| features`, with the word alignment as an optional fifth field.
"""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from induce.errors import InputError, excerpt
from induce.formats.alignments.pharaoh import format_link_bits, parse_link_bits
from induce.formats.cdec.escape import escape, split_fields, unescape
from induce.formats.cdec.weights import parse_number
from induce.formats.text import read_records, split_tokens, write_lines
from induce.grammar.rules import MAX_ARITY, NO_LABEL, NONTERMINAL, Grammar, Pattern
from induce.progress import progress

MAX_FEATURES = 256  # features are stored densely
MAX_SYMBOLS = 64  # alignments are stored as bits
_BLOCK_RULES = 50_000  # formatted at a time

_SOURCE_LABEL = re.compile(r"\[(.+?)(?:,([0-9]{1,3}))?\]")
_TARGET_LABEL = re.compile(r"\[(?:(.+),)?([0-9]{1,3})\]")
_LABEL_ESCAPES = {"%": "%25", ",": "%2C", "[": "%5B", "]": "%5D"}  # cdec cannot read the last three in a label


def _unescape_label(label: str) -> str:
    return re.sub("|".join(_LABEL_ESCAPES.values()), lambda match: chr(int(match[0][1:], 16)), label)


def write_grammar(path: Path, grammar: Grammar) -> None:
    write_lines(path, progress(format_rules(grammar), "Writing the grammar", "rules", len(grammar)))


def format_rules(grammar: Grammar) -> Iterator[str]:
    """Yield a line of a cdec grammar for each rule. Features of value 0 are left out."""
    escapes = str.maketrans(_LABEL_ESCAPES)
    labels = [label.translate(escapes) for label in (*grammar.label_names, "")]  # NO_LABEL selects the last
    # Sides become format strings, in which {1} and {2} are the nonterminals' labels.
    source_words, target_words = (
        [escape(word).replace("{", "{{").replace("}", "}}") for word in words]
        for words in (grammar.source_words, grammar.target_words)
    )
    children = ["[{1},1]", "[{2},2]"]
    target_words += reversed(children)  # the target symbols -1 and -2 select these
    sources = [
        " ".join(
            children[pattern[:at].count(NONTERMINAL)] if word == NONTERMINAL else source_words[word]
            for at, word in enumerate(pattern)
        )
        for pattern in grammar.patterns
    ]
    for start in range(0, len(grammar), _BLOCK_RULES):
        block = grammar.select(np.arange(start, min(start + _BLOCK_RULES, len(grammar))))
        words = [target_words[symbol] for symbol in block.target_symbols.tolist()]
        bounds = pairwise(block.target_offsets.tolist())
        rows = zip(block.pattern.tolist(), block.labels.tolist(), bounds, *_last_fields(block), strict=True)
        for pattern, (lhs, first, second), (low, high), *last_fields in rows:
            sides = f"[{{0}}] ||| {sources[pattern]} ||| {' '.join(words[low:high])} |||"
            yield sides.format(labels[lhs], labels[first], labels[second]) + "".join(last_fields)


def _last_fields(grammar: Grammar) -> Iterator[Iterable[str]]:
    """Yield a column of text for each feature, and one for the alignments. Each distinct value is formatted once."""
    for name, column in zip(grammar.feature_names, grammar.features.T, strict=True):
        values, which = np.unique(column, return_inverse=True)
        yield np.array([f" {name}={value!s}" if value else "" for value in values], object)[which]
    links = format_link_bits(grammar.target_links.tolist(), grammar.target_offsets.tolist())
    yield [f" ||| {each}" if each else "" for each in links]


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
    """A parser that collects a grammar's rules, a line at a time. Its dictionaries number keys as they first come."""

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
        if not (3 <= len(fields) <= 5 and len(fields[0]) == 1 and _SOURCE_LABEL.fullmatch(tokens[0]) and fields[1]):
            raise InputError(
                f"expected [LHS] ||| source ||| target ||| features, but found {excerpt(' '.join(tokens))}"
            )
        if max(len(fields[1]), len(fields[2])) > MAX_SYMBOLS:
            raise InputError(f"a side of the rule is over the limit of {MAX_SYMBOLS} symbols")
        _, source, target, features, links = fields + [[]] * (5 - len(fields))  # the last two are optional
        pattern, children = self._source(source)
        self._target(target, children)
        self.links.extend(parse_link_bits(links, len(source), len(target)))
        self._features(features)
        labels = [self.label_names[label] for label in (tokens[0][1:-1], *children)]
        self.keys.extend([self.patterns[pattern], *labels, *[NO_LABEL] * (MAX_ARITY - len(children))])

    def _source(self, tokens: list[str]) -> tuple[Pattern, list[str]]:
        """Return the pattern of a source side, and the labels of its nonterminals."""
        pattern, children = [], []
        for token in tokens:
            match = token[0] == "[" and _SOURCE_LABEL.fullmatch(token)
            pattern.append(NONTERMINAL if match else self.source_words[token])
            if match:
                children.append(match[1])
                if match[2] and int(match[2]) != len(children):
                    raise InputError(f"{excerpt(token)} must be nonterminal {len(children)}: number them in order")
        if len(children) > MAX_ARITY:
            raise InputError(f"the rule has {len(children)} nonterminals, over the limit of {MAX_ARITY}")
        if pattern == [NONTERMINAL]:
            raise InputError("one nonterminal alone is no source side. Glue is built in: remove the rule")
        return tuple(pattern), children

    def _target(self, tokens: list[str], children: list[str]) -> None:
        """Add a target side, which must use each of the source's nonterminals once."""
        used = []
        for token in tokens:
            match = token[0] == "[" and _TARGET_LABEL.fullmatch(token)
            self.symbols.append(-int(match[2]) if match else self.target_words[token])
            if match:
                used.append(int(match[2]))
                if match[1] and children[used[-1] - 1 : used[-1]] != [match[1]]:
                    raise InputError(f"the source side has no nonterminal {excerpt(token)}")
        if sorted(used) != list(range(1, len(children) + 1)):
            raise InputError("the target side must use each source nonterminal once, as [X,1] or [1]")
        self.offsets.append(len(self.symbols))

    def _features(self, tokens: list[str]) -> None:
        """Add a rule's features. A bare value is named by its place, as cdec does."""
        for place, token in enumerate(tokens):
            name, _, value = token.rpartition("=")
            self.feature_values.append(parse_number(value))
            self.feature_ids.append(self.feature_names[name or f"PhraseModel_{place}"])
            if len(self.feature_names) > MAX_FEATURES:
                raise InputError(f"the grammar is over the limit of {MAX_FEATURES} distinct features")
        self.feature_counts.append(len(tokens))

    def grammar(self) -> Grammar:
        """Return the rules read so far, sorted by pattern and labels."""
        keys = np.array(self.keys).reshape(-1, 2 + MAX_ARITY)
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
