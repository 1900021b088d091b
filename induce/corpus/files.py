"""Finding and reading the files that the `data` keys name."""

import io
import logging
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count, takewhile
from pathlib import Path
from typing import Any

from induce.corpus.dataset import HeldOut, Lines, TrainingFiles
from induce.corpus.symmetrize import grow_diag_final_and
from induce.errors import InputError
from induce.formats.alignments.giza import read_giza
from induce.formats.alignments.pharaoh import format_alignment
from induce.formats.bilingual.bitext import Bitext
from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.reader import SUFFIXES, files_in, read_bilingual, read_several
from induce.formats.storage.packed import PackedLines
from induce.formats.text import is_gzipped, read_records, require_same_length, split_tokens, suffix_of
from induce.run.config.checks import as_paths
from induce.run.config.data import DataConfig

log = logging.getLogger(__name__)


def language_code(code: str) -> str:
    """Return a language code from the config. YAML parses Norwegian's `no` as False, which this undoes."""
    return "no" if str(code) == "False" else code


def check_encoding(encoding: str) -> None:
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise InputError(f"data.encoding={encoding} is unknown. Try utf-8, utf-16 or cp1252") from None


def languages(config: DataConfig) -> tuple[str, str]:
    if not (config.source and config.target):
        raise InputError("name the languages with data.source=CODE data.target=CODE")
    source, target = language_code(config.source), language_code(config.target)
    if source == target:
        raise InputError(f"data.source and data.target are both {source}. Give each side its own code")
    return source, target


def direction(config: DataConfig) -> tuple[str, str]:
    """Return the codes of the languages translated from and into, taking `data.reverse` into account."""
    source, target = languages(config)
    return (target, source) if config.reverse else (source, target)


def _listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def columns_of(source: str, target: str, key: Any) -> Columns:
    """Check `key`, the value of `data.columns`, and return the choice of table columns that it describes."""
    chosen = ["no" if column is False else column for column in _listed(key)]
    if chosen and (len(chosen) != 2 or chosen[0] == chosen[1] or any(str(c)[:1] in "0-" for c in chosen)):
        raise InputError("data.columns takes two headings, or two numbers from 1, as in data.columns=[2,3]")
    return Columns(source, target, chosen or None)


def find_file(name: str) -> Path | None:
    """Return the path of the file `name` or `name.gz`, or None if neither exists."""
    paths = (Path(name + suffix).expanduser() for suffix in ("", ".gz", ".GZ"))
    return next((path for path in paths if path.exists() and not path.is_dir()), None)


