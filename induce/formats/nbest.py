"""cdec's k-best lines: `id ||| translation ||| Name=value ... ||| score`."""

import re
from collections.abc import Iterable

_FIELD_MARK = re.compile(r"(?<![^ ])(?=\\*\|\|\|(?![^ ]))")


def format_nbest(sentence: int, translation: str, features: Iterable[tuple[str, float]], score: float) -> str:
    """Features of value 0 are left out. A word `|||` gains a backslash, as in grammars."""
    values = " ".join(f"{name}={value:.7g}" for name, value in features if value)
    escaped = _FIELD_MARK.sub(r"\\", translation)
    return f"{sentence} ||| {escaped} ||| {values} ||| {score:.7g}"
