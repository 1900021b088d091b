"""Sentences in, ranked k-best lists out: decoding and reranking, in one process or in several."""

import math
from collections.abc import Callable, Collection, Generator, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, pairwise
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np

from induce.arrays import Floats, Ints, offsets_of
from induce.decode.batch import Batch, Searchable
from induce.decode.extra_phrases import MEMORY, NO_EXTRA_PHRASES, ExtraPhrases, FuzzyPhrases
from induce.decode.features.built_in import LANGUAGE_MODEL
from induce.decode.search import LONGEST_SENTENCE, NBest, OutputRequest
from induce.decode.workers import WORDS_PER_WORKER, Workers
from induce.progress import progress
from induce.scorers.rerank.reranker import Reranker
from induce.scorers.transformer.pooling import Pooling
from induce.systems.interface import DecoderFactory, Sentences

Weights = Mapping[str, float]

_BATCH_WORDS = 20_000  # bounds the grammar held at once, by all workers together
_LEAST_SHARE = 2_000  # words that a worker may hold, however many there are
_USUAL_LM_WEIGHT = 4.0


class Term(NamedTuple):
    """A glossary term in a sentence, with the translation that it must have."""

    source: tuple[str, ...]
    target: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Sentence:
    """The input of one search.

    Attributes:
        tokens: Its source tokens. A glossary term is one placeholder token.
        terms: The term at the position of each such placeholder.
        fuzzy_phrases: Phrase pairs from its fuzzy matches in a translation memory.
    """

    tokens: Sequence[str]
    terms: Mapping[int, Term] = field(default_factory=dict)
    fuzzy_phrases: FuzzyPhrases = field(default_factory=dict)

    def tokens_outside_fuzzy_phrases(self) -> list[str]:
        """Return the tokens that no fuzzy-match phrase has."""
        covered = {word for phrase in self.fuzzy_phrases for word in phrase}
        return [token for token in self.tokens if token not in covered]

    def source_words(self) -> list[tuple[str, ...]]:
        """Return the source words that each token stands for."""
        return [self.terms[at].source if at in self.terms else (token,) for at, token in enumerate(self.tokens)]


@dataclass(frozen=True, eq=False)
class Ranked:
    """A sentence's k-best list in its final order."""

    nbest: NBest
    feature_names: list[str]
    decoder_best: NBest  # the best translation before reranking, as a list of one at most


@dataclass(frozen=True, eq=False)
class Reranking:
    """The trained models that rerank the `depth` best translations, with the weights of all features."""

    reranker: Reranker
    depth: int
    weights: Weights
    pooling: Pooling | None = None

    @property
    def starting_weights(self) -> dict[str, float]:
        """The starting weight of each feature that it adds, in the order of their columns."""
        return (self.pooling.starting_weights if self.pooling else {}) | self.reranker.starting_weights

    def extended(
        self, sentences: Sentences, lists: Iterable[NBest], names: Sequence[str], extra: ExtraPhrases = NO_EXTRA_PHRASES
    ) -> Iterable[NBest]:
        """Return a decoder's lists, whose features are `names`, with any pooled translations and all other features."""
        self.reranker.check_names([*names, *(self.pooling.starting_weights if self.pooling else ())])
        return self.reranker.extended(
            sentences, self.pooling.pooled(sentences, lists, extra) if self.pooling else lists
        )


class UntunedFeatures(Protocol):
    """Features of whole translations that tuning does not see. They read the word alignment.

    Attributes:
        weights: The weight of each, as a multiple of the language model's.
        guard_weights: Those of the guard's own features in the decoder, where a weights file lacks them.
        depth: How many translations they choose among, at least.
    """

    weights: ClassVar[Weights]
    guard_weights: ClassVar[Weights]
    depth: ClassVar[int]

    def values(self, sentence: Any, nbest: NBest, /) -> Floats:
        """Return the values of a sentence's translations, as [translations, features]."""


