"""Warnings about a corpus that can be read but looks wrong. None of them changes what is trained on."""

import logging
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
import regex

from induce.arrays import Floats
from induce.corpus.dataset import HeldOut, TrainingFiles
from induce.formats.languages import base_language, usual_script
from induce.formats.markers import read_marker_lists
from induce.formats.storage.packed import PackedLines
from induce.run.config.shipped import CONF

log = logging.getLogger(__name__)

_SAMPLE_SIZE, _LEAST_PAIRS = 2000, 20
_SCRIPTS = {"jpan": "hani hira kana", "kore": "hang hani", "hans": "hani", "hant": "hani", "aran": "arab"}
_WRONG_SCRIPT, _SWAPPED = 0.2, 0.01  # the shares of lines above which a warning is given
_WINDOW, _LONGEST_SHIFT = 100, 5  # lines
_UNRELATED, _RELATED = 0.25, 0.45  # correlations between source and target log lengths
_LEAST_SPREAD, _LEAST_LENGTH = 0.2, 2.5  # the standard deviation and the mean of a window's log lengths

Pairs = Sequence[tuple[str, str]]


def warn_of_mistakes(
    corpora: Sequence[TrainingFiles], parts: Mapping[str, HeldOut], languages: tuple[str, str], limit: int | None
) -> None:
    """Log warnings about swapped sides, a wrong script, shifted lines, and held-out pairs that are in training."""
    size = sum(len(files.source.lines) for files in corpora)
    step = size // _SAMPLE_SIZE + 1
    pairs = [
        pair for files in corpora for pair in zip(files.source.lines[::step], files.target.lines[::step], strict=True)
    ]
    held_out = {
        f"{name} pairs": list(zip(part.sources[:_SAMPLE_SIZE], (row[0] for row in part.references), strict=False))
        for name, part in parts.items()
    }
    word_sides = _word_sides(pairs)
    for name, own in {"sampled training pairs" if step > 1 else "training pairs": pairs, **held_out}.items():
        if len(own) >= _LEAST_PAIRS:
            _warn_of_languages(name, own, languages, word_sides)
    for files in corpora:
        _warn_of_shifts(f"{files.source.path} and {files.target.path}", files.source.lines, files.target.lines)
    for name, part in parts.items():
        _warn_of_shifts(f"the {name} set", part.sources, [row[0] for row in part.references])
    _warn_of_overlap(corpora, parts, limit)


def _warn_of_languages(name: str, pairs: Pairs, languages: tuple[str, str], word_sides: Mapping[str, int]) -> None:
    total, sides = f"{len(pairs):,}", list(zip(*pairs, strict=True))
    for side, language, lines in zip(("source", "target"), languages, sides, strict=True):
        if (wrong := _in_other_script(lines, language)) > _WRONG_SCRIPT * len(pairs):
            advice = "Are the sides swapped, or is the encoding or the language wrong?"
            share = f"{wrong:,} of {total} {name}"
            log.warning("%s have a %s that is not in the script of %s. %s", share, side, language, advice)
    # Detect swapped sides by the languages' function words, if they are listed, or else by the corpus's own words.
    source, target = map(_function_words, languages)
    listed = dict.fromkeys(source - target, 1) | dict.fromkeys(target - source, -1)
    by_lists = [_side_score(own, listed) - _side_score(other, listed) for own, other in pairs] if listed else []
    against, along = (sum(sign * score > 0 for score in by_lists) for sign in (-1, 1))
    swapped = against if against > max(3 * along, len(pairs) / 4) else 0
    swapped = swapped or sum(_side_score(own, word_sides) < 0 < _side_score(other, word_sides) for own, other in pairs)
    if swapped > max(2, _SWAPPED * len(pairs)):
        log.warning(
            "%s of %s %s seem to have their sides swapped, for %s into %s", f"{swapped:,}", total, name, *languages
        )


def _in_other_script(lines: Sequence[str], language: str) -> int:
    """Count the lines that have letters, but none in the language's usual script."""
    names = _SCRIPTS.get(script := usual_script(language), script).split()
    try:
        own = regex.compile("|".join(rf"\p{{Script={name}}}" for name in names))
    except regex.error:  # a script that Unicode lacks
        return 0
    return sum(not own.search(line) and any(map(str.isalpha, line)) for line in lines)


