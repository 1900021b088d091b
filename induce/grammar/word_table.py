"""Word-based translation, after IBM model 3 (Brown and others, 1993), estimated from the word alignment.

A source word f has a fertility n with P(n | f), and gives n words, each with t(e | f). The null word gives the
inserted words, each with t(e | null). Only such factors score an entry: no phrase is ever counted as a whole.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from induce.arrays import Arrays, Floats, Ints, distinct, find_sorted, ranges
from induce.corpus.alignment_counts import AlignmentCounts
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.spans import Spans
from induce.formats.storage.archive import prefixed, under
from induce.grammar.counted_pairs import CountedPairs, IndexedCorpus
from induce.grammar.phrase_pairs import PhrasePairs
from induce.grammar.phrase_table import PhraseTable, Query, concatenate

_MAX_FERTILITY = 4
_TRANSLATIONS = 12  # the most that are kept for a word
_INSERTIONS = 30  # the most frequent runs of one or two unaligned words


def word_tables(corpus: ParallelCorpus) -> Arrays:
    """Count a corpus into the arrays that a `WordModel` reads."""
    # P(n | f), smoothed towards the fertilities of all words.
    size = len(corpus.source.tokens)
    fertility = np.bincount(corpus.links[:, 0], minlength=size)
    counts = np.zeros((len(corpus.source.vocabulary), _MAX_FERTILITY + 1))  # [source words, fertilities]
    np.add.at(counts, (corpus.source.tokens, fertility.clip(max=_MAX_FERTILITY)), 1)
    smoothed = counts + (counts.sum(axis=0) + 1) / (size + counts.shape[1])
    tables = {
        "fertility_costs": np.log10(smoothed.sum(axis=1, keepdims=True) / smoothed),
        "deletion_costs": np.log10((counts[:, 0].sum() + 1) / counts[:, 0].clip(min=1)),  # -log10 t(f | null)
        "bigrams": distinct(_bigram_keys(corpus.target.tokens[:-1], corpus.target.tokens[1:])),
    }
    index = IndexedCorpus.of(corpus)
    for name, pairs in (("translations", _word_translations(corpus, fertility)), ("runs", _unaligned_runs(corpus))):
        tables |= prefixed(name, CountedPairs.of(index, pairs, "word").to_arrays())
    return tables | prefixed("index", index.tables) | prefixed("links", vars(AlignmentCounts.of(corpus)))


class WordModel:
    """The word-based model, which gives phrase tables with one source word in each entry."""

    def __init__(self, corpus: ParallelCorpus, tables: Arrays, most_occurrences: int = 0) -> None:
        """Open the corpus's `word_tables`. At most `most_occurrences` of a word are counted, or all if it is 0."""
        self._source, self._target = corpus.source, corpus.target
        self._links, self._bigrams = AlignmentCounts(**under("links", tables)), tables["bigrams"]
        self._fertility_costs, self._deletion_costs = tables["fertility_costs"], tables["deletion_costs"]
        index = IndexedCorpus(corpus, under("index", tables), most_occurrences)
        self._translations = CountedPairs.from_arrays(under("translations", tables), index)
        self._insertions = _insertions(CountedPairs.from_arrays(under("runs", tables), index))

    def sizes(self) -> dict[str, int]:
        return {"entries": len(self._links)}

    def table(self, sentences: Sequence[Sequence[str]]) -> PhraseTable:
        """Return the translations of the sentences' words, each alone and after any words inserted before it."""
        table = self._translations.table(Query.of(sentences, self._source).keys, most=_TRANSLATIONS)
        table = replace(table, features=self._features(table))

        # Words are inserted only before one that they have been seen before.
        target, inserted = table.target, self._insertions.target
        non_empty = np.flatnonzero(target.lengths)
        first_words, last_inserted = target.tokens[target.offsets[non_empty]], inserted.tokens[inserted.offsets[1:] - 1]
        bigrams = _bigram_keys(last_inserted, first_words[:, None])  # [non-empty entries, insertions]
        entry, insertion = (find_sorted(self._bigrams, bigrams) >= 0).nonzero()
        with_insertions = table.select(non_empty[entry]).prefixed_with(self._insertions.select(insertion))
        return concatenate([table, with_insertions]).for_input(sentences, self._source, self._target)

    def _features(self, table: PhraseTable) -> dict[str, Floats]:
        """Return the model's factors for each entry, as -log10."""
        f, e, fertility = table.source.tokens, table.target.tokens, table.target.lengths
        entry = np.arange(len(table)).repeat(fertility)  # of each target word
        links = self._links(f[entry], e)
        e_given_f_cost = np.bincount(entry, np.log10(self._links.of_source[f[entry]] / links), len(table))
        mean_f_given_e = np.bincount(entry, links / self._links.of_target[e], len(table)) / fertility.clip(min=1)
        features = {
            "Fertility": self._fertility_costs[f, fertility],
            "LexEgivenF": e_given_f_cost,
            "LexFgivenE": np.where(fertility, -np.log10(mean_f_given_e.clip(min=1e-9)), self._deletion_costs[f]),
            "Deleted": fertility == 0,
        }
        return {name: values.astype(np.float32).round(4) for name, values in features.items()}


def _word_translations(corpus: ParallelCorpus, fertility: Ints) -> PhrasePairs:
    """Pair each source word with each word aligned to it, with all of those if they are adjacent, or with none."""
    linked_source, linked_target = corpus.links.T
    # The span [low, high) of each word's links. It is empty for an unaligned word.
    low, high = np.full(len(fertility), len(corpus.target.tokens)), np.zeros(len(fertility), np.int64)
    np.minimum.at(low, linked_source, linked_target)
    np.maximum.at(high, linked_source, linked_target + 1)
    low = np.minimum(low, high)
    whole = np.flatnonzero((high - low == fertility) & (fertility != 1) & (fertility <= _MAX_FERTILITY))
    single_links = PhrasePairs.of_words(linked_source, linked_target)
    return single_links + PhrasePairs.of(Spans(whole, whole + 1), Spans(low, high)[whole])


def _unaligned_runs(corpus: ParallelCorpus) -> PhrasePairs:
    """Return phrase pairs that have no source words, and one or two unaligned target words."""
    target = corpus.target
    unaligned = np.bincount(corpus.links[:, 1], minlength=len(target.tokens) + 1) == 0
    starts = np.flatnonzero(unaligned[:-1])
    next_too = unaligned[starts + 1] & (target.room[starts] > 1)
    run, length = ranges(1, 1 + next_too)
    nowhere = np.zeros(len(run), np.int64)
    return PhrasePairs.of(Spans(nowhere, nowhere), Spans(starts[run], starts[run] + length))


def _insertions(runs: CountedPairs) -> PhraseTable:
    """Return the translations of the null word: the most frequent runs of unaligned words."""
    empty_phrase_key = np.zeros(1, np.uint64)
    table = runs.table(empty_phrase_key, most=_INSERTIONS)
    return replace(table, features={"Insertion": table.features["LexEgivenF"], "Inserted": table.target.lengths})


def _bigram_keys(first: Ints, second: Ints) -> Ints:
    keys: Ints = first.astype(np.int64) << 32 | second
    return keys
