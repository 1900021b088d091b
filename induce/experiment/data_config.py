"""The `data` keys of `induce.train`."""

from dataclasses import dataclass
from typing import Any


@dataclass
class DataConfig:
    name: str = "files"
    source: str | None = None
    target: str | None = None
    dir: str | None = None
    train: Any = None  # a prefix
    dev: str | None = None
    test: str | None = None
    tokenized: bool | None = None
    alignment: str | None = None
    trees: str | None = None
    encoding: str = "utf-8"
    limit: int | None = None
    max_length: int = 100
    url: str | None = None  # a mirror for data=tanaka
