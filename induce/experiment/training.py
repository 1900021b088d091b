"""One job of `induce.train`: check everything, claim the folder, and run the stages that are not done."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from loky import cpu_count

from induce.cluster.backend import Backend
from induce.experiment.config import TrainConfig
from induce.experiment.data import prepare_dataset, read_inputs
from induce.experiment.labelling import LabelStages
from induce.experiment.record import flatten, make_record, require_same_run
from induce.experiment.translation import LanguageModelInputs, TranslationStages
from induce.formats.text import write_lines
from induce.graph.concordance import read_graph
from induce.report.board import Board
from induce.runs import folder
from induce.runs.folder import RunFolder

log = logging.getLogger(__name__)

_SPLIT = "train.withheld"  # the checksum that is there when dev or test was split off
_HEADLINE_TAGS = [
    "cluster/log_likelihood",
    "cluster/conditional_entropy",
    "dev/bleu",
    "test/bleu",
    "test/chrf",
]


def train(config: TrainConfig, path: Path) -> dict[str, Any]:
    """Run or resume the experiment in an existing folder. Returns its metrics."""
    backend = Backend.choose(config.device, config.kernel, config.workers or cpu_count())
    if config.cache_dir:
        log.warning("cache_dir has no effect: this version shares no stages between runs")
    run = RunFolder(path)
    with run.locked(), closing(Board(run / folder.TENSORBOARD)) as board:
        job = _Job(config, backend, run, board, run.earlier_record())
        if config.graph.file:
            job.from_concordance(Path(config.graph.file).expanduser())
        else:
            job.from_corpus()
        log.info("The run is in %s", run.path)
        return run.metrics()


class _Job:
    def __init__(
        self,
        config: TrainConfig,
        backend: Backend,
        run: RunFolder,
        board: Board,
        earlier: dict[str, Any] | None,
    ) -> None:
        self.config, self.backend, self.run, self.board, self.earlier = config, backend, run, board, earlier
        self.labels = LabelStages(config, backend, run, board)

    def from_concordance(self, path: Path) -> None:
        record = self._record({})
        self.labels.require_graph_model()
        graph = read_graph(path, self.config.data.encoding)
        self._claim(record)
        with self._reporting(record):
            if self._labels_wanted(folder.EDGES):
                self.labels.label_concordance(graph)

    def from_corpus(self) -> None:
        config, run = self.config, self.run
        translating = config.stop_after in (None, "grammar")
        was_split = bool(self.earlier and _SPLIT in self.earlier["checksums"])
        inputs = read_inputs(config.data, config.seed, translating or was_split)
        self.labels.check_trees("train.trees" in inputs.checksums)
        record = self._record(inputs.checksums)
        lm_inputs = LanguageModelInputs.read(config) if translating else None
        if self.earlier and _SPLIT in inputs.checksums and not was_split:
            log.info("Starting again, without the training pairs that are now dev and test")
            for name in (folder.METRICS, folder.LINKS):
                (run / name).unlink(missing_ok=True)
        with nullcontext() if run.is_done("data", folder.CODEC) else run.stage("data"):
            dataset = prepare_dataset(inputs, config.data, config.seed, self.backend.workers, run / folder.LINKS)
            self._claim(record)
            run.write_json(folder.CODEC, dataset.codec.to_json())
            if dataset.aligned_links:
                write_lines(run / folder.LINKS, dataset.aligned_links)
        del inputs
        with self._reporting(record):
            if self._labels_wanted(folder.LABELS, folder.SPANS):
                self.labels.label_corpus(dataset)
            if lm_inputs and dataset.dev and dataset.test:
                stages = TranslationStages(config, dataset, dataset.dev, dataset.test, run, self.board, self.backend)
                stages.run_all(lm_inputs)

    def _record(self, checksums: dict[str, str]) -> dict[str, Any]:
        record = make_record(self.config, self.backend, checksums)
        if self.earlier:
            require_same_run(self.run.path, self.earlier, record)
        return record

    def _claim(self, record: dict[str, Any]) -> None:
        """The first write, once every input has passed its checks."""
        if self.earlier and self.run.is_done("labels"):
            record = record | {key: self.earlier[key] for key in ("device", "kernel")}  # those that did the fit
        self.run.write_json(folder.RECORD, record)
        (self.run / folder.FAILURE).unlink(missing_ok=True)

    def _labels_wanted(self, *files: str) -> bool:
        if self.config.stop_after == "graph":
            return not self.run.is_done("graph", folder.CONCORDANCE)
        return not self.run.is_done("labels", folder.CLUSTERS, *files)

    @contextmanager
    def _reporting(self, record: dict[str, Any]) -> Iterator[None]:
        """Show the settings and new metrics in TensorBoard, and leave the cause of a failure in the folder."""
        shown = self.run.metrics()
        if not self.run.is_done("labels"):
            shown = {}
            shutil.rmtree(self.run / folder.TENSORBOARD, ignore_errors=True)  # curves of a fit that was cut short
            self.board.hyperparameters(flatten(record["config"]), _HEADLINE_TAGS)
        try:
            yield
        except Exception as error:
            self.run.record_failure(error)
            raise
        self.board.results({tag: value for tag, value in self.run.metrics().items() if shown.get(tag) != value})
