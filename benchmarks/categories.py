"""What phrase categories are worth: `best` against its controls and the phrase-based systems, on one corpus.

python benchmarks/categories.py RUNS_DIR data=files data.dir=CORPUS data.source=ja data.target=en --seeds 1 2 3

Each run is a folder in RUNS_DIR, and one that is finished is not repeated.
`p` is `induce.compare`'s, between the means over the seeds of `best` and of its control.
"""

import argparse
import json
import statistics
from pathlib import Path

from measure import induce

SYSTEMS = {
    "best": ["+experiment=best"],
    "control": ["+experiment=best", "model=hiero"],
    "hiero": ["+experiment=hiero"],
    "random": ["+experiment=best", "model=random_phrases"],
    "phrase": ["+experiment=phrase"],
    "hybrid": ["+experiment=hybrid"],
}


def bleu_of(run: Path, keys: list[str]) -> float:
    if not (run / "test.hyp").exists() or "test/bleu" not in (run / "metrics.json").read_text():
        induce("train", *keys, f"hydra.run.dir={run}")
    return json.loads((run / "metrics.json").read_bytes())["test/bleu"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=Path)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=list(SYSTEMS))
    args = parser.parse_intermixed_args()
    for name in args.systems:
        keys = [*SYSTEMS[name], *args.overrides]
        scores = [bleu_of(args.runs / f"{name}-{seed}", [*keys, f"seed={seed}"]) for seed in args.seeds]
        spread = f" ± {statistics.stdev(scores):.2f}" if len(scores) > 1 else ""
        print(f"{name}: {statistics.mean(scores):.2f}{spread}", flush=True)
    if {"best", "control"} <= set(args.systems):
        runs = [str(args.runs / f"{name}-{seed}") for name in ("control", "best") for seed in args.seeds]
        print(induce("compare", f"runs=[{','.join(runs)}]", f"baseline={runs[0]}", "metrics=[test/bleu]").output)


if __name__ == "__main__":
    main()
