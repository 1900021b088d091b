"""The exception for a user's mistake, and a helper for its messages."""

from os import PathLike


class InputError(ValueError):
    """An error in the user's input or settings. Commands print only the message, so it gives cause and remedy."""

    @classmethod
    def at(cls, path: str | PathLike[str], line: int, problem: object) -> "InputError":
        return cls(f"{path}, line {line}: {problem}")


def excerpt(text: str, width: int = 40) -> str:
    """Quote a user's text for an error message, truncated to `width` characters."""
    return repr(text if len(text) <= width else text[:width] + "...")
