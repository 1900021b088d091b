"""The words in which a text differs from the source of a memory's entry."""

from difflib import SequenceMatcher
from itertools import groupby
from typing import Any

from induce.localise.markup import words_with_spaces


def differences(entry: str, text: str) -> dict[str, list[dict[str, Any]]]:
    """Return an entry's source and a text, each as stretches that are the `same` in the other, case aside, or not."""
    words = words_with_spaces(entry), words_with_spaces(text)
    first, second = ([word.strip().casefold() for word in side] for side in words)
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return {
        name: _stretches(words[side], {block[side] + step for block in blocks for step in range(block.size)})
        for side, name in enumerate(("entry", "text"))
    }


def _stretches(words: list[str], same: set[int]) -> list[dict[str, Any]]:
    runs = groupby(range(len(words)), same.__contains__)
    return [{"text": "".join(words[place] for place in run), "same": is_same} for is_same, run in runs]
