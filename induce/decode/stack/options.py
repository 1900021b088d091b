"""Translation options, which are the entries of a phrase table that match the input, and their future costs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from induce.arrays import Floats, Ints, best_of, distinct, offsets_of, run_starts
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.decode.extra_phrases import MEMORY, OOV_WEIGHTS, ExtraPhrases, FuzzyPhrases
from induce.decode.features import built_in
from induce.decode.features.feature_set import FeatureScorer, Sites
from induce.decode.features.interface import Rules
from induce.decode.lm.model import UNKNOWN
from induce.decode.lm.scorer import EMPTY, NgramScorer
from induce.decode.search import weighted
from induce.decode.source_context import SourceContext
from induce.grammar.phrase_table import PhraseTable, Query, concatenate

_IMPOSSIBLE = -1e9  # finite, so that future costs can be subtracted


@dataclass(frozen=True, eq=False)
class Options:
    """The translation options of some sentences: pairs of a span and an entry of the table.

    Positions run through all the sentences. The options of a span are together, best first.
    """

    offsets: Ints  # where each sentence starts
    spans: Spans  # by start, then by end
    span_offsets: Ints  # into the options
    span: Ints  # [options]: an index into `spans`
    entry: Ints
    feature_values: Floats  # [decoder features, options]
    score: Floats
    estimate: Floats  # the score, corrected for ranking
    lm_state: Ints  # of the target words

    @cached_property
    def spans_up_to(self) -> Ints:
        """The number of spans that start before a position, or at it with at most a width, as [position, width]."""
        counts = np.zeros((self.offsets[-1], np.diff(self.offsets).max() + 1), np.int64)
        counts[self.spans.start, self.spans.lengths] = 1
        return counts.cumsum().reshape(counts.shape)

    @cached_property
    def future(self) -> Floats:
        """The future cost of each span as a score, by [position, width]: the best that options alone give for it."""
        size, widths = self.spans_up_to.shape
        longest = int(self.spans.lengths.max(initial=1))
        single, best = np.full((2, widths, size + widths), _IMPOSSIBLE)  # [width, position]: by one option, and by any
        single[self.spans.lengths, self.spans.start] = self.estimate[self.span_offsets[:-1]]
        best[0] = 0
        for width in range(1, widths):
            for first in range(1, min(width, longest) + 1):  # the words of the first option
                split = single[first, :size] + best[width - first, first : first + size]
                np.maximum(best[width, :size], split, out=best[width, :size])
        return np.ascontiguousarray(best.T)


def with_candidates(table: PhraseTable, added: FuzzyPhrases, names: Iterable[str], kind: str) -> PhraseTable:
    """Return the table with an entry of this `kind` for each added candidate, and columns for the features `names`."""
    sources = [phrase for phrase, own in added.items() for _ in own]
    candidates = [each for own in added.values() for each in own]
    sides = []
    for text, phrases in ((table.source, sources), (table.target, [each.words for each in candidates])):
        ids = dict(text.ids)  # which may lack some of the words
        tokens = np.array([ids.setdefault(word, len(ids)) for phrase in phrases for word in phrase], np.int32)
        sides.append(Text(list(ids), tokens, offsets_of(np.array(list(map(len, phrases)), np.int64))))
    links = np.array([bits for each in candidates for bits in each.links], np.uint32)
    features = {name: np.array([each.features.get(name, 0) for each in candidates]) for name in names}
    return replace(concatenate([table, PhraseTable.plain(sides[0], sides[1], links, features, kind)]), used=table.used)


class ScoredTable:
    """A phrase table made ready for search, with pass-through entries and the features that need no context."""

    def __init__(
        self,
        table: PhraseTable,
        lm: NgramScorer | None,
        pass_through: Iterable[str],
        source_context: SourceContext,
        extra: ExtraPhrases,
    ) -> None:
        passed = extra.pass_through(pass_through)
        if guard := source_context.guard:
            table = table.select(np.flatnonzero(guard.faithful(table.source, np.arange(len(table)), table.target)))
        if propose := source_context.oov_candidates:
            single_words = distinct(table.source.tokens[table.source.offsets[:-1][table.source.lengths == 1]])
            known = {table.source.vocabulary[word] for word in single_words}
            oov: FuzzyPhrases = {(word,): propose(word) for word in passed if word not in known}
            table = with_candidates(table, oov, OOV_WEIGHTS, "guess")
        table = with_candidates(table, extra.fuzzy, [MEMORY], "memory") if extra.fuzzy else table
        copies: FuzzyPhrases = {(word,): own for word, own in passed.items()}
        self.table = table = with_candidates(table, copies, [built_in.PASS_THROUGH], "copy")
        target = table.target
        columns = table.features | {built_in.PHRASE_PENALTY: np.ones(len(table))}
        columns[built_in.WORD_PENALTY] = built_in.PER_WORD * target.lengths
        self._lm_states, self._lm_correction = np.full(len(table), EMPTY, np.int64), np.zeros(len(table))
        if lm:
            words = np.array([lm.ids.get(word, UNKNOWN) for word in target.vocabulary], np.int64)[target.tokens]
            columns[built_in.UNKNOWN_WORDS] = np.diff(offsets_of(words == UNKNOWN)[target.offsets])
            columns[built_in.LANGUAGE_MODEL], states = lm.phrases(words, target.offsets)
            self._lm_correction, self._lm_states = lm.reduce(states)
        self.features = np.array(list(columns.values()), np.float32).T.copy()  # [entries, features]
        self.feature_names = list(columns)
        self._weighted: tuple[dict[str, float], Floats] | None = None  # the entries' scores under the last weights

    def for_features(self) -> Rules:
        """Return the view of the table that decoder features get: each entry as a rule with no nonterminals."""
        table, target = self.table, self.table.target
        never = np.zeros(len(table), bool)
        return Rules(target.vocabulary, target.tokens, target.offsets, table.links, never, never, table=table)

    def options(
        self, sentences: Sequence[Sequence[str]], features: FeatureScorer, weights: Mapping[str, float], most: int
    ) -> Options:
        """Return the `most` best translation options for each span of the sentences."""
        # 1. Look up every span.
        query = Query.of(sentences, self.table.source)
        span, entry = self._matches(sentences, query)

        # 2. Score the matches.
        spans = query.spans[span]
        sentence = query.text.sentence_of(spans.start)
        in_sentence = np.stack([spans.start, spans.end]) - query.text.offsets[sentence]
        sites = Sites(entry, sentence, in_sentence, np.broadcast_to(0, (2, 2, len(span))))
        values = features.scores(sites, np.zeros((0, 2, len(span)), np.int64))
        score = self._scores(weights)[entry] + weighted(values.T, features.names, weights)
        estimate = score + weights.get(built_in.LANGUAGE_MODEL, 0.0) * self._lm_correction[entry]

        # 3. Keep the best of each span.
        kept, _ = best_of(span, estimate, most)
        is_first = run_starts(span[kept])
        return Options(
            offsets=query.text.offsets,
            spans=spans[kept[is_first]],
            span_offsets=np.append(np.flatnonzero(is_first), len(kept)),
            span=is_first.cumsum() - 1,
            entry=entry[kept],
            feature_values=values[:, kept],
            score=score[kept],
            estimate=estimate[kept],
            lm_state=self._lm_states[entry[kept]],
        )

    def _matches(self, sentences: Sequence[Sequence[str]], query: Query) -> tuple[Ints, Ints]:
        """Return the span and the entry of each match of the table in the query.

        An entry with no target words may not cover a sentence's longest word, so that no translation is empty.
        """
        span, entry = self.table.find(query.keys)
        longest = query.text.offsets[:-1] + [max(range(len(words)), key=lambda n: len(words[n])) for words in sentences]
        covers_longest = longest.searchsorted(query.spans.end) > longest.searchsorted(query.spans.start)
        deletes = self.table.target.offsets[entry + 1] == self.table.target.offsets[entry]
        allowed = ~(deletes & covers_longest[span])
        return span[allowed], entry[allowed]

    def _scores(self, weights: Mapping[str, float]) -> Floats:
        if self._weighted is None or self._weighted[0] != weights:
            self._weighted = dict(weights), weighted(self.features, self.feature_names, weights)
        return self._weighted[1]
