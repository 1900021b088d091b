"""Drawing dev and test sets from the training pairs."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence

from induce.corpus.dataset import HeldOut
from induce.errors import InputError

SIZES = {"dev": 500, "test": 1000}  # at most; each takes no more than a twentieth of the sources

_IGNORED = re.compile(r"[\W_]+")


def split_off(
    sources: Sequence[str], targets: Sequence[str], names: Sequence[str], seed: int, max_length: int
) -> tuple[dict[str, HeldOut], frozenset[int]]:
    """Draw the held-out sets in `names`. Return them, and the indices of the pairs to remove from training.

    Sources that differ only in case, spacing or punctuation stay together, so that none leaks into training.
    """
    # Group the pairs by source. A group can be drawn if it has a pair of a usable length.
    groups = defaultdict(list)
    for pair, source in enumerate(sources):
        groups[_IGNORED.sub("", source.casefold()) or source.strip()].append(pair)
    candidates = []
    for group in groups.values():
        usable = [p for p in group if all(0 < len(side[p].split()) <= max_length for side in (sources, targets))]
        if usable:
            candidates.append((usable, group))
    if len(candidates) <= len(names):
        raise InputError(
            f"{len(candidates)} distinct training sentences are too few to split off {' and '.join(names)}. "
            "Add more, or set data.dev and data.test"
        )

    # A drawn group gives one source with all its distinct references, and leaves training whole.
    random.Random(seed).shuffle(candidates)
    share = max(1, len(candidates) // 20)
    parts = {}
    taken: set[int] = set()
    for name in names:
        part = parts[name] = HeldOut([], [])
        for usable, group in sorted(candidates.pop() for _ in range(min(SIZES[name], share))):
            source = sources[usable[0]]
            part.sources.append(source)
            part.references.append(list(dict.fromkeys(targets[p] for p in usable if sources[p] == source)))
            taken.update(group)
    return parts, frozenset(taken)


def draw_repeats(test: HeldOut, share: float, pairs: Sequence[tuple[str, str]], seed: int) -> HeldOut:
    """Draw training pairs to replace the last `share` of a test set, so that it has exact matches in training.

    Each drawn source is as close in length as possible to the sentence that it replaces.
    """
    by_length = defaultdict(list)
    for source, target in random.Random(seed).sample(pairs, len(pairs)):
        if source.strip() and target.strip():
            by_length[len(source)].append((source, target))
    drawn = HeldOut([], [])
    for line in test.sources[len(test.sources) - round(share * len(test.sources)) :]:
        if not by_length:
            break
        length = min(by_length, key=lambda other: abs(other - len(line)))
        source, target = by_length[length].pop()
        drawn.sources.append(source)
        drawn.references.append([target])
        if not by_length[length]:
            del by_length[length]
    return drawn
