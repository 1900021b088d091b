"""cdec's weights files: a feature's name and its weight on each line."""

import logging
import math
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from pathlib import Path

from induce.errors import InputError, excerpt
from induce.formats.text import END_MARK, read_records, split_tokens, write_lines

log = logging.getLogger(__name__)

_LARGEST = 1e15  # sums of products of such numbers stay finite in float32


def parse_number(text: str) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not abs(value) <= _LARGEST:
        raise InputError(f"{excerpt(text)} is not a number such as -0.25, of size {_LARGEST:g} at most")
    return value


def read_weights(path: Path) -> dict[str, float]:
    """Read `Name value` or `Name=value` lines. A line that starts with # is a comment."""
    weights: dict[str, float] = {}
    for number, line in enumerate(read_records(path), 1):
        fields = split_tokens(line.replace("=", " "))
        if not fields or fields[0].startswith("#"):
            continue
        try:
            if len(fields) != 2:
                raise InputError(f"expected a feature's name and its weight, but found {excerpt(line)}")
            if fields[0] in weights:
                raise InputError(f"{excerpt(fields[0])} already has a weight. Remove one of the two")
            weights[fields[0]] = parse_number(fields[1])
        except InputError as error:
            raise InputError.at(path, number, error) from None
    if not weights:
        raise InputError(f"{path} holds no weights")
    return weights


def warn_of_unknown_names(path: Path, weights: Mapping[str, float], features: Collection[str]) -> None:
    for name in (name for name, weight in weights.items() if weight and name not in features):
        close = get_close_matches(name, [each for each in features if each not in weights], 1)
        log.warning(
            "%s has a weight for %s, which is no feature here%s", path, name, f". Is {close[0]} meant?" if close else ""
        )


def write_weights(path: Path, weights: Mapping[str, float]) -> None:
    write_lines(path, [*(f"{name} {weight!r}" for name, weight in weights.items()), END_MARK])
