"""A fitted PCFG, which parses, labels and generates sentences. On a CPU, parsing by marginals does not import torch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints, offsets_of, ranges
from induce.cluster.labeller import Labeller
from induce.cluster.pcfg.attention import AttentionScores
from induce.cluster.pcfg.batch import Batch, chart_batches
from induce.cluster.pcfg.lexicon import Lexicon
from induce.cluster.pcfg.punctuation import is_punctuation, marks_of, without
from induce.corpus.occurrences import label_name
from induce.corpus.text.spans import Spans, all_spans
from induce.corpus.text.text import Text
from induce.errors import InputError
from induce.formats.storage.archive import prefixed, under
from induce.formats.treebanks.trees import Tree

METHODS = ("mbr", "viterbi", "sample")
LONGEST = 200  # tokens in one chart, and in a generated sentence
_MARK = "PUNCT"  # the tag of punctuation, where the grammar has none for it
_MOST_DRAWS = 1000  # for one generated sentence


@dataclass(frozen=True)
class Parse:
    """A sentence's tree, and the natural logarithm of its probability, which is summed over all trees."""

    tree: Tree
    log_probability: float


@dataclass(frozen=True, eq=False)
class _Charts:
    """The posteriors of a batch of sentences. Spans are in the order of `all_spans`."""

    log_likelihoods: Floats  # [sentences], of their terminals
    marginals: Floats  # [spans]
    nonterminals: Floats  # [spans, N]: the marginal of each labelled span
    preterminals: Floats  # [tokens, T]


