"""One job of `induce.translate`."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from loky import cpu_count

from induce.decode.search import Wanted
from induce.experiment.config import TranslateConfig
from induce.experiment.streams import check_output, input_groups, write_output
from induce.formats.links import format_links
from induce.formats.nbest import format_nbest, join_fields
from induce.runs.folder import RunFolder
from induce.runs.opening import Files, open_translator
from induce.runs.translator import Translations


def translate(config: TranslateConfig) -> None:
    names = config.grammar.file, config.weights.file, config.lm.file
    check_output(config.output, config.input, *names)
    groups = input_groups(config.input)
    run = RunFolder(Path(config.run).expanduser()) if config.run else None
    files = Files(*(Path(name).expanduser() if name else None for name in names))
    translator = open_translator(run, files, config.decoder.given())
    wanted = Wanted(config.nbest or 1, config.derivations, config.derivations)
    write_output(config.output, _lines(translator.translate(groups, wanted, config.workers or cpu_count()), config))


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
