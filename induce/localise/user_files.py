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
from induce.errors import InputError, excerpt, printable
from induce.formats.bilingual.bitext import Bitext
from induce.formats.bilingual.columns import Columns
from induce.formats.bilingual.reader import SUFFIXES, files_in, read_bilingual, read_several
from induce.formats.placeholders import placeholder_error
from induce.formats.storage.archive import prefixed, under
from induce.formats.text import suffix_of
from induce.localise.corpus_statistics import CorpusStatistics
from induce.localise.glossary import Glossary
from induce.localise.memory import Memory, indexed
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
    """Index a run's training pairs and its held-out pairs, and return the arrays for `memory.npz`."""
    first, second = (indexed(entries, tokenizers).to_arrays() for entries in (training, held_out))
    return prefixed(_PARTS[0], first) | prefixed(_PARTS[1], second)


def open_memory(
    system: System | None, statistics: CorpusStatistics, user: UserFiles, with_held_out: bool = True
) -> Memory | None:
    """Return the run's memory with the user's, if there is either. Scoring dev and test leaves their pairs out."""
    own = []
    if system and system.config.data.memory:
        arrays = system.index("memory").open()
        own = [TranslationMemory.from_arrays(under(name, arrays)) for name in _PARTS[: 1 + with_held_out]]
    given = list(_entries("memory", user.memory, system, user.columns))
    return Memory(own, given, statistics) if own or given or user.takes_corrections else None


def open_glossary(system: System | None, tokenizers: Tokenizers, user: UserFiles) -> Glossary | None:
    entries = [(entry.source, entry.target) for entry in _entries("glossary", user.glossary, system, user.columns)]
    return Glossary(entries, tokenizers) if entries else None


def _entries(key: str, names: Sequence[str], system: System | None, chosen: Any) -> Iterator[Entry]:
    """Read the files of a key. With no run to name the languages, a table is read by `source` and `target`."""
    if not names:
        return
    source, target = direction(system.config.data) if system else ("source", "target")
    try:
        columns = replace(columns_of(source, target, chosen), any_text=True)
        for name in names:
            path = Path(name).expanduser()
            several = [] if path.is_file() else [each for each in files_in(name) if suffix_of(each) in SUFFIXES]
            for bitext in read_several(several, columns) if several else [read_bilingual(path, columns)]:
                yield from _usable_entries(key, bitext, columns)
    except InputError as error:  # the readers name the keys of training
        problem = (
            str(error).replace("data.columns", "columns").replace(", or name its encoding with data.encoding=", "")
        )
        raise InputError(f"{key}: {problem}") from None


def _usable_entries(key: str, bitext: Bitext, columns: Columns) -> list[Entry]:
    """Return the entries of a file that have both sides and, in a memory, the right placeholders. Log the others."""
    for language, side in ((columns.source, bitext.sources), (columns.target, bitext.targets)):
        if side and not any(map(str.strip, side)):
            raise InputError(
                f"the {language} column of {bitext.path} is empty, so no entry could be used. "
                "Fill it, or name two other columns, as in columns=[2,3]"
            )
    entries, left_out, layouts = [], bitext.left_out.copy(), bitext.layouts if key == "memory" else {}
    for row, (source, target) in enumerate(zip(bitext.sources, bitext.targets, strict=True)):
        entry = Entry(source, layouts.get(row, target), bitext.contexts.get(row, ""))
        is_plural_form = "\x04" in entry.context
        if not entry.has_both_sides:
            left_out["entries with an empty source or target"] += 1
        elif key == "memory" and (error := placeholder_error(source, target, may_omit_count=is_plural_form)):
            shown = excerpt(source), printable(error)
            log.warning("%s: the entry for %s is not used, since its target %s", bitext.path, *shown)
        else:
            entries.append(entry)
    skipped = "".join(f"; skipped {count:,} {kind}" for kind, count in left_out.items())
    level = logging.WARNING if skipped and not entries else logging.INFO
    log.log(level, "Read %s pairs for the %s from %s%s", f"{len(entries):,}", key, bitext.path, skipped)
    return entries
