"""Making Hydra's launchers and sweepers tell the truth, and resume."""

import atexit
import logging
import os
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

log = logging.getLogger(__name__)

_IN_USE = "INDUCE_SWEEP"  # an environment variable, which reaches a job wherever a launcher runs it
_GROUPS = ("hydra/launcher", "hydra/sweeper")


class SweepStart(Callback):
    """conf/train.yaml has Hydra call this before it makes the sweeper."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        os.environ[_IN_USE] = " ".join(str(config.hydra.runtime.choices[group]) for group in _GROUPS)
        # With a seed, a search that is started again proposes the same trials, and finds them done.
        sampler = OmegaConf.select(config, "hydra.sweeper.sampler")
        if sampler and sampler.get("seed", 0) is None:
            with read_write(sampler):
                sampler.seed = 1


def warn_of_ignored_choices() -> None:
    """Hydra makes one launcher and one sweeper, before it reads any experiment file that is swept over."""
    own = HydraConfig.get().runtime.choices
    for group, used in zip(_GROUPS, os.environ.get(_IN_USE, "").split(), strict=False):
        if own[group] != used:
            log.warning("%s=%s in a swept experiment file is ignored. Give it on the command line", group, own[group])


def tell_submitit_of_failure() -> None:
    """Hydra hands it a failure as a result, so it would report a success, in its log and to SLURM."""
    if "SUBMITIT_FOLDER" not in os.environ:
        return

    def corrected(record: logging.LogRecord) -> bool:
        record.msg = "Job failed" if record.msg == "Job completed successfully" else record.msg
        return "successful" not in str(record.msg)

    logging.getLogger("submitit").addFilter(corrected)
    atexit.register(os._exit, 1)  # by then, it has stored the result
