"""Decoding that the processes of `torchrun` share. The first sends the decoder whole, so the others read no file."""

import pickle
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import torch.distributed as dist

from induce.cluster.backend import Backend
from induce.decode.batch import Batch, Searchable
from induce.decode.packing import packed
from induce.decode.search import UNLIMITED, Decoder, NBest, OutputRequest
from induce.decode.workers import Failure

Sentences = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Search:
    """What the first process asks of the others. The decoder and the sentences are sent only when they change."""

    weights: dict[str, float]
    wanted: OutputRequest
    first: int  # how many of the sentences to translate
    sentences: Sentences | None
    decoder: bytes | None


class SharedDecoder:
    """A decoder in the first process, with its copies in the others. `backend` has this process's share of cores."""

    def __init__(self, decoder: Decoder, backend: Backend) -> None:
        self.decoder, self._backend, self._is_sent = decoder, backend, False

    @contextmanager
    def batch(self, sentences: Sentences) -> Iterator[Searchable]:
        """Yield a batch of sentences that all the processes decode. Only one may be open at a time."""
        processes = self._backend.shard.size
        if processes == 1:
            with Batch(sentences, self.decoder, self._backend.workers) as batch:
                yield batch
        else:
            with _own_batch(sentences, self.decoder, self._backend) as batch:
                yield _SharedBatch(sentences, batch, self, processes)

    def ask(self, weights: Mapping[str, float], wanted: OutputRequest, first: int, sentences: Sentences | None) -> None:
        """Send the other processes a request, with the decoder if they lack it."""
        decoder = None if self._is_sent else packed(self.decoder, shares_files=False)
        dist.broadcast_object_list([Search(dict(weights), wanted, first, sentences, decoder)])
        self._is_sent = True


class _SharedBatch:
    """A batch that is decoded by all the processes. `own` has the first one's share."""

    def __init__(self, sentences: Sentences, own: Batch, decoder: SharedDecoder, processes: int) -> None:
        self.sentences, self.feature_names = sentences, own.feature_names
        self._own, self._decoder, self._processes, self._is_sent = own, decoder, processes, False

    def translate(self, weights: Mapping[str, float], wanted: OutputRequest, first: int = UNLIMITED) -> Iterable[NBest]:
        self._decoder.ask(weights, wanted, first, None if self._is_sent else self.sentences)
        self._is_sent = True
        shares = [_share(self.sentences, rank, self._processes, first) for rank in range(self._processes)]
        own = list(self._own.translate(weights, wanted, len(shares[0])))
        others: list[Any] = [None] * self._processes
        dist.gather_object(None, others)
        lists: dict[int, NBest] = {}
        for share, found in zip(shares, [own, *others[1:]], strict=True):
            if isinstance(found, Failure):
                raise found.exception()
            lists.update(zip(share, found, strict=True))
        return [lists[number] for number in range(len(lists))]


class Assistant(ExitStack):
    """Decodes in a process other than the first. Use it in a `with` block, which stops its workers."""

    _decoder: Decoder
    _sentences: Sentences
    _batch: Batch

    def answer(self, search: Search, backend: Backend) -> None:
        """Send the first process this one's lists, or else the error that it is to end with."""
        found: list[NBest] | Failure
        try:
            if search.decoder is not None:
                self._decoder = pickle.loads(search.decoder)
            if search.sentences is not None:
                self.close()
                self._sentences = search.sentences
                self._batch = self.enter_context(_own_batch(search.sentences, self._decoder, backend))
            share = _share(self._sentences, backend.shard.rank, backend.shard.size, search.first)
            found = list(self._batch.translate(search.weights, search.wanted, len(share)))
        except Exception as error:
            found = Failure.of(error)
        dist.gather_object(found)


def _own_batch(sentences: Sentences, decoder: Decoder, backend: Backend) -> Batch:
    share = _share(sentences, backend.shard.rank, backend.shard.size)
    return Batch([sentences[number] for number in share], decoder, backend.workers)


def _share(sentences: Sentences, rank: int, processes: int, first: int = UNLIMITED) -> list[int]:
    """Return one process's sentences among the `first`. All are dealt out by length, which evens out the work."""
    by_length = sorted(range(len(sentences)), key=lambda number: len(sentences[number]))
    return sorted(number for number in by_length[rank::processes] if number < first)