def _function_words(language: str) -> set[str]:
    path = CONF / "markers" / f"{base_language(language)}.yml"
    lists = read_marker_lists(path)[0] if path.exists() else []
    return {word for _, words in lists for word in words if len(word) > 1 and word.isalpha()}


def _word_sides(pairs: Pairs) -> dict[str, int]:
    """Map each word that occurs mostly on the source side to 1, and each mostly on the target side to -1."""
    source, target = (Counter(" ".join(pair[side] for pair in pairs).lower().split()) for side in (0, 1))
    of_source = {word: 1 for word, count in source.items() if count > 1.5 * target[word] + 2}
    return of_source | {word: -1 for word, count in target.items() if count > 1.5 * source[word] + 2}


def _side_score(line: str, word_sides: Mapping[str, int]) -> int:
    return sum(word_sides.get(word, 0) for word in line.lower().split())


def _warn_of_shifts(name: str, sources: Sequence[str], targets: Sequence[str]) -> None:
    """Warn of windows of lines whose source and target lengths do not correlate (Gale and Church, 1993)."""
    source, target = _log_lengths(sources), _log_lengths(targets)
    window = min(_WINDOW, len(source))
    if window < 2 * _LEAST_PAIRS:
        return
    own = _windows(source, window)
    shifts = range(-_LONGEST_SHIFT, _LONGEST_SHIFT + 1)
    by_shift = np.array([_correlations(own, _windows(np.roll(target, -shift), window)) for shift in shifts])
    unrelated = by_shift[_LONGEST_SHIFT] < _UNRELATED
    shifted = unrelated & (by_shift.max(axis=0) > _RELATED + _UNRELATED / 2)
    # If no shift explains a low correlation, it is evidence only where both sides have long lines of varied length.
    informative = [
        (each.std(axis=1) > _LEAST_SPREAD) & (each.mean(axis=1) > _LEAST_LENGTH)
        for each in (own, _windows(target, window))
    ]
    unexplained = unrelated & informative[0] & informative[1]
    if not (shifted.any() or unexplained.mean() > 1 / 4):
        return
    wrong = shifted | unexplained
    first = int((shifted if shifted.any() else unexplained).argmax())
    distance = f" by {abs(shifts[by_shift[:, first].argmax()])}" if shifted.any() else ""
    log.warning(
        "About %s of %s pairs of %s seem to be shifted%s, from near line %s: their lengths do not match",
        *(f"{wrong.sum() * window:,}", f"{len(source):,}", name, distance, f"{first * window + 1:,}"),
    )


def _log_lengths(lines: Sequence[str]) -> Floats:
    sizes = (
        np.diff(lines.offsets) if isinstance(lines, PackedLines) else np.array([len(line.encode()) for line in lines])
    )
    logs: Floats = np.log1p(sizes)
    return logs


def _windows(values: Floats, size: int) -> Floats:
    return values[: len(values) // size * size].reshape(-1, size)


def _correlations(first: Floats, second: Floats) -> Floats:
    """Return the Pearson correlation of each row of `first` with the same row of `second`."""
    first, second = (rows - rows.mean(axis=1, keepdims=True) for rows in (first, second))
    correlations: Floats = (first * second).mean(axis=1) / (first.std(axis=1) * second.std(axis=1) + 1e-9)
    return correlations


def _warn_of_overlap(corpora: Sequence[TrainingFiles], parts: Mapping[str, HeldOut], limit: int | None) -> None:
    wanted = {tuple(line.split()) for part in parts.values() for line in part.sources}
    pairs = (pair for files in corpora for pair in zip(files.source.lines, files.target.lines, strict=True))
    seen = {
        (words, tuple(target.split()))
        for source, target in islice(pairs, limit if wanted else 0)
        if (words := tuple(source.split())) in wanted and words
    }
    for name, part in parts.items():
        rows = zip(part.sources, part.references, strict=True)
        if count := sum(any((tuple(line.split()), tuple(each.split())) in seen for each in row) for line, row in rows):
            share = f"{count:,} of {len(part.sources):,}"
            log.warning("%s %s pairs are also in training, which inflates their scores", share, name)
