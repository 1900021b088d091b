"""The one exception that stands for a mistake of the user's."""

from os import PathLike


class InputError(ValueError):
    """Bad input or settings. Commands print the message alone, so it names the cause and the remedy."""

    @classmethod
    def at(cls, path: str | PathLike[str], line: int, problem: object) -> "InputError":
        return cls(f"{path}, line {line}: {problem}")


def excerpt(text: str, width: int = 40) -> str:
    """Quote a user's text for a message, which stays one short line."""
    return repr(text if len(text) <= width else text[:width] + "...")
