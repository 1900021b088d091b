"""One set of sentences, translated under any number of weights by several processes."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from types import TracebackType

from loky import ProcessPoolExecutor

from induce.decode.decoder import Decoder, NBest, SearchSettings
from induce.decode.matching import SentenceMatches
from induce.grammar.rules import Grammar
from induce.lm.fragments import Fragments
from induce.progress import progress

_WORDS_PER_WORKER = 500  # a process takes about as long to start as this many words take to translate

Pieces = list[SentenceMatches]

_decoder: Decoder  # of a worker process


def _start_worker(decoder: Decoder) -> None:
    global _decoder
    _decoder = decoder


def _translate(
    weights: Mapping[str, float],
    count: int,
    decoder: Decoder | None,
    job: tuple[Sequence[str], Pieces | None],
) -> tuple[NBest, Pieces | None]:
    """Returns the matches too, if the job came without them."""
    decoder = decoder or _decoder
    sentence, known = job
    pieces = decoder.match(sentence) if known is None else known
    return decoder.search(pieces, weights, count), pieces if known is None else None


class Batch:
    """Each sentence is searched on its own, so `workers` changes no result."""

    def __init__(
        self,
        sentences: Sequence[Sequence[str]],
        grammar: Grammar,
        lm: Fragments | None,
        settings: SearchSettings,
        workers: int = 1,
    ) -> None:
        self._sentences = sentences
        self._matches: list[Pieces | None] = [None] * len(sentences)
        decoder = Decoder(grammar, lm, settings, (word for sentence in sentences for word in sentence))
        self.feature_names = decoder.rules.feature_names
        workers = min(workers, len(sentences), sum(map(len, sentences)) // _WORDS_PER_WORKER)
        self._pool = (
            ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(decoder,)) if workers > 1 else None
        )
        self._decoder = None if self._pool else decoder

    def translate(self, weights: Mapping[str, float], count: int = 1, title: str = "Translating") -> Iterable[NBest]:
        """The `count` best translations of each sentence, in order."""
        work = partial(_translate, dict(weights), count, self._decoder)
        jobs = zip(self._sentences, list(self._matches), strict=True)
        results = self._pool.map(work, jobs) if self._pool else map(work, jobs)
        for index, (best, pieces) in enumerate(progress(results, title, "sentences", len(self._sentences))):
            self._matches[index] = pieces or self._matches[index]
            yield best

    def __enter__(self) -> "Batch":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._pool:
            self._pool.shutdown(kill_workers=error is not None)
