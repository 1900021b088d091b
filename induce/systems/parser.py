"""Lines in, trees out, by a run's PCFG. The leaves are the user's words, and not the tokens that the grammar reads."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from induce.cluster.pcfg.parser import Parse, Parser
from induce.corpus.text.text import Text
from induce.corpus.text.tokenizers import Tokenizer, WordTokenizer
from induce.corpus.text.tokens import LOWER, SPACE, detokenize
from induce.decode.search import in_groups
from induce.errors import InputError
from induce.formats.text import split_tokens
from induce.formats.treebanks.trees import Tree, regrouped
from induce.run.folder import RunFolder
from induce.systems.by_name import system_of
from induce.systems.labeller import RunLabeller

_BATCH_TOKENS = 10_000


@dataclass(frozen=True, eq=False)
class RunParser:
    """A PCFG, with the tokenizer of the language that it was fitted on. The defaults are for tokenised text."""

    grammar: Parser
    tokens: Callable[[str], list[str]] = split_tokens
    tokenizer: Tokenizer | None = None

    @classmethod
    def open(cls, run: RunFolder, device: str = "cpu") -> "RunParser":
        """Open the PCFG of a run. A run that has none is refused."""
        system, remedy = system_of(run), "Train with +experiment=trees, or with model=pcfg"
        if not system.induces_labels:
            raise InputError(f"system={system.name} induces no grammar that could parse. {remedy}")
        is_baseline = run.is_done("labels") and "cluster/objective" not in run.metrics()
        if is_baseline or not isinstance((labeller := RunLabeller.open(run)).model, Parser):
            raise InputError(f"model={system.config.model.name} is no PCFG, so it cannot parse. {remedy}")
        assert isinstance(labeller.model, Parser)
        return cls(replace(labeller.model, device=_device(device)), labeller.tokens, labeller.tokenizer)

    def parse(self, groups: Iterable[list[str]], method: str = "mbr", seed: int = 1) -> Iterator[Parse]:
        """Yield the parse of each line, a group of lines at a time. No result depends on how the lines are grouped."""
        size, number = 0 if method == "sample" else _BATCH_TOKENS, 0  # a sampled line has a seed of its own
        for lines in groups:
            for batch in in_groups(((line, self.tokens(line)) for line in lines), lambda pair: len(pair[1]), size):
                own_seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
                parses = self.grammar.parse(Text.of(tokens for _, tokens in batch), method, own_seed)
                number += len(batch)
                for (line, _), found in zip(batch, parses, strict=True):
                    yield replace(found, tree=self._over_words(found.tree, line))

    def generate(self, count: int, seed: int = 1) -> Iterator[Parse]:
        """Yield trees drawn from the grammar, each with the log probability of its sentence."""
        for trees in in_groups(self.grammar.generate(count, seed), lambda tree: len(tree.leaves), _BATCH_TOKENS):
            for tree, found in zip(trees, self.grammar.parse(Text.of(tree.leaves for tree in trees)), strict=True):
                yield replace(found, tree=self.without_marks(tree))

    def without_marks(self, tree: Tree) -> Tree:
        """Return a tree over the grammar's tokens without the tokenizer's marks."""
        words = [detokenize([token]) * (token != LOWER) for token in tree.leaves] if self.tokenizer else tree.leaves
        return _with_leaves(tree, enumerate(words))

    def _over_words(self, tree: Tree, line: str) -> Tree:
        """Convert a tree over a line's tokens to one over its whole words. A word goes with its first piece."""
        if not isinstance(self.tokenizer, WordTokenizer):
            return self.without_marks(tree)
        words, splitter = [word for word in self.tokenizer.words(line) if word != SPACE], self.tokenizer.splitter
        pieces = [position for position, token in enumerate(tree.leaves) if token not in (LOWER, SPACE)]
        anchored, read = [], 0
        for word in words:
            anchored.append((pieces[read], detokenize([word])))
            read += len(splitter.split([word])) if splitter else 1
        return _with_leaves(tree, anchored)


def _with_leaves(tree: Tree, anchored: Iterable[tuple[int, str]]) -> Tree:
    """Give a tree new leaves. A word with white space in it becomes several, as readers of trees would split it."""
    parts = [(anchor, part) for anchor, word in anchored for part in word.split()]
    return regrouped(tree, [anchor for anchor, _ in parts], [part for _, part in parts])


def _device(wanted: str) -> str:
    """Return the device that a `device` key asks for."""
    if wanted == "cpu":
        return wanted
    from induce.cluster.backend import Backend  # the CPU does without torch, which is slow to import

    return str(Backend.choose(wanted, clusters=None).device)
