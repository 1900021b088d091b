"""Serve runs over HTTP, with the API of LibreTranslate and a page for people."""

from omegaconf import DictConfig

from induce.cli.command import run_command, typed
from induce.collector import lasting_imports
from induce.errors import InputError


def job(config: DictConfig) -> None:
    checked = typed(config)
    try:
        with lasting_imports():
            from induce.cli.server.running import serve  # --help should not wait for the decoder
    except ModuleNotFoundError as error:
        raise InputError(
            f"serving needs the package {error.name}. Install it with: pip install 'induce[serve]'"
        ) from None

    serve(checked)


if __name__ == "__main__":
    run_command("serve", job)
