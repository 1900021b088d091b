"""Checks of config values, with messages that name the key."""

from collections.abc import Collection

from induce.errors import InputError


def require_choice(key: str, value: object, choices: Collection[object]) -> None:
    if value not in choices:
        names = ", ".join("null" if choice is None else str(choice) for choice in choices)
        raise InputError(f"{key}={value} is not available. Choose from: {names}")


def require_range(key: str, value: float | None, low: float, high: float | None = None) -> None:
    """Refuse a value outside a range. None stands for a key that is not set, and passes."""
    if value is not None and not (low <= value and (high is None or value <= high)):
        allowed = f"{low} or more" if high is None else f"from {low} to {high}"
        raise InputError(f"{key}={value} is out of range. It must be {allowed}")


def as_paths(key: str, value: object) -> list[str]:
    """Return the files of a key that takes one or a list."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    if any(isinstance(item, list | dict) or item is None for item in items):
        raise InputError(f"{key} must be a file, or a list of files such as [a.txt,b.txt]")
    return [str(item) for item in items]
