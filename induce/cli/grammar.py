"""One job of `induce.grammar`."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import gettempdir

from induce.cli.streams import Output, check_output
from induce.errors import InputError
from induce.formats.storage.atomic import is_stream
from induce.formats.text import write_lines
from induce.grammar.rules import Grammar
from induce.grammar.text_format import format_rules
from induce.memory import budget_bytes
from induce.run import files
from induce.run.config.commands import WholeGrammarConfig
from induce.run.damage import require_intact
from induce.run.folder import RunFolder
from induce.run.stages import STAGES
from induce.spill import memory_budget
from induce.systems.by_name import system_of
from induce.systems.scfg import Scfg

log = logging.getLogger(__name__)


def write_whole_grammar(config: WholeGrammarConfig) -> None:
    """Write every rule of a run's corpus, with its labels, to a file or to standard output."""
    run = RunFolder(Path(config.run or "").expanduser())
    own_files = [files.RECORD, files.METRICS, files.CHECKSUMS, *(name for stage in STAGES for name in stage.files)]
    check_output(config.output, *(str(run / name) for name in own_files))
    path = Path(config.output).expanduser() if config.output else None
    spill_folder = path.resolve().parent if path and not is_stream(path) else Path(gettempdir())
    with memory_budget(budget_bytes(config.memory_gigabytes), spill_folder):
        blocks = _text_blocks(_system_with_grammar(run).whole_grammar(config.min_count))
        if path:  # not through `Output`, which keeps a second, uncompressed copy
            write_lines(path, (line for block in blocks for line in block))
        else:
            Output(None).write("".join(f"{line}\n" for line in block).encode() for block in blocks)


def _system_with_grammar(run: RunFolder) -> Scfg:
    """Return a run's system. One that has no synchronous grammar, or whose corpus is damaged, is refused."""
    system = system_of(run)
    if not isinstance(system, Scfg):
        raise InputError(
            f"{run.path} has system={system.name}, which has no synchronous grammar. Train with system=scfg"
            + (", or with table.whole=true for its whole phrase table" if system.reads("table.whole") else "")
        )
    if not system.config.can_translate():
        raise InputError(f"{run.path} clustered data=text or a graph.file, and has no pairs to extract rules from")
    read = files.CORPUS, files.OCCURRENCES, files.LABELS
    require_intact(run, unread=[name for stage in STAGES for name in stage.models if name not in read])
    if not run.is_done("grammar"):
        raise InputError(f"{run.path} stopped before its grammar stage. Train it again with stop_after=grammar")
    return system


def _text_blocks(parts: Iterable[Grammar]) -> Iterator[Iterator[str]]:
    """Yield the lines of each part of a grammar, and then log the number of rules."""
    size = 0
    for part in parts:
        size += len(part)
        yield format_rules(part.compacted())
    log.info("The grammar has %s rules", f"{size:,}")
