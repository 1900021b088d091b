"""Parse new text with a run's PCFG, or draw trees from it."""

from omegaconf import DictConfig

from induce.cli.command import run_command, typed
from induce.collector import lasting_imports


def job(config: DictConfig) -> None:
    checked = typed(config)
    with lasting_imports():
        from induce.cli.parse import parse  # --help should not wait for NumPy

    parse(checked)


if __name__ == "__main__":
    run_command("parse", job)
