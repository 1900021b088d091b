"""The runs and the corrections that a server holds. Nothing here knows HTTP."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from induce.cli.server.corrections import Corrections
from induce.cli.server.languages import Languages
from induce.cli.server.served import Served
from induce.corpus.files import columns_of, direction
from induce.decode.search import OutputRequest
from induce.errors import InputError
from induce.formats.bilingual.corrections import CorrectionsFile
from induce.formats.catalogues.filling import Message
from induce.localise.opening import open_translator
from induce.localise.user_files import UserFiles
from induce.run.config.checks import as_paths
from induce.run.config.commands import ServeConfig
from induce.run.config.plugins import load_plugins
from induce.run.folder import RunFolder
from induce.systems.by_name import system_of


class Service:
    """The open runs, with their languages and their corrections. It is for one thread at a time.

    It is pickled as its keys, so another process opens the same files for itself.
    """

    def __init__(self, config: ServeConfig) -> None:
        self._config = config
        load_plugins(config.plugins)
        systems = [system_of(RunFolder(Path(name).expanduser())) for name in as_paths("run", config.run)]
        directions = [direction(system.config.data) for system in systems if system.config.can_translate()]
        if len(set(directions)) < len(directions):
            raise InputError("two of the runs translate the same languages. Serve one of them")
        file = None
        if config.memory and directions:
            chosen = columns_of(*directions[0], config.columns).chosen
            file = CorrectionsFile(Path(config.memory).expanduser(), directions, chosen)
        memory = [config.memory] if config.memory else []
        user = UserFiles(as_paths("glossary", config.glossary), memory, config.columns, takes_corrections=bool(memory))
        translators = [open_translator(system.run, user=user, for_messages=True) for system in systems]
        self.runs = list(map(Served, directions, systems, translators))
        self.languages, self.corrections = Languages(self.runs), Corrections(file) if file else None
        for run in range(len(self.runs)):  # so that the first request waits no longer than others
            list(self.current(run).translator.translate([Message("A")], OutputRequest(), confidence=True))

    def current(self, run: int) -> Served:
        """Return a run, whose memory has the corrections as they are now."""
        if self.corrections:
            self.corrections.update_memory(self.runs[run])
        return self.runs[run]

    def __reduce__(self) -> tuple[Callable[[ServeConfig], "Service"], tuple[ServeConfig]]:
        return _opened_again, (self._config,)


def _opened_again(config: ServeConfig) -> Service:
    """Open the service in the process for long texts, which yields a core that it shares with the first."""
    if os.name == "posix":
        os.nice(10)
    logging.disable()  # the first process has given the same warnings
    try:
        return Service(config)
    finally:
        logging.disable(logging.NOTSET)
