"""One job of `induce.translate`."""

import json
import logging
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from loky import cpu_count

from induce.cli.streams import check_output, input_groups, output_bytes, write_output
from induce.corpus.files import direction
from induce.corpus.text.tokenizers import Tokenizers
from induce.decode.extra_phrases import words_of_terms
from induce.decode.search import OutputRequest
from induce.errors import InputError
from induce.formats.alignments.pharaoh import format_links
from induce.formats.catalogues.filling import Fillable
from induce.formats.catalogues.po_filling import Catalogue
from induce.formats.catalogues.xliff_filling import Xliff
from induce.formats.cdec.nbest import format_nbest, join_fields
from induce.formats.languages import find_language
from induce.formats.text import suffix_of
from induce.localise.filling import fill
from induce.localise.opening import FileOverrides, open_composer
from induce.localise.user_files import UserFiles
from induce.run import folder
from induce.run.config.checks import as_paths
from induce.run.config.commands import TranslateConfig
from induce.run.config.plugins import load_plugins
from induce.run.folder import RunFolder
from induce.systems.by_name import system_of
from induce.systems.explaining import fragments_of
from induce.systems.phrasal import PhrasalSystem
from induce.systems.search import Translations

log = logging.getLogger(__name__)


def translate(config: TranslateConfig) -> None:
    names = config.grammar.file, config.weights.file, config.lm.file, config.table.file
    user = UserFiles(as_paths("glossary", config.glossary), as_paths("memory", config.memory), config.columns)
    inputs = None if config.fills_file() else config.input  # filling loses nothing
    check_output(config.output, inputs, *names, *user.glossary, *user.memory)
    path = Path(config.input or "").expanduser()
    file = (Catalogue if suffix_of(path).startswith(".po") else Xliff).read(path) if config.fills_file() else None
    groups = [] if file else input_groups(config.input)
    run = RunFolder(Path(config.run).expanduser()) if config.run else None
    files = FileOverrides(*(Path(name).expanduser() if name else None for name in names))
    load_plugins(config.plugins)
    composer = open_composer(run, files, config.decoder.given(), user, config.decoder.safeguards)
    explained, workers = _system_with_examples(run, files) if config.examples else None, config.workers or cpu_count()
    if (file or config.confidence) and not (run and (run / folder.CONFIDENCE).exists()):
        log.warning(
            "Confidence is a rough guess here, since no dev set has calibrated it. A run of this version has that"
        )
    if file:
        content = fill(_for_run(file, run) if run else file, path, composer, config.min_confidence, workers)
        with output_bytes(config.output) as stream:
            stream.write(content)
        return
    wanted = OutputRequest(
        config.nbest or 1, config.derivations, config.derivations or config.examples, config.confidence
    )
    with closing(composer.translate(groups, wanted, workers)) as results:
        lines = _examples(results, explained, composer.tokenizers) if explained else _lines(results, config)
        write_output(config.output, lines)


def _system_with_examples(run: RunFolder | None, files: FileOverrides) -> PhrasalSystem:
    system = system_of(run) if run and not files.grammar else None
    if not isinstance(system, PhrasalSystem):
        raise InputError("examples=true needs a run of a system other than scfg. For scfg, use derivations=true")
    return system


def _for_run(file: Fillable, run: RunFolder) -> Fillable:
    source, target = direction(run.settings().data)
    for verb, own, other, code in zip(
        ("from", "into"), (source, target), (target, source), file.languages, strict=True
    ):
        if code and find_language(own, other, (code,)) is None:
            log.warning("The file is for the language %s, and the run translates %s %s", code, verb, own)
    return replace(file, target=target.replace("_", "-")) if isinstance(file, Xliff) else file


def _examples(results: Iterable[Translations], system: PhrasalSystem, tokenizers: Tokenizers) -> Iterator[str]:
    for found in results:
        fragments = fragments_of("".join(found.nbest.trees), list(found.source), system, tokenizers)
        yield json.dumps({"translation": found.best, "fragments": list(map(vars, fragments))}, ensure_ascii=False)


def _lines(results: Iterable[Translations], config: TranslateConfig) -> Iterator[str]:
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


def _derivation(found: Translations, row: int) -> list[str]:
    links = sorted((source, target) for target, sources in enumerate(found.nbest.sources[row]) for source in sources)
    return [" ".join(map("␣".join, words_of_terms(found.source))), f"(S {found.nbest.trees[row]})", format_links(links)]
