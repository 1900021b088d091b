"""One job of `induce.translate`."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from loky import cpu_count

from induce.corpus.codec import Codec
from induce.decode.decoder import SearchSettings
from induce.decode.rule_table import LANGUAGE_MODEL
from induce.errors import InputError
from induce.experiment.config import TranslateConfig
from induce.experiment.streams import check_output, input_lines, write_output
from induce.formats.nbest import format_nbest
from induce.formats.weights import read_weights
from induce.grammar.text_format import read_grammar
from induce.lm.arpa import read_arpa
from induce.lm.fragments import Fragments
from induce.runs import folder
from induce.runs.folder import RunFolder
from induce.runs.translator import Translator, stored_extractor

log = logging.getLogger(__name__)


def translate(config: TranslateConfig) -> None:
    check_output(config.output, config.input, config.grammar.file, config.weights.file, config.lm.file)
    lines = input_lines(config.input)
    translator = open_translator(config)
    write_output(config.output, _results(translator, list(lines), config.nbest, config.workers or cpu_count()))


def _results(translator: Translator, lines: list[str], nbest: int | None, workers: int) -> Iterator[str]:
    for number, found in enumerate(translator.translate(lines, nbest or 1, workers)):
        if nbest is None:
            yield found.best
            continue
        seen = set()  # different tokens can be the same text
        for line, values, score in zip(found.lines, found.nbest.features, found.nbest.scores, strict=True):
            if line not in seen:
                seen.add(line)
                yield format_nbest(number, line, zip(found.feature_names, values, strict=True), score)


def open_translator(config: TranslateConfig) -> Translator:
    """A file that is named takes the place of the run's own."""
    grammar, weights, lm = (
        Path(name).expanduser() if name else None for name in (config.grammar.file, config.weights.file, config.lm.file)
    )
    run = RunFolder(Path(config.run or "").expanduser())
    settings, codec = config.decoder.given(), Codec()
    if config.run:
        settings = run.record()["config"]["decoder"] | settings
        if not run.is_done("grammar" if weights else "tune"):
            raise InputError(f"{run.path} stopped before it could translate. Train it again without stop_after")
        codec = Codec.from_json(run.read_json(folder.CODEC))
        lm = lm or run / folder.LANGUAGE_MODEL
    weighting, search = read_weights(weights or run / folder.WEIGHTS), SearchSettings(**settings)
    if bool(lm) != bool(weighting.get(LANGUAGE_MODEL)):
        log.warning("The language model has no effect: it needs both lm.file and a weight for %s", LANGUAGE_MODEL)
    fragments = Fragments(read_arpa(lm)) if lm else None
    if grammar:
        rules = read_grammar(grammar)
        if not len(rules):
            raise InputError(f"{grammar} holds no rules")
        return Translator(lambda _: rules, fragments, weighting, search, codec)
    extract = partial(stored_extractor(run).extract, span_limit=search.span_limit)
    return Translator(extract, fragments, weighting, search, codec)
