"""One job of `induce.train`, alone or in a sweep."""

import json
import logging
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from induce.cli.command import is_sweep, run_command, typed
from induce.cli.sweeps import job_name, tell_submitit_of_failure, warn_of_ignored_choices
from induce.collector import lasting_imports
from induce.errors import InputError
from induce.pipeline.ranks import is_helper
from induce.run.files import RECORD
from induce.run.folder import RunFolder

log = logging.getLogger(__name__)


def job(config: DictConfig) -> float | None:
    """Train, and return the metric that `objective` names, for a sweeper that searches."""
    hydra = HydraConfig.get()
    run = RunFolder(Path(hydra.runtime.output_dir))
    try:
        warn_of_ignored_choices()
        checked = typed(config)
        with lasting_imports():
            from induce.pipeline.training import train  # torch takes seconds, which --help should not

        if not (metrics := train(checked, run.path, job_name())):
            return None  # this process only helped another
        print(json.dumps(metrics, indent=2))
        return objective_value(metrics, checked.objective, checked.model.name) if checked.objective else None
    except Exception as error:
        if hydra.mode == RunMode.MULTIRUN:
            log.error("Job %s failed: %s", hydra.job.num, error)
            tell_submitit_of_failure()
            if not (run / RECORD).exists():
                run.record_failure(error)
        elif not is_helper():
            with suppress(OSError):
                run.path.rmdir()  # Hydra made it; this succeeds only if the job left nothing in it
        raise


def objective_value(metrics: Mapping[str, object], key: str, model: str) -> float:
    """Return the figure that a search ranks its jobs by. A job that lacks it fails, so it cannot be the best."""
    value = metrics.get(key)
    if not isinstance(value, int | float) or (key == "cluster/objective" and value == 0):  # 0 stands for none there
        raise InputError(
            f"objective={key} is not among the run's figures, with model={model}. Name a key of metrics.json"
        )
    return float(value)


def main() -> None:
    if "TORCHELASTIC_RUN_ID" in os.environ and is_sweep():
        sys.exit("induce.train: torchrun shares out one job, not a sweep. Use a launcher for -m")
    if is_helper():  # it writes nothing, and shows only warnings
        sys.argv += ["hydra.run.dir=.", "hydra.job_logging.root.level=WARNING"]
        os.environ["TQDM_DISABLE"] = "1"
    run_command("train", job)
