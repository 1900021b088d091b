"""The keys of the commands that score and compare results. docs/reference.md explains them."""

from dataclasses import dataclass, field
from typing import Any

from induce.errors import InputError
from induce.run.config.checks import as_paths, require_choice, require_range


@dataclass
class EvaluateConfig:
    """The keys of `induce.evaluate`."""

    hypotheses: str | None = None
    references: Any = None  # a file or a list of files
    language: str | None = None
    tokenize: str | None = None
    labels: str | None = None
    trees: str | None = None
    gold: str | None = None
    max_length: int | None = None  # of the spans of `labels`, or the sentences of `trees`, that are scored

    def check(self) -> None:
        given = {key for key in ("hypotheses", "references", "labels", "trees", "gold") if getattr(self, key)}
        if given not in ({"hypotheses", "references"}, {"labels", "gold"}, {"trees", "gold"}):
            raise InputError(
                "give hypotheses=FILE and references=FILE, or references=[A,B]; or trees=FILE and gold=TREEBANK; "
                "or labels=FILE and gold=TREEBANK"
            )
        as_paths("references", self.references)
        require_range("max_length", self.max_length, 1)


_COMPARED = (
    "gold/bracket_f1",
    "cluster/bracket_f1",
    "cluster/conditional_entropy",
    "cluster/phrase_entropy",
    "gold/conditional_entropy",
    "gold/phrase_entropy",
    "dev/bleu",
    "test/first_pass_bleu",
    "test/bleu",
    "test/chrf",
    "time/test",
)


@dataclass
class CompareConfig:
    """The keys of `induce.compare`."""

    runs: Any = None  # a folder or a list of folders
    baseline: str | None = None
    hypotheses: Any = None  # a file or a list of files
    metrics: list[str] = field(default_factory=lambda: list(_COMPARED))
    names: list[str] = field(default_factory=list)  # of the rows, in their order
    format: str = "markdown"
    output: str | None = None
    plots: str | None = None

    def check(self) -> None:
        require_choice("format", self.format, ("markdown", "csv", "latex", "html"))
        if not as_paths("runs", self.runs):
            raise InputError("name the runs with runs=FOLDER or runs=[A,B]")
