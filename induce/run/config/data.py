"""The `data` keys of `induce.train`."""

from dataclasses import dataclass
from typing import Any


@dataclass
class DataConfig:
    name: str = "files"
    source: str | None = None
    target: str | None = None
    dir: str | None = None
    train: Any = None  # a prefix or a bilingual file, or a list of them
    dev: str | None = None
    test: str | None = None
    tokenized: bool | None = None
    columns: Any = None  # of a table: [SOURCE, TARGET], as headings or as numbers from 1
    alignment: Any = None  # a file of links, GIZA++'s two A3.final files, or "auto" to align regardless
    aligner: str = "eflomal"  # or fast_align, hmm
    stems: Any = None  # the lengths of the stems that are aligned besides the words, or "auto"
    split_words: str | None = None  # auto, source, target, both or none
    dictionary: Any = None  # a prefix or a bilingual file, or a list of them
    trees: str | None = None
    gold: str | None = None  # a treebank that the fitted model is scored on
    encoding: str = "utf-8"
    limit: int | None = None
    split_seed: int | None = None  # draws a missing dev or test set; `seed` if not given
    held_out_limit: int | None = None
    max_length: int = 100
    url: str | None = None  # a mirror for data=tanaka
    reverse: bool = False  # read the corpus as the keys say, and translate from target to source
    repeats: float = 0.0  # the share of training sentences in a second test set
    memory: bool = False  # keep the pairs as they were written, for exact and near matches

    @property
    def is_text(self) -> bool:
        """Whether the corpus is one language, with no translation."""
        return self.name == "text"
