"""Checking that a catalogue is for the languages that a run translates."""

import logging
import re
from pathlib import Path
from typing import Any

from babel import localedata

from induce.errors import InputError
from induce.formats.catalogues.filling import Fillable
from induce.formats.languages import base_language, find_language, is_language_code
from induce.formats.text import suffix_of

log = logging.getLogger(__name__)

_CODE = re.compile(r"(?:^|[._-])(([a-z]{2,3})(?:[_-](?:[A-Z][a-z]{3}|[A-Z]{2}|\d{3}))*(?:@\w+)?)\Z")


def for_direction(file: Fillable[Any], path: Path, output: Path | None, source: str, target: str) -> Fillable[Any]:
    """Return the part of a catalogue that translates `source` into `target`. Raise `InputError` if it has none.

    A file that declares no target language has the one in its name, or in the name of the `output`.
    Without a run, `source` and `target` are blank, and match any language.
    """
    named = [] if suffix_of(path) == ".pot" else [_named_language(path)]
    # A file that is named for the source language, such as messages.en.xlf, is a template for another file.
    named = [code for code in named if not _is_same(code, source)] + ([_named_language(output)] if output else [])
    guess = next((code for code in named if _is_other(code, target)), next(filter(None, named), ""))
    found = {}
    for declared in file.languages:
        is_template = suffix_of(path) == ".pot" and _is_same(declared[1], source)
        found[declared] = declared[0], guess if is_template else declared[1] or guess
    same = {key: own for key, own in found.items() if not any(map(_is_other, own, (source, target)))}
    if found and not same:
        declared, own = next(iter(found.items()))
        verb, code, wanted = ("from", own[0], source) if _is_other(own[0], source) else ("into", own[1], target)
        remedy = "correct the language that the file declares" if code in declared else "rename the file"
        subject = path if code in declared or code == _named_language(path) else output
        raise InputError(
            f"{subject} is for translations {verb} {code}, and the run translates {verb} {wanted}. "
            f"Use a run for {code}, or {remedy}"
        )
    chosen = {key: own for key, own in same.items() if _fits(own[1], target)} or same
    for own in chosen.values():
        for verb, code, wanted in zip(("from", "into"), own, (source, target), strict=True):
            if not _fits(code, wanted):
                log.warning("The file is for the language %s, and the run translates %s %s", code, verb, wanted)
    if others := sorted({" into ".join(own) for key, own in found.items() if key not in chosen}):
        log.info("Leaving the translations from %s as they are", ", ".join(others))
    codes = [own[1] for own in chosen.values() if len(chosen) == 1]
    return file.restricted(chosen, next(filter(is_language_code, (*codes, target, base_language(target))), ""))


def _named_language(path: Path) -> str:
    """Return the language in a path such as de.po, app.de.xlf, de/app.po or de/LC_MESSAGES/app.po, or else ""."""
    folder, stem = path.absolute().parent, Path(path.name.removesuffix(".gz")).stem
    names = [folder.parent.name] if folder.name == "LC_MESSAGES" else [stem, folder.name.removesuffix(".lproj")]
    for name in names:
        found = _CODE.search(name)
        if found and localedata.exists(found[2]) and (name == stem or not found.start()):
            return found[1]
    return ""


def _is_same(code: str, wanted: str) -> bool:
    return bool(code and wanted) and base_language(code) == base_language(wanted)


def _is_other(code: str, wanted: str) -> bool:
    """Return whether two codes name different languages. A label such as `target` names none."""
    return not _is_same(code, wanted) and all(own and is_language_code(base_language(own)) for own in (code, wanted))


def _fits(code: str, wanted: str) -> bool:
    return not (code and wanted) or find_language(wanted, "", (code,)) is not None
