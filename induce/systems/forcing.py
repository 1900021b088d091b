"""Forced decoding of many sentence pairs, in one process or in several."""

from collections.abc import Generator, Sequence
from contextlib import closing
from itertools import chain
from typing import NamedTuple

from induce.decode.chart.decoder import ChartDecoder, Forced
from induce.decode.extra_phrases import NO_EXTRA_PHRASES
from induce.decode.on_demand import WORDS_AT_ONCE, OnDemandDecoder
from induce.decode.search import in_groups
from induce.decode.workers import Workers
from induce.progress import progress
from induce.systems.search import Search

_SHARE_WORDS = 2_000  # source words whose rules are extracted together


class TokenizedPair(NamedTuple):
    source: list[str]
    reference: list[str]


def force(search: Search, pairs: Sequence[TokenizedPair], workers: int) -> Generator[Forced, None, None]:
    """Yield the result of forced decoding for each pair. The search must be an SCFG's, and is not reranked."""
    shares = list(in_groups(pairs, _source_length, _SHARE_WORDS))
    with closing(Workers(search)) as pool, closing(pool.map(_forced, shares, min(workers, len(shares)))) as results:
        yield from progress(chain.from_iterable(results), "Forced decoding", "sentences", len(pairs))


def _forced(search: Search, pairs: Sequence[TokenizedPair]) -> list[Forced]:
    decoder = search.decoder_for([pair.source for pair in pairs], NO_EXTRA_PHRASES)
    if not isinstance(decoder, OnDemandDecoder):
        return _forced_by(decoder, search, pairs)
    groups = in_groups(pairs, _source_length, WORDS_AT_ONCE)
    lists = (_forced_by(decoder.decoder_for([pair.source for pair in group]), search, group) for group in groups)
    return list(chain.from_iterable(lists))


def _forced_by(decoder: object, search: Search, pairs: Sequence[TokenizedPair]) -> list[Forced]:
    assert isinstance(decoder, ChartDecoder)
    return [decoder.force(*pair, search.weights) for pair in pairs]


def _source_length(pair: TokenizedPair) -> int:
    return len(pair.source)
