"""CPU time and BLEU of one whole experiment, here and in another checkout, on one thread with no cache.

python benchmarks/experiment.py --peer CHECKOUT +experiment=best data=files data.dir=/DIR data.source=en data.target=fr

Paths in the overrides must be absolute. Stages are timed by the clock, so leave the machine idle.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from measure import Cost, measure


def train(checkout: Path, *overrides: str) -> Cost:
    with tempfile.TemporaryDirectory() as run:
        keys = [*overrides, "device=cpu", "workers=1", "cache_dir=null", f"hydra.run.dir={run}"]
        return measure(sys.executable, "-m", "induce.train", *keys, folder=checkout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", required=True, type=Path)
    parser.add_argument("overrides", nargs="+")
    args = parser.parse_args()
    times = []
    for checkout in (args.peer.resolve(), Path(__file__).resolve().parents[1]):
        # Compiles the kernels, which happens once for an installation.
        train(checkout, *args.overrides, "data.limit=200", "data.held_out_limit=2", "tune.rounds=0")
        cost = train(checkout, *args.overrides)
        metrics = json.loads(cost.output)
        stages = ", ".join(f"{key[5:]} {value:.0f}" for key, value in metrics.items() if key.startswith("time/"))
        print(f"{checkout}: {cost}; BLEU {metrics['dev/bleu']:.2f} on dev, {metrics['test/bleu']:.2f} on test")
        print(f"  seconds: {stages}", flush=True)
        times.append(cost.cpu)
    print(f"{times[0] / times[1]:.2f} times as fast as the peer")


if __name__ == "__main__":
    main()
