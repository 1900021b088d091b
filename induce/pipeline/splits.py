"""Writing a run's train, dev and test sets as plain text, for other toolkits."""

import logging
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

from induce.corpus.files import direction, language_code
from induce.corpus.monolingual import TextCorpus
from induce.errors import InputError
from induce.formats.text import write_lines
from induce.pipeline.data import Inputs, read_inputs, text_checksums
from induce.run.config.data import DataConfig
from induce.run.folder import RunFolder
from induce.run.record import SPLIT

log = logging.getLogger(__name__)

SPLITS = "splits"  # their folder in a run
Contents = dict[str, Callable[[], Iterator[str]]]  # by the name of a file, what gives its lines


def write_splits(corpus: Inputs | TextCorpus | None, config: DataConfig, folder: Path) -> list[Path]:
    """Write each set as PART.LANGUAGE, a sentence a line, as the corpus has it. No other text is ever replaced."""
    if not corpus:
        raise InputError("graph.file has no sentences, so there are no splits to write")
    sets = _of_text(corpus, config) if isinstance(corpus, TextCorpus) else _of_pairs(corpus, config)
    contents = {folder / name: lines for name, lines in sets.items()}
    for path, lines in contents.items():
        if path.exists() and not _holds(path, _unbroken(lines())):
            raise InputError(f"{path} exists, and holds other text. Move it away, since it is not replaced")
    folder.mkdir(parents=True, exist_ok=True)
    for path, lines in contents.items():
        if not path.exists():
            write_lines(path, _unbroken(lines()))
    log.info("Wrote %s to %s", ", ".join(sets), folder)
    return list(contents)


def corpus_of(run: RunFolder) -> Inputs | TextCorpus | None:
    """Read a run's corpus again from the files that its settings name, and refuse it if it has changed."""
    config, earlier = run.settings(), run.record()["checksums"]
    if config.graph.file:
        return None
    remedy = "A run does not keep its raw text, so its corpus must be where it was, as seen from the working directory"
    corpus: Inputs | TextCorpus
    try:
        if config.data.is_text:
            corpus = TextCorpus.read(config.data)
            checksums = text_checksums(corpus)
        else:
            corpus = read_inputs(config.data, config.seed, SPLIT in earlier)
            checksums = corpus.checksums
    except InputError as error:
        raise InputError(f"{error}. {remedy}") from None
    if changed := [role for role, checksum in checksums.items() if earlier.get(role) != checksum]:
        raise InputError(f"the content of {changed[0]} has changed since {run.path} was trained. {remedy}")
    return corpus


def _of_pairs(corpus: Inputs, config: DataConfig) -> Contents:
    def training(side: str) -> Iterator[str]:
        lines = chain.from_iterable(getattr(files, side).lines for files in corpus.corpora)
        return islice((line for number, line in enumerate(lines) if number not in corpus.withheld), config.limit)

    source, target = direction(config)
    sets: Contents = {f"train.{source}": partial(training, "source"), f"train.{target}": partial(training, "target")}
    for part in ("dev", "test"):
        if held := corpus.held_out.get(part):
            sets[f"{part}.{source}"] = held.sources.__iter__
            for number, references in enumerate(zip_longest(*held.references, fillvalue="")):
                sets[f"{part}.{target}{number or ''}"] = references.__iter__
    return sets


def _of_text(corpus: TextCorpus, config: DataConfig) -> Contents:
    language, parts = language_code(config.target or "txt"), {"train": corpus.train, "dev": corpus.dev}
    return {f"{part}.{language}": own.lines.__iter__ for part, own in parts.items() if own}


def _unbroken(lines: Iterator[str]) -> Iterator[str]:
    """Yield lines with a space for each character that another program may take for a line break, such as U+2028."""
    return (" ".join(line.splitlines()) for line in lines)


def _holds(path: Path, lines: Iterator[str]) -> bool:
    with path.open("rb") as file:
        return all(found == own for found, own in zip_longest(file, (f"{line}\n".encode() for line in lines)))
