"""Time and memory from raw text to labels and translations, for the first pairs of a large corpus.

python benchmarks/scale.py CORPUS_DIR SOURCE TARGET RUNS_DIR --pairs 205145 2051451 [KEY=VALUE ...]

Each size is a run in RUNS_DIR. Keep the corpus's dev and test sets small.
"""

import argparse
import json
from pathlib import Path

from measure import induce


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("corpus", "source", "target"):
        parser.add_argument(name)
    parser.add_argument("runs", type=Path)
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--pairs", type=int, nargs="+", required=True)
    args, costs = parser.parse_intermixed_args(), []
    data = ["data=files", f"data.dir={args.corpus}", f"data.source={args.source}", f"data.target={args.target}"]
    for pairs in args.pairs:
        settings = ["+experiment=em", "tune.rounds=0", "cache_dir=null", f"hydra.run.dir={args.runs / str(pairs)}"]
        costs.append(induce("train", *data, f"data.limit={pairs}", *settings, *args.overrides))
        figures = [f"{k} {v:,}" for k, v in json.loads(costs[-1].output).items() if k.startswith(("graph/", "time/"))]
        growth = f"{pairs / args.pairs[0]:.1f} times the first row's pairs, {costs[-1].cpu / costs[0].cpu:.1f} its time"
        print(f"{pairs:,} pairs: {costs[-1]}", growth, *figures, sep="; ", flush=True)


if __name__ == "__main__":
    main()
