"""One job of `induce.train`: check everything, claim the folder, and run the stages that are not done."""

import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from induce.cluster.recipe import Recipe
from induce.errors import InputError
from induce.formats.storage.archive import write_arrays
from induce.formats.text import write_lines
from induce.localise.corpus_statistics import fit_statistics
from induce.localise.user_files import memory_arrays
from induce.memory import budget_bytes
from induce.parts import check_parts
from induce.pipeline.dependencies import Dependencies
from induce.pipeline.inputs import JobInputs
from induce.pipeline.job import Job
from induce.pipeline.labelling import graph_stage, labels_stage
from induce.pipeline.language_model import lm_stage
from induce.pipeline.processes import assist, joined_backend
from induce.pipeline.ranks import is_helper
from induce.pipeline.splits import SPLITS, write_splits
from induce.pipeline.testing import repeats_stage, test_stage
from induce.pipeline.transformer import transformer_stage
from induce.pipeline.tuning import rescoring_stage, tune_stage
from induce.report.board import Board
from induce.report.page import write_report
from induce.report.terminal_summary import summary_lines
from induce.run import files
from induce.run.cache import Cache
from induce.run.config.plugins import load_plugins
from induce.run.config.stored import flatten
from induce.run.config.train import TrainConfig
from induce.run.damage import clear_damage
from induce.run.folder import RunFolder, board_folder
from induce.run.record import CODE, SPLIT, make_record, require_same_run, warn_of_other_source, write_record
from induce.run.stages import planned_stages
from induce.run.upgrade import resumed_config
from induce.scorers.rerank.interface import SecondPassModel
from induce.spill import memory_budget
from induce.systems.by_name import system_of

log = logging.getLogger(__name__)


def train(config: TrainConfig, path: Path, name: str = "") -> dict[str, Any]:
    """Run or resume the experiment in an existing folder, and return its metrics. A sweep gives it a `name`."""
    load_plugins(config.plugins)
    run = RunFolder(path)
    if (run / files.RECORD).exists():
        if not is_helper():
            with run.locked():
                clear_damage(run)
        config, name = resumed_config(config, run.stored_record()), run.name
    system = system_of(run, config)
    config = config.resolved(system.reads("decoder.models"), system.has_transformer)
    system, recipe = system_of(run, config), Recipe.of(config.model)
    system.check()
    check_parts(SecondPassModel, "rescoring", config.rescoring.parts, config.rescoring.options)
    if config.grammar.input_labels != "none" and recipe.is_baseline:
        raise InputError(f"grammar.input_labels needs a fitted model with graph.side=source, not {config.model.name}")

    stages = [stage.name for stage in planned_stages(config, system.reads)]
    with joined_backend(config, "labels" in stages and recipe.fits and not run.is_done("labels")) as backend:
        if backend.shard.rank:
            assist(backend)
            return {}
        dependencies = Dependencies.of(system, recipe)
        code, folder = dependencies.checksums(), Path(config.cache_dir).expanduser() if config.cache_dir else None
        cache = Cache(folder, config.cache_gigabytes, code[CODE + "data"])
        budget = budget_bytes(config.memory_gigabytes)
        with run.locked(), memory_budget(budget, path), closing(Board(board_folder(path, name))) as board:
            earlier = run.earlier_record()
            inputs = JobInputs.read(system, recipe, stages, earlier)
            record = make_record(config, str(backend.device), backend.kernel_name, inputs.checksums | code)
            if earlier:
                require_same_run(path, earlier, record)
                dependencies.discard_outdated(system, earlier)
                warn_of_other_source(earlier, record)
                if SPLIT in inputs.checksums and SPLIT not in earlier["checksums"]:
                    _start_again(run)
            if config.write_splits:
                write_splits(inputs.corpus, config.data, run / SPLITS)
            record |= {"name": name} if name else {}
            _run_stages(Job(config, backend, run, board, cache, system, recipe, inputs, record), stages)
            if config.show:
                log.info("\n%s\n", "\n".join(summary_lines(run, config.show)))
            log.info("The run is in %s. Open its %s", run.path, files.REPORT)
            return run.metrics()


