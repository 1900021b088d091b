"""A view of the graph whose contexts are the values of slots instead of words. Does not import torch."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from induce.arrays import Arrays, Ints, scramble
from induce.corpus.text.spans import Spans
from induce.corpus.text.text import Text
from induce.graph.class_mapping import WORDS, ClassMapping
from induce.graph.headedness import is_head_final
from induce.graph.slots import Place, Slots
from induce.graph.view import View


@dataclass(frozen=True, eq=False, kw_only=True)
class SlotView(View):
    """A view with slots as contexts. `context`, [contexts, places], indexes each place's combinations of values."""

    slots: Slots
    places: list[Place]
    head_last: bool  # whether function words tend to end this language's phrases

    @classmethod
    def read(
        cls, text: Text, spans: Spans, slots: Slots, mapping: ClassMapping = WORDS, annotations: Arrays | None = None
    ) -> "SlotView":
        """Build a view with a phrase and a context for each span. `annotations` saves annotating the text again."""
        places, context = slots.read(text, spans, annotations)
        plain = replace(View.of(text, spans, 0, mapping), context=context)
        return cls(**vars(plain), slots=slots, places=places, head_last=is_head_final(text))

    def context_columns(self) -> Iterator[tuple[str, Ints]]:
        for name, values, combination in self._slot_values():
            yield name, np.unique(values, return_inverse=True)[1].astype(np.int32)[combination]

    def context_features(self) -> dict[str, Ints]:
        features: dict[str, Ints] = {"context": np.zeros(len(self.context), np.uint64)}
        for name, values, combination in self._slot_values():
            features[name] = values.astype(np.uint64)[combination]
            features["context"] = scramble(features["context"]) + features[name]
        return features

    def _slot_values(self) -> Iterator[tuple[str, Ints, Ints]]:
        """Yield each slot's feature name, its value in each combination, and each context's combination."""
        for place, combination in zip(self.places, self.context.T, strict=True):
            for slot, values in zip(place.slots, place.combinations.T, strict=True):
                yield f"slot_{slot}", values, combination
