"""The data stage: from the `data` keys to a checked corpus."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, takewhile
from pathlib import Path

from induce.corpus import tanaka
from induce.corpus.codec import Codec
from induce.corpus.dataset import Dataset, HeldOut, Lines, TrainingFiles, held_out, training_corpus
from induce.corpus.sample import sample_corpus
from induce.errors import InputError
from induce.experiment.data_config import DataConfig
from induce.formats.text import read_lines


@dataclass(frozen=True)
class Inputs:
    files: TrainingFiles
    held_out: dict[str, HeldOut]
    checksums: dict[str, str]  # of the text of each input, by its role


def read_inputs(config: DataConfig, seed: int, need_held_out: bool) -> Inputs:
    """Read and check the files."""
    if config.name == "sample":
        files, parts = _sample()
    else:
        if config.name == "tanaka" and config.dir:
            tanaka.download_missing(Path(config.dir).expanduser(), config.url or tanaka.ORIGIN)
        files, parts = _from_files(config, need_held_out)
    roles = {"source": files.source, "target": files.target, "links": files.links, "trees": files.trees}
    texts = {f"train.{role}": file.lines for role, file in roles.items() if file}
    for name, part in parts.items():
        texts[f"{name}.source"] = part.sources
        texts[f"{name}.references"] = [line for row in part.references for line in row]
    checksums = {role: hashlib.sha256("\n".join(lines).encode()).hexdigest() for role, lines in texts.items()}
    return Inputs(files, parts, checksums)


def prepare_dataset(
    inputs: Inputs, config: DataConfig, seed: int, workers: int, saved_links: Path | None = None
) -> Dataset:
    """Tokenise and align."""
    train, syntax = training_corpus(inputs.files, config.limit, config.max_length)
    return Dataset(train, syntax, inputs.held_out.get("dev"), inputs.held_out.get("test"), Codec())


def _sample() -> tuple[TrainingFiles, dict[str, HeldOut]]:
    parts = sample_corpus()
    train = parts.pop("train")
    source, target, links, trees = (
        Lines(Path("sample"), [getattr(pair, role) for pair in train])
        for role in ("source", "target", "links", "tree")
    )
    return TrainingFiles(source, target, links, False, trees), {
        name: HeldOut([pair.source for pair in pairs], [[pair.target] for pair in pairs])
        for name, pairs in parts.items()
    }


def _from_files(config: DataConfig, need_held_out: bool) -> tuple[TrainingFiles, dict[str, HeldOut]]:
    source, target = config.source, config.target
    if not (source and target and (config.dir or config.train)):
        raise InputError("name the corpus with data.dir=FOLDER data.source=CODE data.target=CODE")
    try:
        io.TextIOWrapper(io.BytesIO(), config.encoding)
    except LookupError:
        raise InputError(f"data.encoding={config.encoding} is unknown. Try utf-8, utf-16 or cp1252") from None

    def read(name: str) -> Lines:
        path = _find(name) or Path(name)
        lines = list(read_lines(path, config.encoding, "data.encoding"))
        if not lines:
            raise InputError(f"{path} is empty")
        return Lines(path, lines)

    def prefix(part: str) -> str:
        return str(getattr(config, part) or Path(config.dir or "") / part)

    train = prefix("train")
    texts = read(f"{train}.{source}"), read(f"{train}.{target}")
    forward, backward = f"{train}.{source}-{target}.align", f"{train}.{target}-{source}.align"
    swapped = not config.alignment and not _find(forward) and bool(_find(backward))
    trees = config.trees or _find(f"{train}.{target}.trees")
    links = read(config.alignment or (backward if swapped else forward))
    parts = {
        part: held_out(
            read(f"{prefix(part)}.{source}"), list(map(read, _references(f"{prefix(part)}.{target}")))
        )
        for part in ("dev", "test")
        if need_held_out or _find(f"{prefix(part)}.{source}")
    }
    return TrainingFiles(*texts, links, swapped, read(str(trees)) if trees else None), parts


def _find(name: str) -> Path | None:
    """The file of that name, plain or `.gz`."""
    return next(
        (path for path in (Path(name).expanduser(), Path(f"{name}.gz").expanduser()) if path.exists()), None
    )


def _references(name: str) -> Iterator[str]:
    """`test.en`, `test.en0`, `test.en1`, ..., as far as they exist."""
    names = [
        *filter(_find, (name, f"{name}0")),
        *takewhile(_find, (f"{name}{number}" for number in count(1))),
    ]
    yield from names or [name]
