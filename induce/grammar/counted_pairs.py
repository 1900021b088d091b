"""Phrase scoring (Koehn, Och and Marcu, 2003) on demand: a phrase table is counted for the input sentences alone.

The features are those of `induce.grammar.extract`. Counts are exact, unless a source phrase occurs more often than
`most_occurrences`. Its counts are then scaled up from evenly spaced occurrences.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from induce.arrays import (
    Arrays,
    Floats,
    Ints,
    distinct,
    find_sorted,
    offsets_of,
    ranges,
    ranks_in_runs,
    run_starts,
    scramble,
)
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.span_keys import SpanKeys
from induce.corpus.text.spans import Spans
from induce.formats.storage.archive import pack_strings, prefixed, unpack_strings
from induce.grammar.lexical import running_costs
from induce.grammar.phrase_pairs import PhrasePairs
from induce.grammar.phrase_table import KINDS, MAX_SOURCE_WORDS, PhraseTable, example_contexts
from induce.piecewise import narrowed

MOST_TRANSLATIONS = 50  # of one source phrase; the most frequent are kept
_TABLES = ("sources", "offsets", "order", "targets", "target_counts")


@dataclass(frozen=True, eq=False)
class IndexedCorpus:
    """A parallel corpus, indexed to give the hashes, lexical weights and word alignment of any phrase pair."""

    corpus: ParallelCorpus
    tables: Arrays
    most_occurrences: int = 0  # how many occurrences of one source phrase are counted; 0 for all

    @classmethod
    def of(cls, corpus: ParallelCorpus) -> "IndexedCorpus":
        tables = {"links_by_target": narrowed(corpus.links[corpus.links[:, 1].argsort(kind="stable")])}
        tables["target_costs"], tables["source_costs"] = running_costs(corpus)
        for side, linked in zip(("source", "target"), corpus.links.T, strict=True):
            text = getattr(corpus, side)
            tables[f"{side}_keys"] = SpanKeys(text).table
            tables[f"{side}_links_before"] = narrowed(offsets_of(np.bincount(linked, minlength=len(text.tokens))))
        return cls(corpus, tables)

    def source_keys(self, spans: Spans) -> Ints:
        return SpanKeys(self.tables["source_keys"])(spans)

    def target_keys(self, spans: Spans) -> Ints:
        return SpanKeys(self.tables["target_keys"])(spans)

    def lexical_costs(self, pairs: PhrasePairs) -> Floats:
        """Return [2, pairs]: -log10 of the lexical weight of the target given the source, and of the reverse."""
        sides = (self.tables["target_costs"], pairs.target), (self.tables["source_costs"], pairs.source)
        return np.stack([costs[spans.end] - costs[spans.start] for costs, spans in sides])

    def entries(self, pairs: PhrasePairs, kind: str) -> tuple[PhraseTable, Ints]:
        """Return an entry without features for each pair, and how many alignment links cross its boundary."""
        source, target = pairs.source, pairs.target
        sources = self.corpus.source.slices(source.start, source.lengths)
        targets = self.corpus.target.slices(target.start, target.lengths)

        # The links of each target span, as (i, j) counted from the start of its pair.
        source_before, target_before = self.tables["source_links_before"], self.tables["target_links_before"]
        target_links = target_before[target.end] - target_before[target.start]
        pair, link = ranges(target_before[target.start], target_links)
        i, j = (self.tables["links_by_target"][link] - pairs.bounds[::2, pair].T).T
        inside = (i >= 0) & (i < source.lengths[pair])
        bits = np.zeros(len(targets.tokens), np.uint32)
        np.bitwise_or.at(bits, (targets.offsets[pair] + j)[inside], (1 << i[inside]).astype(np.uint32))

        source_links = source_before[source.end] - source_before[source.start]
        loose_links = target_links + source_links - 2 * np.bincount(pair[inside], minlength=len(pairs))
        kinds, example = np.full(len(pairs), KINDS.index(kind)), self.corpus.source.sentence_of(source.start)
        return PhraseTable(sources, targets, bits, {}, kinds, example), loose_links


@dataclass(frozen=True, eq=False)
class CountedPairs:
    """Phrase pairs indexed by their source phrase, from which phrase tables are counted."""

    index: IndexedCorpus
    pairs: PhrasePairs
    kind: str
    pair_features: Arrays  # each has a value for each pair. An entry gets the highest among its occurrences
    sources: Ints  # the distinct source keys, sorted
    offsets: Ints  # the pairs with the source key sources[n] are order[offsets[n]:offsets[n + 1]]
    order: Ints
    targets: Ints  # the distinct target keys, sorted
    target_counts: Ints

    @classmethod
    def of(cls, index: IndexedCorpus, pairs: PhrasePairs, kind: str, **pair_features: Floats) -> "CountedPairs":
        keys = index.source_keys(pairs.source)
        usable = np.flatnonzero(pairs.source.lengths <= MAX_SOURCE_WORDS)
        order = narrowed(usable[keys[usable].argsort(kind="stable")])
        starts = np.flatnonzero(run_starts(keys[order]))
        targets, counts = np.unique(index.target_keys(pairs.target), return_counts=True)
        offsets = narrowed(np.append(starts, len(order)))
        return cls(index, pairs, kind, pair_features, keys[order[starts]], offsets, order, targets, narrowed(counts))

    def to_arrays(self) -> Arrays:
        """Return the arrays to store. The corpus index is left out, since many sets of pairs share it."""
        arrays = {name: getattr(self, name) for name in _TABLES} | prefixed("features", self.pair_features)
        return arrays | {"bounds": self.pairs.bounds, "names": pack_strings([self.kind, *self.pair_features])}

    @classmethod
    def from_arrays(cls, arrays: Arrays, index: IndexedCorpus) -> "CountedPairs":
        kind, *names = unpack_strings(arrays["names"])
        features = {name: arrays[f"features.{name}"] for name in names}
        return cls(index, PhrasePairs(arrays["bounds"]), kind, features, *(arrays[name] for name in _TABLES))

    @cached_property
    def entries(self) -> PhrasePairs:
        """The first occurrence of each distinct phrase pair."""
        pairs, index = self.pairs[np.sort(self.order)], self.index
        keys = scramble(index.source_keys(pairs.source)) + index.target_keys(pairs.target)
        return pairs[np.sort(np.unique(keys, return_index=True)[1])]

    def table(self, keys: Ints, contexts: bool = False, most: int = MOST_TRANSLATIONS) -> PhraseTable:
        """Return the entries for the source phrases with these keys, with at most `most` translations each.

        With `contexts`, the table records the neighbouring words and the sentence of every occurrence.
        """
        # Gather the occurrences of the source phrases.
        found = find_sorted(self.sources, distinct(keys))
        found = found[found >= 0]
        in_corpus = (self.offsets[found + 1] - self.offsets[found]).astype(np.int64)
        counted = in_corpus.clip(max=self.index.most_occurrences or None)
        source, rank = ranges(0, counted)
        rows = self.order[self.offsets[found][source] + rank * in_corpus[source] // counted[source]]
        pairs = self.pairs[rows]
        targets = self.index.target_keys(pairs.target)
        costs = self.index.lexical_costs(pairs).round(4)

        # Group them into entries. An entry's example is its earliest occurrence with the best lexical weights.
        order = np.lexsort((rows, costs.sum(axis=0), targets, source))
        starts = np.flatnonzero(run_starts(source[order]) | run_starts(targets[order]))
        first, count_ef = order[starts], np.diff(starts, append=len(order))

        # Keep the most frequent translations of each source phrase.
        ranked = np.lexsort((rows[first], costs.sum(axis=0)[first], -count_ef, source[first]))
        kept = ranked[ranks_in_runs(source[first[ranked]]) < most]
        first, seen_once = first[kept], count_ef[kept] == 1
        count_f, count_ef = in_corpus[source[first]], count_ef[kept] * (in_corpus / counted)[source[first]]

        # Score the entries.
        table, loose_links = self.index.entries(pairs[first], self.kind)
        edges = np.stack([table.target.offsets[:-1], table.target.offsets[1:] - 1])  # first and last target word
        count_e = self.target_counts[self.targets.searchsorted(targets[first])]
        features = {
            "FgivenE": np.log10((count_e / count_ef).clip(min=1)),
            "LexFgivenE": costs[1, first],
            "EgivenF": np.log10(count_f / count_ef),
            "LexEgivenF": costs[0, first],
            "CountEF": np.log10(1 + count_ef),
            "CountF": np.log10(1 + count_f),
            "IsSingletonFE": seen_once,
            "IsSingletonF": count_f == 1,
            "LooseLinks": loose_links,
            "UnlinkedEdges": (np.append(table.links, 0)[edges] == 0).sum(axis=0),
        }
        for name, values in self.pair_features.items():
            features[name] = np.maximum.reduceat(values[rows[order]], starts)[kept]
        if contexts:
            seen = example_contexts(self.index.corpus.source, pairs.source, self.sources[found][source], targets)
            table = replace(table, contexts=seen)
        return table.with_features(**{name: values.astype(np.float32).round(4) for name, values in features.items()})
