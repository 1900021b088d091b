"""Noticing the damaged files of a run, and clearing them away so that training makes them again."""

import logging
from collections.abc import Collection, Sequence

from induce.errors import InputError
from induce.formats.cdec.weights import read_weights
from induce.formats.text import END_MARK, write_lines
from induce.run import folder
from induce.run.checksums import has_end_mark, has_sound_structure
from induce.run.folder import RunFolder

log = logging.getLogger(__name__)

_ALL = [folder.RECORD, folder.METRICS, *(name for names in folder.STAGE_FILES.values() for name in names)]
# Translating and labelling read none of these.
_LISTINGS = {
    *(folder.LINKS, folder.CONCORDANCE, folder.SPANS, folder.EDGES, folder.CLUSTERS, folder.VIEWS, folder.GRAMMAR),
    *(folder.PHRASE_TABLE, folder.MEMORIES, *folder.STAGE_FILES["test"], *folder.STAGE_FILES["repeats"]),
}


def require_sound(run: RunFolder, unread: Collection[str] = ()) -> None:
    """Refuse a run that has a damaged file. One that will not be read gets a warning."""
    run.record()  # of another format, nothing else can be judged
    for name in run.checksums.damaged(_ALL):
        if name in _LISTINGS or name in unread or _is_replaced(run, name):
            log.warning("%s is not as training left it", run / name)
        else:
            raise damage_error(run, name)


def damage_error(run: RunFolder, name: str) -> InputError:
    edited = f' If you meant it to be so, end it with the line "{END_MARK}"' if name in folder.EDITABLE else ""
    return InputError(
        f"cannot read {run / name}: it is damaged or cut short. To mend it, train again with the same keys and "
        f"hydra.run.dir={run.path}.{edited}"
    )


def _is_replaced(run: RunFolder, name: str) -> bool:
    """A whole language model in place of the run's own is no accident."""
    return name == folder.LANGUAGE_MODEL and has_sound_structure(run / name, thorough=True)


def is_unsealed(run: RunFolder, name: str) -> bool:
    """Whether an editable file has nothing to show that it is whole, as in a run of an earlier version."""
    return (run / name).exists() and name not in run.checksums.stored() and not has_end_mark(run / name)


def lacks_last_weights(run: RunFolder, name: str, features: Sequence[str]) -> bool:
    """Whether such a file of weights stops short of the last features, as one that was cut does."""
    if not is_unsealed(run, name):
        return False
    content = (run / name).read_bytes()
    try:
        found = list(read_weights(run / name))
    except InputError:
        return not content.endswith(b"\n")
    return len(found) < len(features) and found == list(features[: len(found)])


def damaged_files(run: RunFolder) -> list[str]:
    """By a check of every byte."""
    return run.checksums.damaged(_ALL, thorough=True)


def clear_damage(run: RunFolder, damaged: Collection[str]) -> None:
    """Delete the damaged files, and mark their stages as not done. One that may have been edited is kept aside."""
    for name in damaged:
        copy = run.checksums.stored().get(name, {}).get("copy")
        if _is_replaced(run, name) or (name == folder.RECORD and not copy):
            continue
        log.warning("%s is damaged or cut short, and will be made again", run / name)
        if copy:
            write_lines(run / name, [copy.rstrip("\n")])
            continue
        for stage in (stage for stage, names in folder.STAGE_FILES.items() if name in names):
            run.write_json(
                folder.METRICS, {tag: value for tag, value in run.metrics().items() if tag != f"time/{stage}"}
            )
        if name in folder.EDITABLE:
            (run / name).replace(run / f"{name}.damaged")
        else:
            (run / name).unlink()
