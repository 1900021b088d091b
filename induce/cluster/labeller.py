"""A fitted graph model as plain arrays, which label the spans of new text. Needs NumPy alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints, distinct, find_sorted
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, prefixed, under, unpack_strings
from induce.graph.class_mapping import Units
from induce.graph.slot_view import SlotView
from induce.graph.slots import Slots
from induce.graph.view import View
from induce.parts import Part
from induce.piecewise import first_of_each, in_blocks, taken
from induce.spill import joined

_BACKOFF = ("first", "last", "length")  # the features that an unseen phrase is judged by
_STORED_BACKOFF = "clue"  # how format 1 names their arrays
_TINY = 1e-37
_SCALED_TOGETHER, _SUMMED_TOGETHER = 2**18, 2**24  # entries of a table


def _blocks(rows: int, clusters: int, entries: int) -> Iterator[slice]:
    """Rows in blocks of so many entries, since the table of phrases can be larger than the memory."""
    step = entries // clusters
    return (slice(start, start + step) for start in range(0, max(rows, 1), step))


def softmax(scores: Floats) -> Floats:
    """Each row of logarithms as a distribution."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


class Labeller(Part):
    """What a fitted clustering model leaves behind: a part that labels any span of new text.

    A subclass gives `posteriors`.
    """

    role = "labeller"

    def posteriors(self, text: Text, spans: Spans) -> Floats:
        """P(cluster | span), as [spans, clusters]."""
        raise NotImplementedError

    def label(self, text: Text, spans: Spans) -> tuple[Ints, Floats]:
        """The cluster of each span, and its probability."""
        posteriors = self.posteriors(text, spans)
        return posteriors.argmax(axis=1), posteriors.max(axis=1)


@dataclass(frozen=True, eq=False)
class Factor:
    """One factor of a posterior: a weight for each cluster, for each value of a feature."""

    keys: Ints  # sorted hashes of a feature's values
    table: Ints  # [keys, clusters]: the upper 16 bits of float32 values, which keep their whole range

    @classmethod
    def of(cls, keys: Ints, values: Floats, rows: Ints, prior: Floats | float = 1.0) -> "Factor":
        """Each of the rows is scaled to a sum of 1, and divided by `prior`."""

        def scaled(part: slice) -> Ints:
            block = values[rows[part]]
            block /= block.sum(axis=1, keepdims=True) * prior
            return ((block.astype(np.float32, copy=False).view(np.uint32) + 2**15) >> 16).astype(np.uint16)

        return cls(keys, joined(map(scaled, _blocks(len(keys), values.shape[1], _SCALED_TOGETHER))))

    def values(self, rows: Ints | slice) -> Floats:
        return (self.table[rows].astype(np.uint32) << 16).view(np.float32)

    def log_rows(self, keys: Ints) -> tuple[Floats, Ints]:
        """The logarithms, which are 0 for an unknown key, and the places of the unknown keys."""
        rows = find_sorted(self.keys, keys)
        logs, unknown = np.log(self.values(rows).clip(min=_TINY)), np.flatnonzero(rows < 0)
        logs[unknown] = 0
        return logs, unknown


@dataclass(frozen=True, eq=False)
class FactorLabeller(Labeller):
    """The labeller of a graph model. A posterior is the product of the factors whose values were seen in training.

    An unseen phrase has no factor. It backs off to the phrases that share its first word, last word or length.
    """

    kind = "factors"

    window: int
    units: Units
    factors: dict[str, Factor]  # by the name of the feature
    backoff: dict[str, Factor]  # P(z | feature) / P(z), over distinct phrases
    prior: Floats  # P(z), over distinct phrases
    slots: Slots | None = None  # in place of the words of the window

    @classmethod
    def of(cls, view: View, features: dict[str, Ints], shares: Floats, rows: Ints, slots: dict[str, Factor]) -> Self:
        """`features` has a value for each of the view's phrases, and `rows` has each one's row of `shares`."""
        keys, first = first_of_each(features["phrase"])
        phrases, clusters = Factor.of(keys, shares, taken(rows, first)), shares.shape[1]

        # Sum the phrases' shares by each feature that an unseen phrase backs off to.
        values = {name: distinct(*map(distinct, in_blocks(features[name]))) for name in _BACKOFF}
        sums = {name: np.zeros((clusters, len(own))) for name, own in values.items()}
        for block in _blocks(len(keys), clusters, _SUMMED_TOGETHER):
            columns = phrases.values(block).T.astype(np.float64, order="C")
            for name, own in values.items():
                value = own.searchsorted(features[name][first[block]])
                sums[name] += [np.bincount(value, column, len(own)) for column in columns]
        backoff = {}
        for name, own in values.items():
            prior = sums[name].sum(axis=1) / len(keys) + _TINY
            backoff[name] = Factor.of(own, sums[name].T + prior, np.arange(len(own)), prior)
        window, listed = (0, view.slots) if isinstance(view, SlotView) else (view.context.shape[1] // 2, None)
        return cls(window, view.units, {"phrase": phrases} | slots, backoff, prior, listed)

    def posteriors(self, text: Text, spans: Spans) -> Floats:
        slots, units = self.slots, self.units
        view = SlotView.read(text, spans, slots, units) if slots else View.of(text, spans, self.window, units)
        features = view.phrase_features() | view.context_features()
        scores, unseen = self.factors["phrase"].log_rows(features["phrase"])
        scores[unseen] = np.log(self.prior)
        for name, factor in self.backoff.items():
            scores[unseen] += factor.log_rows(features[name][unseen])[0] / 2  # they overlap, so each counts half
        for name in sorted(self.factors.keys() - {"phrase"}):
            scores = scores + self.factors[name].log_rows(features[name])[0].astype(np.float64)
        return softmax(scores)

    def to_arrays(self) -> Arrays:
        arrays = {"window": np.array(self.window), "prior": self.prior, **self.units.to_arrays()}
        arrays |= prefixed("slots", self.slots.to_arrays()) if self.slots else {}
        return arrays | factor_arrays("factor", self.factors) | factor_arrays(_STORED_BACKOFF, self.backoff)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        factors, backoff = stored_factors("factor", arrays), stored_factors(_STORED_BACKOFF, arrays)
        slots = Slots.from_arrays(stored) if (stored := under("slots", arrays)) else None
        return cls(int(arrays["window"]), Units.from_arrays(arrays), factors, backoff, arrays["prior"], slots)


def factor_arrays(group: str, factors: dict[str, Factor]) -> Arrays:
    arrays: Arrays = {f"{group}_names": pack_strings(list(factors))}
    for name, factor in factors.items():
        arrays |= {f"{group}_{name}_keys": factor.keys, f"{group}_{name}_table": factor.table}
    return arrays


def stored_factors(group: str, arrays: Arrays) -> dict[str, Factor]:
    """The inverse of `factor_arrays`."""
    names = unpack_strings(arrays[f"{group}_names"])
    return {name: Factor(arrays[f"{group}_{name}_keys"], arrays[f"{group}_{name}_table"]) for name in names}
