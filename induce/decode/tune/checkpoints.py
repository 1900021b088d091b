"""Checkpoints of each tuning round's k-best lists. Tuning is deterministic, so a resumed run asks for the same ones."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np

from induce.arrays import offsets_of
from induce.decode.tune.pool import Lists, Translate
from induce.errors import InputError
from induce.formats.storage.archive import pack_strings, read_arrays, unpack_strings, write_arrays


def checkpointed(translate: Translate, folder: Path, prefix: str) -> Translate:
    """Wrap `translate`, so that its lists for each set of weights are saved in `folder` and read from there again."""

    def lists_for(weights: Mapping[str, float]) -> Lists:
        digest = hashlib.sha256(json.dumps(dict(weights)).encode()).hexdigest()
        path = folder / f"{prefix}{digest[:16]}.npz"
        with suppress(InputError):  # there is none, or it is damaged
            stored = read_arrays(path)
            lines = unpack_strings(stored["lines"])
            return [(lines[start:end], stored["features"][start:end]) for start, end in pairwise(stored["offsets"])]
        lists = translate(weights)
        arrays = {
            "lines": pack_strings([line for lines, _ in lists for line in lines]),
            "features": np.vstack([features for _, features in lists]),
            "offsets": offsets_of(np.array([len(lines) for lines, _ in lists])),
        }
        folder.mkdir(exist_ok=True)
        write_arrays(path, arrays, compressed=False)
        return lists

    return lists_for
