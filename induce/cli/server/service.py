"""The runs that a server holds, and what it does with them. Nothing here knows HTTP."""

import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from induce.corpus.files import columns_of, direction
from induce.corpus.text.tokens import LOWER, detokenize
from induce.corpus.translation_memory import Entry
from induce.decode.search import OutputRequest
from induce.errors import InputError
from induce.formats.bilingual.corrections import CorrectionsFile
from induce.formats.catalogues.filling import Message
from induce.formats.cdec.derivations import Node, parse_nodes
from induce.formats.html import TaggedHtml
from induce.formats.languages import english_name, fitting_languages
from induce.formats.placeholders import placeholder_error
from induce.localise.opening import open_translator
from induce.localise.translation import Translation
from induce.localise.translator import Translator
from induce.localise.user_files import UserFiles
from induce.run.config.checks import as_paths
from induce.run.config.commands import ServeConfig
from induce.run.folder import RunFolder
from induce.systems.by_name import system_of
from induce.systems.explaining import fragments_of
from induce.systems.interface import System
from induce.systems.phrasal import PhrasalSystem

AUTO = "auto"


@dataclass(frozen=True)
class Served:
    """A run that the server holds, with its source and target language."""

    languages: tuple[str, str]
    system: System
    translator: Translator

    def translate(self, texts: Sequence[str], count: int, explained: bool, is_html: bool = False) -> list[Translation]:
        """Return the `count` best translations of each text. In HTML, only text nodes change."""
        pages = [self._tagged(text) if is_html else None for text in texts]
        messages = [Message(page.message if page else text) for page, text in zip(pages, texts, strict=True)]
        found = self.translator.translate(messages, OutputRequest(count, trees=explained), confidence=True)
        return [_as_html(each, page) if page else each for each, page in zip(found, pages, strict=True)]

    def _tagged(self, html: str) -> TaggedHtml | None:
        """Parse HTML, unless the memory has a translation of it as it stands, markup and all."""
        page, segmenter = TaggedHtml(html), self.translator.segmenter
        segments = (
            segmenter.split(Message(html)).segments() if segmenter.memory and page.message != html.strip() else []
        )
        return None if any(each.exact_match and each.text == html for each in segments) else page

    def explanation(self, found: Translation) -> dict[str, Any]:
        """Return a translation's tree of categories, or the training examples that it was made of."""
        tree, tokens = "".join(found.nbest.trees[:1]), list(found.source)
        if isinstance(self.system, PhrasalSystem):
            return {"examples": list(map(asdict, fragments_of(tree, tokens, self.system)))}
        return {"tree": [self._node(node, tokens) for node in parse_nodes(tree) if node != LOWER]}

    def _node(self, node: Node | str, tokens: list[str]) -> dict[str, Any] | str:
        if isinstance(node, str):
            return detokenize([node])
        words = [word for word in " ".join(tokens[node.start : node.end]).split(" ") if word != LOWER]
        parts = [self._node(part, tokens) for part in node.parts if part != LOWER]
        return {"label": node.label, "source": detokenize(words), "parts": parts}


class Service:
    """Translates with several runs, and stores corrections. It is for one thread at a time."""

    def __init__(self, config: ServeConfig) -> None:
        systems = [system_of(RunFolder(Path(name).expanduser())) for name in as_paths("run", config.run)]
        directions = [direction(system.config.data) for system in systems if system.config.can_translate()]
        if len(set(directions)) < len(directions):
            raise InputError("two of the runs translate the same languages. Serve one of them")
        self._corrections = (
            CorrectionsFile(
                Path(config.memory).expanduser(), directions, columns_of(*directions[0], config.columns).chosen
            )
            if config.memory and directions
            else None
        )
        memory = [config.memory] if config.memory else []
        user = UserFiles(as_paths("glossary", config.glossary), memory, config.columns, takes_corrections=bool(memory))
        translators = [open_translator(system.run, user=user, for_messages=True) for system in systems]
        self.runs = list(map(Served, directions, systems, translators))
        for served in self.runs:  # so that the first request waits no longer than others
            served.translate(["A"], 1, explained=False)

    def languages(self) -> list[dict[str, Any]]:
        pairs = [served.languages for served in self.runs]
        return [
            {
                "code": _code(own),
                "name": english_name(own),
                "targets": [_code(to) for source, to in pairs if source == own],
            }
            for own in dict.fromkeys(chain(*pairs))
        ]

    def run_for(self, source: str, target: str) -> Served:
        """Return the run for two language codes. `auto` is the source of the one run that has the target."""
        runs = self.runs
        for side, (wanted, other) in ((1, (target, source)), (0, (source, target))):
            if side or wanted != AUTO or len(runs) > 1:
                runs = [
                    runs[place] for place in fitting_languages(wanted, other, [run.languages[side] for run in runs])
                ]
        if not runs:
            known = ", ".join(" into ".join(served.languages) for served in self.runs)
            raise InputError(f"{source[:20]} into {target[:20]} is not supported. This server translates {known}")
        return runs[0]

    @property
    def takes_corrections(self) -> bool:
        return bool(self._corrections)

    def correct(self, served: Served, source: str, translation: str) -> None:
        """Store a correction, and then use it in the form in which it will be read from the disk."""
        assert self._corrections and served.translator.segmenter.memory
        entry = Entry(*(unicodedata.normalize("NFC", text).strip() for text in (source, translation)))
        if not entry.has_both_sides:
            raise InputError("a correction needs both q and s")
        if error := placeholder_error(entry.source, entry.target):
            raise InputError(f"the correction {error}. Give it the placeholders and tags of its source")
        self._corrections.add(served.languages, entry.source, entry.target)
        for run in self.runs:
            if set(run.languages) == set(served.languages) and run.translator.segmenter.memory:
                run.translator.segmenter.memory.add(entry if run is served else Entry(entry.target, entry.source))


def _as_html(found: Translation, page: TaggedHtml) -> Translation:
    """Return a message's translations as HTML. If the best has lost some markup, the source takes their place."""
    lines = [page.as_html(line) for line in found.lines]
    if lines and lines[0] is not None:
        return replace(found, lines=[line for line in lines if line is not None])
    faults = (*found.faults, "no translation keeps the markup, so the text is unchanged")
    return replace(found, lines=[page.html], confidence=0.0, faults=faults)


def _code(language: str) -> str:
    return language.replace("_", "-")
