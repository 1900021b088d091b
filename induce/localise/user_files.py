"""Opening a run's memory, and the glossary and the memory that a user brings."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from induce.arrays import Arrays
from induce.corpus.files import columns_of, direction
from induce.corpus.text.tokenizers import Tokenizers
from induce.corpus.translation_memory import Entry, TranslationMemory
from induce.errors import InputError
from induce.formats.bilingual.reader import SUFFIXES, files_in, read_bilingual, read_several
from induce.formats.storage.archive import prefixed, under
from induce.formats.text import suffix_of
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.glossary import Glossary
from induce.localise.memory import Memory
from induce.systems.interface import System

log = logging.getLogger(__name__)

_PARTS = ("training", "held_out")


@dataclass(frozen=True)
class UserFiles:
    """The values of `glossary`, `memory` and `columns`."""

    glossary: Sequence[str] = ()
    memory: Sequence[str] = ()
    columns: Any = None
    takes_corrections: bool = False  # so that there is a memory even with no file


def memory_arrays(training: list[Entry], held_out: list[Entry], tokenizers: Tokenizers) -> Arrays:
    """The content of a run's file."""
    arrays = Arrays()
    for name, entries in zip(_PARTS, (training, held_out), strict=True):
        arrays |= prefixed(
            name, TranslationMemory.of([each for each in entries if each.is_whole], tokenizers).to_arrays()
        )
    return arrays


def open_memory(
    system: System | None, statistics: CorpusStatistics, user: UserFiles, with_held_out: bool = True
) -> Memory | None:
    own = []
    if system and system.config.data.memory:
        arrays = system.index("memory").open()
        own = [TranslationMemory.from_arrays(under(name, arrays)) for name in _PARTS[: 1 + with_held_out]]
    given = list(_entries("memory", user.memory, system, user.columns))
    if not (own or given or user.takes_corrections):
        return None
    return Memory(own, given, statistics.tokenizers, lambda: (statistics.aligner, statistics.conversions))


def open_glossary(system: System | None, statistics: CorpusStatistics, user: UserFiles) -> Glossary | None:
    entries = [(entry.source, entry.target) for entry in _entries("glossary", user.glossary, system, user.columns)]
    return Glossary(entries, statistics.tokenizers) if entries else None


def _entries(key: str, names: Sequence[str], system: System | None, chosen: Any) -> Iterator[Entry]:
    """Without a run there are no languages, and a table is read by `source` and `target`, or in its order."""
    if not names:
        return
    source, target = direction(system.config.data) if system else ("source", "target")
    try:
        columns = replace(columns_of(source, target, chosen), any_text=True)
        for name in names:
            path = Path(name).expanduser()
            several = [] if path.is_file() else [each for each in files_in(name) if suffix_of(each) in SUFFIXES]
            for bitext in read_several(several, columns) if several else [read_bilingual(path, columns)]:
                log.info("Read %s pairs for the %s from %s", f"{len(bitext.sources):,}", key, bitext.path)
                for row, pair in enumerate(zip(bitext.sources, bitext.targets, strict=True)):
                    yield Entry(pair[0], bitext.layouts.get(row, pair[1]), bitext.contexts.get(row, ""))
    except InputError as error:  # the readers name the keys of training
        problem = (
            str(error).replace("data.columns", "columns").replace(", or name its encoding with data.encoding=", "")
        )
        raise InputError(f"{key}: {problem}") from None
