"""One set of sentences, translated under any number of weights by several processes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, Protocol

from induce.collector import collector_paused
from induce.decode.search import Decoder, NBest, OutputRequest, in_groups
from induce.decode.workers import WORDS_PER_WORKER, Workers
from induce.progress import progress

_Job = tuple[list[Sequence[str]], list[Any]]  # sentences that are searched together, and their matches once known


class Searchable(Protocol):
    """Sentences that are ready to be translated under any weights."""

    sentences: Sequence[Sequence[str]]
    feature_names: list[str]

    def translate(self, weights: Mapping[str, float], wanted: OutputRequest) -> Iterable[NBest]:
        """Yield the k-best list of each sentence, in order."""


@collector_paused()
def _translate(
    weights: Mapping[str, float], wanted: OutputRequest, decoder: Decoder, job: _Job
) -> tuple[list[NBest], list[Any]]:
    """Return a job's k-best lists, and its matches if it came without them."""
    sentences, known = job
    matches = known or [decoder.match(sentence) for sentence in sentences]
    return decoder.search(matches, weights, wanted), [] if known else matches


class Batch:
    """Sentences with their decoder, matched once and then translated under any weights, as tuning needs.

    No sentence affects another, so `workers` changes no result. Use it in a `with` block, which stops the workers.
    """

    def __init__(self, sentences: Sequence[Sequence[str]], decoder: Decoder, workers: int = 1) -> None:
        self.sentences, self.feature_names = sentences, decoder.feature_names
        self._jobs: list[_Job] = [(group, []) for group in in_groups(sentences, len, decoder.searched_together)]
        self._count = min(workers, len(self._jobs), sum(map(len, sentences)) // WORDS_PER_WORKER)
        self._at_exit = ExitStack()
        self._workers = self._at_exit.enter_context(closing(Workers(decoder)))

    def translate(self, weights: Mapping[str, float], wanted: OutputRequest) -> Iterable[NBest]:
        """Yield the k-best list of each sentence, in order."""
        work = partial(_translate, dict(weights), wanted)
        results = self._at_exit.enter_context(closing(self._workers.map(work, self._jobs, self._count)))

        def lists() -> Iterator[NBest]:
            for (_, known), (found, matches) in zip(self._jobs, results, strict=True):
                known += matches
                yield from found

        return progress(lists(), "Translating", "sentences", len(self.sentences))

    def __enter__(self) -> "Batch":
        return self

    def __exit__(self, *_: object) -> None:
        self._at_exit.close()
