"""Checking, before any long work, that the memory and the disk can hold a large corpus."""

import logging
import shutil
from pathlib import Path

from induce.errors import InputError
from induce.memory import GIGABYTE, allowed_bytes
from induce.run.config.train import TrainConfig

log = logging.getLogger(__name__)

_LEAST_TEXT = 2**24  # bytes. A smaller corpus is soon at the fit, whose own check is exact

# Bytes for each byte of parallel text, as measured on Europarl with `model=em` and phrases of up to 10 words.
_MEMORY = 3.5  # that cannot spill, besides the fit's table of phrases
_MEMORY_A_COLUMN = 0.14  # of that table, which has one for each restart and cluster
_DISK = 70  # for spilled tables and the run's files together
_DOUBT = 2  # another corpus may take so many times less


def require_room(config: TrainConfig, text_bytes: int, will_fit: bool, folder: Path) -> None:
    """Refuse a corpus that is far too large for the memory or the disk, and warn of one that may be."""
    if text_bytes < _LEAST_TEXT:
        return
    columns = config.model.restarts * (config.model.kernel_clusters or 0) if will_fit else 0
    memory = text_bytes * (_MEMORY + _MEMORY_A_COLUMN * columns)
    disk = text_bytes * _DISK * min(config.graph.max_phrase_length, 10) / 10
    fewer = ", model.clusters or model.restarts" if will_fit else ""
    for needed, room, place, remedy in (
        (memory, allowed_bytes(), "of memory", f"Lower data.limit{fewer}"),
        (disk, shutil.disk_usage(folder).free, f"of disk at {folder}", "Lower data.limit, or move hydra.run.dir"),
    ):
        sizes = f"about {needed / GIGABYTE:.1f} GB {place}, and there are {room / GIGABYTE:.1f} GB"
        if needed > _DOUBT * room:
            raise InputError(f"this corpus needs {sizes}. {remedy}")
        if needed > room:
            log.warning("This corpus may not fit: it needs %s", sizes)
