"""Slots: the features of an occurrence. Each is an annotation of the word at one *place* in or around the phrase:

    left2 left [ first second ... penultimate last ] right right2

Does not import torch.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from induce.arrays import Arrays, Ints, group_rows
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.formats.storage.archive import numbered, pack_strings, prefixed, unpack_strings
from induce.graph.annotators import Annotator, spelled
from induce.run.config.slots import LENGTH, annotation_of, place_of

_NO_WORD = 0  # the value of a place outside the sentence, or one that a short phrase lacks
_LONGEST = 5  # longer phrases count as having this length

# Each place as an offset from the phrase's start or from its end, and whether it lies inside the phrase.
_PLACES = {
    "left2": ("start", -2, False),
    "left": ("start", -1, False),
    "first": ("start", 0, True),
    "second": ("start", 1, True),
    "penultimate": ("end", -2, True),
    "last": ("end", -1, True),
    "right": ("end", 0, False),
    "right2": ("end", 1, False),
}


@dataclass(frozen=True, eq=False)
class Place:
    """One word position in or around a phrase, with its slots and each *combination* of their values that occurs."""

    name: str
    slots: list[str]
    combinations: Ints  # [combinations, slots]. Values mean the same in every text


@dataclass(frozen=True, eq=False)
class Slots:
    """The names of a model's slots, with the fitted annotators that give their values in any text."""

    names: list[str]
    annotators: list[Annotator]

    def annotate(self, text: Text) -> Arrays:
        """Run all annotators on a text, and return each annotation's value for each token, by its name."""
        return {name: column for each in self.annotators for name, column in each.annotate(text).items()}

    def read(self, text: Text, spans: Spans, annotations: Arrays | None = None) -> tuple[list[Place], Ints]:
        """Return the places, and each span's combination at each, [spans, places]. `annotations` skips annotating."""
        known = self.annotate(text) if annotations is None else annotations

        @cache
        def token_combinations(names: tuple[str, ...]) -> tuple[Ints, Ints]:
            """Return each token's combination, and the combinations' values. Combination 0 stands for no word."""
            columns = [known[name] if name in known else spelled(name, text) for name in names]
            combination, first = group_rows(columns)
            values = np.stack([column[first] for column in columns], axis=1).astype(np.int64) + 1
            return combination.astype(np.int32) + 1, np.insert(values, 0, _NO_WORD, axis=0)

        sentence = text.sentence_of(spans.start)
        sentences = Spans(text.offsets[sentence], text.offsets[sentence + 1])
        places, found = [], []
        for place in dict.fromkeys(map(place_of, self.names)):
            slots = [name for name in self.names if place_of(name) == place]
            if place == LENGTH:
                values = np.arange(_LONGEST + 1)[:, None]
                found.append(spans.lengths.clip(max=_LONGEST).astype(np.int32))
            else:
                of_token, values = token_combinations(tuple(map(annotation_of, slots)))
                anchor, offset, inside = _PLACES[place]
                position, bounds = getattr(spans, anchor) + offset, spans if inside else sentences
                exists = (bounds.start <= position) & (position < bounds.end)
                found.append(np.where(exists, of_token.take(position, mode="clip"), 0))
            places.append(Place(place, slots, values))
        return places, np.stack(found, axis=1)

    def to_arrays(self) -> Arrays:
        arrays: Arrays = {"names": pack_strings(self.names)}
        for number, annotator in enumerate(self.annotators):
            arrays |= prefixed(str(number), annotator.save())
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Slots":
        return cls(unpack_strings(arrays["names"]), list(map(Annotator.load, numbered(arrays))))
