"""Lines in, translations out."""

import logging
import math
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, pairwise

import numpy as np

from induce.arrays import Ints, offsets_of
from induce.decode.batch import Batch, Searchable
from induce.decode.search import NBest, OutputRequest, in_groups
from induce.decode.workers import WORDS_PER_WORKER, Workers
from induce.progress import progress
from induce.rescore.rescorer import Rescorer, reranked
from induce.systems.interface import DecoderFactory
from induce.text.codec import Codec

log = logging.getLogger(__name__)

_BATCH_WORDS = 20_000  # bounds the grammar held at once, by all workers together
_LEAST_SHARE = 2_000  # words that a worker may hold, however many there are
_RESCORED_TOGETHER = 20_000  # words of all their translations


@dataclass(frozen=True, eq=False)
class Translations:
    """The translations of one line, best first; none where the grammar has no derivation."""

    source: Sequence[str]  # its tokens
    lines: list[str]
    nbest: NBest
    feature_names: list[str]
    first_pass: str  # the best before any rescoring

    @property
    def best(self) -> str:
        return self.lines[0] if self.lines else ""


@dataclass(frozen=True, eq=False)
class SecondPass:
    """Ranks the `depth` best translations again, with the rescorer's features added."""

    rescorer: Rescorer
    depth: int
    weights: Mapping[str, float] | None = None  # without them, lists keep the order of the search

    def lists(self, batch: Searchable, weights: Mapping[str, float], wanted: OutputRequest) -> Iterator[NBest]:
        """At least `depth` translations of each sentence, where it has so many."""
        self.rescorer.check_names(batch.feature_names)
        deeper = replace(wanted, count=max(wanted.count, self.depth), links=wanted.links or self.rescorer.needs_links)
        return self.extended(zip(batch.sentences, batch.translate(weights, deeper), strict=True))

    def extended(self, found: Iterable[tuple[Sequence[str], NBest]]) -> Iterator[NBest]:
        """The list of each sentence, with the rescorer's features after its own."""
        for group in in_groups(found, lambda pair: len(pair[0]) * len(pair[1].scores), _RESCORED_TOGETHER):
            yield from self.rescorer.extended([pair[0] for pair in group], [pair[1] for pair in group])


@dataclass(frozen=True, eq=False)
class Translator:
    """A whole system, ready to translate: tokenising, the search, the second pass and detokenising."""

    decoder_for: DecoderFactory
    weights: Mapping[str, float]
    codec: Codec
    second_pass: SecondPass | None = None

    def batch(self, lines: Sequence[str], workers: int) -> Batch:
        sentences = list(map(self.codec.source_tokens, lines))
        return Batch(sentences, self.decoder_for(sentences), workers)

    def from_batch(self, batch: Searchable, lines: Sequence[str], wanted: OutputRequest) -> Iterator[Translations]:
        """`batch` is that of `lines`, and serves any number of calls."""
        second = self.second_pass
        lists = second.lists(batch, self.weights, wanted) if second else batch.translate(self.weights, wanted)
        names = [*batch.feature_names, *(second.rescorer.starting_weights if second else ())]
        for line, source, found in zip(lines, batch.sentences, lists, strict=True):
            first = self.codec.detokenize(found.translations[0], line) if found.translations else ""
            if second and second.weights:
                found = reranked(found, names, second.weights)
            found = found.first(wanted.count)
            written = [self.codec.detokenize(words, line) for words in found.translations]
            yield Translations(source, written, found, names, first)

    def translate(
        self, groups: Iterable[Sequence[str]], wanted: OutputRequest, workers: int = 1
    ) -> Generator[Translations, None, None]:
        """Each group of lines is translated before the next is asked for.

        Workers last from group to group and from call to call. They end with the translator, or as soon as a call
        fails or is closed before its end.
        """
        number = 0
        try:
            for group in groups:
                with closing(self._translated(group, wanted, workers)) as results:
                    for found in results:
                        number += 1
                        if not found.lines:
                            log.warning("Line %d has no derivation; decoder.pass_through=true gives one", number)
                        yield found
        except BaseException:
            self._workers.close()
            raise

    @cached_property
    def _workers(self) -> "Workers[Translator]":
        return Workers(replace(self))  # a copy, so that no cycle of references keeps them alive

    def _translated(
        self, lines: Sequence[str], wanted: OutputRequest, workers: int
    ) -> Generator[Translations, None, None]:
        """Each worker extracts the rules of its own lines, and takes them through both passes."""
        sizes = np.array([len(self.codec.source_tokens(line)) for line in lines], np.int64)
        workers = min(workers, len(lines), max(int(sizes.sum()) // WORDS_PER_WORKER, len(self._workers)))
        shares = [lines[share] for share in _shares(sizes, max(workers, 1))]
        if workers < 2:
            for share in shares:
                with self.batch(share, 1) as batch:
                    yield from self.from_batch(batch, share, wanted)
            return
        with closing(self._workers.map(partial(_in_worker, wanted), shares, workers)) as results:
            yield from progress(chain.from_iterable(results), "Translating", "sentences", len(lines))


def _in_worker(wanted: OutputRequest, translator: Translator, lines: Sequence[str]) -> list[Translations]:
    with translator.batch(lines, 1) as batch:
        return list(translator.from_batch(batch, lines, wanted))


def _shares(sizes: Ints, workers: int) -> list[slice]:
    """Consecutive lines with about equal numbers of words. Shares are few, since each extracts the common rules."""
    words = offsets_of(sizes)
    count = workers * max(1, math.ceil(words[-1] / max(_BATCH_WORDS, workers * _LEAST_SHARE)))
    middles = (words[:-1] + words[1:]) / 2
    cuts = [0, *middles.searchsorted(words[-1] * np.arange(1, count) / count).tolist(), len(sizes)]
    return [slice(start, end) for start, end in pairwise(cuts) if start < end]
