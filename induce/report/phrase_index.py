"""The phrases that a report can search, each with all its labels and their commonest contexts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

_PHRASE_BYTES, _CONTEXT_BYTES = 3_200_000, 3_200_000  # the room for phrases with their labels, and for contexts


class LabelledContext(NamedTuple):
    """A context in which a phrase has a label."""

    phrase: str
    label: str
    label_count: float  # of the phrase with this label, in all contexts
    context: str
    context_count: float  # of the phrase with this label, in this context


@dataclass(frozen=True)
class PhraseIndex:
    """A list of the most frequent phrases, in a compact form for JSON.

    Attributes:
        entries: `[phrase, labelling, ...]` for each phrase, with a labelling for each of its labels. That is
            `[label, count, context, count, ...]`, where a context is an index into `contexts`.
        contexts: The text of each context.
        warning: What the entries lack, if they do not have all of each phrase's labels.
    """

    entries: list[list[Any]]
    contexts: list[str]
    warning: str = ""

    @classmethod
    def of(cls, rows: Iterable[LabelledContext]) -> "PhraseIndex":
        """Take rows, which are grouped by phrase and label, until the index is full. Later ones may lack contexts."""
        entries: list[list[Any]] = []
        numbers: dict[str, int] = {}
        phrase_bytes = context_bytes = 0
        for phrase, own in groupby(rows, lambda row: row.phrase):
            entry: list[Any] = [phrase]
            phrase_bytes += _bytes(phrase) + len("[]")
            has_room = context_bytes < _CONTEXT_BYTES
            for (label, count), seen in groupby(own, lambda row: (row.label, _short(row.label_count))):
                entry.append([label, count])
                phrase_bytes += _bytes(label) + len(f"[{count}],")
                for row in seen if has_room else ():
                    context_bytes += 0 if row.context in numbers else _bytes(row.context)
                    number, times = numbers.setdefault(row.context, len(numbers)), _short(row.context_count)
                    entry[-1] += number, times
                    context_bytes += len(f",{number},{times}")
            if phrase_bytes > _PHRASE_BYTES:
                break
            entries.append(entry)
        return cls(entries, list(numbers))

    def renamed(self, name_of: Callable[[str], str]) -> "PhraseIndex":
        """Return the index with a function applied to the text of each phrase and context."""
        entries = [[name_of(phrase), *labellings] for phrase, *labellings in self.entries]
        return replace(self, entries=entries, contexts=list(map(name_of, self.contexts)))


def _bytes(text: str) -> int:
    return len(f'"{text}",'.encode())


def _short(count: float) -> float:
    """Return a count in the form that JSON writes most briefly. Those of a concordance need not be whole."""
    return int(count) if count.is_integer() else float(f"{count:.6g}")
