"""A server's corrections: their file, and the memories of the runs, which follow it."""

from functools import cache
from typing import Any

from induce.cli.server.served import Served
from induce.corpus.translation_memory import Entry
from induce.formats.bilingual.corrections import Correction, CorrectionsFile
from induce.formats.placeholders import placeholder_error
from induce.localise.memory import check_correction

LISTED = 50  # corrections at a time


class NoSuchCorrectionError(LookupError):
    """Raised for a pair that is to be withdrawn, and is not in the file."""


class Corrections:
    """Lists, stores and withdraws corrections. A memory learns of a change from the file, whoever has made it."""

    def __init__(self, file: CorrectionsFile) -> None:
        self._file, self._remembered = file, dict[Served, list[Correction]]()
        self._fault = cache(placeholder_error)  # so that a change checks only the new pairs

    def update_memory(self, served: Served) -> None:
        """Make a run's memory hold those pairs of the file that have the right placeholders."""
        pairs, memory = self._file.pairs(served.languages), served.translator.segmenter.memory
        assert memory
        if pairs is not self._remembered.get(served):
            memory.reset([Entry(*pair) for pair in pairs if not self._fault(*pair)])
            self._remembered[served] = pairs

    def listing(self, served: Served, search: str, offset: int) -> dict[str, Any]:
        """Return some of the pairs that hold the text `search`, newest first, and how many there are.

        Of the pairs for one source, the newest with the right placeholders is in use.
        """
        pairs, wanted = list(dict.fromkeys(reversed(self._file.pairs(served.languages)))), _folded(search)
        found = [pair for pair in pairs if any(wanted in _folded(side) for side in pair)] if wanted else pairs
        shown, in_use = found[offset : offset + LISTED], dict[tuple[str, ...], Correction]()
        sources = {tuple(pair.source.split()) for pair in shown}
        for pair in pairs:
            if (words := tuple(pair.source.split())) in sources and not self._fault(*pair):
                in_use.setdefault(words, pair)
        rows = [
            {"q": pair.source, "s": pair.target, "inUse": pair in in_use.values(), "fault": self._fault(*pair)}
            for pair in shown
        ]
        return {"corrections": rows, "total": len(found)}

    def save(self, served: Served, pair: Correction, replaced: Correction | None) -> None:
        """Store a pair, in place of another if that is still there. An earlier copy of it moves to the end."""
        check_correction(Entry(*pair))
        self._file.change(served.languages, replaced or pair, pair)

    def withdraw(self, served: Served, pair: Correction) -> None:
        if pair not in self._file.pairs(served.languages):
            raise NoSuchCorrectionError("there is no such correction. Someone may have withdrawn or edited it")
        self._file.change(served.languages, pair)


def _folded(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split())
