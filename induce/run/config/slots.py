"""The names in `graph.slots`: `length`, or ANNOTATION@PLACE, such as `class24@left`."""

import re
from collections.abc import Iterable

from induce.errors import InputError, excerpt

LENGTH = "length"
PLACES = ("left2", "left", "first", "second", "penultimate", "last", "right", "right2")
WINDOW_PLACES = (("left", "right"), ("left2", "right2"))  # those that each word of `graph.window` adds
CLASS_SIZES = (12, 16, 20, 24, 32, 40, 48, 64, 80, 96)  # what `classes` stands for
ENCODER = ("encoder", "fine_encoder")

_PLAIN = ("word", "shape", "classes", *ENCODER)
_LARGEST = {"class": 2000, "state": 500, "suffix": 20, "prefix": 20}  # of the number that follows each
_MOST_SLOTS = 100


def annotation_of(slot: str) -> str:
    return slot.partition("@")[0]


def place_of(slot: str) -> str:
    return slot.rpartition("@")[2]


def family_of(annotation: str) -> tuple[str, int]:
    """Return an annotation's name, and the number after it or 0: `class24` is ("class", 24)."""
    family = annotation.rstrip("0123456789")
    return family, int(annotation.removeprefix(family) or 0)


def expanded(slots: Iterable[object]) -> list[str]:
    """Check the names of slots, and return each once, with `classes` written out."""
    names = []
    for slot in map(str, slots):
        _check(slot)
        if annotation_of(slot) == "classes":
            names += [f"class{size}@{place_of(slot)}" for size in CLASS_SIZES]
        else:
            names.append(slot)
    names = list(dict.fromkeys(names))
    if not 1 <= len(names) <= _MOST_SLOTS:
        raise InputError(f"graph.slots has {len(names)} slots. Give 1 to {_MOST_SLOTS}, or null for the model's own")
    return names


def _check(slot: str) -> None:
    if slot == LENGTH:
        return
    annotation, _, place = slot.partition("@")
    numbered = re.fullmatch(r"([a-z]+)([1-9][0-9]{0,3})", annotation)
    if numbered and numbered[1] in _LARGEST:
        if int(numbered[2]) > _LARGEST[numbered[1]]:
            raise InputError(f"graph.slots has {annotation}, and the limit is {numbered[1]}{_LARGEST[numbered[1]]}")
    elif annotation not in _PLAIN:
        known = ", ".join([*_PLAIN, *(f"{family}N" for family in _LARGEST)])
        raise InputError(
            f"graph.slots has {excerpt(slot)}. A slot is length, or ANNOTATION@PLACE as in class24@left, "
            f"with an annotation from: {known}"
        )
    if place not in PLACES:
        raise InputError(f"graph.slots has {excerpt(slot)}. Write {annotation}@PLACE, with one of: {', '.join(PLACES)}")
