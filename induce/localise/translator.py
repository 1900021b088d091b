"""The way from a user's text to its translation. Commands, the API, the server and training's scores all take it."""

import logging
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from induce.corpus.text.splitting import whole_words
from induce.corpus.text.tokens import GLUE
from induce.decode.search import NBest, OutputRequest, Sources
from induce.errors import excerpt
from induce.formats.catalogues.filling import Message
from induce.formats.cdec.derivations import escape_brackets, format_node
from induce.formats.placeholders import placeholder_error
from induce.localise.checks import dropped_words, segment_faults
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.memory import ExactMatch
from induce.localise.quality import COMPARED, QualityEstimator, quality_features
from induce.localise.restoring import restored
from induce.localise.segmenter import Segmenter
from induce.localise.segments import Layout, Segment
from induce.localise.tags import source_bounds, with_tags
from induce.localise.translation import Translation, joined
from induce.systems.search import Ranked, Search, lm_weight

log = logging.getLogger(__name__)

_NEAR = 0.7  # the similarity from which a translation counts as a repaired fuzzy match
_REPAIRED = 0.5  # times its similarity above that, is the share of the doubt that the match takes away
_AMBIGUOUS = 0.5  # the confidence in an exact match that no other entry for its source agrees with
_OTHER_CONTEXT = 0.8  # times the confidence in an exact match, if it is for another context
_MOST_LOST = 0.4  # of the confidence, for dropping a word that matters. chrF, which it is fitted to, hardly minds that


