"""One job of `induce.translate`."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from pathlib import Path

from loky import cpu_count

from induce.cli.streams import check_output, input_groups, write_output
from induce.config.commands import TranslateConfig
from induce.config.plugins import load_plugins
from induce.decode.search import OutputRequest
from induce.errors import InputError
from induce.formats.atomic import replacing
from induce.formats.catalogue import Catalogue
from induce.formats.languages import base_language
from induce.formats.links import format_links
from induce.formats.nbest import format_nbest, join_fields
from induce.store.folder import RunFolder
from induce.systems.catalogue import system_of
from induce.systems.explaining import fragments_of
from induce.systems.messages import translate_messages
from induce.systems.opening import FileOverrides, open_translator
from induce.systems.phrasal import PhrasalSystem
from induce.systems.translator import Translations, Translator
from induce.text.codec import Codec

log = logging.getLogger(__name__)


def translate(config: TranslateConfig) -> None:
    names = config.grammar.file, config.weights.file, config.lm.file, config.table.file
    check_output(config.output, None if config.fills_catalogue() else config.input, *names)  # filling loses nothing
    catalogue = Catalogue.read(Path(config.input or "").expanduser()) if config.fills_catalogue() else None
    groups = [] if catalogue else input_groups(config.input)
    run = RunFolder(Path(config.run).expanduser()) if config.run else None
    files = FileOverrides(*(Path(name).expanduser() if name else None for name in names))
    load_plugins(config.plugins)
    explained = _system_with_examples(run, files) if config.examples else None
    translator, workers = open_translator(run, files, config.decoder.given()), config.workers or cpu_count()
    if catalogue:
        _fill(catalogue, translator, config.output, workers)
        return
    wanted = OutputRequest(config.nbest or 1, config.derivations, config.derivations or config.examples)
    with closing(translator.translate(groups, wanted, workers)) as results:
        lines = _examples(results, explained, translator.codec) if explained else _lines(results, config)
        write_output(config.output, lines)


def _system_with_examples(run: RunFolder | None, files: FileOverrides) -> PhrasalSystem:
    system = system_of(run) if run and not files.grammar else None
    if not isinstance(system, PhrasalSystem):
        raise InputError("examples=true needs a run of a system other than scfg. For scfg, use derivations=true")
    return system


def _fill(catalogue: Catalogue, translator: Translator, output: str | None, workers: int) -> None:
    spoken = translator.codec.target.language if translator.codec.target else None
    if spoken and catalogue.language and base_language(catalogue.language) != spoken:
        log.warning("The file is for the language %s, and the run translates into %s", catalogue.language, spoken)
    messages = (message for entry in catalogue.empty for message in entry.sources.values())
    content, filled = catalogue.filled(translate_messages(translator, messages, catalogue.can_hold, workers))
    with replacing(Path(output).expanduser()) if output else nullcontext(sys.stdout.buffer) as file:
        file.write(content)
    log.info("Filled %d of %d empty entries, and marked them fuzzy", filled, len(catalogue.empty))
    if filled < len(catalogue.empty):
        log.warning("The others have no translation with their placeholders and in the file's charset")


def _examples(results: Iterable[Translations], system: PhrasalSystem, codec: Codec) -> Iterator[str]:
    for found in results:
        fragments = fragments_of("".join(found.nbest.trees), list(found.source), system, codec)
        yield json.dumps({"translation": found.best, "fragments": list(map(vars, fragments))}, ensure_ascii=False)


def _lines(results: Iterable[Translations], config: TranslateConfig) -> Iterator[str]:
    for number, found in enumerate(results):
        if config.nbest is None:
            shown = config.derivations and found.lines and found.source
            yield join_fields([found.best, *_derivation(found, 0)]) if shown else found.best
            continue
        # Different tokens can be the same text.
        for line, row in {line: found.lines.index(line) for line in found.lines}.items():
            features = zip(found.feature_names, found.nbest.features[row], strict=True)
            more = _derivation(found, row) if config.derivations else []
            yield format_nbest(number, line, features, found.nbest.scores[row], more)


def _derivation(found: Translations, row: int) -> list[str]:
    links = sorted((source, target) for target, sources in enumerate(found.nbest.sources[row]) for source in sources)
    return [" ".join(found.source), f"(S {found.nbest.trees[row]})", format_links(links)]
