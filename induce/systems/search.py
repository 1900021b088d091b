"""Segments in, ranked translations out."""

import math
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from induce.arrays import Ints, offsets_of
from induce.corpus.text.tokenizers import Tokenizers
from induce.decode.batch import Batch, Searchable
from induce.decode.extra_phrases import MEMORY, Offering
from induce.decode.search import NBest, OutputRequest, in_groups
from induce.decode.workers import WORDS_PER_WORKER, Workers
from induce.localise.confidence import LISTED
from induce.localise.features import CHOSEN_AMONG, DROPPED, FAULTS, Chooser, unit_of
from induce.localise.quality import Judge
from induce.progress import progress
from induce.scorers.rerank.reranker import Reranker, reranked
from induce.systems.interface import DecoderFactory

_BATCH_WORDS = 20_000  # bounds the grammar held at once, by all workers together
_LEAST_SHARE = 2_000  # words that a worker may hold, however many there are
_RESCORED_TOGETHER = 20_000  # words of all their translations


class Segment(NamedTuple):
    """A text that is searched for as one sentence."""

    text: str
    tokens: Sequence[str]


@dataclass(frozen=True, eq=False)
class Translations:
    """The translations of one line, best first; none where the grammar has no derivation."""

    source: Sequence[str]  # its tokens
    lines: list[str]
    nbest: NBest
    feature_names: list[str]
    first_pass: str  # the best before any rescoring
    confidence: float = 0.0  # in the best, if it was wanted
    match: str = "machine"  # of MATCHES
    unknown: tuple[str, ...] = ()  # source words, with the confidence

    @property
    def best(self) -> str:
        return self.lines[0] if self.lines else ""


@dataclass(frozen=True, eq=False)
class SecondPass:
    """Ranks the `depth` best translations again, with the reranker's features added."""

    reranker: Reranker
    depth: int
    weights: Mapping[str, float] | None = None  # without them, lists keep the order of the search

    def lists(self, batch: Searchable, weights: Mapping[str, float], wanted: OutputRequest) -> Iterator[NBest]:
        """At least `depth` translations of each sentence, where it has so many."""
        self.reranker.check_names(batch.feature_names)
        deeper = replace(wanted, count=max(wanted.count, self.depth), links=wanted.links or self.reranker.needs_links)
        return self.extended(zip(batch.sentences, batch.translate(weights, deeper), strict=True))

    def extended(self, found: Iterable[tuple[Sequence[str], NBest]]) -> Iterator[NBest]:
        """The list of each sentence, with the reranker's features after its own."""
        for group in in_groups(found, lambda pair: len(pair[0]) * len(pair[1].scores), _RESCORED_TOGETHER):
            yield from self.reranker.extended([pair[0] for pair in group], [pair[1] for pair in group])


@dataclass(frozen=True, eq=False)
class Translator:
    """The search, the second pass and detokenising."""

    decoder_for: DecoderFactory
    weights: Mapping[str, float]
    tokenizers: Tokenizers
    second_pass: SecondPass | None = None
    chooser: Chooser | None = None
    judge: Judge | None = None

    def batch(self, segments: Sequence[Segment], workers: int) -> Batch:
        sentences = [segment.tokens for segment in segments]
        return Batch(sentences, self.decoder_for(sentences), workers)

    def from_batch(self, batch: Searchable, lines: Sequence[str], wanted: OutputRequest) -> Iterator[Translations]:
        """`batch` is that of `lines`, and serves any number of calls."""
        second, weights, judge = self.second_pass, _with_memory(self.weights), wanted.confidence and self.judge
        deeper = replace(wanted, count=max(wanted.count, CHOSEN_AMONG if self.chooser else 1, LISTED if judge else 1))
        deeper = replace(deeper, links=True) if self.chooser or judge else deeper
        lists = second.lists(batch, weights, deeper) if second else batch.translate(weights, deeper)
        scored = [*batch.feature_names, *(second.reranker.starting_weights if second else ())]
        names = [*scored, DROPPED, FAULTS] if self.chooser else scored
        last_weights = _with_memory(second.weights) if second and second.weights else weights
        for line, source, found in zip(lines, batch.sentences, lists, strict=True):
            first = self.tokenizers.detokenize(found.translations[0], line) if found.translations else ""
            if second and second.weights:
                found = reranked(found, scored, last_weights)
            if self.chooser:
                found = self.chooser.ranked(source, found, last_weights)
            written = [self.tokenizers.detokenize(words, line) for words in found.translations[: wanted.count]]
            result = Translations(source, written, found.first(wanted.count), names, first)
            if judge and written:
                confidence, unknown = judge(source, found, names, last_weights), judge.unknown_words(source)
                result = replace(result, confidence=confidence, unknown=unknown)
            yield result

    def translate(
        self, segments: Sequence[Segment], wanted: OutputRequest, workers: int = 1
    ) -> Generator[Translations, None, None]:
        """Workers last from call to call. They end with the translator, or as soon as a call fails or is cut short."""
        try:
            yield from self._translated(segments, wanted, workers)
        except BaseException:
            self._workers.close()
            raise

    @cached_property
    def _workers(self) -> "Workers[Translator]":
        return Workers(replace(self))  # a copy, so that no cycle of references keeps them alive

    def _translated(self, segments: Sequence[Segment], wanted: OutputRequest, workers: int) -> Iterator[Translations]:
        """Each worker extracts the rules of its own segments, and takes them through both passes."""
        sizes = np.array([len(segment.tokens) for segment in segments], np.int64)
        workers = min(workers, len(segments), max(int(sizes.sum()) // WORDS_PER_WORKER, len(self._workers)))
        shares = [segments[share] for share in _shares(sizes, max(workers, 1))]
        if workers < 2:
            for share in shares:
                yield from self._of_share(share, wanted)
            return
        with closing(self._workers.map(partial(_in_worker, wanted), shares, workers)) as results:
            yield from progress(chain.from_iterable(results), "Translating", "sentences", len(segments))

    def _of_share(self, segments: Sequence[Segment], wanted: OutputRequest) -> Iterator[Translations]:
        """No sentence affects another, so one that has offers is searched alone."""
        plain = self._together([each for each in segments if not isinstance(each.tokens, Offering)], wanted)
        with closing(plain):
            for segment in segments:
                yield from self._together([segment], wanted) if isinstance(segment.tokens, Offering) else [next(plain)]

    def _together(self, segments: Sequence[Segment], wanted: OutputRequest) -> Generator[Translations, None, None]:
        with self.batch(segments, 1) as batch:
            yield from self.from_batch(batch, [segment.text for segment in segments], wanted)


def _with_memory(weights: Mapping[str, float]) -> Mapping[str, float]:
    return {MEMORY: unit_of(weights), **weights}


def _in_worker(wanted: OutputRequest, translator: Translator, segments: Sequence[Segment]) -> list[Translations]:
    return list(translator._of_share(segments, wanted))


def _shares(sizes: Ints, workers: int) -> list[slice]:
    """Consecutive lines with about equal numbers of words. Shares are few, since each extracts the common rules."""
    words = offsets_of(sizes)
    count = workers * max(1, math.ceil(words[-1] / max(_BATCH_WORDS, workers * _LEAST_SHARE)))
    middles = (words[:-1] + words[1:]) / 2
    cuts = [0, *middles.searchsorted(words[-1] * np.arange(1, count) / count).tolist(), len(sizes)]
    return [slice(start, end) for start, end in pairwise(cuts) if start < end]
