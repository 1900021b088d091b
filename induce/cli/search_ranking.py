"""Makes an Optuna search rank its trials as `induce.compare` ranks runs."""

import logging
from contextlib import suppress
from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf, read_write

from induce.errors import InputError

log = logging.getLogger(__name__)

_DIRECTION = "hydra.sweeper.direction"
_OUTCOME = "optimization_results.yaml"  # the sweeper writes it
_SWEEPER_LOG = "hydra_plugins.hydra_optuna_sweeper._impl"


class SearchRanking(Callback):
    """A Hydra callback that gives a search its objective's direction, and names a best trial only if there is one."""

    def on_multirun_start(self, config: DictConfig, **kwargs: Any) -> None:
        if not _is_search(config):
            return
        from induce.report.comparability import direction  # other commands should not wait for NumPy

        is_given = any(each.lstrip("+").startswith(f"{_DIRECTION}=") for each in config.hydra.overrides.hydra)
        if not is_given and (sign := direction(config.objective)):
            with read_write(config.hydra.sweeper):
                config.hydra.sweeper.direction = "maximize" if sign > 0 else "minimize"
        # The sweeper would log its best trial before the trials are known to be comparable.
        logging.getLogger(_SWEEPER_LOG).addFilter(lambda record: not str(record.msg).startswith("Best "))

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        if not _is_search(config):
            return
        folder = Path(config.hydra.sweep.dir)
        outcome = OmegaConf.load(folder / _OUTCOME)
        if reason := _obstacle(config.objective, folder):
            log.warning("The trials are not ranked by %s: %s", config.objective, reason)
            OmegaConf.save({"name": outcome.name, "not_ranked": reason}, folder / _OUTCOME)
        else:
            log.info("Best parameters: %s", outcome.best_params)
            log.info("Best value: %s", outcome.best_value)


def _is_search(config: DictConfig) -> bool:
    return bool(config.objective) and "optuna" in config.hydra.sweeper._target_


def _obstacle(objective: str, folder: Path) -> str:
    """Return a clause that says why the finished trials in a folder cannot be compared, or "" if they can."""
    from induce.report.comparability import obstacle
    from induce.report.results import Result, run_folders

    trials = []
    for path in run_folders(folder):
        with suppress(InputError):  # the search has logged each failed trial, and left it out
            trials.append(Result.read(path))
    return obstacle(objective, [[trial] for trial in trials])
