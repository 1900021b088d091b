"""One experiment here and in another checkout: training it, and translating with its run. All is on one thread.

    python benchmarks/experiment.py --peer CHECKOUT [--lines FILE] +experiment=best data=files data.dir=/DIR ...

With `--lines`, each run also translates that file, two very long lines, and the file's first lines through its server.
Paths in the overrides must be absolute. Stages and answers are timed by the clock, so leave the machine idle.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from measure import Cost, measure
from serving import started

from induce.formats.text import read_lines

SERVED_LINES, LONG_WORDS, PLACEHOLDERS = 100, 1000, 500


def train(checkout: Path, run: Path, *overrides: str) -> Cost:
    keys = [*overrides, "device=cpu", "workers=1", "cache_dir=null", f"hydra.run.dir={run}"]
    return measure(sys.executable, "-m", "induce.train", *keys, folder=checkout)


def training_figures(checkout: Path, run: Path, overrides: list[str]) -> dict[str, float]:
    # The first run compiles the kernels, which happens once for an installation.
    train(checkout, run.with_name("first"), *overrides, "data.limit=200", "data.held_out_limit=2", "tune.rounds=0")
    cost = train(checkout, run, *overrides)
    metrics = json.loads(cost.output)
    stages = {f"Its stage {key[5:]}, s": value for key, value in metrics.items() if key.startswith("time/")}
    scores = {"Dev BLEU": metrics["dev/bleu"], "Test BLEU": metrics["test/bleu"]}
    return {"The experiment, CPU s": cost.cpu, "Its peak, GB": cost.gigabytes} | stages | scores


def translating_figures(checkout: Path, run: Path, lines: list[str]) -> dict[str, float]:
    def translate(text: str) -> Cost:
        return measure(sys.executable, "-m", "induce.translate", f"run={run}", "workers=1", stdin=text, folder=checkout)

    figures = {f"Translating {len(lines):,} lines, CPU s": translate("\n".join(lines)).cpu}
    words = " ".join(lines).split()
    single_lines = {
        "A short line": min(lines, key=len),
        f"A line of {LONG_WORDS:,} words": " ".join(words[:LONG_WORDS]),
        f"A line of {PLACEHOLDERS} placeholders": " ".join(f"{{n{at}}} {words[at]}" for at in range(PLACEHOLDERS)),
    }
    for name, line in single_lines.items() if len(words) >= len(lines) + LONG_WORDS else ():  # it needs spaces
        cost = translate(line)
        figures |= {f"{name}, GB": cost.gigabytes, f"{name}, GB without mapped files": cost.private_gigabytes}

    data = json.loads((run / "run.json").read_text())["config"]["data"]
    with started(run, data["source"], data["target"], checkout) as server:
        seconds = statistics.median(map(server.seconds_for, lines[:SERVED_LINES]))
    return figures | {"The server's median answer, ms": 1000 * seconds}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", required=True, type=Path)
    parser.add_argument("--lines", type=Path, help="source lines that training lacks")
    parser.add_argument("overrides", nargs="+")
    args = parser.parse_args()
    columns = []
    for checkout in (Path(__file__).resolve().parents[1], args.peer.resolve()):
        with tempfile.TemporaryDirectory() as folder:
            columns.append(training_figures(checkout, Path(folder, "run"), args.overrides))
            if args.lines:
                columns[-1] |= translating_figures(checkout, Path(folder, "run"), list(read_lines(args.lines)))
    ours, theirs = columns
    print("| Measure | Here | The peer | The peer's over ours |\n|---|---|---|---|")
    for name in (name for name in ours if name in theirs):
        print(f"| {name} | {ours[name]:.2f} | {theirs[name]:.2f} | {theirs[name] / max(ours[name], 1e-9):.2f} |")


if __name__ == "__main__":
    main()
