"""Induce labels from a parallel corpus, and translate its test set with them."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from induce.experiment.command import run_command, typed
from induce.runs.folder import RECORD, RunFolder

log = logging.getLogger(__name__)


def job(config: DictConfig) -> None:
    hydra = HydraConfig.get()
    run = RunFolder(Path(hydra.runtime.output_dir))
    try:
        checked = typed(config)
        from induce.experiment.training import train  # torch takes seconds, which --help should not

        print(json.dumps(train(checked, run.path), indent=2))
    except Exception as error:
        if hydra.mode == RunMode.MULTIRUN:
            log.error("Job %s failed: %s", hydra.job.num, error)
            if not (run / RECORD).exists():
                run.record_failure(error)
        else:
            with suppress(OSError):
                run.path.rmdir()  # Hydra made it; this succeeds only if the job left nothing in it
        raise


if __name__ == "__main__":
    run_command("train", job)
