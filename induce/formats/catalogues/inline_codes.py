"""The codes inside a segment of TMX or XLIFF, as they stand in training text."""

import re

from induce.formats.placeholders import PLACEHOLDER

BREAK = "\0"  # XML cannot hold it

_BLOCK = re.compile(r"</?(?:p|br|hr|div|li|[uod]l|t[dhr]|d[td]|h[1-6])\b|\\(?:n|t|par|line|tab)\b|\n", re.IGNORECASE)
_BETWEEN_WORDS = re.compile(rf"(?<=[^\s{BREAK}(\[]){BREAK}++(?=[^\s.,;:!?)\]])")


def in_plain_text(native: str, stands_alone: bool) -> str:
    """A placeholder stays. Formatting goes, and whatever else parts two words is a BREAK.

    `native` is what the code stands for. One that `stands_alone` is not half of a pair.
    """
    if PLACEHOLDER.fullmatch(native.strip()) and not native.strip().startswith("<"):
        return native
    return BREAK if stands_alone or _BLOCK.search(native) else ""


def joined(parts: list[str]) -> str:
    text = "".join(parts)
    return _BETWEEN_WORDS.sub(" ", text).replace(BREAK, "") if BREAK in text else text
