"""Translation options, which are the entries of a phrase table that match the input, and their future costs."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from induce.arrays import Floats, Ints, best_of, distinct, offsets_of, run_starts
from induce.corpus.text.spans import Spans
from induce.decode.extra_phrases import MEMORY, OOV_WEIGHTS, Candidate, ExtraPhrases, candidates_for
from induce.decode.features.built_in import (
    LANGUAGE_MODEL,
    PASS_THROUGH,
    PER_WORD,
    PHRASE_PENALTY,
    UNKNOWN_WORDS,
    WORD_PENALTY,
)
from induce.decode.features.feature_set import FeatureScorer, Sites
from induce.decode.features.interface import Rules
from induce.decode.lm.model import UNKNOWN
from induce.decode.lm.scorer import EMPTY, NgramScorer
from induce.decode.search import weighted
from induce.decode.source_context import SourceContext
from induce.grammar.phrase_table import PhraseTable, Query

_NO_WAY = -1e9  # finite, so that future costs can be subtracted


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
        """[position, width]: how many spans start before the position, or at it with at most so many words."""
        counts = np.zeros((self.offsets[-1], np.diff(self.offsets).max() + 1), np.int64)
        counts[self.spans.start, self.spans.lengths] = 1
        return counts.cumsum().reshape(counts.shape)

    @cached_property
    def future(self) -> Floats:
        """[position, width]: the future cost, as a score. It is the best that options alone give for those words."""
        size, widths = self.spans_up_to.shape
        longest = int(self.spans.lengths.max(initial=1))
        single, best = np.full((2, widths, size + widths), _NO_WAY)  # [width, position]: by one option, and by any
        single[self.spans.lengths, self.spans.start] = self.estimate[self.span_offsets[:-1]]
        best[0] = 0
        for width in range(1, widths):
            for first in range(1, min(width, longest) + 1):  # the words of the first option
                split = single[first, :size] + best[width - first, first : first + size]
                np.maximum(best[width, :size], split, out=best[width, :size])
        return np.ascontiguousarray(best.T)


Phrase = TypeVar("Phrase", bound=tuple[str, ...])


def _extended(
    table: PhraseTable, added: Mapping[Phrase, Sequence[Candidate]], names: Iterable[str], kind: str
) -> PhraseTable:
    guesses = [each for own in added.values() for each in own]
    sources, links = (
        [phrase for phrase, own in added.items() for _ in own],
        [bits for each in guesses for bits in each.links],
    )
    features = {name: np.array([each.features.get(name, 0) for each in guesses]) for name in names}
    return table.with_entries(sources, [each.words for each in guesses], links, features, kind)


class ScoredTable:
    """A phrase table made ready for search: with pass-through entries, and the features of an entry alone."""

    def __init__(
        self,
        table: PhraseTable,
        lm: NgramScorer | None,
        pass_through: Iterable[str],
        source_context: SourceContext,
        extra: ExtraPhrases,
    ) -> None:
        passed = extra.pass_through(pass_through)
        if source_context.guard:
            table = table.select(
                np.flatnonzero(source_context.guard.faithful(table.source, np.arange(len(table)), table.target))
            )
        if source_context.oov_candidates:
            source = table.source
            known = {
                source.vocabulary[word] for word in distinct(source.tokens[source.offsets[:-1][source.lengths == 1]])
            }
            guesses = {
                (word,): own for word, own in candidates_for(passed, known, source_context.oov_candidates).items()
            }
            table = _extended(table, guesses, OOV_WEIGHTS, "guess")
        table = _extended(table, extra.fuzzy, [MEMORY], "memory") if extra.fuzzy else table
        copies = {(word,): own for word, own in passed.items()}
        self.table = table = _extended(table, copies, [PASS_THROUGH], "copy")
        target = table.target
        columns = table.features | {PHRASE_PENALTY: np.ones(len(table)), WORD_PENALTY: PER_WORD * target.lengths}
        self._lm_states, self._lm_correction = np.full(len(table), EMPTY, np.int64), np.zeros(len(table))
        if lm:
            words = np.array([lm.ids.get(word, UNKNOWN) for word in target.vocabulary], np.int64)[target.tokens]
            columns[UNKNOWN_WORDS] = np.diff(offsets_of(words == UNKNOWN)[target.offsets])
            columns[LANGUAGE_MODEL], states = lm.phrases(words, target.offsets)
            self._lm_correction, self._lm_states = lm.reduce(states)
        self.features = np.array(list(columns.values()), np.float32).T.copy()  # [entries, features]
        self.feature_names = list(columns)
        self._weighted: tuple[dict[str, float], Floats] | None = None  # the entries' scores under the last weights

    def for_features(self) -> Rules:
        """What decoder features are shown: each entry as a rule with no gaps."""
        table, target = self.table, self.table.target
        never = np.zeros(len(table), bool)
        return Rules(target.vocabulary, target.tokens, target.offsets, table.links, never, never, table=table)

    def options(
        self, sentences: Sequence[Sequence[str]], features: FeatureScorer, weights: Mapping[str, float], most: int
    ) -> Options:
        """The `most` best options of each span."""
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
        estimate = score + weights.get(LANGUAGE_MODEL, 0.0) * self._lm_correction[entry]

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
        """Each of the query's spans with each of its entries.

        No sentence is to vanish, so an entry with no target words may not cover a sentence's longest word.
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
