"""One job of `induce.train`: check everything, claim the folder, and run the stages that are not done."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from induce.cluster.recipe import Recipe
from induce.corpus.dataset import Dataset, HeldOut
from induce.corpus.monolingual import TextCorpus
from induce.corpus.text.tokenizers import WordTokenizer
from induce.errors import InputError
from induce.formats.storage.archive import write_arrays
from induce.formats.text import write_lines
from induce.graph.concordance import read_graph
from induce.localise.corpus_statistics import fit_statistics
from induce.localise.opening import cut_weights
from induce.localise.user_files import memory_arrays
from induce.memory import budget_bytes
from induce.parts import check_parts
from induce.pipeline.data import cached_dataset, checksums_of, read_inputs
from induce.pipeline.defaults import with_defaults
from induce.pipeline.fitting import FitInputs
from induce.pipeline.job import Job
from induce.pipeline.labelling import LabelStages
from induce.pipeline.language_model import LanguageModelInputs, language_model_stage
from induce.pipeline.memory_pairs import MemoryPairs, memory_pairs
from induce.pipeline.pair_models import PairModels
from induce.pipeline.processes import assist, joined_backend
from induce.pipeline.ranks import is_helper
from induce.pipeline.room import require_room
from induce.pipeline.tuning import TuningStages
from induce.report.board import Board
from induce.report.page import write_report
from induce.report.terminal_summary import glance
from induce.run import folder
from induce.run.cache import Cache
from induce.run.config.plugins import load_plugins
from induce.run.config.stored import flatten
from induce.run.config.train import TrainConfig
from induce.run.damage import clear_damage, damaged_files
from induce.run.folder import RunFolder
from induce.run.record import SPLIT, file_checksums, make_record, require_same_run
from induce.scorers.rerank.interface import SecondPassModel
from induce.spill import memory_budget
from induce.systems.by_name import system_of
from induce.systems.interface import Training

log = logging.getLogger(__name__)


def train(config: TrainConfig, path: Path, name: str = "") -> dict[str, Any]:
    """Run or resume the experiment in an existing folder. A sweep gives it a `name`. Returns its metrics."""
    load_plugins(config.plugins)
    run = RunFolder(path)
    if not is_helper() and (run / folder.RECORD).exists():
        with run.locked():
            clear_damage(run, damaged_files(run))
            clear_damage(run, cut_weights(system_of(run)))
    name = run.name if (run / folder.RECORD).exists() else name
    config = with_defaults(config, run)
    system, recipe = system_of(run, config), Recipe.of(config.model)
    system.check()
    check_parts(SecondPassModel, "rescoring", config.rescoring.models, config.rescoring.options)
    if config.grammar.input_labels != "none" and recipe.is_baseline:
        raise InputError(f"grammar.input_labels needs a fitted model with graph.side=source, not {config.model.name}")
    will_fit = system.induces_labels and not recipe.is_baseline and not run.is_done("labels")
    with joined_backend(config, will_fit and config.stop_after != "graph") as backend:
        if backend.shard.rank:
            assist(backend)
            return {}
        cache = Cache(Path(config.cache_dir).expanduser() if config.cache_dir else None, config.cache_gigabytes)
        budget = budget_bytes(config.memory_gigabytes)
        with run.locked(), memory_budget(budget, path), closing(Board(folder.board_folder(path, name))) as board:
            stages = _Stages(Job(config, backend, run, board, cache, system), recipe, run.earlier_record(), name)
            if config.graph.file:
                stages.from_concordance(Path(config.graph.file).expanduser())
            elif config.data.is_text:
                stages.from_text()
            else:
                stages.from_corpus()
            if config.show:
                log.info("\n%s\n", "\n".join(glance(run, config.show)))
            log.info("The run is in %s. Open its %s", run.path, folder.REPORT)
            return run.metrics()


class _Stages:
    """The order of a job's stages. `earlier` is the record of the run that its folder already holds, if any."""

    def __init__(self, job: Job, recipe: Recipe, earlier: dict[str, Any] | None, name: str) -> None:
        self.job, self.recipe, self.earlier, self.name = job, recipe, earlier, name
        self.config, self.run, self.system = job.config, job.run, job.system
        self.labels = LabelStages(**vars(job), recipe=recipe)

    def from_concordance(self, path: Path) -> None:
        self.labels.require_graph_model()
        fit_inputs = FitInputs.read(self.config, self.recipe)
        record = self._record(checksums_of(fit_inputs.texts()))
        graph = read_graph(path, self.config.data.encoding)
        self._claim(record)
        with self._reporting(record):
            if self._labels_wanted(folder.EDGES):
                self.labels.label_concordance(graph, fit_inputs)

    def from_text(self) -> None:
        if not self.system.induces_labels:
            raise InputError(f"system={self.config.system} needs translations, and data=text has none. Leave it unset")
        corpus, fit_inputs = TextCorpus.read(self.config.data), FitInputs.read(self.config, self.recipe)
        self.labels.check_baseline(any(corpus.train.trees))
        texts = {"train.target": corpus.train.lines} | ({"dev.source": corpus.dev.lines} if corpus.dev else {})
        record = self._record(checksums_of(texts | fit_inputs.texts()))
        with nullcontext() if self.run.is_done("data", folder.TOKENIZERS) else self.run.stage("data"):
            dataset = corpus.dataset()
            self._claim(record)
            self.run.write_json(folder.TOKENIZERS, dataset.tokenizers.to_json())
            self.run.checksums.seal([folder.TOKENIZERS])
        del corpus
        with self._reporting(record):
            if self._labels_wanted(folder.LABELS, folder.SPANS):
                self.labels.label_corpus(dataset, fit_inputs)

    def from_corpus(self) -> None:
        config, run = self.config, self.run
        translating = config.stop_after in (None, "grammar")
        was_split = bool(self.earlier and SPLIT in self.earlier["checksums"])

        # Read and check every input, before anything is written.
        inputs = read_inputs(config.data, config.seed, translating or was_split)
        inputs = replace(
            inputs, keeps_accelerators=not (config.decoder.safeguards and self.system.reads("decoder.safeguards"))
        )
        fit_inputs = FitInputs()
        if self.system.induces_labels:
            self.labels.check_baseline("train.trees" in inputs.checksums)
            fit_inputs = FitInputs.read(config, self.recipe)
        record = self._record(inputs.checksums | checksums_of(fit_inputs.texts()))
        lm_inputs = LanguageModelInputs.read(config) if translating and self.system.reads("lm.order") else None
        self.system.read_inputs()
        if self.system.induces_labels and not run.is_done("labels"):
            require_room(config, inputs.text_bytes, not self.recipe.is_baseline, run.path)

        if self.earlier and SPLIT in inputs.checksums and not was_split:
            log.info("Starting again, without the training pairs that are now dev and test")
            for name in (folder.METRICS, folder.LINKS):
                (run / name).unlink(missing_ok=True)
            shutil.rmtree(run / folder.CHECKPOINTS, ignore_errors=True)
        with nullcontext() if run.is_done("data", folder.TOKENIZERS) else run.stage("data"):
            dataset = cached_dataset(
                inputs, config.data, config.seed, self.job.backend.workers, run / folder.LINKS, self.job.cache
            )
            self._claim(record)
            run.checksums.unseal(folder.STAGE_FILES["data"])
            run.write_json(folder.TOKENIZERS, dataset.tokenizers.to_json())
            if dataset.aligned_links:
                write_lines(run / folder.LINKS, dataset.aligned_links)
            run.checksums.seal(folder.STAGE_FILES["data"])
            shutil.rmtree(run / folder.ALIGNED_PIECES, ignore_errors=True)
        repeats, pairs = (
            inputs.held_out.get("repeats"),
            memory_pairs(inputs, config.data.limit) if config.data.memory else None,
        )
        del inputs
        log.info("Training on %s pairs", f"{np.count_nonzero(dataset.sentences.source.lengths):,}")
        for side in (dataset.tokenizers.source, dataset.tokenizers.target):
            if isinstance(side, WordTokenizer) and side.splitter:
                log.info("Splitting the words of %s into pieces. data.split_words=none keeps them whole", side.language)

        with self._reporting(record):
            if self.system.induces_labels and self._labels_wanted(folder.LABELS, folder.SPANS):
                self.labels.label_corpus(dataset, fit_inputs)
            if lm_inputs:
                language_model_stage(self.job, dataset, lm_inputs)
            if translating:
                self._translate(dataset, repeats, pairs, lm_inputs.relevant_lines(run) if lm_inputs else [])

    def _translate(
        self, dataset: Dataset, repeats: HeldOut | None, pairs: MemoryPairs | None, more_lines: list[str]
    ) -> None:
        assert dataset.dev and dataset.test
        sentences = list(map(dataset.tokenizers.source_tokens, dataset.dev.sources + dataset.test.sources))
        training = Training(dataset, sentences, self.job.cache, str(self.job.backend.device), self.job.backend.workers)
        pair_models = PairModels(self.job, dataset, more_lines)
        if not self.run.is_done("grammar", *self.system.files()):
            with self.run.stage("grammar") as metrics:
                write_arrays(
                    self.run / folder.STATISTICS, fit_statistics(dataset.train, dataset.tokenizers, self.system.guards)
                )
                if pairs:
                    write_arrays(self.run / folder.TRANSLATION_MEMORY, memory_arrays(*pairs, dataset.tokenizers))
                if self.system.source_context_models:
                    write_arrays(self.run / folder.SOURCE_CONTEXT_MODELS, pair_models.source_context_models())
                metrics |= self.system.build(training)
        self.system.write_indices()
        if self.config.stop_after != "grammar":
            TuningStages(self.job, training, pair_models, dataset.dev, dataset.test, repeats).run_all()

    def _record(self, checksums: dict[str, str]) -> dict[str, Any]:
        backend, checksums = self.job.backend, checksums | file_checksums(self.config, self.system.reads)
        record = make_record(self.config, str(backend.device), backend.kernel_name, checksums)
        if self.earlier:
            require_same_run(self.run.path, self.earlier, record)
        return record | ({"name": self.name} if self.name else {})

    def _claim(self, record: dict[str, Any]) -> None:
        """The first write, once every input has passed its checks."""
        if self.earlier and self.run.is_done("labels"):
            record = record | {key: self.earlier[key] for key in ("device", "kernel")}  # those that did the fit
        self.run.write_json(folder.RECORD, record)
        self.run.checksums.seal([folder.RECORD], copied=True)
        (self.run / folder.FAILURE).unlink(missing_ok=True)

    def _labels_wanted(self, *files: str) -> bool:
        if self.config.stop_after == "graph":
            return not self.run.is_done("graph", folder.CONCORDANCE)
        if not self.recipe.is_baseline:
            files += (folder.MODEL,)
        return not self.run.is_done("labels", folder.CLUSTERS, *files)

    @contextmanager
    def _reporting(self, record: dict[str, Any]) -> Iterator[None]:
        """Show the settings and metrics in TensorBoard, and end with the report and the cause of any failure."""
        found, first = self.run.metrics(), "labels" if self.system.induces_labels else "grammar"
        if not (self.run.is_done(first) or (self.run / folder.CHECKPOINTS).exists()):
            found = {}
            shutil.rmtree(self.run / folder.TENSORBOARD, ignore_errors=True)  # curves of a fit that was cut short
            settings = flatten(record["config"])
            self.job.board.hyperparameters({key: settings[key] for key in filter(self.system.reads, settings)})
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            if isinstance(error, Exception):
                self.run.record_failure(error)
            with suppress(InputError, OSError):  # what stopped the run may stop its report too
                write_report(self.run)
            raise
        if (metrics := self.run.metrics()) != found:
            # Earlier stages' too, since a job that was killed showed none. Only its fit drew curves as it went.
            drawn = {tag for tag in found if tag.startswith("cluster/") and not self.recipe.is_baseline}
            self.job.board.results({tag: value for tag, value in metrics.items() if tag not in drawn})
        if self.run.is_done(first) and (self.run.is_done("tune") or not self.run.is_done("grammar")):
            shutil.rmtree(self.run / folder.CHECKPOINTS, ignore_errors=True)
        write_report(self.run)
