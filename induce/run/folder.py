"""A run folder: what identifies it, which stages are done, and who may write to it."""

import json
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from induce.errors import InputError
from induce.formats.storage.atomic import PARTIAL_SUFFIX
from induce.formats.text import write_lines
from induce.run.checksums import CHECKSUMS, Checksums
from induce.run.config.stored import completed, from_stored
from induce.run.config.train import TrainConfig

FORMAT = 1

RECORD, METRICS, FAILURE = "run.json", "metrics.json", "error.txt"
TOKENIZERS, LINKS, CONCORDANCE = "codec.json", "links.txt.gz", "graph.txt.gz"
LABELS, MODEL, SPANS, EDGES, CLUSTERS = (
    "labels.npz",
    "model.npz",
    "spans.txt.gz",
    "edges.txt.gz",
    "clusters.tsv",
)
OCCURRENCES, DECODER_FEATURES, SOURCE_CONTEXT_MODELS = "occurrences.npz", "features.npz", "search.npz"
CORPUS, GRAMMAR, LANGUAGE_MODEL = "corpus.npz", "grammar.gz", "lm.arpa.gz"
PHRASE_TABLE, MEMORIES = "phrase-table.gz", "memories.tsv.gz"
SOURCE_MARKERS, TARGET_MARKERS = "markers.source.yaml", "markers.target.yaml"
RERANKER, RERANKING_WEIGHTS = "rescoring.npz", "rescoring.txt"
TEST_SET, CHECKPOINTS, INDEX = "test.json", "checkpoints", "index"
REPEATS_HYPOTHESES, REPEATS_SET = "repeats.hyp", "repeats.json"
REPORT, VIEWS, DERIVATIONS = "report.html", "views.json", "derivations.json"
ALIGNED_PIECES = ".aligning"  # until `LINKS` is written
TUNING_ROUND = "tune-"  # how the name of such a checkpoint starts
WEIGHTS, HYPOTHESES, TENSORBOARD = "weights.txt", "test.hyp", "tensorboard"
STATISTICS, TRANSLATION_MEMORY, CONFIDENCE = "habits.npz", "memory.npz", "confidence.json"

STAGE_FILES = {
    "data": (TOKENIZERS, LINKS),
    "graph": (CONCORDANCE,),
    "labels": (LABELS, MODEL, SPANS, EDGES, CLUSTERS, OCCURRENCES, VIEWS),
    "lm": (LANGUAGE_MODEL,),
    "grammar": (
        *(CORPUS, GRAMMAR, PHRASE_TABLE, MEMORIES, SOURCE_MARKERS, TARGET_MARKERS),
        *(DECODER_FEATURES, SOURCE_CONTEXT_MODELS, STATISTICS, TRANSLATION_MEMORY),
    ),
    "tune": (WEIGHTS,),
    "rescoring": (RERANKER, RERANKING_WEIGHTS, CONFIDENCE),
    "test": (HYPOTHESES, TEST_SET, DERIVATIONS),
    "repeats": (REPEATS_HYPOTHESES, REPEATS_SET),
}
EDITABLE = (WEIGHTS, RERANKING_WEIGHTS, SOURCE_MARKERS, TARGET_MARKERS)
_RESULTS = (METRICS, *chain(*STAGE_FILES.values()), CHECKSUMS, REPORT, CHECKPOINTS, TENSORBOARD, INDEX)
# The stages whose results no longer hold once the stage named is run again.
_FOLLOWERS = {
    "labels": ("grammar", "tune", "rescoring", "test", "repeats"),
    "lm": ("tune", "rescoring", "test", "repeats"),
    "grammar": ("tune", "rescoring", "test", "repeats"),
    "tune": ("rescoring", "test", "repeats"),
    "rescoring": ("test", "repeats"),
}


def board_folder(run: Path, name: str) -> Path:
    """TensorBoard calls a run by the folder of its files, so a run with a `name` has them in one of that name."""
    return run / TENSORBOARD / re.sub(r'[\\/:*?"<>|]|\.$', "_", name)[:60]


