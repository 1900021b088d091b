"""The exception for a user's mistake, and helpers for its messages."""

from os import PathLike


class InputError(ValueError):
    """An error in the user's input or settings. Commands print only the message, so it gives cause and remedy."""

    @classmethod
    def at(cls, path: str | PathLike[str], line: int, problem: object) -> "InputError":
        return cls(f"{path}, line {line}: {problem}")


def printable(text: str) -> str:
    """Escape the line breaks and other control characters of a text, so that it cannot forge or hide a log's lines."""
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


def excerpt(text: str, width: int = 40) -> str:
    """Quote a user's text for an error message, truncated to `width` characters."""
    return repr(text if len(text) <= width else text[:width] + "...")
