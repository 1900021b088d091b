"""What a command costs, with its child processes. Needs Linux."""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Cost:
    cpu: float
    wall: float
    gigabytes: float  # the peak of the largest process
    output: str

    def __str__(self) -> str:
        return f"{self.cpu:.1f} CPU s, {self.wall:.1f} s, {self.gigabytes:.2f} GB"


def measure(*command: object, stdin: str = "", folder: str | Path | None = None) -> Cost:
    """Libraries are held to one thread. A child's peak starts at this process's size, so call it while small."""
    environment = os.environ | dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        given.write(stdin.encode())
        given.seek(0)
        began = time.perf_counter()
        words = list(map(str, command))
        child = subprocess.Popen(words, stdin=given, stdout=output, stderr=errors, cwd=folder, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        wall, child.returncode = time.perf_counter() - began, status
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(words)} failed:\n{errors.read().decode()[-2000:]}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 2**20, output.read().decode())


def induce(name: str, *overrides: object, stdin: str = "") -> Cost:
    return measure(sys.executable, "-m", f"induce.{name}", *overrides, stdin=stdin)


def cdec_settings(folder: str | Path, lm: Path, *more: str) -> Path:
    lines = ["formalism=scfg", "scfg_max_span_limit=15", "add_pass_through_rules=true", "cubepruning_pop_limit=200"]
    lines += ["feature_function=WordPenalty", f"feature_function=KLanguageModel {lm}", *more]
    path = Path(folder, "cdec.ini")
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path