class CorpusFiles:
    """A reader of the training, dictionary, dev and test files that a `DataConfig` names."""

    def __init__(self, config: DataConfig) -> None:
        if not (config.dir or config.train or config.name == "sample"):
            raise InputError("name the corpus with data.dir=FOLDER or data.train=FILE")
        check_encoding(config.encoding)
        self._config = config
        self._source, self._target = languages(config)
        self._columns = columns_of(self._source, self._target, config.columns)

    def training(self) -> list[TrainingFiles]:
        config = self._config
        names = [str(name) for name in _listed(config.train)] or [str(Path(config.dir or "") / "train")]
        corpora = [each for name in names for each in self._corpora(name)]
        if len(corpora) > 1 and (config.trees or config.alignment not in (None, "auto")):
            raise InputError(
                "data.alignment and data.trees cannot tell several corpora apart. Put each file beside its "
                f"corpus, as PREFIX.{self._source}-{self._target}.align or PREFIX.{self._target}.trees"
            )
        return [self._with_annotation(name, files) for name, files in corpora]

    def dictionaries(self) -> list[TrainingFiles]:
        """Read the files of `data.dictionary`, ignoring any word alignment in them."""
        names = as_paths("data.dictionary", self._config.dictionary)
        return [replace(files, links=None) for name in names for _, files in self._corpora(name)]

    def held_out(self, part: str) -> HeldOut | None:
        """Read the set that `part` names, "dev" or "test". Return None if there is none."""
        name = getattr(self._config, part)
        if not name:
            name = str(Path(self._config.dir or "") / part)
            sides = self._source, self._target, f"{self._target}0"
            if not (self._config.dir and any(find_file(f"{name}.{side}") for side in sides)):
                return None
        if bitext := self._bitext(name):
            return HeldOut(bitext.sources, [[target] for target in bitext.targets])
        source, first = self._lines(f"{name}.{self._source}"), f"{name}.{self._target}"
        names = [*filter(find_file, (first, f"{first}0")), *takewhile(find_file, (f"{first}{n}" for n in count(1)))]
        references = [self._lines(reference) for reference in names or [first]]
        for reference in references:
            require_same_length(source.path, source.lines, reference.path, reference.lines)
        log.info("Read %s lines from %s; references: %d", f"{len(source.lines):,}", source.path, len(names))
        return HeldOut(list(source.lines), [list(row) for row in zip(*(r.lines for r in references), strict=True)])

    def _corpora(self, name: str) -> Iterator[tuple[str, TrainingFiles]]:
        """Yield the name and the lines of each corpus under a prefix, file, folder or glob pattern."""
        paths = [] if find_file(name) or find_file(f"{name}.{self._source}") else files_in(name)
        if not paths:
            bitext = self._bitext(name)
            yield name, _files_of(bitext) if bitext else self._parallel(name)
            return
        prefixes = {path: _prefix(path, self._source) for path in paths}
        found = {path: (prefix, self._parallel(prefix)) for path, prefix in prefixes.items() if prefix}
        rest = [path for path in paths if path not in found and not _prefix(path, self._target)]
        wanted = [
            path for path in rest if suffix_of(path) in SUFFIXES or not (found or Path(name).expanduser().is_dir())
        ]
        if unread := [path for path in rest if path not in wanted]:
            log.info("Skipped %d files in no bilingual format, such as %s", len(unread), unread[0])
        for bitext in read_several(wanted, self._columns, self._config.encoding):
            found[bitext.path] = str(bitext.path), _files_of(_logged(bitext))
        if not found:
            raise InputError(
                f"{name} holds no pairs of {self._source} and {self._target}. Check the path and the codes"
            )
        yield from (found[path] for path in paths if path in found)

    def _parallel(self, name: str) -> TrainingFiles:
        source, target = self._lines(f"{name}.{self._source}"), self._lines(f"{name}.{self._target}")
        files = TrainingFiles(source, target)
        log.info("Read %s pairs from %s and %s", f"{len(source.lines):,}", source.path, target.path)
        return files

    def _with_annotation(self, name: str, files: TrainingFiles) -> TrainingFiles:
        """Add the word alignment and trees that the config names, or that lie beside the corpus."""
        config, swapped = self._config, False
        source, target, links = files.source, files.target, files.links
        forward = f"{name}.{self._source}-{self._target}.align"
        backward = f"{name}.{self._target}-{self._source}.align"
        trees = config.trees or find_file(f"{name}.{self._target}.trees")
        given = [str(path) for path in _listed(config.alignment)]
        if not given and not links and (find_file(forward) or find_file(backward)):
            swapped = not find_file(forward)
            given = [backward if swapped else forward]
        tokenized = bool(links or trees or given not in ([], ["auto"]) or find_file(forward) or find_file(backward))
        if config.tokenized is False and tokenized and (given != ["auto"] or config.trees):
            raise InputError(
                f"{source.path} comes with an alignment or trees, whose positions need its own tokens. "
                "Unset data.tokenized, or set data.alignment=auto to do without them"
            )
        if given == ["auto"]:
            links, trees = None, None if config.tokenized is False else trees
        elif len(given) == 1 and "A3." not in Path(given[0]).name:
            links = self._lines(given[0])
        elif given:
            links = self._giza(given, source, target)
        parses = self._lines(str(trees)) if trees else None
        files = replace(files, links=links, links_swapped=swapped, trees=parses, tokenized=tokenized)
        for role, file in (("the alignment", files.links), ("trees", files.trees)):
            if file:
                log.info("Read %s from %s", role, file.path)
        return files

    def _lines(self, name: str) -> Lines:
        path = find_file(name) or Path(name)
        lines = PackedLines.of(read_records(path, self._config.encoding, "data.encoding"))
        if not lines:
            raise InputError(f"{path} is empty. Check that it is the right file")
        return Lines(path, lines)

    def _bitext(self, name: str) -> Bitext | None:
        """Read the bilingual file `name`. Return None if `name` is the common prefix of two parallel files."""
        path, encoding = find_file(name), self._config.encoding
        if find_file(f"{name}.{self._source}"):
            return None
        if not path:
            raise InputError(
                f"there is neither {name}.{self._source} nor a file {name}. Check the path and data.source"
            )
        return _logged(read_bilingual(path, self._columns, encoding))

    def _giza(self, names: list[str], source: Lines, target: Lines) -> Lines:
        sentences = [list(map(split_tokens, side.lines)) for side in (source, target)]
        paths = [find_file(name) or Path(name) for name in names]
        files = [read_giza(path, sentences[0], sentences[1], self._config.encoding) for path in paths]
        if sorted(reverse for _, reverse in files) != [False, True]:
            raise InputError(
                f"{', '.join(names)} is not one A3.final file for each direction. Set data.alignment=[A,B]"
            )
        (forward, _), (backward, _) = sorted(files, key=lambda file: file[1])
        return Lines(paths[0], list(map(format_alignment, map(grow_diag_final_and, forward, backward))))


def _prefix(path: Path, language: str) -> str:
    """Return the part of a path before the language code, such as `news` for `news.en.gz`, or "" if it has no code."""
    name = str(path.with_suffix("") if is_gzipped(path) else path)
    return name.removesuffix(f".{language}") if name.endswith(f".{language}") else ""


def _logged(bitext: Bitext) -> Bitext:
    left_out = ", ".join(f"{what}: {number:,}" for what, number in bitext.left_out.items())
    note = f" (left out {left_out})" if left_out else ""
    if not bitext.sources:
        raise InputError(f"{bitext.path} is empty of sentence pairs{note}. Check that it is the right file")
    log.info("Read %s pairs from %s%s", f"{len(bitext.sources):,}", bitext.path, note)
    return bitext


def _files_of(bitext: Bitext) -> TrainingFiles:
    source, target = (Lines(bitext.path, PackedLines.of(side)) for side in (bitext.sources, bitext.targets))
    links = Lines(bitext.path, PackedLines.of(bitext.links)) if bitext.links else None
    return TrainingFiles(source, target, links, contexts=bitext.contexts, layouts=bitext.layouts)
