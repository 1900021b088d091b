"""How much memory this process may have, and has."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

GIGABYTE = 2**30
_SHARE = 3  # by default, the budget is a third of what is allowed

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def allowed_bytes() -> int:
    """The machine's memory, or less where a cgroup limits it, as SLURM and containers do."""
    import psutil  # late, so that a fit that is told its room runs without it

    return min([int(psutil.virtual_memory().total), *_cgroup_limits()])


def budget_bytes(gigabytes: float | None) -> int:
    """The budget that the key `memory_gigabytes` stands for."""
    return allowed_bytes() // _SHARE if gigabytes is None else int(gigabytes * GIGABYTE)


def available_bytes() -> int:
    """What this process could take besides what it holds. Pages of files do not count, as the system can drop them."""
    import psutil

    own = psutil.Process().memory_info()
    held = own.rss - getattr(own, "shared", 0)
    return max(0, min(int(psutil.virtual_memory().available), allowed_bytes() - int(held)))


def _cgroup_limits() -> Iterator[int]:
    """Those of the process's own groups and of all above them, in versions 2 and 1 of Linux's interface."""
    for line in _MEMBERSHIP.read_text(encoding="utf-8").splitlines() if _MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents):
            with suppress(OSError, ValueError):  # a container sees only its own group, and "max" is no limit
                yield int((_CGROUPS / controllers / each / name).read_bytes())
