"""Time of `induce.translate`, from start to end, with each run against the first.

python benchmarks/translating.py INPUT RUN RUN...
"""

import argparse

from measure import induce


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input")
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    costs = {run: [] for run in args.runs}
    for run in args.runs * args.repeats:
        costs[run].append(induce("translate", f"run={run}", f"input={args.input}", "workers=1"))
    least = {run: min(each, key=lambda cost: cost.cpu) for run, each in costs.items()}
    for run, cost in least.items():
        print(f"{run}: {cost}; {cost.cpu / least[args.runs[0]].cpu:.2f} times the first")


if __name__ == "__main__":
    main()
