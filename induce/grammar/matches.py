"""Pattern matching: where skeletons occur in a corpus, found through its suffix array (Lopez, 2007).

A skeleton's *anchor* is its rarest stretch. The suffix array lists the anchor's occurrences, and the skeleton's other
words are sought around each. In a large corpus only so many evenly spaced occurrences of an anchor are tried, and the
number of matches is scaled up. A sentence then costs about the same on any corpus.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from induce.arrays import Ints, find_sorted, pieces, ranges, ranks_in_runs, run_starts, scramble, stable_order
from induce.corpus.suffix_array import SuffixArray
from induce.corpus.text.spans import Spans
from induce.grammar.skeletons import Shape, Skeletons, stretch_starts

_ANCHORED_TOGETHER = 2**14  # occurrences; this bounds the matches that are held before sampling
_SPARSITY = 32  # entries for each key, in a table that filters words


@dataclass(frozen=True, eq=False)
class Matches:
    """The occurrences in a text of skeletons that have one shape."""

    skeleton: Ints  # [matches]: equal for matches of the same words
    positions: Ints  # [words, matches]

    def select(self, rows: Ints) -> "Matches":
        return Matches(self.skeleton.take(rows), self.positions.take(rows, axis=1))


@dataclass(frozen=True, eq=False)
class Matcher:
    """A sampler of the matches of skeletons in a corpus. One skeleton's sample does not depend on the others."""

    corpus: SuffixArray
    max_span: int  # of a match, in words
    samples: int  # the most matches that are kept of a skeleton
    anchors: int  # the most occurrences of an anchor that are tried; 0 for all
    seed: int

    def sample(self, skeletons: Skeletons) -> tuple[Matches, Ints]:
        """Return the sampled matches, grouped by skeleton, and each skeleton's number of matches in the corpus."""
        terminals, size = skeletons.words.shape
        drawn = [Matches(np.zeros(0, np.int64), np.zeros((terminals, 0), np.int64))]
        in_corpus = np.zeros(size, np.int64)
        for stretch, rows, anchor, within in self._by_anchor(skeletons):
            found = self._matches(skeletons.shape, stretch, skeletons.words[:, rows], anchor, within)
            scale = (within.lengths / self._tried(within))[anchor]
            in_corpus[rows] = (scale * np.bincount(found.skeleton, minlength=len(rows))).round()
            kept = sample(found, self.samples, self.seed)
            drawn.append(Matches(rows[kept.skeleton], kept.positions))
        joined = Matches(np.hstack([each.skeleton for each in drawn]), np.hstack([each.positions for each in drawn]))
        return joined.select(stable_order(joined.skeleton, size)), in_corpus

    def _by_anchor(self, skeletons: Skeletons) -> Iterator[tuple[int, Ints, Ints, Spans]]:
        """Yield groups of skeletons: the anchoring stretch, their rows, each one's anchor, and the anchors' ranges."""
        rarest = skeletons.ranges.lengths.argmin(axis=0)
        for stretch, length in enumerate(skeletons.shape):
            rows = np.flatnonzero((rarest == stretch) & (length <= self.max_span))
            own = Spans(skeletons.ranges.start[stretch], skeletons.ranges.end[stretch])
            rows = rows[own.start[rows].argsort()]
            is_new = run_starts(own.start[rows])
            anchor, within = is_new.cumsum() - 1, own[rows[is_new]]
            for piece in pieces(self._tried(within), _ANCHORED_TOGETHER):
                part = slice(*anchor.searchsorted([piece.start, piece.stop]))
                yield stretch, rows[part], anchor[part] - piece.start, Spans(within.start[piece], within.end[piece])

    def _tried(self, within: Spans) -> Ints:
        return within.lengths.clip(max=self.anchors) if self.anchors else within.lengths

    def _matches(self, shape: Shape, stretch: int, words: Ints, anchor: Ints, within: Spans) -> Matches:
        """Return the matches of skeletons with these `words`, at the tried occurrences of each one's `anchor`."""
        corpus, starts, tried = self.corpus, stretch_starts(shape), self._tried(within)
        size = len(corpus.word_offsets) | 1  # odd, so that its multiples differ in their low bits

        # Start from the anchors. `known` numbers the part of each skeleton that is matched so far, and `part` that of
        # each match.
        part, rank = ranges(0, tried)
        at = corpus.positions[within.start[part] + rank * within.lengths[part] // tried[part]]
        known, positions = anchor, at + np.arange(shape[stretch])[:, None]

        # Add the other words one by one, first to the right and then to the left.
        first, end = starts[stretch], starts[stretch] + shape[stretch]
        for terminal in (*range(end, len(words)), *reversed(range(first))):
            keys, known = np.unique(known * size + words[terminal], return_inverse=True)
            rightwards = terminal >= end
            gapped = (terminal if rightwards else terminal + 1) in starts
            distances = np.arange(2, self.max_span - len(positions) + 1) if gapped else np.ones(1, np.int64)
            edge = positions[-1 if rightwards else 0]
            rows, at, part = self._neighbours(edge, distances if rightwards else -distances, part * size, keys)
            positions = positions.take(rows, axis=1)
            positions = np.vstack([positions, at] if rightwards else [at, positions])

            # A match lies within the span limit, and within one sentence.
            width = positions[-1] - positions[0]
            fits = ((width < self.max_span) & (width < corpus.room.take(positions[0]))).nonzero()[0]
            part, positions = part.take(fits), positions.take(fits, axis=1)

        # Whole skeletons are distinct, so `known` is now a permutation of them.
        return Matches(known.argsort()[part], positions)

    def _neighbours(self, edge: Ints, distances: Ints, bases: Ints, keys: Ints) -> tuple[Ints, Ints, Ints]:
        """Find the words, at some distances from each position in `edge`, whose number plus its base is in `keys`.

        Returns for each such word its index into `edge`, its position in the corpus, and its index into `keys`.
        """
        tokens = self.corpus.tokens
        at = edge[:, None] + distances  # [matches, distances]
        sought = tokens.take(at, mode="clip") + bases[:, None]

        # A table by the keys' remainders rules out most words before they are looked up.
        is_wanted = np.zeros(2 ** (_SPARSITY * len(keys)).bit_length(), bool)
        is_wanted[keys & (len(is_wanted) - 1)] = True
        likely = np.flatnonzero(is_wanted.take(sought & (len(is_wanted) - 1)))
        key, at = find_sorted(keys, sought.take(likely)), at.take(likely)
        kept = ((key >= 0) & (at >= 0) & (at < len(tokens))).nonzero()[0]
        return likely.take(kept) // max(len(distances), 1), at.take(kept), key.take(kept)


def sample(matches: Matches, cap: int, seed: int) -> Matches:
    """Return at most `cap` matches of each skeleton, grouped by skeleton.

    A match's place in the draw depends on its positions and the seed alone, so a skeleton gets the same sample
    whatever else is being translated.
    """
    draw = scramble(np.full(1, seed))
    for positions in matches.positions:
        draw = scramble(draw + positions.astype(np.uint64))
    # Sorting is the cost, so first drop what is far from being drawn.
    share = 2 * (cap + 10) / np.bincount(matches.skeleton).clip(min=1)
    candidates = np.flatnonzero(draw <= (share * 2.0**64).take(matches.skeleton))
    # Order by skeleton and then by draw, and keep the first of each.
    candidates = candidates[draw[candidates].argsort()]
    candidates = candidates[stable_order(matches.skeleton[candidates], len(share))]
    return matches.select(candidates[ranks_in_runs(matches.skeleton[candidates]) < cap])
