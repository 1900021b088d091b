"""Sentence pairs as the Transformer is trained on them: masked, split into subwords, and packed into batches."""

from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, distinct, ranges
from induce.corpus.parallel import ParallelCorpus
from induce.corpus.text.text import Text
from induce.corpus.text.tokens import GLUE
from induce.scorers.transformer.batch import END, PADDING, Batch
from induce.scorers.transformer.subwords import Subwords, masked

_MASKED_RARE_WORDS = 0.02  # for each pair. They teach COPY to a corpus that has no placeholders
_PACKED_TOGETHER = 256  # pairs


@dataclass(frozen=True, eq=False)
class Examples:
    """Training pairs as subwords."""

    source: Text
    target: Text
    aligned: Ints  # [2, target subwords]: as in `Batch`, counted within the sentence

    @classmethod
    def of(cls, corpus: ParallelCorpus, subwords: Subwords, generator: np.random.Generator) -> "Examples":
        """Mask each word that is copied to the other side, and a few rare ones with their translations."""
        link = np.full(len(corpus.target.tokens), -1)  # for each target word, the last source word aligned to it
        np.maximum.at(link, corpus.links[:, 1], corpus.links[:, 0])
        copies = np.vstack([_rare_links(corpus, generator), _copied_words(corpus, subwords)])
        link[copies[:, 1]] = copies[:, 0]
        source, source_starts = subwords.split(_masked_at(corpus.source, copies[:, 0]))
        target, target_starts = subwords.split(_masked_at(corpus.target, copies[:, 1]))
        origins = source.offsets[:-1].repeat(corpus.target.lengths)
        by_word = (source_starts[[link, link + 1]] - origins) * (link >= 0)
        return cls(source, target, by_word.repeat(np.diff(target_starts), axis=1))

    def batches(self, widths: Ints, size: int, generator: np.random.Generator) -> list[Batch]:
        """Return all pairs in random batches of about `size` target positions.

        Pairs are packed into rows of the source and target `widths`, or of a power of two times those if they are long.
        So a batch mixes lengths, and has one of few shapes: a CPU compiles its bfloat16 products anew for each.
        """
        lengths = np.stack([self.source.lengths, self.target.lengths], axis=1) + 1
        scales, batches = 2 ** np.ceil(np.log2((lengths / widths).max(axis=1))).clip(min=0).astype(np.int64), []
        for scale in distinct(scales):
            pairs = generator.permutation(np.flatnonzero(scales == scale))
            row, starts = _packed(lengths[pairs], widths * scale)
            whole = self._rows(pairs, generator.permutation(row.max() + 1)[row], starts, widths * scale)
            step = max(size // (widths[1] * scale), 1)
            for rows in (slice(start, start + step) for start in range(0, len(whole.source), step)):
                batches.append(Batch(whole.source[rows], whole.target[rows], whole.aligned[:, rows]))
        return [batches[number] for number in generator.permutation(len(batches))]

    def _rows(self, pairs: Ints, row: Ints, starts: Ints, widths: Ints) -> Batch:
        """Write each pair into its row, from its source and target position in `starts`."""
        tables = []
        for text, start, width in zip((self.source, self.target), starts.T, widths, strict=True):
            lengths, table = text.lengths[pairs], np.full((row.max() + 1, width), PADDING)
            pair, position = ranges(text.offsets[pairs], lengths)
            cells = row[pair], ranges(start, lengths)[1]
            table[cells], table[row, start + lengths] = text.tokens[position], END
            tables.append(table)
        aligned = np.zeros((2, *table.shape), np.int64)
        aligned[:, *cells] = self.aligned[:, position] + starts[pair, 0]
        return Batch(tables[0], tables[1], aligned)

    def row_widths(self) -> Ints:
        """Return a source and a target width that hold a few usual pairs, or one of all but the longest."""
        lengths = np.stack([self.source.lengths, self.target.lengths]) + 1
        usual = lengths.mean(axis=1)
        widths: Ints = np.ceil(usual * max(3, *np.quantile(lengths, 0.95, axis=1) / usual) / 8).astype(np.int64) * 8
        return widths


def _packed(lengths: Ints, widths: Ints) -> tuple[Ints, Ints]:
    """Return the row of each pair, and its source and target position there, by first fit in decreasing order."""
    row, starts, rows = np.empty(len(lengths), np.int64), np.empty_like(lengths), 0
    for first in range(0, len(lengths), _PACKED_TOGETHER):
        own = lengths[first : first + _PACKED_TOGETHER]
        used = np.zeros_like(own)
        for pair in (-(own / widths).max(axis=1)).argsort(kind="stable").tolist():
            fitting = (used <= widths - own[pair]).all(axis=1).argmax()
            row[first + pair], starts[first + pair] = rows + fitting, used[fitting]
            used[fitting] += own[pair]
        rows += int(np.count_nonzero(used[:, 0]))
    return row, starts


def _copied_words(corpus: ParallelCorpus, subwords: Subwords) -> Ints:
    """Return [links, 2]: the positions of each word that `Subwords.is_copied`, and of its copy in the translation."""
    source, target, links = corpus.source, corpus.target, []
    positions = np.flatnonzero(np.array(list(map(subwords.is_copied, source.vocabulary)), bool)[source.tokens])
    pair, free = -1, list[str]()
    for position, own in zip(positions.tolist(), source.sentence_of(positions).tolist(), strict=True):
        if own != pair:
            pair, free = own, [word.strip(GLUE) for word in target[own]]
        if (word := source.vocabulary[source.tokens[position]].strip(GLUE)) in free:
            links.append((position, target.offsets[pair] + free.index(word)))
            free[free.index(word)] = " "  # which no word is
    return np.array(links, np.int64).reshape(-1, 2)


def _rare_links(corpus: ParallelCorpus, generator: np.random.Generator) -> Ints:
    """Return a few one-to-one alignment links, drawn in favour of rare source words."""
    is_alone = [np.bincount(side)[side] == 1 for side in corpus.links.T]
    links = corpus.links[is_alone[0] & is_alone[1]]
    counts = np.bincount(corpus.source.tokens)[corpus.source.tokens[links[:, 0]]]
    order = (counts * generator.exponential(size=len(links))).argsort()
    drawn: Ints = links[order[: round(_MASKED_RARE_WORDS * len(corpus))]]
    return drawn


def _masked_at(text: Text, positions: Ints) -> Text:
    tokens = text.tokens.copy()
    tokens[positions] = text.tokens[positions] + len(text.vocabulary)
    return Text([*text.vocabulary, *map(masked, text.vocabulary)], tokens, text.offsets).compacted()
