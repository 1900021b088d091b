"""The labeller interface, and the labeller of the factored graph models. Does not import torch."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints, distinct, find_sorted
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, prefixed, under, unpack_strings
from induce.graph.class_mapping import ClassMapping
from induce.graph.slot_view import SlotView
from induce.graph.slots import Slots
from induce.graph.view import View
from induce.parts import Part
from induce.piecewise import first_of_each, in_blocks, take
from induce.spill import joined

_BACKOFF = ("first", "last", "length")  # the features that an unseen phrase backs off to
_STORED_BACKOFF = "clue"  # the prefix of the backoff factors' arrays in model.npz
_TINY = 1e-37
_SCALED_TOGETHER, _SUMMED_TOGETHER = 2**18, 2**24  # the table entries in one block


def _blocks(rows: int, clusters: int, entries: int) -> Iterator[slice]:
    """Split rows into slices of about `entries` table entries, since the phrase table can exceed the memory."""
    step = entries // clusters
    return (slice(start, start + step) for start in range(0, max(rows, 1), step))


def softmax(scores: Floats) -> Floats:
    """Turn each row of log scores into a probability distribution."""
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares


class Labeller(Part):
    """A fitted clustering model, which labels any span of new text. A subclass implements `posteriors`."""

    role = "labeller"

    def posteriors(self, text: Text, spans: Spans) -> Floats:
        """Return P(cluster | span), as [spans, clusters]."""
        raise NotImplementedError

    def label(self, text: Text, spans: Spans) -> tuple[Ints, Floats]:
        """Return the most probable cluster of each span, and its probability."""
        posteriors = self.posteriors(text, spans)
        return posteriors.argmax(axis=1), posteriors.max(axis=1)


@dataclass(frozen=True, eq=False)
class Factor:
    """One factor of a posterior: a lookup table from a feature's value to a weight for each cluster."""

    keys: Ints  # sorted hashes of a feature's values
    table: Ints  # [keys, clusters]: bfloat16, stored as the upper 16 bits of float32 values

    @classmethod
    def of(cls, keys: Ints, values: Floats, rows: Ints, prior: Floats | float = 1.0) -> "Factor":
        """Build a factor from `values[rows]`, with each row normalised to sum to 1 and then divided by `prior`."""

        def scaled(part: slice) -> Ints:
            block = values[rows[part]]
            block /= block.sum(axis=1, keepdims=True) * prior
            return ((block.astype(np.float32, copy=False).view(np.uint32) + 2**15) >> 16).astype(np.uint16)

        return cls(keys, joined(map(scaled, _blocks(len(keys), values.shape[1], _SCALED_TOGETHER))))

    def values(self, rows: Ints | slice) -> Floats:
        return (self.table[rows].astype(np.uint32) << 16).view(np.float32)

    def log_rows(self, keys: Ints) -> tuple[Floats, Ints]:
        """Return the log weights of the keys, which are 0 for an unknown key, and the indices of the unknown keys."""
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
    mapping: ClassMapping
    factors: dict[str, Factor]  # by the name of the feature
    backoff: dict[str, Factor]  # P(z | feature) / P(z), over distinct phrases
    prior: Floats  # P(z), over distinct phrases
    slots: Slots | None = None  # if set, the context features; otherwise they are the words of the window

    @classmethod
    def of(cls, view: View, features: dict[str, Ints], shares: Floats, rows: Ints, slots: dict[str, Factor]) -> Self:
        """Build the labeller. For each of the view's phrases, `rows` gives its row of cluster weights in `shares`."""
        keys, first = first_of_each(features["phrase"])
        phrases, clusters = Factor.of(keys, shares, take(rows, first)), shares.shape[1]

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
        return cls(window, view.mapping, {"phrase": phrases} | slots, backoff, prior, listed)

    def posteriors(self, text: Text, spans: Spans) -> Floats:
        slots, mapping = self.slots, self.mapping
        view = SlotView.read(text, spans, slots, mapping) if slots else View.of(text, spans, self.window, mapping)
        features = view.phrase_features() | view.context_features()
        scores, unseen = self.factors["phrase"].log_rows(features["phrase"])
        scores[unseen] = np.log(self.prior)
        for name, factor in self.backoff.items():
            scores[unseen] += factor.log_rows(features[name][unseen])[0] / 2  # they overlap, so each counts half
        for name in sorted(self.factors.keys() - {"phrase"}):
            scores = scores + self.factors[name].log_rows(features[name])[0].astype(np.float64)
        return softmax(scores)

    def to_arrays(self) -> Arrays:
        arrays = {"window": np.array(self.window), "prior": self.prior, **self.mapping.to_arrays()}
        arrays |= prefixed("slots", self.slots.to_arrays()) if self.slots else {}
        return arrays | factor_arrays("factor", self.factors) | factor_arrays(_STORED_BACKOFF, self.backoff)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        factors, backoff = stored_factors("factor", arrays), stored_factors(_STORED_BACKOFF, arrays)
        slots = Slots.from_arrays(stored) if (stored := under("slots", arrays)) else None
        return cls(int(arrays["window"]), ClassMapping.from_arrays(arrays), factors, backoff, arrays["prior"], slots)


def factor_arrays(group: str, factors: dict[str, Factor]) -> Arrays:
    """Return named factors as arrays for storage, whose names start with `group`."""
    arrays: Arrays = {f"{group}_names": pack_strings(list(factors))}
    for name, factor in factors.items():
        arrays |= {f"{group}_{name}_keys": factor.keys, f"{group}_{name}_table": factor.table}
    return arrays


def stored_factors(group: str, arrays: Arrays) -> dict[str, Factor]:
    """Read back the factors that `factor_arrays` stored under `group`."""
    names = unpack_strings(arrays[f"{group}_names"])
    return {name: Factor(arrays[f"{group}_{name}_keys"], arrays[f"{group}_{name}_table"]) for name in names}
