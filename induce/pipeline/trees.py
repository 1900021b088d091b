"""Scoring a fitted PCFG, and describing it for the report. Gold trees only score it: they reach no model or choice."""

import logging
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from induce.arrays import Ints, Mask
from induce.cluster.gold import induced_trees, parses
from induce.cluster.pcfg.parser import Parse, Parser
from induce.corpus.files import find_file
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizer
from induce.corpus.treebank import Treebank, is_conllu
from induce.formats.treebanks.trees import Tree
from induce.metrics.brackets import bracket_scores
from induce.pipeline.job import Job
from induce.report.trees import Example, GrammarView
from induce.run import files
from induce.run.config.checks import as_paths
from induce.run.config.train import TrainConfig
from induce.systems.parser import RunParser

log = logging.getLogger(__name__)

_SCORED, _SUMMARISED, _WATCHED = 100_000, 10_000, 200  # sentences, at most
_EXAMPLES, _SAMPLES = 12, 12
_SHORT, _DRAWN = (4, 25), (5, 14)  # the lengths of the sentences that are watched, and of those that are drawn
_LONGEST_DRAWN = 60  # tokens, where no sentence has those lengths


@dataclass(frozen=True, eq=False)
class TreeScoring:
    """The scores and the report of a job's PCFG.

    Attributes:
        job: The job, whose corpus and `data.gold` may have trees.
        text: The training sentences, in the language of the grammar.
        fitted: All the text that the grammar is fitted on, which includes `graph.text`.
        tokenizer: That of the text, unless it came tokenised.
    """

    job: Job
    text: Text
    fitted: Text
    tokenizer: Tokenizer | None

    def curves(self, current: Callable[[], Parser]) -> dict[str, float]:
        """Return the bracket F1 of the `current` grammar, on a fixed sample of each treebank's short sentences."""
        values = {}
        for group, treebank in self._treebanks.items():
            sentences = _spread(_parsed(treebank) & _within(treebank.text.lengths, _SHORT), _WATCHED)
            if scores := self._scores(current(), group, sentences):
                values[f"{group}/sample_bracket_f1"] = float(scores["bracket_f1"])
        return values

    def finish(self, parser: Parser, dev: Text | None) -> dict[str, Any]:
        """Write trees.json, and return the perplexity and the bracket scores by their tags."""
        plain = replace(parser, attention=None)  # an encoder is slow, and changes no probability
        sample = list(parses(plain, self.text.chosen(_spread(self.text.lengths > 0, _SUMMARISED))))
        held_out = list(parses(plain, dev, sample)) if dev and len(dev.tokens) else []
        measured = held_out or sample
        tokens = sum(len(found.tree.leaves) for found in measured)
        perplexity = math.exp(-sum(found.log_probability for found in measured) / tokens)
        log.info("Perplexity: %.1f for each token of the %s text", perplexity, "dev" if held_out else "training")

        known = [] if parser.attention else sample + held_out  # a treebank often has those very sentences
        metrics: dict[str, Any] = {"cluster/perplexity": perplexity}
        for group, treebank in self._treebanks.items():
            if scores := self._scores(parser, group, _spread(_parsed(treebank), _SCORED), known):
                metrics |= {f"{group}/{name}": score for name, score in scores.items()}
                _log_scores(scores, "data.gold" if group == "gold" else "the corpus")

        readable = RunParser(parser, tokenizer=self.tokenizer).without_marks
        trees = [readable(found.tree) for found in sample]
        samples = map(readable, parser.generate(_SAMPLES, self.job.config.seed))
        view = GrammarView.of(parser, trees, self._examples(parser, trees, known), samples)
        self.job.run.write_json(files.TREES, asdict(view), indent=None)
        self.job.board.text("samples", view.samples)
        return metrics

    @cached_property
    def _treebanks(self) -> dict[str, Treebank]:
        """The treebanks that have brackets in the grammar's language, by the group of their metrics."""
        job, found = self.job, {}
        if job.inputs.treebank and job.inputs.treebank.has_brackets:
            found["gold"] = job.inputs.treebank
        if job.dataset.syntax and _has_own_brackets(job.config):
            found["cluster"] = Treebank(job.dataset.train.target, job.dataset.syntax)
        return found

    @cached_property
    def _vocabulary(self) -> dict[str, int]:
        return self.fitted.counts()

    def _trees(self, parser: Parser, group: str, sentences: Ints, known: Sequence[Parse]) -> Iterator[Tree]:
        """Yield the induced trees of some sentences of a treebank. The corpus's own are in the grammar's tokens."""
        words = self._treebanks[group].text.chosen(sentences).compacted()
        vocabulary, tokenizer = (self._vocabulary, self.tokenizer) if group == "gold" else ({}, None)
        return induced_trees(parser, words, vocabulary, tokenizer, known)

    def _scores(
        self, parser: Parser, group: str, sentences: Ints, known: Sequence[Parse] = ()
    ) -> dict[str, float | str]:
        if not len(sentences):
            return {}
        gold = self._treebanks[group].syntax.trees(self._treebanks[group].text, sentences)
        return bracket_scores(gold, self._trees(parser, group, sentences, known))

    def _examples(self, parser: Parser, unscored: list[Tree], known: Sequence[Parse]) -> list[Example]:
        """Return trees of short sentences, from all through the first treebank or else the training text."""
        for group, treebank in self._treebanks.items():
            if len(sentences := _drawable(treebank.text.lengths * _parsed(treebank))):
                gold = treebank.syntax.trees(treebank.text, sentences)
                return list(map(Example.of, self._trees(parser, group, sentences, known), gold))
        lengths = np.array([len(tree.leaves) for tree in unscored])
        return [Example.of(unscored[sentence], None) for sentence in _drawable(lengths)]


def _has_own_brackets(config: TrainConfig) -> bool:
    """Return whether a corpus's trees are of the grammar's language, and of phrases and not of dependencies."""
    if not config.data.is_text:
        return config.graph.side != "source"
    paths = (find_file(name) or Path(name).expanduser() for name in as_paths("data.train", config.data.train))
    return not any(is_conllu(path, config.data.encoding) for path in paths)


def _log_scores(scores: Mapping[str, Any], source: str) -> None:
    log.info(
        "Bracket F1 = %.1f over %s sentences of %s; right-branching has %.1f, and left-branching %.1f",
        scores["bracket_f1"],
        f"{scores['scored_sentences']:,}",
        source,
        scores["right_branching_f1"],
        scores["left_branching_f1"],
    )
    recalls = [f"{name.removeprefix('recall/')} {score:.0f}%" for name, score in scores.items() if "recall/" in name]
    log.info("Recall: %s", ", ".join(recalls))


def _parsed(treebank: Treebank) -> Mask:
    """Return whether each sentence has a tree."""
    has_tags: Mask = np.append(treebank.syntax.tags, -1)[treebank.text.offsets[:-1]] >= 0
    return has_tags & (treebank.text.lengths > 0)


def _drawable(lengths: Ints) -> Ints:
    short = _within(lengths, _DRAWN)
    return _spread(short if short.any() else _within(lengths, (1, _LONGEST_DRAWN)), _EXAMPLES)


def _within(lengths: Ints, bounds: tuple[int, int]) -> Mask:
    return (bounds[0] <= lengths) & (lengths <= bounds[1])


def _spread(allowed: Mask, most: int) -> Ints:
    """Return up to `most` of the allowed sentences, at even steps."""
    sentences = np.flatnonzero(allowed)
    return sentences if len(sentences) <= most else sentences[np.arange(most) * len(sentences) // most]
