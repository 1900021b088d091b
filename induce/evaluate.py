"""Score translations against references, or trees or labels against a treebank, and print the scores as JSON."""

from omegaconf import DictConfig

from induce.cli.command import run_command, typed
from induce.collector import lasting_imports


def job(config: DictConfig) -> None:
    checked = typed(config)
    with lasting_imports():
        from induce.cli.evaluate import evaluate  # --help should not wait for sacrebleu

    evaluate(checked)


if __name__ == "__main__":
    run_command("evaluate", job)
