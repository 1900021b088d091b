"""Noticing the damaged files of a run, and clearing them away so that training makes them again."""

import logging
from collections.abc import Collection, Iterator

from induce.errors import InputError
from induce.formats.text import END_MARK, write_lines
from induce.run import files
from induce.run.checksums import is_intact, is_well_formed, read_checksums
from induce.run.folder import RunFolder
from induce.run.stages import STAGES, Stage
from induce.run.upgrade import default_entry

log = logging.getLogger(__name__)


def require_intact(run: RunFolder, unread: Collection[str] = ()) -> None:
    """Refuse a run whose models are damaged or lost. A damaged listing, or an `unread` file, gets a warning."""
    listed = run.checksums()
    for stage, name in _damaged(run, thorough=False):
        if name in stage.listings or name in unread or _is_replaced_model(run, name):
            log.warning("%s is not as training left it", run / name)
        else:
            raise damage_error(run, name)
    for name in (name for stage in STAGES if run.is_done(stage.name) for name in stage.models):
        if name in listed and name not in unread and not (run / name).exists():
            raise damage_error(run, name)


def damage_error(run: RunFolder, name: str) -> InputError:
    """Return the error that names a damaged file, and says how to mend it."""
    exists = (run / name).exists()
    edited = f' If you meant it to be so, end it with the line "{END_MARK}"' * (exists and name in files.EDITABLE)
    cause = "it is damaged or cut short" if exists else "it is missing, so the run is damaged"
    return InputError(
        f"cannot read {run / name}: {cause}. To mend it, train again with the same keys and "
        f"hydra.run.dir={run.path}.{edited}"
    )


def clear_damage(run: RunFolder) -> None:
    """Check every byte of a run, delete its damaged files, and mark their stages as not done.

    A file that the user may have edited is kept as NAME.damaged. run.json is restored from its copy.
    """
    copy = read_checksums(run.path).get(files.RECORD, {}).get("copy")
    if copy and not is_well_formed(run / files.RECORD, thorough=True):
        log.warning("%s is damaged or cut short, and is restored from its copy", run / files.RECORD)
        write_lines(run / files.RECORD, [copy.rstrip("\n")])
    if (run / files.METRICS).exists() and not is_well_formed(run / files.METRICS, thorough=True):
        log.warning("%s is damaged or cut short, so every stage will run again", run / files.METRICS)
        (run / files.METRICS).unlink()
    for stage, name in list(_damaged(run, thorough=True)):
        if _is_replaced_model(run, name):
            continue
        log.warning("%s is damaged or cut short, and will be made again", run / name)
        if name in files.EDITABLE:
            log.warning("In case it was edited, it is kept as %s", run.set_aside(name, "damaged"))
        else:
            (run / name).unlink()
        run.reopen(stage.name)


def _damaged(run: RunFolder, thorough: bool) -> Iterator[tuple[Stage, str]]:
    """Yield each file that exists and is not intact, with its stage."""
    entries, default = run.checksums(), default_entry(run.stored_record())
    for stage in STAGES:
        for name in stage.files:
            if (run / name).exists() and not is_intact(run / name, entries.get(name) or default, thorough):
                yield stage, name


def _is_replaced_model(run: RunFolder, name: str) -> bool:
    """Return whether a file is a whole language model in place of the run's own, which is no accident."""
    return name == files.LANGUAGE_MODEL and is_well_formed(run / name, thorough=True)