class RunFolder:
    """The folder of one run. A stage is done once metrics.json has `time/STAGE`, which is written last."""

    def __init__(self, path: Path) -> None:
        self.path, self.checksums = path, Checksums(path, EDITABLE)

    def __truediv__(self, name: str) -> Path:
        return self.path / name

    def read_json(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self / name).read_bytes()))
        except (OSError, ValueError, TypeError) as error:
            raise InputError(f"cannot read {self / name}: {error}. Restore the file, or train again") from None

    def write_json(self, name: str, content: Mapping[str, Any], indent: int | None = 2) -> None:
        write_lines(self / name, [json.dumps(content, indent=indent, ensure_ascii=False, allow_nan=False)])

    def record(self) -> dict[str, Any]:
        """The content of run.json."""
        if not (self / RECORD).exists():
            raise InputError(f"{self.path} is not a run folder: it has no {RECORD}. Name one that induce.train made")
        record = self.read_json(RECORD)
        if record.get("format") != FORMAT:
            raise InputError(
                f"{self / RECORD} has format {record.get('format')}, and this version reads format {FORMAT}. "
                "Upgrade induce"
            )
        return record | {"config": completed(record["config"])}

    @property
    def name(self) -> str:
        """The settings in which it differs from the other jobs of its sweep. Blank for a run of no sweep."""
        return str(self.record().get("name", ""))

    def settings(self) -> TrainConfig:
        """The keys that the run was trained with."""
        return from_stored(self.record()["config"])

    def metrics(self) -> dict[str, Any]:
        return self.read_json(METRICS) if (self / METRICS).exists() else {}

    def is_done(self, stage: str, *files: str) -> bool:
        return f"time/{stage}" in self.metrics() and all((self / name).exists() for name in files)

    @contextmanager
    def stage(self, name: str) -> Iterator[dict[str, Any]]:
        """Time a stage. The metrics put into the yielded dictionary are stored when it ends."""
        self._reopen(name)
        self.checksums.unseal(STAGE_FILES[name])
        began, metrics = time.perf_counter(), dict[str, Any]()
        yield metrics
        self.checksums.seal(STAGE_FILES[name])
        metrics[f"time/{name}"] = round(time.perf_counter() - began, 3)
        self.write_json(METRICS, self.metrics() | metrics)

    def _reopen(self, stage: str) -> None:
        followers, metrics = _FOLLOWERS.get(stage, ()), self.metrics()
        if "tune" in followers:
            for path in (self / CHECKPOINTS).glob(f"{TUNING_ROUND}*"):
                path.unlink()
        if stale := metrics.keys() & {f"time/{name}" for name in followers}:
            stale |= {tag for tag in metrics if tag.startswith(("test/", "repeats/"))}
            self.write_json(METRICS, {tag: value for tag, value in metrics.items() if tag not in stale})

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the folder against other jobs. The system frees the lock however a job ends."""
        lock = FileLock(self / ".lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"another job is writing to {self.path}. Wait, or choose another hydra.run.dir") from None
        try:
            for partial in chain(*(each.glob(f".*{PARTIAL_SUFFIX}") for each in (self.path, self / CHECKPOINTS))):
                partial.unlink()
            yield
        finally:
            lock.release()

    def record_failure(self, error: Exception) -> None:
        with suppress(OSError):  # the disk may be the cause
            write_lines(self / FAILURE, [f"{type(error).__name__}: {error}"])

    def earlier_record(self) -> dict[str, Any] | None:
        """The record of the run that is here, if there is one."""
        if (self / RECORD).exists():
            return self.record()
        if taken := [name for name in _RESULTS if (self / name).exists()]:
            raise InputError(
                f"{self.path} is not a run folder, and a run would overwrite its {taken[0]}. "
                "Choose another hydra.run.dir"
            )
        return None