@dataclass(frozen=True, eq=False)
class Parser(Labeller):
    """A PCFG in which a parent chooses its two children independently.

    Its N nonterminals and T preterminals are numbered in that order, and those numbers are its labels.
    The root rewrites as a nonterminal, or in a sentence of one token as a preterminal.
    """

    kind = "pcfg"

    lexicon: Lexicon
    root: Floats  # [N + T]
    left: Floats  # [N, N + T]: P(left child | parent)
    right: Floats
    emissions: Floats  # [T, terminals]
    attention: AttentionScores | None = None  # if set, it helps to choose trees; labels and probabilities ignore it
    device: str = "cpu"  # not stored

    def parse(self, text: Text, method: str = "mbr", seed: int = 1) -> list[Parse]:
        """Parse each sentence. An empty one gets a tree with no leaves, and a log probability of 0.

        With `mbr` the tree has the highest sum of span marginals, and each span has its most probable symbol.
        With `viterbi` it is the most probable labelled tree, and with `sample` it is drawn from the posterior.
        A sentence of over `LONGEST` tokens is parsed in pieces, which become the children of one node.
        A grammar that was trained without punctuation parses the words alone, and the marks are put back.
        """
        if self.lexicon.has_punctuation:
            return self._parses(text, method, seed)
        found = self._parses(without(text, marks_of(text)), method, seed)
        return [replace(own, tree=self._with_marks(own.tree, tokens)) for own, tokens in zip(found, text, strict=True)]

    def _with_marks(self, tree: Tree, tokens: list[str]) -> Tree:
        """Extend a tree of words to all the tokens. A mark becomes a child of the lowest node that spans its gap."""
        words = [position for position, token in enumerate(tokens) if not is_punctuation(token)]
        categories = {(position, position + 1): _MARK for position in range(len(tokens))}
        categories |= {(words[start], words[end - 1] + 1): name for (start, end), name in tree.categories.items()}
        return self._tree(tokens, categories)

    def _tree(self, tokens: list[str], categories: dict[tuple[int, int], str]) -> Tree:
        """Return the tree of some labelled spans. If none is the whole sentence, the likeliest root joins them."""
        top = {(0, len(tokens)): label_name(int(self.root[: len(self.left)].argmax()))} if tokens else {}
        return Tree(tokens, [categories[start, start + 1] for start in range(len(tokens))], top | categories)

    def _parses(self, text: Text, method: str, seed: int) -> list[Parse]:
        terminals, in_class = self.lexicon.terminals(text)
        parts = Text([], terminals, _piece_offsets(text))
        owners = text.sentence_of(parts.offsets[:-1])
        totals = np.bincount(text.sentence_of(np.arange(len(terminals))), in_class, len(text))
        categories: list[dict[tuple[int, int], str]] = [{} for _ in range(len(text))]
        for batch in chart_batches(parts.lengths, len(self.left)):
            own, first = parts.stretch(batch), parts.offsets[batch.start]
            charts, spans = self._charts(own), all_spans(own, LONGEST)
            np.add.at(totals, owners[batch], charts.log_likelihoods)
            scores = np.zeros(len(spans.start))
            if self.attention:
                words = Text(text.vocabulary, text.tokens, parts.offsets).stretch(batch)
                scores = self.attention.scores(words, self.device)
                charts = self._charts(own, scores)
            symbols = self._symbols(own, charts, scores, method, seed + batch.start)
            spans, symbols = spans[symbols >= 0], symbols[symbols >= 0]
            sentences = text.sentence_of(spans.start + first)
            shift = first - text.offsets[sentences]
            rows = np.stack([sentences, spans.start + shift, spans.end + shift, symbols], axis=1)
            for sentence, start, end, symbol in rows.tolist():
                categories[sentence][start, end] = label_name(symbol)
        return [
            Parse(self._tree(words, own), total)
            for words, own, total in zip(text, categories, totals.tolist(), strict=True)
        ]

    def posteriors(self, text: Text, spans: Spans) -> Floats:
        """Return P(symbol | sentence, the span is a constituent), which is defined however unlikely the span is."""
        posteriors = np.zeros((len(spans.start), len(self.root)))
        for rows, block in self._posteriors(text, spans):
            posteriors[rows] = block
        return posteriors

    def label(self, text: Text, spans: Spans) -> tuple[Ints, Floats]:
        labels, probabilities = np.zeros(len(spans.start), np.int64), np.zeros(len(spans.start))
        for rows, block in self._posteriors(text, spans):
            labels[rows], probabilities[rows] = block.argmax(axis=1), block.max(axis=1)
        return labels, probabilities

    def generate(self, count: int, seed: int = 1) -> Iterator[Tree]:
        """Yield trees drawn from the grammar, given that they have at most `LONGEST` tokens."""
        random = np.random.default_rng(seed)
        for _ in range(count):
            if not (tree := next(filter(None, (self._drawn(random) for _ in range(_MOST_DRAWS))), None)):
                raise InputError(f"the grammar seldom ends a sentence within {LONGEST} tokens. Train it for longer")
            yield tree

    def _drawn(self, random: np.random.Generator) -> Tree | None:
        """Draw a derivation from the top down. Return None as soon as it is too long."""
        size = len(self.left)
        leaves: list[str] = []
        categories: dict[tuple[int, int], str] = {}

        def draw(probabilities: Floats) -> int:
            cumulative = probabilities.cumsum(dtype=np.float64)
            return int(cumulative.searchsorted(random.random() * cumulative[-1]))

        def expand(symbol: int, depth: int) -> bool:
            start = len(leaves)
            if max(start, depth) >= LONGEST:
                return False
            if symbol >= size:
                leaves.append(self.lexicon.draw(draw(self.emissions[symbol - size]), random))
            elif not (expand(draw(self.left[symbol]), depth + 1) and expand(draw(self.right[symbol]), depth + 1)):
                return False
            categories[start, len(leaves)] = label_name(symbol)
            return True

        return self._tree(leaves, categories) if expand(draw(self.root), 0) else None

    def _posteriors(self, text: Text, spans: Spans) -> Iterator[tuple[Ints, Floats]]:
        """Yield some rows of `spans` at a time, with their posteriors. A long sentence is read in windows."""
        sentence, step = text.sentence_of(spans.start), LONGEST // 2
        first, last = text.offsets[sentence], text.offsets[sentence + 1]
        moved = np.minimum((spans.start - first) // step * step, (last - first - LONGEST).clip(min=0))
        starts, example, window = np.unique(first + moved, return_index=True, return_inverse=True)
        lengths = (last[example] - starts).clip(max=LONGEST)
        windows = Text([], self.lexicon.terminals(text)[0], text.offsets).slices(starts, lengths)
        order, bounds = window.argsort(kind="stable"), offsets_of(np.bincount(window))
        for batch in chart_batches(lengths, len(self.left)):
            own, rows = windows.stretch(batch), order[bounds[batch.start] : bounds[batch.stop]]
            token = own.offsets[window[rows] - batch.start] + spans.start[rows] - starts[window[rows]]
            width = np.minimum(spans.end[rows] - spans.start[rows], own.room[token])
            charts, single = self._charts(own), (width == 1)[:, None]
            phrases = charts.nonterminals[offsets_of(own.room)[token] + width - 1]
            weights = np.hstack(
                [np.where(single, 0, phrases + 1e-300), np.where(single, charts.preterminals[token], 0)]
            )
            yield rows, weights / weights.sum(axis=1, keepdims=True)

    def _charts(self, text: Text, scores: Floats | None = None) -> _Charts:
        """Run inside-outside on sentences of terminals, in float64."""
        size, lengths, long = len(self.left), text.lengths, text.lengths > 1
        emitted = self._emitted[text.tokens]
        alone = emitted * self.root[size:]  # right for the sentences of one token
        likelihoods = np.log(alone.sum(axis=1))[text.offsets[:-1]]
        in_long = long.repeat(lengths * (lengths + 1) // 2)
        marginals, nonterminals = np.ones(len(in_long)), np.zeros((len(in_long), size))
        preterminals = alone / alone.sum(axis=1, keepdims=True)
        if long.any():
            own = np.zeros(in_long.sum()) if scores is None else scores[in_long]
            found = self._inside_outside(lengths[long], emitted[long.repeat(lengths)], own)
            likelihoods[long], marginals[in_long], nonterminals[in_long], preterminals[long.repeat(lengths)] = found
        likelihoods += np.add.reduceat(np.log(self.emissions.max(axis=0))[text.tokens], text.offsets[:-1], dtype=float)
        return _Charts(likelihoods, marginals, nonterminals, preterminals)

    def _inside_outside(self, lengths: Ints, emitted: Floats, scores: Floats) -> tuple[Floats, ...]:
        # Both are slow to import, and a run that only translates needs neither.
        if self.device == "cpu":
            from induce.cluster.pcfg import fused

            return fused.posteriors(lengths, *self._tables(emitted, scores))
        from induce.cluster.pcfg import inside

        return tuple(each.cpu().numpy() for each in inside.posteriors(self._batch(lengths, emitted, scores), "triton"))

    def _symbols(self, text: Text, charts: _Charts, scores: Floats, method: str, seed: int) -> Ints:
        """Return the symbol of each span that is in its sentence's tree, and -1 for the others."""
        from induce.cluster.pcfg import brackets

        symbols: Ints = charts.nonterminals.argmax(axis=1)
        symbols[offsets_of(text.room)[:-1]] = len(self.left) + charts.preterminals.argmax(axis=1)
        lengths = text.lengths
        if method == "mbr":
            return np.where(brackets.best_trees(lengths, charts.marginals), symbols, -1)
        from induce.cluster.pcfg import chart

        first_span, random = brackets.span_offsets(lengths), np.random.default_rng(seed)
        if method == "sample":
            for sentence in np.flatnonzero(lengths == 1):
                weights = charts.preterminals[text.offsets[sentence]]
                symbols[first_span[sentence]] = len(self.left) + random.choice(len(weights), p=weights)
        for length in np.unique(lengths[lengths > 1]):  # the plain chart is padded, so lengths are not mixed
            alike = np.flatnonzero(lengths == length)
            tokens = text.chosen(alike).tokens
            rows = ranges(first_span[alike], np.diff(first_span)[alike])[1]
            batch = self._batch(lengths[alike], self._emitted[tokens], scores[rows])
            found = (
                chart.sampled_trees(batch, int(random.integers(2**31)))
                if method == "sample"
                else chart.best_trees(batch)
            )
            symbols[rows] = found
        return symbols

    def _tables(self, emitted: Floats, scores: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the emissions, rules, root and span scores of a `Batch`."""
        return emitted, self._rules, self.root[: len(self.left)].astype(np.float64), scores

    def _batch(self, lengths: Ints, emitted: Floats, scores: Floats) -> Batch:
        import torch

        return Batch(lengths, *(torch.as_tensor(each, device=self.device) for each in self._tables(emitted, scores)))

    @cached_property
    def _rules(self) -> Floats:
        return np.ascontiguousarray(np.vstack([self.left, self.right]).T, np.float64)

    @cached_property
    def _emitted(self) -> Floats:
        """The emissions as [terminals, T], with each row divided by its maximum."""
        return np.ascontiguousarray((self.emissions / self.emissions.max(axis=0)).T, np.float64)

    def to_arrays(self) -> Arrays:
        tables = {name: getattr(self, name) for name in ("root", "left", "right", "emissions")}
        tables |= prefixed("attention", self.attention.to_arrays()) if self.attention else {}
        return tables | prefixed("lexicon", self.lexicon.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        lexicon = Lexicon.from_arrays(under("lexicon", arrays))
        attention = AttentionScores.from_arrays(stored) if (stored := under("attention", arrays)) else None
        return cls(lexicon, arrays["root"], arrays["left"], arrays["right"], arrays["emissions"], attention)


def _piece_offsets(text: Text) -> Ints:
    """Return the bounds of the pieces that are parsed alone. A long sentence is cut after a mark, if it has any."""
    marks = marks_of(text)
    cuts = []
    for start, end in pairwise(text.offsets.tolist()):
        while end - start > LONGEST:
            back = int(marks[start + LONGEST // 2 : start + LONGEST][::-1].argmax())  # 0 if there is none
            start += LONGEST - back
            cuts.append(start)
    return np.union1d(text.offsets, np.array(cuts, np.int64))
