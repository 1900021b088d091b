"""The pairs that a run with `data.memory` keeps, as their files have them."""

from typing import NamedTuple

from induce.corpus.translation_memory import Entry
from induce.pipeline.data import Inputs


class MemoryPairs(NamedTuple):
    training: list[Entry]
    held_out: list[Entry]  # dev and test, with all that left training for them


def memory_pairs(inputs: Inputs, limit: int | None) -> MemoryPairs:
    entries = (
        Entry(source, files.layouts.get(index, target), files.contexts.get(index, ""))
        for files in inputs.corpora
        for index, (source, target) in enumerate(zip(files.source.lines, files.target.lines, strict=True))
    )
    pairs = MemoryPairs([], [])
    for number, entry in enumerate(entries):
        pairs[number in inputs.withheld].append(entry)
    drawn = {entry.source for entry in pairs.held_out}
    for part in (inputs.held_out[name] for name in ("dev", "test") if name in inputs.held_out):
        rows = zip(part.sources, part.references, strict=True)
        pairs.held_out.extend(Entry(line, next(filter(str.strip, row), "")) for line, row in rows if line not in drawn)
    return pairs._replace(training=pairs.training[:limit])
