"""A language model as the flat tables that `NgramScorer` reads."""

from itertools import chain

import numpy as np

from induce.arrays import Arrays, Ints
from induce.decode.lm.known import KnownNgrams
from induce.decode.lm.lookup import Lookup
from induce.decode.lm.model import LanguageModel
from induce.formats.storage.archive import pack_strings, prefixed
from induce.piecewise import converted
from induce.spill import joined_each, zeros


def scorer_tables(model: LanguageModel) -> Arrays:
    """Return the tables of an `NgramScorer`, by n-gram number. Most omit the highest order, which is never a state."""
    order = max(model.order, 2)
    known = KnownNgrams(model, order)
    states = known.firsts[-2]

    # [k - 1, state]: its first, or last, k words; 0 where it has fewer.
    prefixes, suffixes = (zeros((order - 1, states), np.int32) for _ in range(2))
    for n in range(1, order):
        for ids in known.of_order(n):
            prefixes[:, ids] = prefixes[:, known.context[ids]]
            suffixes[:, ids] = suffixes[:, known.suffix[ids]]
            prefixes[n - 1, ids] = suffixes[n - 1, ids] = ids

    tables = prefixed("joined", vars(_joined(known, prefixes, suffixes))) | _reductions(known, states)
    tables |= {"vocabulary": pack_strings(model.vocabulary), "gain": known.gains(), "length": known.length}
    tables |= {"prefixes": prefixes, "suffixes": suffixes}
    tables["first_word"], tables["last_word"] = (converted(side[0], np.int64) for side in (prefixes, suffixes))
    return tables


def _joined(known: KnownNgrams, prefixes: Ints, suffixes: Ints) -> Lookup:
    """Return a table that finds an n-gram from its first k words and its last m, for each way to cut it in two."""

    def cut(ids: Ints, k: int, m: int) -> tuple[Ints, Ints]:
        first, last = prefixes[k - 1, known.context[ids]], suffixes[m - 1, known.suffix[ids]]
        return first.astype(np.int64) << 32 | last, ids.astype(np.int32)

    cuts = [(k, n - k) for n in range(2, len(known.keys) + 1) for k in range(1, n)]
    return Lookup.of(*joined_each(cut(ids, k, m) for k, m in cuts for ids in known.of_order(k + m)))


def _reductions(known: KnownNgrams, states: int) -> Arrays:
    """Return the tables of `NgramScorer.reduce`, which cut each state back to an n-gram that a longer one extends."""
    left, right, pending_backoff = zeros(states, np.int64), zeros(states, np.int64), zeros(states)
    grows_left, grows_right = np.zeros((2, states), bool)
    grows_left[known.suffix] = grows_right[known.context] = True
    for ids in chain(*map(known.of_order, range(1, len(known.keys)))):
        left[ids] = np.where(grows_left[ids], ids, left[known.context[ids]])
        right[ids] = np.where(grows_right[ids], ids, right[known.suffix[ids]])
        pending_backoff[ids] = known.backoff[ids] + pending_backoff[known.suffix[ids]]
    return {"needed_left": left, "needed_right": right, "pending_backoff": pending_backoff}
