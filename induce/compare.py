"""A table of runs: the settings that differ, the scores, and whether each differs from a baseline by chance."""

from omegaconf import DictConfig

from induce.cli.command import run_command, typed
from induce.collector import lasting_imports


def job(config: DictConfig) -> None:
    checked = typed(config)
    with lasting_imports():
        from induce.cli.compare import compare  # --help should not wait for sacrebleu

    compare(checked)


if __name__ == "__main__":
    run_command("compare", job)
