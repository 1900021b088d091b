"""cdec's k-best lines: `id ||| translation ||| Name=value ... ||| score`."""

import re
from collections.abc import Iterable

_FIELD_MARK = re.compile(r"(?<![^ ])(?=\\*\|\|\|(?![^ ]))")


def format_nbest(
    sentence: int, translation: str, features: Iterable[tuple[str, float]], score: float, more: Iterable[str] = ()
) -> str:
    """Format a hypothesis as a k-best line, followed by any `more` fields. Features of value 0 are omitted."""
    values = " ".join(f"{name}={value:.7g}" for name, value in features if value)
    return join_fields([str(sentence), translation, values, f"{score:.7g}", *more])


def join_fields(fields: Iterable[str]) -> str:
    """Join fields with `|||`. A word `|||` gains a backslash, as in grammars."""
    return " ||| ".join(_FIELD_MARK.sub(r"\\", field) for field in fields)
