"""Translating the empty entries of a PO or XLIFF file."""

import logging
from collections.abc import Sequence
from pathlib import Path

from induce.decode.search import OutputRequest
from induce.errors import excerpt
from induce.formats.catalogues.filling import MATCHES, Fillable, Filling, Wanted
from induce.formats.placeholders import same_placeholders
from induce.localise.translation import Translation
from induce.localise.translator import Translator

log = logging.getLogger(__name__)

_CANDIDATES = 10


def fill(file: Fillable, path: Path, translator: Translator, least_confidence: float, workers: int) -> bytes:
    """Return a catalogue with its empty entries translated. The log names each that stays empty, with the reason."""
    wanted, fillings = file.wanted(), {}
    messages = list(dict.fromkeys(message for entry in wanted for message in entry.messages))
    found = dict(
        zip(messages, translator.translate(messages, OutputRequest(_CANDIDATES), workers, confidence=True), strict=True)
    )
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


def _filling(file: Fillable, entry: Wanted, forms: Sequence[Translation]) -> Filling | str:
    """Return the best translation of each form that has its placeholders, or else why the entry stays empty."""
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
