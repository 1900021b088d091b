"""All the user's files that a job reads. They are read and checked before anything is written."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path

from induce.cluster.baselines import hiero, pos, samt
from induce.cluster.recipe import Recipe
from induce.corpus.dataset import HeldOut
from induce.corpus.files import check_encoding, find_file
from induce.corpus.monolingual import Sentences, TextCorpus
from induce.corpus.translation_memory import Entry
from induce.corpus.treebank import Treebank, read_treebank
from induce.decode.lm.arpa import read_arpa
from induce.decode.lm.model import LanguageModel
from induce.errors import InputError
from induce.formats.text import read_corpus_lines
from induce.graph.concordance import read_graph
from induce.graph.encoder.files import folder_of
from induce.graph.graph import Graph
from induce.pipeline.data import Inputs, checksums_of, read_inputs, text_checksums
from induce.pipeline.room import require_room
from induce.run.cache import digest
from induce.run.config.checks import as_paths
from induce.run.config.clustering import AUTO
from induce.run.config.stored import Keys
from induce.run.record import SPLIT, file_checksums, folder_checksum
from induce.systems.interface import System

log = logging.getLogger(__name__)


@dataclass
class JobInputs:
    """The content of a job's files.

    Attributes:
        corpus: Sentence pairs, or text of one language. It is dropped once it has been tokenised.
        concordance: The graph of `graph.file`, in place of a corpus.
        more_text: That of `graph.text`.
        treebank: That of `data.gold`.
        ready_lm: That of `lm.file`.
        lm_texts: The lines of each file of `lm.text`.
        memory: With `data.memory`, the training pairs and the held-out pairs, as their files have them.
        repeats: The training pairs of the second test set.
        checksums: Of each input, by its role.
    """

    corpus: Inputs | TextCorpus | None = None
    concordance: Graph | None = None
    more_text: Sentences | None = None
    treebank: Treebank | None = None
    ready_lm: LanguageModel | None = None
    lm_texts: list[list[str]] = field(default_factory=list)
    memory: tuple[list[Entry], list[Entry]] | None = None
    repeats: HeldOut | None = None
    checksums: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, system: System, recipe: Recipe, stages: list[str], earlier: Keys | None) -> "JobInputs":
        """Read what some stages need. `earlier` is the record of the run that is resumed, if any."""
        config, inputs = system.config, cls()
        if config.graph.file:
            if recipe.is_baseline or recipe.reads_text:
                raise InputError(f"model={config.model.name} labels a corpus, not a graph.file. Try model=em")
            inputs.concordance = read_graph(Path(config.graph.file).expanduser(), config.data.encoding)
        elif config.data.is_text:
            inputs._read_text(system, recipe)
        else:
            inputs._read_pairs(system, recipe, stages, earlier)
        if system.induces_labels:
            inputs._read_for_fitting(system, recipe)
        inputs.checksums |= file_checksums(config, system.reads)
        if "lm" in stages:
            inputs._read_for_language_model(system)
        return inputs

    def _read_text(self, system: System, recipe: Recipe) -> None:
        if not system.induces_labels:
            raise InputError(f"system={system.name} needs translations, and data=text has none. Leave it unset")
        self.corpus = corpus = TextCorpus.read(system.config.data)
        _check_baseline(recipe, any(corpus.train.trees))
        self.checksums = text_checksums(corpus)

    def _read_pairs(self, system: System, recipe: Recipe, stages: list[str], earlier: Keys | None) -> None:
        config, was_split = system.config, bool(earlier and SPLIT in earlier["checksums"])
        corpus = read_inputs(config.data, config.seed, "grammar" in stages or was_split)
        drops = earlier["drops_accelerators"] if earlier else config.decoder.safeguards
        self.corpus = replace(corpus, keeps_accelerators=not (drops and system.reads("decoder.safeguards")))
        self.checksums, self.repeats = dict(corpus.checksums), corpus.held_out.get("repeats")
        self.memory = _memory_entries(corpus, config.data.limit) if config.data.memory else None
        system.read_inputs()
        if system.induces_labels:
            _check_baseline(recipe, "train.trees" in corpus.checksums)
            if not system.run.is_done("labels"):
                require_room(config, corpus.text_bytes, recipe.fits, system.run.path)

    def _read_for_fitting(self, system: System, recipe: Recipe) -> None:
        config = system.config
        gold, encoding = config.data.gold, config.data.encoding
        check_encoding(encoding)
        if gold and recipe.is_baseline:
            log.warning("model=%s fits nothing that could label data.gold, which is not scored", config.model.name)
        if not recipe.fits:
            return
        if config.graph.encoder:
            self.checksums["graph.encoder"] = folder_checksum(folder_of(config.graph.encoder))
        if gold and not recipe.is_baseline:
            self.treebank = read_treebank(find_file(gold) or Path(gold).expanduser(), encoding)
            content = digest(self.treebank.text.to_arrays("") | self.treebank.syntax.to_arrays())
            self.checksums |= checksums_of({"data.gold": [content]})
        if names := as_paths("graph.text", config.graph.text):
            self.more_text = Sentences.read(names, encoding)
            self.checksums |= checksums_of({"graph.text": self.more_text.lines})

    def _read_for_language_model(self, system: System) -> None:
        config = system.config
        for name in as_paths("lm.text", config.lm.text):
            if not any(lines := read_corpus_lines(Path(name).expanduser(), config.data.encoding)):
                raise InputError(f"{name} is empty. Give lm.text a file of target-language sentences")
            self.lm_texts.append(lines)
        self.ready_lm = read_arpa(Path(config.lm.file).expanduser()) if config.lm.file else None


def _check_baseline(recipe: Recipe, has_trees: bool) -> None:
    model, target = recipe.config, recipe.target
    if not has_trees and target in (pos, samt):
        raise InputError(f"model={model.name} takes its labels from parses. Give them as data.trees")
    if model.clusters == AUTO and recipe.is_baseline and target not in (hiero, pos, samt):
        raise InputError(f"model={model.name} fits nothing to choose model.clusters by. Give a number")


def _memory_entries(corpus: Inputs, limit: int | None) -> tuple[list[Entry], list[Entry]]:
    """Return the training pairs as they were written; and dev and test, with all pairs that left training for them."""
    entries = (
        Entry(source, files.layouts.get(index, target), files.contexts.get(index, ""))
        for files in corpus.corpora
        for index, (source, target) in enumerate(zip(files.source.lines, files.target.lines, strict=True))
    )
    training, held_out = list[Entry](), list[Entry]()
    for number, entry in enumerate(entries):
        (held_out if number in corpus.withheld else training).append(entry)
    drawn = {entry.source for entry in held_out}
    for part in (corpus.held_out[name] for name in ("dev", "test") if name in corpus.held_out):
        rows = zip(part.sources, part.references, strict=True)
        held_out += (Entry(line, next(filter(str.strip, row), "")) for line, row in rows if line not in drawn)
    return training[:limit], held_out
