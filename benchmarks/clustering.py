"""Clustering on Tanaka at K=25, against prjava and against plain torch.

python benchmarks/clustering.py TANAKA_DIR --prjava CLASSPATH
"""

import argparse
import gzip
import json
import statistics
import subprocess
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from measure import induce, measure

# Each model's switches for prjava, and the iterations to time it over.
PEER = {
    "em": ([], 20),
    "vb": (["--variational-bayes"], 4),
    "pr": (["--scale-phrase", "100"], 4),
    "agree_direction": (["--agree-direction"], 8),
}


def prjava(classpath: str, concordance: Path, iterations: int) -> list[str]:
    command = ["java", "-XX:+UseSerialGC", "-cp", classpath, "phrase.Trainer", "--in", str(concordance)]
    command += ["--topics", "25", "--threads", "0", "--seed", "1", "--skip-large-phrases", "0"]
    return [*command, "--convergence-threshold", "0", "--iterations", str(iterations)]


def seconds_an_iteration(command: list[str]) -> float:
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as peer:
        times = [time.perf_counter() for line in peer.stdout if line.startswith("ITER")]
    return statistics.median(later - earlier for earlier, later in pairwise(times))


def plain_torch(concordance: Path) -> float:
    import plain_em  # late, since a child's peak memory starts at this process's
    import torch

    from induce.graph.concordance import read_graph

    torch.set_num_threads(1)
    return plain_em.seconds_an_iteration(read_graph(concordance), torch.device("cpu"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus")
    parser.add_argument("--prjava", required=True)
    parser.add_argument("--models", nargs="+", choices=PEER, default=list(PEER))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:

        def train(*overrides: str) -> tuple[object, dict[str, float]]:
            common = ["data=tanaka", f"data.dir={args.corpus}", "device=cpu", "cache_dir=null", "stop_after=labels"]
            cost = induce("train", *common, f"hydra.run.dir={tempfile.mkdtemp(dir=folder)}", *overrides)
            return cost, json.loads(cost.output)

        concordance, key = Path(folder, "graph.txt"), "cluster/seconds_per_iteration"
        train("stop_after=graph", f"hydra.run.dir={folder}/graph")
        concordance.write_bytes(gzip.decompress(Path(folder, "graph/graph.txt.gz").read_bytes()))
        train("model.iterations=1", "data.limit=100")  # compiles the kernel, which happens once for an installation
        for model in args.models:
            switches, iterations = PEER[model]
            cost, metrics = train(f"model={model}", "workers=1")
            peer = seconds_an_iteration(prjava(args.prjava, concordance, iterations) + switches)
            print(f"{model}: {metrics[key]:.4f} s an iteration; prjava {peer:.2f} s, {peer / metrics[key]:.1f} times")
            if model == "em":
                print(f"  corpus to labels: {cost}; prjava's fit: {measure(*prjava(args.prjava, concordance, 50))}")
                gains = [train("workers=1")[1][key] / train("workers=2")[1][key] for _ in range(3)]
                print("  two threads:", ", ".join(f"{gain:.2f}" for gain in sorted(gains)), "times as fast as one")
                plain = plain_torch(concordance)
                print(f"  plain torch: {plain:.3f} s, {plain / metrics[key]:.1f} times", flush=True)


if __name__ == "__main__":
    main()
