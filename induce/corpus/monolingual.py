"""Monolingual corpora: plain text, or the sentences of a treebank."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from induce.corpus.dataset import Dataset, HeldOut
from induce.corpus.files import check_encoding, find_file, language_code
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.syntax import Syntax
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizers, WordTokenizer
from induce.corpus.treebank import is_treebank, read_trees
from induce.errors import InputError
from induce.formats.text import read_corpus_lines, split_tokens
from induce.formats.treebanks.trees import Tree
from induce.run.config.checks import as_paths, require_range
from induce.run.config.data import DataConfig

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sentences:
    """The sentences of some monolingual files. One from a treebank has a tree, and its leaves joined by spaces."""

    lines: list[str]
    trees: list[Tree | None]

    @classmethod
    def read(cls, names: Iterable[str], encoding: str) -> "Sentences":
        found = cls([], [])
        for path in (find_file(name) or Path(name).expanduser() for name in names):
            trees = read_trees(path, encoding) if is_treebank(path, encoding) else []
            lines = [" ".join(tree.leaves) for tree in trees] or read_corpus_lines(path, encoding)
            if not any(map(str.strip, lines)):
                raise InputError(f"{path} is empty. Check that it is the right file")
            log.info("Read %s sentences from %s", f"{len(lines):,}", path)
            found.lines.extend(lines)
            found.trees.extend(trees or [None] * len(lines))
        return found

    def text(self, tokens: Callable[[str], list[str]]) -> Text:
        return Text.of(map(tokens, self.lines))


@dataclass(frozen=True)
class TextCorpus:
    """The monolingual training and dev text that `data=text` reads."""

    train: Sentences
    dev: Sentences | None
    language: str | None  # for the tokenizer; None if the text is already tokenized

    @classmethod
    def read(cls, config: DataConfig) -> "TextCorpus":
        check_encoding(config.encoding)
        require_range("data.limit", config.limit, 1)
        if not (names := as_paths("data.train", config.train)):
            raise InputError("name the text with data.train=FILE. It may be plain text, a treebank or CoNLL-U")
        for key in ("test", "alignment", "trees", "reverse"):
            if getattr(config, key):
                raise InputError(f"data=text has no use for data.{key}. To score labels, give data.gold=TREEBANK")
        whole = Sentences.read(names, config.encoding)
        train = Sentences(whole.lines[: config.limit], whole.trees[: config.limit])
        dev = Sentences.read([config.dev], config.encoding) if config.dev else None
        if any(train.trees) and config.tokenized is False:
            raise InputError("data.train has a treebank, whose words are its tokens. Unset data.tokenized")
        if any(train.trees) or config.tokenized:
            return cls(train, dev, None)
        if not config.target:
            raise InputError("name the text's language with data.target=CODE, or say data.tokenized=true")
        return cls(train, dev, language_code(config.target))

    def dataset(self) -> Dataset:
        """Return the text as a parallel corpus aligned word for word to itself, so that every span is a phrase pair."""
        if self.language:
            tokenizer, text = WordTokenizer.fit(self.language, self.train.lines)
            tokenizers = Tokenizers(source=tokenizer, target=tokenizer)
        else:
            rows = zip(self.train.lines, self.train.trees, strict=True)
            tokenizers, text = Tokenizers(), Text.of(tree.leaves if tree else split_tokens(line) for line, tree in rows)
        if not len(text.tokens):
            raise InputError("data.train has no words within data.limit")
        corpus = ParallelCorpus(text, text, np.arange(len(text.tokens)).repeat(2).reshape(-1, 2))
        syntax = Syntax.of(text, self.train.trees) if any(self.train.trees) else None
        dev = HeldOut(self.dev.lines, [[line] for line in self.dev.lines]) if self.dev else None
        return Dataset(corpus, syntax, dev, None, tokenizers, None, ParallelCorpus.of([], [], []))
