"""What a command costs, with its child processes. Needs Linux."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    gigabytes: float  # the peak resident size, of the largest process or of all together
    private_gigabytes: float  # the same without mapped files, whose pages the system can take back. It is sampled
    output: str

    def __str__(self) -> str:
        return f"{self.cpu:.1f} CPU s, {self.wall:.1f} s, {self.gigabytes:.2f} GB"


def resident_bytes(parent: psutil.Process) -> tuple[int, int]:
    """Return the private and the mapped bytes of a process and its children, which map the same files."""
    sizes = [process.memory_info() for process in (parent, *parent.children(recursive=True))]
    return sum(size.rss - size.shared for size in sizes), max(size.shared for size in sizes)


def sample_memory(pid: int, sizes: list[tuple[int, int]], ended: threading.Event) -> None:
    while not ended.wait(0.05):
        with suppress(psutil.Error):
            sizes.append(resident_bytes(psutil.Process(pid)))


def measure(*command: object, stdin: str = "", folder: str | Path | None = None) -> Cost:
    """Libraries are held to one thread. A child's peak starts at this process's size, so call it while small."""
    environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(stdin.encode())
        given.seek(0)
        began = time.perf_counter()
        words = list(map(str, command))
        child = subprocess.Popen(words, stdin=given, stdout=output, stderr=errors, cwd=folder, env=environment)
        sizes, ended = [], threading.Event()
        threading.Thread(target=sample_memory, args=(child.pid, sizes, ended), daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        ended.set()
        wall, child.returncode = time.perf_counter() - began, status
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(words)} failed:\n{errors.read().decode()[-2000:]}")
        gigabytes = max([usage.ru_maxrss * 1024, *map(sum, sizes)]) / 2**30
        private = max((own for own, _ in sizes), default=0) / 2**30
        return Cost(usage.ru_utime + usage.ru_stime, wall, gigabytes, private, output.read().decode())


def induce(name: str, *overrides: object, stdin: str = "") -> Cost:
    return measure(sys.executable, "-m", f"induce.{name}", *overrides, stdin=stdin)


def cdec_settings(folder: str | Path, lm: Path, *more: str) -> Path:
    lines = ["formalism=scfg", "scfg_max_span_limit=15", "add_pass_through_rules=true", "cubepruning_pop_limit=200"]
    lines += ["feature_function=WordPenalty", f"feature_function=KLanguageModel {lm}", *more]
    path = Path(folder, "cdec.ini")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