@dataclass(frozen=True, eq=False)
class Translator:
    """A whole system, as users meet it.

    Attributes:
        check_names: Is given the names of the features of each k-best list, to warn of weights for others.
    """

    segmenter: Segmenter
    search: Search
    statistics: CorpusStatistics
    estimator: QualityEstimator
    check_names: Callable[[Sequence[str]], None] | None = None

    def translate(
        self, texts: Sequence[str | Message], wanted: OutputRequest, workers: int = 1, confidence: bool = False
    ) -> Generator[Translation, None, None]:
        """Yield the translations of each text. A string is a line, and a message keeps its line breaks and spaces."""
        layouts = [self.segmenter.split(text) for text in texts]
        segments = [segment for layout in layouts for segment in layout.segments()]
        with closing(self.translate_segments(segments, wanted, workers, confidence)) as parts:
            for text, layout in zip(texts, layouts, strict=True):
                yield self.whole(text, layout, {segment: next(parts) for segment in layout.segments()}, wanted.count)
            next(parts, None)  # so that the search ends by itself, and keeps its workers

    def translate_segments(
        self, segments: Sequence[Segment], wanted: OutputRequest, workers: int = 1, confidence: bool = False
    ) -> Generator[Translation, None, None]:
        """Yield each segment's exact match, or else its reranked translations with their markup, the best checked."""
        searched = [segment for segment in segments if not segment.exact_match]
        request = replace(wanted, count=max(wanted.count, COMPARED), links=True) if confidence else wanted
        with closing(self.search.run(searched, request, workers)) as lists:
            for segment in segments:
                if segment.exact_match:
                    yield self._of_exact_match(segment, segment.exact_match)
                    continue
                ranked = next(lists)
                found = self._checked(segment, self._written(segment, ranked, wanted.count))
                yield self._estimated(segment, ranked, found) if confidence else found
            next(lists, None)

    def whole(
        self, text: str | Message, layout: Layout, parts: Mapping[Segment, Translation], count: int
    ) -> Translation:
        """Join the translations of a text's segments, and check the best's placeholders. A fault means confidence 0."""
        source, _, may_omit_count = Message(text) if isinstance(text, str) else text
        found = joined(layout, parts, count)
        is_checked = found.lines and (self.segmenter.statistics or self.statistics.tokenizers.source)
        if is_checked and not found.faults and (error := placeholder_error(source, found.best, may_omit_count)):
            found = replace(found, faults=(f"it {error}",))
        return replace(found, confidence=0.0) if found.faults else found

    def translate_stream(
        self, groups: Iterable[Sequence[str]], wanted: OutputRequest, workers: int, confidence: bool = False
    ) -> Generator[Translation, None, None]:
        """Yield the translations of each line. Each group of lines is translated before the next is asked for."""
        number = 0
        for lines in groups:
            with closing(self.translate(lines, wanted, workers, confidence)) as results:
                for found in results:
                    number += 1
                    if not found.lines:
                        log.warning("Line %d has no derivation; decoder.pass_through=true gives one", number)
                    elif found.faults:
                        log.warning("Line %d fails the last check: %s", number, "; ".join(found.faults))
                    if found.unknown and self.statistics.tokenizers.source:
                        log.warning("Line %d has unknown or untranslated words: %s", number, ", ".join(found.unknown))
                    yield found

    def _of_exact_match(self, segment: Segment, match: ExactMatch) -> Translation:
        """Return an exact match as a k-best list of one translation, with no features."""
        source, target = list(segment.tokens), self.statistics.tokenizers.target_tokens(match.target)
        tree = format_node("memory", 0, len(source), map(escape_brackets, target))
        nbest, line = NBest([target], np.zeros((1, 0)), np.zeros(1), [((),) * len(target)], [tree]), match.target
        if segment.tags:
            links, is_raw = self._aligned(segment, target), bool(self.statistics.tokenizers.source)
            line = with_tags(line, target, links, source_bounds(segment, is_raw), segment.tags, is_raw)
        confidence = (_AMBIGUOUS + (1 - _AMBIGUOUS) * match.share) * (_OTHER_CONTEXT if match.other_context else 1)
        remarks = (f"the match is for another context, {excerpt(match.other_context)}",) * bool(match.other_context)
        return Translation(source, [line], nbest, [], line, confidence, "exact", remarks=remarks)

    def _aligned(self, segment: Segment, target: list[str]) -> Sources:
        """Return the word alignment of a stored translation, which no search has given one."""
        return tuple(map(tuple, self.statistics.aligner.links(segment.tokens, target)))

    def _written(self, segment: Segment, ranked: Ranked, count: int) -> Translation:
        """Return the `count` best translations of a segment as text."""
        if self.check_names:
            self.check_names(ranked.feature_names)
        nbest = self._with_links(segment, ranked.nbest.first(count))
        lines = self._lines(segment, nbest)
        decoder_best = "".join(self._lines(segment, self._with_links(segment, ranked.decoder_best)))
        source, match = (
            list(map(" ".join, segment.source_words())),
            "near" if segment.similarity >= _NEAR else "machine",
        )
        return Translation(source, lines, nbest, ranked.feature_names, decoder_best, match=match)

    def _with_links(self, segment: Segment, nbest: NBest) -> NBest:
        """Return the list with a word alignment for its best, if tags need one and the search gave none."""
        if segment.tags and nbest.translations and not any(nbest.sources[0]):
            return replace(nbest, sources=[self._aligned(segment, nbest.translations[0]), *nbest.sources[1:]])
        return nbest

    def _lines(self, segment: Segment, nbest: NBest) -> list[str]:
        """Return the text of each translation in the list."""
        if not self.segmenter.statistics:
            return [self.statistics.tokenizers.detokenize(tokens, segment.text) for tokens in nbest.translations]
        pairs = zip(nbest.translations, nbest.sources, strict=True)
        return [restored(segment, tokens, links, self.statistics) for tokens, links in pairs]

    def _checked(self, segment: Segment, found: Translation) -> Translation:
        """Return a segment's translations with the faults of the best, and its unknown and untranslated words."""
        if not found.lines:
            return found
        statistics, tokens, best = self.statistics, segment.tokens_outside_fuzzy_phrases(), found.nbest.translations[0]
        unknown = statistics.unknown_words(tokens)
        has_stored = self.segmenter.has_stored_translation
        if not self.segmenter.statistics or (has_stored and has_stored(segment.tokens)):  # a person wrote that one
            return replace(found, unknown=tuple(dict.fromkeys(unknown)))
        unknown += statistics.copied_words(tokens, best) + segment.copied_prose(statistics.recaser.knows)
        unknown += dropped_words(segment, best, found.nbest.sources[0], statistics.guard)
        faults = segment_faults(segment, best, statistics.guard)
        return replace(found, unknown=tuple(dict.fromkeys(unknown)), faults=tuple(faults))

    def _estimated(self, segment: Segment, ranked: Ranked, found: Translation) -> Translation:
        """Return a segment's translations with the confidence in the best."""
        if not found.lines:
            return found
        unit = lm_weight(self.search.final_weights)
        features = quality_features(segment.tokens, ranked.nbest, ranked.feature_names, len(found.unknown), unit)
        dropped = float(self.statistics.expected_translations.costs(segment, ranked.nbest.first(1)).max(initial=0))
        # A dev set has no line of unknown words alone, so the fit cannot know how bad one is.
        unknown = min(_flagged_share(segment, found.unknown), 1)
        confidence = self.estimator(features) * (1 - _MOST_LOST * min(dropped, 1) ** 2) * (1 - unknown**2)
        confidence += (1 - confidence) * _REPAIRED * max(segment.similarity - _NEAR, 0)
        return replace(found, confidence=confidence, quality_features=features)


def _flagged_share(segment: Segment, flagged: Sequence[str]) -> float:
    """Return the share of a segment's words that are flagged. Each occurrence counts, and punctuation does not."""
    words = [word.strip(GLUE) for word in whole_words(segment.tokens)[0] if any(map(str.isalnum, word))]
    return sum(words.count(word) or 1 for word in flagged) / max(len(words), 1)  # a copied span is a placeholder
