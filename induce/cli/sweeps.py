"""Support for Hydra sweeps: naming jobs, resuming searches, and reporting ignored settings and failed jobs."""

import atexit
import json
import logging
import os
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

log = logging.getLogger(__name__)

# Environment variables, which reach a job wherever a launcher runs it.
_IN_USE = "INDUCE_SWEEP"  # the launcher and sweeper in use
_FIXED = "INDUCE_SWEEP_KEYS"  # the overrides that the sweep was given
_GROUPS = ("hydra/launcher", "hydra/sweeper")


class SweepStart(Callback):
    """A Hydra callback that records a sweep's settings and seeds its sampler, before the sweeper is made."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        os.environ[_IN_USE] = " ".join(str(config.hydra.runtime.choices[group]) for group in _GROUPS)
        os.environ[_FIXED] = json.dumps(list(map(_canonical, config.hydra.overrides.task)))
        # With a seed, a search that is started again proposes the same trials, and finds them done.
        sampler = OmegaConf.select(config, "hydra.sweeper.sampler")
        if sampler and sampler.get("seed", 0) is None:
            with read_write(sampler):
                sampler.seed = 1


def job_name() -> str:
    """Return the overrides that this job does not share with its whole sweep, such as `model=em seed=2`."""
    fixed = json.loads(os.environ.get(_FIXED, "null"))
    own = [] if fixed is None else [each for each in HydraConfig.get().overrides.task if _canonical(each) not in fixed]
    return " ".join(each.lstrip("+") for each in own)


def _canonical(override: str) -> str:
    """Return an override in one spelling, since Hydra rewrites a job's overrides with its own quotes and spaces."""
    parsed = OverridesParser.create().parse_override(override)
    return override if parsed.is_sweep_override() else f"{parsed.get_key_element()}={parsed.get_value_element_as_str()}"


def warn_of_ignored_choices() -> None:
    """Warn if a swept experiment file chooses a launcher or sweeper. Hydra makes both before it reads the file."""
    own = HydraConfig.get().runtime.choices
    for group, used in zip(_GROUPS, os.environ.get(_IN_USE, "").split(), strict=False):
        if own[group] != used:
            log.warning("%s=%s in a swept experiment file is ignored. Give it on the command line", group, own[group])


def tell_submitit_of_failure() -> None:
    """Make a failed job fail in submitit's log and in SLURM. Hydra passes submitit the failure as a normal result."""
    if "SUBMITIT_FOLDER" not in os.environ:
        return

    def corrected(record: logging.LogRecord) -> bool:
        record.msg = "Job failed" if record.msg == "Job completed successfully" else record.msg
        return "successful" not in str(record.msg)

    logging.getLogger("submitit").addFilter(corrected)
    atexit.register(os._exit, 1)  # by then, submitit has stored the result
