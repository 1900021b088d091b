"""Translating the empty entries of a PO or XLIFF file."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from induce.decode.search import OutputRequest
from induce.errors import excerpt
from induce.formats.catalogues.filling import MATCHES, Fillable, Filling, Wanted
from induce.formats.placeholders import same_placeholders
from induce.localise.translator import Composer
from induce.systems.search import Translations

log = logging.getLogger(__name__)

_CANDIDATES = 10


def fill(file: Fillable, path: Path, composer: Composer, least_confidence: float, workers: int) -> bytes:
    """Each entry that stays empty is named in the log, with the reason."""
    wanted, fillings = file.wanted(), {}
    messages = list(dict.fromkeys(message for entry in wanted for message in entry.messages))
    request = OutputRequest(_CANDIDATES, confidence=True)
    found = dict(zip(messages, composer.translate([messages], request, workers), strict=True))
    unusable = [message for message, own in found.items() if not same_placeholders(message.text, own.best)]
    anew = replace(composer, memory=None, is_stored=None, always_searches=True)
    found |= zip(unusable, anew.translate([unusable], request, workers), strict=True)
    for entry in wanted:
        result = _filling(file, entry, [found[message] for message in entry.messages])
        if isinstance(result, Filling) and result.confidence < least_confidence:
            result = f"its confidence, {result.confidence:.2f}, is below min_confidence={least_confidence:g}"
        if isinstance(result, Filling):
            fillings[entry] = result
        else:
            log.warning("%s, line %d: %s stays empty: %s", path, entry.line, excerpt(entry.messages[0].text), result)
    log.info(
        "Filled %d of %d empty entries, and marked them for review",
        sum(each in fillings for each in wanted),
        len(wanted),
    )
    return file.filled(fillings)


def _filling(file: Fillable, entry: Wanted, forms: Sequence[Translations]) -> Filling | str:
    """Each form takes the best translation that has its placeholders. A string is why the entry stays empty."""
    texts = []
    for message, found in zip(entry.messages, forms, strict=True):
        if not found.lines:
            return "it has no derivation, with decoder.pass_through=false"
        if (text := next((line for line in found.lines if same_placeholders(message.text, line)), None)) is None:
            return f"its translation, {excerpt(found.best)}, does not have the same placeholders"
        if obstacle := file.obstacle(text):
            return obstacle
        texts.append(text)
    unknown = tuple(dict.fromkeys(word for found in forms for word in found.unknown))
    match = max((found.match for found in forms), key=MATCHES.index)
    return Filling(tuple(texts), min(found.confidence for found in forms), match, unknown)