def _run_stages(job: Job, stages: list[str]) -> None:
    """Run each of the stages that is not done, or has lost a file."""
    run = job.run
    if job.config.stop_after == "graph" and not (run / files.CONCORDANCE).exists():
        run.reopen("graph")  # only a job that stops there writes the graph
    with _reporting(job):
        if "data" not in stages or run.is_complete("data"):
            _claim(job)
        for name in stages:
            if not run.is_complete(name):
                with run.stage(name) as metrics:
                    _STEPS[name](job, metrics)
            if name in ("grammar", "rescoring"):
                job.system.write_indices()


def _data_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Tokenise and align the corpus, which is the last check of the inputs, and then claim the folder."""
    dataset = job.dataset
    _claim(job)
    metrics["data/sentences"] = int((dataset.sentences.target.lengths > 0).sum())
    job.run.write_json(files.TOKENIZERS, dataset.tokenizers.to_json())
    if dataset.aligned_links:
        write_lines(job.run / files.LINKS, dataset.aligned_links)
    shutil.rmtree(job.run / files.ALIGNED_PIECES, ignore_errors=True)


def _grammar_stage(job: Job, metrics: dict[str, Any]) -> None:
    """Write the corpus statistics, the translation memory, the source-context models and the system's own files."""
    run, system, dataset = job.run, job.system, job.dataset
    write_arrays(run / files.STATISTICS, fit_statistics(dataset.train, dataset.tokenizers, system.has_safeguards, {}))
    if job.inputs.memory:
        write_arrays(run / files.TRANSLATION_MEMORY, memory_arrays(*job.inputs.memory, dataset.tokenizers))
    if system.source_context_models:
        write_arrays(run / files.SOURCE_CONTEXT_MODELS, job.scorers.source_context_models())
    metrics |= system.build(job.training)


# What each of `run.stages.STAGES` does.
_STEPS: dict[str, Callable[[Job, dict[str, Any]], None]] = {
    "data": _data_stage,
    "graph": graph_stage,
    "labels": labels_stage,
    "transformer": transformer_stage,
    "lm": lm_stage,
    "grammar": _grammar_stage,
    "tune": tune_stage,
    "rescoring": rescoring_stage,
    "test": test_stage,
    "repeats": repeats_stage,
}


def _start_again(run: RunFolder) -> None:
    log.info("Starting again, without the training pairs that are now dev and test")
    for name in (files.METRICS, files.LINKS):
        (run / name).unlink(missing_ok=True)
    shutil.rmtree(run / files.CHECKPOINTS, ignore_errors=True)


def _first_with_curves(job: Job) -> str:
    return "labels" if job.system.induces_labels else "transformer" if job.system.has_transformer else "grammar"


def _claim(job: Job) -> None:
    """Write run.json, which is a job's first write, and show the settings in TensorBoard."""
    run = job.run
    write_record(run, job.record)
    (run / files.FAILURE).unlink(missing_ok=True)
    if not (run.is_done(_first_with_curves(job)) or (run / files.CHECKPOINTS).exists()):
        shutil.rmtree(run / files.TENSORBOARD, ignore_errors=True)  # the curves of a fit that was cut short
        settings = flatten(job.record["config"])
        job.board.hyperparameters({key: settings[key] for key in filter(job.system.reads, settings)})


@contextmanager
def _reporting(job: Job) -> Iterator[None]:
    """End a job with its metrics in TensorBoard, its report, and the cause of any failure."""
    run, first = job.run, _first_with_curves(job)
    found = run.metrics() if run.is_done(first) or (run / files.CHECKPOINTS).exists() else {}
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if (run / files.RECORD).exists():
            if isinstance(error, Exception):
                run.record_failure(error)
            with suppress(InputError, OSError):  # what stopped the run may stop its report too
                write_report(run)
        raise
    if (metrics := run.metrics()) != found:
        # Earlier stages' too, since a job that was killed showed none. Only its fit drew curves as it went.
        drawn = {tag for tag in found if tag.startswith("cluster/") and not job.recipe.is_baseline}
        job.board.results({tag: value for tag, value in metrics.items() if tag not in drawn})
    may_resume = run.is_done("grammar") or any((run / files.CHECKPOINTS).glob(f"{files.TRANSFORMER_CHECKPOINT}*"))
    if run.is_done(first) and (run.is_done("tune") or not may_resume):
        shutil.rmtree(run / files.CHECKPOINTS, ignore_errors=True)
    write_report(run)
