"""One job of `induce.translate`."""

import json
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from loky import cpu_count

from induce.cli.derivations import derivation_fields
from induce.cli.forcing import forced_lines
from induce.cli.streams import Output, check_output, input_groups
from induce.corpus.files import direction
from induce.decode.search import OutputRequest
from induce.errors import InputError
from induce.formats.catalogues.direction import for_direction
from induce.formats.catalogues.filling import Fillable
from induce.formats.catalogues.po_filling import Catalogue
from induce.formats.catalogues.xliff_filling import Xliff
from induce.formats.cdec.nbest import format_nbest, join_fields
from induce.formats.storage.atomic import is_stream
from induce.formats.text import suffix_of
from induce.localise.filling import fill
from induce.localise.opening import open_translator
from induce.localise.quality import QualityEstimator
from induce.localise.translation import Translation
from induce.localise.user_files import UserFiles
from induce.run.config.checks import as_paths
from induce.run.config.commands import TranslateConfig, is_catalogue_name
from induce.run.config.plugins import load_plugins
from induce.run.folder import RunFolder
from induce.systems.by_name import system_of
from induce.systems.explaining import fragments_of
from induce.systems.opening import Overrides
from induce.systems.phrasal import PhrasalSystem

log = logging.getLogger(__name__)

_CATALOGUE = re.compile(rb'(?m)^msgid\s*"|<(?:\w+:)?xliff\s')


def translate(config: TranslateConfig) -> None:
    names = config.grammar.file, config.weights.file, config.lm.file, config.table.file
    user = UserFiles(as_paths("glossary", config.glossary), as_paths("memory", config.memory), config.columns)
    inputs = None if config.fills_file() else config.input  # filling loses nothing
    check_output(config.output, inputs, config.references, *names, *user.glossary, *user.memory)
    path = Path(config.input or "").expanduser()
    written = Path(config.output).expanduser() if config.output else None
    output = Output(config.output)  # before anything is read, so that no later change to the file goes unnoticed
    if written and not config.overwrite:
        _refuse_to_replace_catalogue(written, path)
    file: Fillable[Any] | None = None
    if config.fills_file():
        file = Catalogue.read(path) if suffix_of(path).startswith(".po") else Xliff.read(path)
    groups = [] if file or config.references else input_groups(config.input)
    run = RunFolder(Path(config.run).expanduser()) if config.run else None
    if file:
        file = for_direction(file, path, written, *(direction(run.settings().data) if run else ("", "")))
    grammar, weights, lm, table = (Path(name).expanduser() if name else None for name in names)
    overrides = Overrides(grammar, weights, lm, table, config.decoder.given())
    load_plugins(config.plugins)
    workers = config.workers or cpu_count()
    if config.references:
        with closing(forced_lines(run, overrides, config.input, config.references, workers)) as forced:
            output.write_lines(forced)
        return
    translator = open_translator(run, overrides, user, config.decoder.safeguards, for_messages=bool(file))
    explained = _system_with_examples(run, overrides) if config.examples else None
    if (file or config.confidence) and translator.estimator == QualityEstimator():
        log.warning("Confidence is a rough estimate here, since no dev set has calibrated it. A new run has that")
    if file:
        output.write([fill(file, path, translator, config.min_confidence, config.exact_only, workers)])
        return
    wanted = OutputRequest(config.nbest or 1, config.derivations, config.derivations or config.examples)
    with closing(translator.translate_stream(groups, wanted, workers, config.confidence)) as results:
        lines = _examples(results, explained) if explained else _lines(results, config)
        output.write_lines(lines)


def _system_with_examples(run: RunFolder | None, overrides: Overrides) -> PhrasalSystem:
    system = system_of(run) if run and not overrides.grammar else None
    if not isinstance(system, PhrasalSystem):
        raise InputError("examples=true needs a run of a system other than scfg. For scfg, use derivations=true")
    return system


def _refuse_to_replace_catalogue(output: Path, given: Path) -> None:
    """Raise `InputError` if the output is an existing catalogue, by its name or its content, other than the input."""
    if not output.is_file() or is_stream(output) or not output.stat().st_size:
        return
    if given.is_file() and output.samefile(given):
        return
    with output.open("rb") as file:
        start = file.read(2**16)
    if is_catalogue_name(output.name) or is_catalogue_name(output.resolve().name) or _CATALOGUE.search(start):
        raise InputError(
            f"output={output} is a catalogue, whose translations would be lost. To fill it, give it as the input too. "
            "To replace it, add overwrite=true"
        )


def _examples(results: Iterable[Translation], system: PhrasalSystem) -> Iterator[str]:
    for found in results:
        fragments = fragments_of("".join(found.nbest.trees), found.source, system)
        yield json.dumps({"translation": found.best, "fragments": list(map(vars, fragments))}, ensure_ascii=False)


def _lines(results: Iterable[Translation], config: TranslateConfig) -> Iterator[str]:
    for number, found in enumerate(results):
        if config.confidence:
            yield f"{found.best.replace(chr(9), ' ')}\t{found.confidence:.3f}"
            continue
        if config.nbest is None:
            shown = config.derivations and found.lines and found.source
            yield join_fields([found.best, *_derivation(found, 0)]) if shown else found.best
            continue
        # Different tokens can be the same text.
        first_rows: dict[str, int] = {}
        for row, line in enumerate(found.lines):
            if first_rows.setdefault(line, row) != row:
                continue
            features = zip(found.feature_names, found.nbest.features[row], strict=True)
            more = _derivation(found, row) if config.derivations else []
            yield format_nbest(number, line, features, found.nbest.scores[row], more)


def _derivation(found: Translation, row: int) -> list[str]:
    return derivation_fields(found.source, found.nbest.trees[row], found.nbest.sources[row])
