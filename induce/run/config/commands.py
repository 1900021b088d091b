"""The keys of the commands that use finished runs. docs/reference.md explains them."""

from dataclasses import dataclass, field
from typing import Any

from induce.errors import InputError
from induce.run.config.checks import as_paths, require_choice, require_range
from induce.run.config.train import SearchConfig


def is_catalogue_name(name: str) -> bool:
    """Return whether a file is named as a PO or XLIFF file."""
    return name.lower().removesuffix(".gz").endswith((".po", ".pot", ".xlf", "xliff"))


@dataclass
class FileConfig:
    """A file that takes the place of the run's own."""

    file: str | None = None


@dataclass
class TranslateConfig:
    """The keys of `induce.translate`."""

    run: str | None = None
    grammar: FileConfig = field(default_factory=FileConfig)
    table: FileConfig = field(default_factory=FileConfig)
    weights: FileConfig = field(default_factory=FileConfig)
    lm: FileConfig = field(default_factory=FileConfig)
    input: str | None = None
    output: str | None = None
    references: str | None = None
    nbest: int | None = None
    derivations: bool = False
    examples: bool = False
    decoder: SearchConfig = field(default_factory=SearchConfig)
    workers: int | None = None
    plugins: Any = None  # a module or a file, or a list of them
    glossary: Any = None  # a bilingual file, or a list of them
    memory: Any = None
    columns: Any = None  # of those, as `data.columns`
    confidence: bool = False
    min_confidence: float = 0.0
    exact_only: bool = False
    overwrite: bool = False

    def check(self) -> None:
        self.decoder.check()
        require_range("min_confidence", self.min_confidence, 0, 1)
        require_range("nbest", self.nbest, 1, 10**6)
        require_range("workers", self.workers, 1)
        if not (self.run or ((self.grammar.file or self.table.file) and self.weights.file)):
            raise InputError(
                "name a run folder with run=FOLDER, or give grammar.file=FILE and weights.file=FILE. "
                "A phrase table goes in table.file"
            )
        if self.grammar.file and self.table.file:
            raise InputError("grammar.file and table.file are for two different decoders. Give only one")
        if self.references:
            self._check_forced_decoding()
        if self.examples and (self.nbest or self.derivations):
            raise InputError("examples=true explains the best translation alone. Leave nbest and derivations unset")
        if self.fills_file() and (self.nbest or self.derivations or self.examples):
            raise InputError(
                "a PO or XLIFF file holds one translation of each message. Unset nbest, derivations and examples"
            )
        if self.confidence and (self.nbest or self.derivations or self.examples):
            raise InputError(
                "confidence=true adds a column to plain lines. Leave nbest, derivations and examples unset"
            )
        if self.min_confidence and not self.fills_file():
            raise InputError(
                "min_confidence leaves entries of a PO or XLIFF input empty. For lines, use confidence=true"
            )
        if self.exact_only and not self.fills_file():
            raise InputError("exact_only=true leaves entries of a PO or XLIFF input empty. For lines, leave it unset")

    def _check_forced_decoding(self) -> None:
        if self.table.file:
            raise InputError("references= is forced decoding, which needs a synchronous grammar, and no table.file")
        if self.fills_file():
            raise InputError("references= needs plain lines as the input, and no PO or XLIFF file")
        keys = {name: getattr(self, name) for name in ("nbest", "examples", "confidence", "glossary", "memory")}
        for key, value in (keys | {"decoder.safeguards": self.decoder.safeguards}).items():
            if value:
                raise InputError(f"references= gives the decoder's own best derivation of each. Leave {key} unset")

    def fills_file(self) -> bool:
        return is_catalogue_name(self.input or "")


@dataclass
class ServeConfig:
    """The keys of `induce.serve`."""

    run: Any = None  # a folder or a list of folders
    host: str = "127.0.0.1"
    port: int = 5000
    glossary: Any = None  # a bilingual file, or a list of them
    memory: str | None = None
    columns: Any = None  # of the glossary, as `data.columns`
    plugins: Any = None  # a module or a file, or a list of them

    def check(self) -> None:
        require_range("port", self.port, 0, 65535)
        if not as_paths("run", self.run):
            raise InputError("name a run folder with run=FOLDER, or several with run=[A,B]")


@dataclass
class LabelConfig:
    """The keys of `induce.label`."""

    run: str | None = None
    input: str | None = None
    output: str | None = None
    format: str = "spans"
    max_length: int | None = None
    plugins: Any = None  # a module or a file, or a list of them

    def check(self) -> None:
        require_choice("format", self.format, ("spans", "table"))
        require_range("max_length", self.max_length, 1, 100)
        if not self.run:
            raise InputError("name a run folder with run=FOLDER")


@dataclass
class ParseConfig:
    """The keys of `induce.parse`."""

    run: str | None = None
    input: str | None = None
    output: str | None = None
    method: str = "mbr"
    scores: bool = False
    sample: int | None = None
    seed: int = 1
    device: str = "cpu"
    plugins: Any = None  # a module or a file, or a list of them

    def check(self) -> None:
        check_parsing(self.method, self.seed)
        require_range("sample", self.sample, 1)
        if not self.run:
            raise InputError("name a run folder with run=FOLDER")
        if self.sample and (self.input or self.method != "mbr"):
            raise InputError(
                "sample=N draws new sentences, and reads none. Leave input and method unset; "
                "or to draw a tree for each line of the input, give method=sample alone"
            )


def check_parsing(method: str, seed: int) -> None:
    """Refuse a method of parsing or a seed that is not available."""
    require_choice("method", method, ("mbr", "viterbi", "sample"))
    require_range("seed", seed, 0, 2**31 - 1)


@dataclass
class WholeGrammarConfig:
    """The keys of `induce.grammar`."""

    run: str | None = None
    output: str | None = None
    min_count: int = 1
    memory_gigabytes: float | None = None

    def check(self) -> None:
        require_range("min_count", self.min_count, 1, 10**12)
        require_range("memory_gigabytes", self.memory_gigabytes, 0.001, 10**6)
        if not self.run:
            raise InputError("name a run folder with run=FOLDER")
