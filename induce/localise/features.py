"""Two more features of a whole translation, by which its k-best list is ranked last. Neither is tuned.

BLEU hardly minds a lost "not", so tuning would give them too little weight.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from induce.corpus.text.tokens import detokenize, tokenize
from induce.corpus.text.typography import QUOTES
from induce.decode.features.built_in import LANGUAGE_MODEL
from induce.decode.search import NBest
from induce.formats.placeholders import ORDERED
from induce.localise.expected_translations import ExpectedTranslations
from induce.localise.protected_tokens import keys_in, keys_of

DROPPED, FAULTS = "DroppedWords", "Faults"
CHOSEN_AMONG = 20  # translations, at least

_WEIGHTS = {DROPPED: -1.4, FAULTS: -5.0}  # in units of the language model's weight
_USUAL_UNIT = 4.0


def unit_of(weights: Mapping[str, float]) -> float:
    """What a factor of ten in the language model's probability is worth."""
    return weights.get(LANGUAGE_MODEL) or _USUAL_UNIT


@dataclass(frozen=True)
class Chooser:
    witnesses: ExpectedTranslations

    def ranked(self, source: Sequence[str], found: NBest, weights: Mapping[str, float]) -> NBest:
        """With the values of DROPPED and FAULTS after the other features."""
        dropped = self.witnesses.costs(source, found).astype(bool).sum(axis=1)
        values = np.column_stack([dropped, self._faults(source, found.translations)])
        own = [weights.get(name, weight * unit_of(weights)) for name, weight in _WEIGHTS.items()]
        scores = found.scores + values[:, 0] * own[0] + values[:, 1] * own[1]
        extended = replace(found, features=np.hstack([found.features, values]), scores=scores)
        return extended.select((-scores).argsort(kind="stable").tolist())

    def _faults(self, source: Sequence[str], translations: list[list[str]]) -> list[int]:
        """What no single rule can see: placeholders out of order, a lone quotation mark, and numbers run together."""
        keys = keys_in(source)
        in_order, is_even = list(filter(ORDERED.fullmatch, keys)), _quotes(source) % 2 == 0
        joints = _joints(source) if len(keys) > 1 else 0
        faults = [int(is_even and _quotes(words) % 2) for words in translations]
        for row, words in enumerate(translations if len(keys) > 1 else ()):
            faults[row] += list(filter(ORDERED.fullmatch, keys_in(words))) != in_order
            faults[row] += _joints(words) > joints
        return faults


def _quotes(tokens: Sequence[str]) -> int:
    return sum(map("".join(tokens).count, QUOTES))


def _joints(tokens: Sequence[str]) -> int:
    """How often two numbers would read as one."""
    return sum(len(keys_of(token)) for token in tokens) - len(keys_in(tokenize(detokenize(tokens))))
