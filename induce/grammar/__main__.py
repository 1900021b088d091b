"""Write a run's whole synchronous grammar, with its labels."""

from omegaconf import DictConfig

from induce.cli.command import run_command, typed
from induce.collector import lasting_imports


def job(config: DictConfig) -> None:
    checked = typed(config)
    with lasting_imports():
        from induce.cli.grammar import write_whole_grammar  # --help should not wait for NumPy

    write_whole_grammar(checked)


if __name__ == "__main__":
    run_command("grammar", job)
