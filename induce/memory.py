"""The limit on this process's memory, its budget, and how much memory is still available."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

GIGABYTE = 2**30
_SHARE = 3  # by default, the budget is a third of what is allowed

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def allowed_bytes() -> int:
    """Return the machine's memory in bytes, or a lower cgroup limit such as SLURM and containers set."""
    import psutil  # imported late, so that fitting with an explicit memory limit does not need it

    return min([int(psutil.virtual_memory().total), *_cgroup_limits()])


def budget_bytes(gigabytes: float | None) -> int:
    """Return the memory budget in bytes for a value of `memory_gigabytes`. None means a third of `allowed_bytes`."""
    return allowed_bytes() // _SHARE if gigabytes is None else int(gigabytes * GIGABYTE)


def available_bytes() -> int:
    """Return how many more bytes this process could allocate. Its file-backed pages count as reclaimable."""
    import psutil

    own = psutil.Process().memory_info()
    held = own.rss - getattr(own, "shared", 0)
    return max(0, min(int(psutil.virtual_memory().available), allowed_bytes() - int(held)))


def _cgroup_limits() -> Iterator[int]:
    """Yield the memory limits of the process's cgroups and of their ancestors, under cgroups v1 and v2."""
    for line in _MEMBERSHIP.read_text(encoding="utf-8").splitlines() if _MEMBERSHIP.exists() else []:
        _, controllers, path = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents):
            with suppress(OSError, ValueError):  # a container sees only its own group, and "max" is no limit
                yield int((_CGROUPS / controllers / each / name).read_bytes())
