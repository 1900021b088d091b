"""Checking and normalising the arguments of the API's functions."""

import unicodedata
from collections.abc import Iterable
from os import PathLike, fspath

from induce.errors import InputError
from induce.formats.text import split_tokens
from induce.run.config.plugins import load_plugins

Plugins = str | PathLike[str] | Iterable[str | PathLike[str]]


def import_plugins(plugins: Plugins) -> None:
    """Import one plug-in module or file, or each of several."""
    listed = [plugins] if isinstance(plugins, str | PathLike) else plugins
    load_plugins([fspath(name) for name in listed])


def lines_of(name: str, lines: Iterable[str]) -> list[str]:
    """Return strings as if read from a file: in NFC, without a byte-order mark or line end. Errors cite `name`."""
    listed = [] if isinstance(lines, str | bytes) else list(lines)
    if isinstance(lines, str | bytes) or not all(isinstance(line, str) for line in listed):
        raise InputError(f"{name} must be a list of strings, such as ['the cat sleeps']")
    return [
        unicodedata.normalize("NFC", line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r"))
        for line in listed
    ]


def tokens_of(name: str, lines: Iterable[str]) -> list[list[str]]:
    """Normalise strings as `lines_of` does, and split each into tokens at spaces."""
    return list(map(split_tokens, lines_of(name, lines)))
