"""Translating the empty entries of a PO or XLIFF file."""

import logging
from collections.abc import Mapping
from pathlib import Path

from induce.decode.search import OutputRequest
from induce.errors import InputError, excerpt
from induce.formats.catalogues.filling import MATCHES, EntryT, Fillable, Filling, Message, UntranslatedEntry
from induce.formats.placeholders import placeholder_error
from induce.localise.translation import Translation
from induce.localise.translator import Translator

log = logging.getLogger(__name__)


def fill(
    file: Fillable[EntryT], path: Path, translator: Translator, least_confidence: float, exact_only: bool, workers: int
) -> bytes:
    """Return a catalogue with its empty entries translated. The log names each that stays empty, with the reason."""
    if exact_only and not translator.segmenter.memory:
        raise InputError("exact_only=true needs a memory. Give memory=FILE, or a run trained with data.memory=true")
    entries, fillings = file.untranslated(), dict[EntryT, Filling]()
    reasons = dict.fromkeys(entries, "the memory has no exact match for it")

    def attempt(versions: Mapping[EntryT, EntryT], must_match: bool) -> None:
        """Translate a version of each entry, and record its filling or else the reason why it has none."""
        versions = {entry: own for entry, own in versions.items() if not must_match or _is_in_memory(own, translator)}
        messages = list(dict.fromkeys(message for own in versions.values() for message in own.messages))
        translations = translator.translate(messages, OutputRequest(1), workers, confidence=True) if messages else []
        found = dict(zip(messages, translations, strict=True))
        for entry, own in versions.items():
            if isinstance(result := _filling(own, found, least_confidence), str):
                reasons[entry] = result
            else:
                fillings[own] = result
                del reasons[entry]

    # The memory holds a message as training read it, whereas the decoder needs all its codes protected.
    stored = {entry: entry.as_in_memory() for entry in entries}
    attempt({entry: own for entry, own in stored.items() if own.messages != entry.messages}, must_match=True)
    attempt({entry: entry for entry in reasons}, must_match=exact_only)
    for entry, reason in reasons.items():
        log.warning("%s, line %d: %s stays empty: %s", path, entry.line, excerpt(entry.messages[0].text), reason)
    log.info("Filled %d of %d empty entries, and marked them for review", len(fillings), len(entries))
    return file.filled(fillings)


def _is_in_memory(entry: UntranslatedEntry, translator: Translator) -> bool:
    forms = (list(translator.segmenter.split(message).segments()) for message in entry.messages)
    return all(segments and all(segment.exact_match for segment in segments) for segments in forms)


def _filling(entry: UntranslatedEntry, found: Mapping[Message, Translation], least_confidence: float) -> Filling | str:
    """Return the best translations of an entry's messages, or else why the entry stays empty."""
    forms = [found[message] for message in entry.messages]
    for message, form in zip(entry.messages, forms, strict=True):
        if not form.lines:
            return "it has no derivation, with decoder.pass_through=false"
        if form.faults:
            return f"its translation, {excerpt(form.best)}, fails the check: {'; '.join(form.faults)}"
        if error := placeholder_error(message.text, form.best, message.may_omit_count):
            return f"its translation, {excerpt(form.best)}, {error}"
        if message.text.strip() and not form.best.strip():
            return "its translation is blank"
    texts, matches = tuple(form.best for form in forms), [form.match for form in forms]
    if reason := entry.why_unwritable(texts):
        return reason
    if (confidence := min(form.confidence for form in forms)) < least_confidence:
        return f"its confidence, {confidence:.2f}, is below min_confidence={least_confidence:g}"
    unknown = tuple(dict.fromkeys(word for form in forms for word in form.unknown))
    remarks = tuple(dict.fromkeys(remark for form in forms for remark in form.remarks))
    remarks += ("the plural forms need inflecting",) if entry.needs_inflecting(texts, matches) else ()
    return Filling(texts, confidence, max(matches, key=MATCHES.index), unknown, remarks)
