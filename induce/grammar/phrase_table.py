"""The phrase table of phrase-based and example-based translation, as columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from induce.arrays import Arrays, Floats, Ints, find_sorted, offsets_of, ranges, scramble
from induce.corpus.text.span_keys import SpanKeys, sentence_keys
from induce.corpus.text.spans import Spans, all_spans
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, unpack_strings
from induce.grammar.vocabulary import UsedWords

MAX_SOURCE_WORDS = 30  # alignments are stored as bits
# What an entry is, as derivations name it. The first four are EBMT's memories, from most context to least.
KINDS = ("sentence", "chunk", "template", "word", "phrase", "copy", "guess", "memory")
NO_EXAMPLE = -1
BEFORE, AFTER, WITHIN = range(3)  # the kinds of context, for `context_keys`
_SENTENCE_EDGE = -2  # as a neighbouring word; -1 is an unknown one


@dataclass(frozen=True, eq=False)
class Query:
    """Every span of some input sentences that a phrase table entry could match."""

    text: Text  # numbered as the table's source
    spans: Spans

    @classmethod
    def of(cls, sentences: Iterable[Sequence[str]], known: Text) -> "Query":
        text = Text.of(sentences).numbered_as(known)
        return cls(text, all_spans(text, MAX_SOURCE_WORDS))

    @cached_property
    def keys_of(self) -> SpanKeys:
        """A function that hashes any spans of the sentences."""
        return SpanKeys(self.text)

    @cached_property
    def keys(self) -> Ints:
        """The hash of the words of each of `spans`."""
        return self.keys_of(self.spans)


def neighbour_words(text: Text, spans: Spans) -> Ints:
    """Return [2, spans]: the word before each span and the one after it, or -2 at the ends of a sentence."""
    sentence = text.sentence_of(spans.start)
    starts_sentence, ends_sentence = spans.start == text.offsets[sentence], spans.end == text.offsets[sentence + 1]
    before = np.where(starts_sentence, _SENTENCE_EDGE, text.tokens.take(spans.start - 1, mode="clip"))
    after = np.where(ends_sentence, _SENTENCE_EDGE, text.tokens.take(spans.end, mode="clip"))
    return np.stack([before, after])


def context_keys(source_keys: Ints, target_keys: Ints, role: int, values: Ints) -> Ints:
    """Hash each phrase pair with a word BEFORE or AFTER its source, or with a sentence that it is WITHIN."""
    return scramble(scramble(source_keys) + target_keys) + scramble(3 * values.astype(np.int64) + role)


def example_contexts(text: Text, spans: Spans, source_keys: Ints, target_keys: Ints) -> Ints:
    """Return the sorted `context_keys` of the phrase pairs whose source sides occur at `spans` of the text."""
    before, after = neighbour_words(text, spans)
    by_role = {BEFORE: before, AFTER: after, WITHIN: text.sentence_of(spans.start)}
    return np.sort([context_keys(source_keys, target_keys, *each) for each in by_role.items()], axis=None)


@dataclass(frozen=True, eq=False)
class PhraseTable:
    """A table of phrase pairs with their word alignments and features. Phrases are looked up by `SpanKeys`."""

    source: Text  # a sentence for each entry
    target: Text
    links: Ints  # uint32, for each target token: bit s says that it is aligned to source word s
    features: dict[str, Floats]
    kind: Ints  # an index into KINDS
    example: Ints  # a training pair that has the entry, or NO_EXAMPLE
    contexts: Ints = field(default_factory=lambda: np.zeros(0, np.uint64))  # sorted `context_keys` of the examples
    used: tuple[UsedWords, UsedWords] | None = None  # after `for_input`; `contexts` keep the words' first numbers

    @classmethod
    def plain(cls, source: Text, target: Text, links: Ints, features: dict[str, Floats], kind: str) -> "PhraseTable":
        """Make a table whose entries have no training example."""
        size = len(source)
        return cls(source, target, links, features, np.full(size, KINDS.index(kind)), np.full(size, NO_EXAMPLE))

    def __len__(self) -> int:
        return len(self.kind)

    @cached_property
    def source_keys(self) -> Ints:
        return sentence_keys(self.source)

    @cached_property
    def target_keys(self) -> Ints:
        return sentence_keys(self.target)

    @cached_property
    def _by_source(self) -> tuple[Ints, Ints, Ints, Ints]:
        """The entries sorted by source key; the distinct keys; and the start and size of each key's run."""
        order = self.source_keys.argsort(kind="stable")
        keys, counts = np.unique(self.source_keys, return_counts=True)
        return order, keys, offsets_of(counts), np.append(counts, 0)  # an absent key, at -1, has an empty run

    def find(self, keys: Ints) -> tuple[Ints, Ints]:
        """Look up source keys. For each entry found, return the index of its key and the index of the entry."""
        order, known, starts, sizes = self._by_source
        run = find_sorted(known, keys)
        asked, places = ranges(starts[run], sizes[run])
        return asked, order[places]

    def select(self, entries: Ints) -> "PhraseTable":
        """Return a table of the given entries, in the given order."""
        source, target = (text.chosen(entries) for text in (self.source, self.target))
        links = self.links[ranges(self.target.offsets[entries], target.lengths)[1]]
        features = {name: values[entries] for name, values in self.features.items()}
        kind, example = self.kind[entries], self.example[entries]
        return PhraseTable(source, target, links, features, kind, example, self.contexts, self.used)

    def for_input(self, sentences: Iterable[Sequence[str]], source: Text, target: Text) -> "PhraseTable":
        """Cut the vocabularies, now those of `source` and `target`, down to the entries' and the sentences' words."""
        words, texts, used = dict.fromkeys(chain.from_iterable(sentences)), [], []
        for text, known in ((self.source, source), (self.target, target)):
            of_input = np.array([known.ids.get(word, -1) for word in words], np.int32)
            used.append(UsedWords.of(text.vocabulary, text.tokens, of_input))
            texts.append(Text(used[-1].words, used[-1].renumbered(text.tokens), text.offsets))
        return replace(self, source=texts[0], target=texts[1], used=(used[0], used[1]))

    def as_in_contexts(self, text: Text, side: int) -> Text:
        """Convert a source (side 0) or target (1) text from the table's word ids to those that `contexts` hashes."""
        return replace(text, tokens=self.used[side].original(text.tokens)) if self.used else text

    @cached_property
    def context_pairs(self) -> tuple[Ints, Ints]:
        """The source and target keys of each entry, for `context_keys`."""
        return sentence_keys(self.as_in_contexts(self.source, 0)), sentence_keys(self.as_in_contexts(self.target, 1))

    def with_features(self, **features: Floats) -> "PhraseTable":
        return replace(self, features=self.features | features)

    def prefixed_with(self, prefixes: "PhraseTable") -> "PhraseTable":
        """Return a table with entry n of `prefixes` in front of entry n, on both sides. Their features add up."""
        shifts = prefixes.source.lengths.repeat(self.target.lengths).astype(np.uint32)
        shifted = replace(self, links=self.links << shifts)
        # Interleave the two tables, and drop every second boundary between entries.
        interleaved = np.arange(2 * len(self)).reshape(2, -1).T.ravel()
        pairs = concatenate([prefixes, shifted]).select(interleaved)
        source, target = (replace(text, offsets=text.offsets[::2]) for text in (pairs.source, pairs.target))
        features = {name: values[::2] + values[1::2] for name, values in pairs.features.items()}
        return PhraseTable(source, target, pairs.links, features, self.kind, self.example)

    def to_arrays(self) -> Arrays:
        """Return the arrays of a table that was read from a file. Kinds, examples and contexts are not stored."""
        features = {"names": pack_strings(list(self.features)), "features": np.array(list(self.features.values()))}
        return self.source.to_arrays("source") | self.target.to_arrays("target") | features | {"links": self.links}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "PhraseTable":
        features = dict(zip(unpack_strings(arrays["names"]), arrays["features"], strict=True))
        source, target = Text.from_arrays(arrays, "source"), Text.from_arrays(arrays, "target")
        return cls.plain(source, target, arrays["links"], features, "phrase")


def concatenate(parts: Sequence[PhraseTable]) -> PhraseTable:
    """Join tables. The last one's vocabularies must hold the others'. A feature that a table lacks is 0 there."""
    source, target = (
        Text(
            texts[-1].vocabulary,
            np.concatenate([text.tokens for text in texts]),
            offsets_of(np.concatenate([text.lengths for text in texts])),
        )
        for texts in ([part.source for part in parts], [part.target for part in parts])
    )
    features = {
        name: np.concatenate([part.features.get(name, np.zeros(len(part))) for part in parts], dtype=np.float32)
        for name in dict.fromkeys(name for part in parts for name in part.features)
    }
    links, kind, example, contexts = (
        np.concatenate([getattr(part, column) for part in parts]) for column in ("links", "kind", "example", "contexts")
    )
    return PhraseTable(source, target, links, features, kind, example, np.sort(contexts))
