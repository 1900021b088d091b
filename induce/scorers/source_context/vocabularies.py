"""The words that the models know."""

from dataclasses import dataclass

from induce.arrays import Arrays
from induce.corpus.text.signatures import SignatureVocabulary
from induce.formats.storage.archive import pack_strings, unpack_strings


@dataclass(frozen=True, eq=False)
class Vocabularies:
    """Those of the training sample. They are the second pass's too."""

    source: SignatureVocabulary
    target: SignatureVocabulary

    def to_arrays(self) -> Arrays:
        return {"source": pack_strings(self.source.names), "target": pack_strings(self.target.names)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Vocabularies":
        return cls(*(SignatureVocabulary(unpack_strings(arrays[side])) for side in ("source", "target")))
