"""One set of sentences, translated under any number of weights by several processes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import partial
from typing import Any, Protocol

from induce.collector import collector_paused
from induce.decode.search import UNLIMITED, Decoder, NBest, OutputRequest, in_groups
from induce.decode.workers import WORDS_PER_WORKER, Workers
from induce.progress import progress

_Job = tuple[list[Sequence[str]], list[Any]]  # sentences that are searched together, and their matches once known


class Searchable(Protocol):
    """Sentences that are ready to be translated under any weights."""

    sentences: Sequence[Sequence[str]]
    feature_names: list[str]

    def translate(self, weights: Mapping[str, float], wanted: OutputRequest, first: int = UNLIMITED) -> Iterable[NBest]:
        """Yield the k-best list of each sentence, or of the `first` so many, in order."""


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

    def translate(self, weights: Mapping[str, float], wanted: OutputRequest, first: int = UNLIMITED) -> Iterable[NBest]:
        """Yield the k-best list of each sentence, or of the `first` so many, in order."""
        work, jobs = partial(_translate, dict(weights), wanted), list(self._jobs_of(first))
        results = self._at_exit.enter_context(closing(self._workers.map(work, jobs, self._count)))

        def lists() -> Iterator[NBest]:
            for (_, known), (found, matches) in zip(jobs, results, strict=True):
                known += matches
                yield from found

        return progress(lists(), "Translating", "sentences", min(first, len(self.sentences)))

    def _jobs_of(self, first: int) -> Iterator[_Job]:
        """Yield the jobs of the first so many sentences. A job that is cut short is a copy, which keeps no matches."""
        for sentences, known in self._jobs:
            if first > 0:
                yield (sentences, known) if first >= len(sentences) else (sentences[:first], known[:first])
            first -= len(sentences)

    def __enter__(self) -> "Batch":
        return self

    def __exit__(self, *_: object) -> None:
        self._at_exit.close()
