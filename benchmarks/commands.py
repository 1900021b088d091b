"""How long a reader waits: for a run's report, for `induce.compare` on 50 runs like it, and for each `--help`.

python benchmarks/commands.py RUN
"""

import argparse
import json
import random
import shutil
import sys
import tempfile
from pathlib import Path

from measure import induce, measure

RUNS = 50
REPORT = """
import sys
from pathlib import Path
from induce.report.page import write_report
from induce.run.folder import RunFolder
write_report(RunFolder(Path(sys.argv[1])))
"""


def look_alikes(run: Path, home: Path) -> None:
    """Ten settings with five seeds each. Every run loses other words, so that no two have the same translations."""
    record, lines = json.loads((run / "run.json").read_bytes()), (run / "test.hyp").read_text("utf-8").splitlines()
    for number in range(RUNS):
        folder, draw = home / str(number), random.Random(number)
        folder.mkdir()
        record["config"]["seed"], record["config"]["lm"]["order"] = number % 5, 1 + number // 5
        (folder / "run.json").write_text(json.dumps(record))
        kept = (" ".join(word for word in line.split() if draw.random() > 0.1) for line in lines)
        (folder / "test.hyp").write_text("".join(f"{line}\n" for line in kept), "utf-8")
        for name in ("metrics.json", "test.json"):
            shutil.copy(run / name, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    run = parser.parse_args().run
    cost = measure(sys.executable, "-c", REPORT, run)
    print(f"report.html: {cost}; {(run / 'report.html').stat().st_size / 1e6:.2f} MB")
    with tempfile.TemporaryDirectory() as name:
        look_alikes(run, Path(name))
        print(f"compare, {RUNS} runs: {induce('compare', f'runs={name}', f'baseline={name}/0')}")
    for command in ("train", "translate", "label", "evaluate", "compare"):
        print(f"{command} --help: {sorted(induce(command, '--help').wall for _ in range(3))[1]:.2f} s")


if __name__ == "__main__":
    main()
