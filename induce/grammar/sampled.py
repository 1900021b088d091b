"""The rule instances that some sentences can use, before any labelling."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from induce.arrays import Arrays, Ints
from induce.formats.storage.archive import numbered, prefixed
from induce.grammar.instances import Instances
from induce.grammar.matches import Matches


@dataclass(frozen=True, eq=False)
class SampledInstances:
    """A sample of the matches of one shape of skeleton, and the rule instances at those matches."""

    drawn: Matches  # the sample
    in_corpus: Ints  # [skeletons]: the number of matches before sampling
    instances: list[Instances]  # for each layout

    @staticmethod
    def to_arrays(shapes: Iterable["SampledInstances"]) -> Arrays:
        """Return the instances of all shapes as arrays named `SHAPE.field` and `SHAPE.LAYOUT.field`."""
        arrays = Arrays()
        for number, found in enumerate(shapes):
            fields = vars(found.drawn) | {"in_corpus": found.in_corpus}
            for layout, instances in enumerate(found.instances):
                fields |= prefixed(str(layout), vars(instances))
            arrays |= prefixed(str(number), {name: np.asarray(array, np.int32) for name, array in fields.items()})
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Iterator["SampledInstances"]:
        for stored in numbered(arrays):
            fields = {name: array.astype(np.int64) for name, array in stored.items()}
            instances = [Instances(tuple(part.pop("layout").tolist()), **part) for part in numbered(fields)]
            yield cls(Matches(fields["skeleton"], fields["positions"]), fields["in_corpus"], instances)
