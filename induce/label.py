"""Label the phrases of new text with a run's fitted model."""

from omegaconf import DictConfig

from induce.cli.command import run_command, typed
from induce.collector import lasting_imports


def job(config: DictConfig) -> None:
    checked = typed(config)
    with lasting_imports():
        from induce.cli.label import label  # --help should not wait for NumPy

    label(checked)


if __name__ == "__main__":
    run_command("label", job)
