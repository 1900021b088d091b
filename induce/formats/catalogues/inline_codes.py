"""Converting the inline codes of TMX and XLIFF segments to plain text for training."""

import re

from induce.formats.placeholders import PLACEHOLDER

BREAK = "\0"  # marks a code that may separate words; NUL cannot occur in XML

_BLOCK = re.compile(r"</?(?:p|br|hr|div|li|[uod]l|t[dhr]|d[td]|h[1-6])\b|\\(?:n|t|par|line|tab)\b|\n", re.IGNORECASE)
_BETWEEN_WORDS = re.compile(rf"(?<=[^\s{BREAK}(\[]){BREAK}++(?=[^\s.,;:!?)\]])")


def code_as_text(native: str, stands_alone: bool) -> str:
    """Return the plain text for an inline code: a placeholder stays, a word separator is BREAK, and formatting is "".

    `native` is the original markup that the code stands for. A code that `stands_alone` is not half of a pair.
    """
    if is_placeholder(native):
        return native
    return BREAK if stands_alone or is_block(native) else ""


def is_placeholder(native: str) -> bool:
    return bool(PLACEHOLDER.fullmatch(native.strip())) and not native.strip().startswith("<")


def is_block(native: str) -> bool:
    """Return whether the original markup of a code breaks the line, as <br/> and </li> do."""
    return bool(_BLOCK.search(native))


def join_parts(parts: list[str]) -> str:
    """Concatenate the parts of a segment. A BREAK between two words becomes a space, and any other is dropped."""
    text = "".join(parts)
    return _BETWEEN_WORDS.sub(" ", text).replace(BREAK, "") if BREAK in text else text
