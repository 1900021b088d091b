"""Translate lines with a run folder, or with a grammar, weights and language model in cdec's formats."""

from omegaconf import DictConfig

from induce.cli.command import run_command, typed
from induce.collector import lasting_imports


def job(config: DictConfig) -> None:
    checked = typed(config)
    with lasting_imports():
        from induce.cli.translate import translate  # --help should not wait for the decoder

    translate(checked)


if __name__ == "__main__":
    run_command("translate", job)
