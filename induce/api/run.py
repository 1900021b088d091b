"""A run folder, from Python."""

import os
from collections.abc import Iterable
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from induce.api.arguments import Plugins, import_plugins, lines_of
from induce.api.hypothesis import Hypothesis, hypotheses_of
from induce.cluster.parameters import parameters, stored_rows
from induce.corpus.translation_memory import Entry
from induce.decode.search import OutputRequest
from induce.formats.treebanks.trees import format_tree
from induce.localise.opening import open_translator
from induce.localise.translator import Translator
from induce.localise.user_files import UserFiles
from induce.run import files
from induce.run.config.checks import require_range
from induce.run.config.commands import check_parsing
from induce.run.folder import RunFolder
from induce.systems.labeller import LabelledSpan, RunLabeller
from induce.systems.parser import RunParser


class Run:
    """A folder that `induce.train` has made. Its models are loaded when they are first used, and then kept.

    Args:
        path: The run folder.
        plugins: The modules or Python files that define the run's plug-in parts, if it has any. They are imported.
            The folder itself never causes an import.
        glossary: A file of terms that must be translated as given.
        memory: A file of more pairs, which outrank the run's own.

    Raises:
        InputError: If the folder is not a run, or is of a later format.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        *,
        plugins: Plugins = (),
        glossary: str | PathLike[str] | None = None,
        memory: str | PathLike[str] | None = None,
    ) -> None:
        self._files = UserFiles(
            [os.fspath(glossary)] if glossary else [], [os.fspath(memory)] if memory else [], takes_corrections=True
        )
        self._folder = RunFolder(Path(path).expanduser().absolute())
        self._config: dict[str, Any] = self._folder.record()["config"]
        import_plugins(plugins)

    @property
    def config(self) -> dict[str, Any]:
        """The keys that the run was trained with, as nested dictionaries."""
        return self._config

    @property
    def metrics(self) -> dict[str, Any]:
        """The run's figures, by tags such as "test/bleu"."""
        return self._folder.metrics()

    def translate(self, lines: Iterable[str], *, n_jobs: int = 1) -> list[str]:
        """Translate as `induce.translate` does.

        Args:
            lines: Source sentences, raw or tokenised as the training text was.
            n_jobs: The number of processes. It changes no result. They last for later calls, as long as this object.

        Returns:
            The best translation of each line.
        """
        require_range("n_jobs", n_jobs, 1)
        return [
            found.best
            for found in self._translator.translate_stream([lines_of("lines", lines)], OutputRequest(), n_jobs)
        ]

    def translate_with_confidence(self, lines: Iterable[str], *, n_jobs: int = 1) -> list[tuple[str, float]]:
        """Translate as `translate` does, and return each translation with its confidence, from 0 to 1."""
        require_range("n_jobs", n_jobs, 1)
        results = self._translator.translate_stream(
            [lines_of("lines", lines)], OutputRequest(), n_jobs, confidence=True
        )
        return [(found.best, found.confidence) for found in results]

    def nbest(self, lines: Iterable[str], k: int = 10, *, n_jobs: int = 1) -> list[list[Hypothesis]]:
        """Return k-best lists with features and derivations, as `induce.translate nbest=K derivations=true` does.

        Args:
            lines: Source sentences, as for `translate`.
            k: The most translations of a line. Above `rescoring.depth`, reranking chooses among them all.
            n_jobs: The number of processes. It changes no result.

        Returns:
            For each line, its distinct translations, best first. There are none if the grammar has no derivation.
        """
        require_range("k", k, 1, 10**6)
        require_range("n_jobs", n_jobs, 1)
        wanted = OutputRequest(k, links=True, trees=True)
        return list(map(hypotheses_of, self._translator.translate_stream([lines_of("lines", lines)], wanted, n_jobs)))

    def correct(self, source: str, translation: str) -> None:
        """Add a pair to this object's memory, so that it is given back and its phrases are reused. No file changes."""
        assert self._translator.segmenter.memory
        self._translator.segmenter.memory.add(Entry(*lines_of("source and translation", [source, translation])))

    def label(self, lines: Iterable[str], *, max_length: int | None = None) -> list[list[LabelledSpan]]:
        """Label as `induce.label` does.

        Args:
            lines: Sentences in the language of the run's `graph.side`.
            max_length: The most tokens in a span. The default is the run's `graph.max_phrase_length`.

        Returns:
            For each line, all its spans, by start and then by end.
        """
        require_range("max_length", max_length, 1, 100)
        return list(self._labeller.label(lines_of("lines", lines), max_length))

    def parse(self, lines: Iterable[str], *, method: str = "mbr", seed: int = 1) -> list[str]:
        """Parse as `induce.parse` does. The run's model must be a PCFG.

        Args:
            lines: Sentences in the language of the run's `graph.side`.
            method: "mbr" for the tree with the most expected brackets, "viterbi" for the most probable labelled tree,
                or "sample" for one drawn from the posterior.
            seed: The seed of "sample".

        Returns:
            The tree of each line in the Penn Treebank's brackets, which `nltk.Tree.fromstring` reads.
        """
        return [tree for tree, _ in self.parse_with_scores(lines, method=method, seed=seed)]

    def parse_with_scores(self, lines: Iterable[str], *, method: str = "mbr", seed: int = 1) -> list[tuple[str, float]]:
        """Parse as `parse` does, and return each tree with the natural logarithm of its sentence's probability."""
        check_parsing(method, seed)
        parses = self._parser.parse([lines_of("lines", lines)], method, seed)
        return [(format_tree(found.tree), found.log_probability) for found in parses]

    def sample(self, count: int, *, seed: int = 1) -> list[str]:
        """Return `count` trees drawn from the run's PCFG, as `induce.parse sample=N` does."""
        require_range("count", count, 0)
        require_range("seed", seed, 0, 2**31 - 1)
        return [format_tree(found.tree) for found in self._parser.generate(count, seed)]

    def parameters(self) -> dict[str, NDArray[Any]]:
        """Return the tables of the fitted clustering model by name, as `PhraseClusterer.parameters` does."""
        return parameters(self._labeller.model, stored_rows(self._folder / files.MODEL))

    def write_splits(self, folder: str | PathLike[str]) -> list[Path]:
        """Write the run's train, dev and test sets as plain text, as `write_splits=true` does. Return the files.

        The corpus is read again from the files that the run's `data` keys name, and must not have changed.
        """
        from induce.pipeline.splits import corpus_of, write_splits  # translating does without the corpus's readers

        return write_splits(corpus_of(self._folder), self._folder.settings().data, Path(folder).expanduser())

    @cached_property
    def _translator(self) -> Translator:
        return open_translator(self._folder, user=self._files)

    @cached_property
    def _labeller(self) -> RunLabeller:
        return RunLabeller.open(self._folder)

    @cached_property
    def _parser(self) -> RunParser:
        return RunParser.open(self._folder)