class Prepared(NamedTuple):
    """Sentences that training has made ready, so that their rules need not be extracted again."""

    sentences: Collection[tuple[str, ...]]
    decoder_features: list[str]
    scored_lists: Callable[[Sentences, OutputRequest], Iterable[NBest]]  # as `Search.scored_lists` gives them


def lm_weight(weights: Weights) -> float:
    """Return the weight of the language model, or a usual one if there is none. It is the unit of untuned weights."""
    return weights.get(LANGUAGE_MODEL) or _USUAL_LM_WEIGHT


@dataclass(frozen=True, eq=False)
class Search:
    """A system's decoder with its weights, and all that reranks its k-best lists."""

    decoder_for: DecoderFactory
    weights: Weights
    reranking: Reranking | None = None
    untuned: UntunedFeatures | None = None
    prepared: Prepared | None = None

    @property
    def final_weights(self) -> Weights:
        """The weights that the lists are ranked by. A weights file may override those of the untuned features."""
        return self._with_untuned(self.reranking.weights if self.reranking else self.weights)

    def _with_untuned(self, weights: Weights) -> Weights:
        multiples = {MEMORY: 1.0, **({**self.untuned.weights, **self.untuned.guard_weights} if self.untuned else {})}
        return {name: multiple * lm_weight(weights) for name, multiple in multiples.items()} | dict(weights)

    def deepened(self, wanted: OutputRequest) -> OutputRequest:
        """Return what to ask of the decoder, so that reranking has enough translations to choose among."""
        depths = (each.depth for each in (self.reranking, self.untuned) if each)
        needs_links = bool(self.untuned or (self.reranking and self.reranking.reranker.needs_links))
        return replace(wanted, count=max([wanted.count, *depths]), links=wanted.links or needs_links)

    def run(
        self, sentences: Sequence[Sentence], wanted: OutputRequest, workers: int = 1
    ) -> Generator[Ranked, None, None]:
        """Yield the ranked list of each sentence. No sentence affects another.

        Worker processes last from call to call. They end with this object, or when a call fails or is abandoned.
        """
        ready = self.prepared.sentences if self.prepared else ()
        is_ready = [tuple(each.tokens) in ready and not each.fuzzy_phrases for each in sentences]
        try:
            yield from _interleaved(
                sentences, is_ready, partial(self._of_prepared, wanted), partial(self._in_workers, wanted, workers)
            )
        except BaseException:
            self._workers.close()
            raise

    def scored_lists(
        self, batch: Searchable, wanted: OutputRequest, extra: ExtraPhrases = NO_EXTRA_PHRASES
    ) -> Iterable[NBest]:
        """Decode a batch, and return its k-best lists with the reranker's features after the decoder's."""
        lists = batch.translate(self._with_untuned(self.weights), wanted)
        return self.reranking.extended(batch.sentences, lists, batch.feature_names, extra) if self.reranking else lists

    def _reranked(self, sentence: Sentence, nbest: NBest, decoder_features: list[str], count: int) -> Ranked:
        """Score one of the `scored_lists` under the final weights, and keep its `count` best translations."""
        names, weights, features, scores = list(decoder_features), self.final_weights, nbest.features, nbest.scores
        if self.reranking:
            names += self.reranking.starting_weights
            scores = np.einsum("hf,f->h", features, [weights.get(name, 0.0) for name in names])
        if self.untuned:
            names += self.untuned.weights
            values = self.untuned.values(sentence, nbest)
            features = np.hstack([features, values])
            scores = scores + np.einsum("hf,f->h", values, [weights[name] for name in self.untuned.weights])
        order = (-scores).argsort(kind="stable") if self.reranking or self.untuned else np.arange(len(scores))
        best = replace(nbest, features=features, scores=scores).select(order[:count].tolist())
        return Ranked(best, names, nbest.first(1))

    def _of_prepared(self, wanted: OutputRequest, sentences: Sequence[Sentence]) -> Generator[Ranked, None, None]:
        assert self.prepared
        lists = self.prepared.scored_lists([each.tokens for each in sentences], self.deepened(wanted))
        for sentence, nbest in zip(sentences, lists, strict=True):
            yield self._reranked(sentence, nbest, self.prepared.decoder_features, wanted.count)

    @cached_property
    def _workers(self) -> "Workers[Search]":
        return Workers(replace(self, prepared=None))  # a copy, so that no cycle of references keeps them alive

    def _in_workers(
        self, wanted: OutputRequest, workers: int, sentences: Sequence[Sentence]
    ) -> Generator[Ranked, None, None]:
        """Share out the sentences. Each worker extracts the rules of its own, decodes them and reranks."""
        sizes = np.array([len(sentence.tokens) for sentence in sentences], np.int64)
        workers = min(workers, len(sentences), max(int(sizes.sum()) // WORDS_PER_WORKER, len(self._workers)))
        shares = [sentences[share] for share in _shares(sizes, max(workers, 1))]
        if workers < 2:
            for share in shares:
                yield from self._of_share(wanted, share)
            return
        with closing(self._workers.map(partial(_in_worker, wanted), shares, workers)) as results:
            yield from progress(chain.from_iterable(results), "Translating", "sentences", len(sentences))

    def _of_share(self, wanted: OutputRequest, sentences: Sequence[Sentence]) -> Generator[Ranked, None, None]:
        """A sentence with fuzzy-match phrases gets a decoder of its own, so that they reach no other sentence.

        So does a very long one, whose decoder may then take it a piece at a time.
        """

        def alone(own: Sequence[Sentence]) -> Generator[Ranked, None, None]:
            return (ranked for sentence in own for ranked in self._of_batch(wanted, [sentence]))

        is_alone = [bool(each.fuzzy_phrases) or len(each.tokens) > LONGEST_SENTENCE for each in sentences]
        return _interleaved(sentences, is_alone, alone, partial(self._of_batch, wanted))

    def _of_batch(self, wanted: OutputRequest, sentences: Sequence[Sentence]) -> Generator[Ranked, None, None]:
        tokens = [sentence.tokens for sentence in sentences]
        terms = {sentence.tokens[at]: term.target for sentence in sentences for at, term in sentence.terms.items()}
        extra = ExtraPhrases(terms, sentences[0].fuzzy_phrases)
        with Batch(tokens, self.decoder_for(tokens, extra)) as batch:
            for sentence, nbest in zip(sentences, self.scored_lists(batch, self.deepened(wanted), extra), strict=True):
                yield self._reranked(sentence, nbest, batch.feature_names, wanted.count)


_Way = Callable[[Sequence[Sentence]], Generator[Ranked, None, None]]


def _interleaved(
    sentences: Sequence[Sentence], chosen: list[bool], way: _Way, other_way: _Way
) -> Generator[Ranked, None, None]:
    """Send the `chosen` sentences one way and the rest the other, and yield all the results in the sentences' order."""
    groups = [[each for each, own in zip(sentences, chosen, strict=True) if own == side] for side in (True, False)]
    with closing(way(groups[0])) as first, closing(other_way(groups[1])) as second:
        yield from (next(first if own else second) for own in chosen)
        for group, results in zip(groups, (first, second), strict=True):
            if group:
                next(results, None)  # so that it ends by itself, and keeps its workers


def _in_worker(wanted: OutputRequest, search: Search, sentences: Sequence[Sentence]) -> list[Ranked]:
    return list(search._of_share(wanted, sentences))


def _shares(sizes: Ints, workers: int) -> list[slice]:
    """Cut sentences into runs of about equally many words. Runs are few, since each extracts the common rules."""
    words = offsets_of(sizes)
    count = workers * max(1, math.ceil(words[-1] / max(_BATCH_WORDS, workers * _LEAST_SHARE)))
    middles = (words[:-1] + words[1:]) / 2
    cuts = [0, *middles.searchsorted(words[-1] * np.arange(1, count) / count).tolist(), len(sizes)]
    return [slice(start, end) for start, end in pairwise(cuts) if start < end]
