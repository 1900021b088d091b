"""The labeller of a fitted `PhraseLabels` model. Does not import torch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from induce.arrays import Arrays, Floats, Ints, find_sorted
from induce.cluster.labeller import Labeller, softmax
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.formats.storage.archive import pack_strings, prefixed, under, unpack_strings
from induce.graph.slots import Place, Slots


@dataclass(frozen=True, eq=False)
class MixtureTables:
    """The parameters of one fitted naive Bayes mixture, and the label of each of its clusters."""

    slots: dict[str, tuple[Ints, Floats]]  # each slot's sorted values, and w log P(value | z) as [values, clusters]
    labels: Ints  # [clusters]

    def posteriors(self, places: list[Place], contexts: Ints, labels: int) -> Floats:
        """Return P(label | context), as [contexts, labels]. Slot values unseen in training are ignored."""
        scores = np.zeros((len(contexts), len(self.labels)))
        for place, combination in zip(places, contexts.T, strict=True):
            of_place = np.zeros((len(place.combinations), len(self.labels)))
            for name, values in zip(place.slots, place.combinations.T, strict=True):
                if name in self.slots:
                    keys, logs = self.slots[name]
                    rows = find_sorted(keys, values)
                    of_place[rows >= 0] += logs[rows[rows >= 0]]
            scores += of_place[combination]
        return softmax(scores) @ np.eye(labels)[self.labels]

    def to_arrays(self) -> Arrays:
        arrays = {"slots": pack_strings(list(self.slots)), "labels": self.labels}
        for name, (keys, logs) in self.slots.items():
            arrays |= {f"{name}_keys": keys, f"{name}_logs": logs}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        names = unpack_strings(arrays["slots"])
        return cls({name: (arrays[f"{name}_keys"], arrays[f"{name}_logs"]) for name in names}, arrays["labels"])


@dataclass(frozen=True, eq=False)
class MixtureLabeller(Labeller):
    """A labeller with two naive Bayes mixtures: one for single words, and one for longer phrases."""

    kind = "mixtures"

    slots: Slots
    words: MixtureTables
    phrases: MixtureTables
    labels: int

    def posteriors(self, text: Text, spans: Spans) -> Floats:
        places, contexts = self.slots.read(text, spans)
        posteriors, single = np.empty((len(contexts), self.labels)), spans.lengths == 1
        for mixture, chosen in ((self.words, single), (self.phrases, ~single)):
            posteriors[chosen] = mixture.posteriors(places, contexts[chosen], self.labels)
        return posteriors

    def to_arrays(self) -> Arrays:
        arrays = {"labels": np.array(self.labels)} | prefixed("slots", self.slots.to_arrays())
        return arrays | prefixed("words", self.words.to_arrays()) | prefixed("phrases", self.phrases.to_arrays())

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        words, phrases = (MixtureTables.from_arrays(under(name, arrays)) for name in ("words", "phrases"))
        return cls(Slots.from_arrays(under("slots", arrays)), words, phrases, int(arrays["labels"]))
